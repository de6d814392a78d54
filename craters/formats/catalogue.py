"""A catalogue of craters, whatever file it came from."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...common.maths.arrays import Bools, Floats
from ..model.crater_arrays import refuse_too_many
from . import qualifiers
from .columns import Names
from .headings import LENGTHS, METRES, NUMBERS, RADIANS, Column
from .table import Table

_FARTHEST = 1e11  # metres
# Zero, nothing, or what R, pandas and databases write for nothing.
_NO_SIZE = re.compile(
    r"|n/?a|nan|null|'?[-+]?(0+([.,]0*)?|[.,]0+)(e[-+]?\d+)? ?([mck]?m|ft|mi)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Options:
    """What the user says of a file."""

    unit: str | None = None  # of the lengths whose headings name none
    decimal: str | None = None  # the mark itself
    columns: Names = field(default_factory=dict)
    body: str | None = None  # as `bodies.key_of` spells it
    longitude: str | None = None  # "EAST" or "WEST", where the file does not say


@dataclass
class Catalogue:
    """Columns by quantity, in metres and radians.

    There is a diameter, with x and y or with latitude and longitude. There may be z, rotation,
    wear, birth and id.
    """

    values: dict[str, Floats]
    lines: Sequence[int]
    body: str | None = None  # as `bodies.key_of` spells it
    body_radius: float | None = None
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def is_geographic(self) -> bool:
        return "latitude" in self.values


def build(
    columns: Mapping[str, Column],
    cells: Sequence[str],
    lines: Sequence[int],
    options: Options,
    *,
    point_is_usual: bool = True,
) -> Catalogue:
    """A checked catalogue from these columns' cells, which are given row after row."""
    if not lines:
        raise ValueError("there are no craters under the header")
    refuse_too_many(len(lines), "the file")
    catalogue = Catalogue({}, lines, options.body)
    tables = {
        role: Table({column.heading: cells[i :: len(columns)]}, lines)
        for i, (role, column) in enumerate(columns.items())
    }
    kept = _crater_rows(catalogue, columns, tables)
    tables = {role: table.only(kept) for role, table in tables.items()}
    catalogue.lines = next(iter(tables.values())).lines

    numeric = {role: column for role, column in columns.items() if role in NUMBERS}
    table = Table(
        {it.heading: tables[role].cells[it.heading] for role, it in numeric.items()},
        catalogue.lines,
        {it.heading: it.suffixes for it in numeric.values()},
    )
    numbers = table.numbers(options.decimal, point_is_usual=point_is_usual)
    if _is_from_crater_tools(numeric, numbers):
        for axis, angle in (("x", "longitude"), ("y", "latitude")):
            numeric[angle], tables[angle] = numeric.pop(axis), tables.pop(axis)
        catalogue.notes.append("x_coord and y_coord were read as degrees, as CraterTools has them")
    _convert(catalogue, numeric, table, numbers, options.unit)
    if catalogue.is_geographic:
        _orient(catalogue, {**columns, **numeric}, tables, options.longitude)
    return catalogue


def _crater_rows(
    catalogue: Catalogue, columns: Mapping[str, Column], tables: Mapping[str, Table]
) -> Bools:
    """The rows to keep. The others are counted in notes, and their cells need not be numbers."""
    reasons = {}
    if "body" in columns:
        catalogue.body, rows = qualifiers.of_body(columns["body"], tables["body"], catalogue.body)
        reasons["on other bodies"] = rows
    if "feature_type" in columns:
        reasons["not craters"] = qualifiers.is_crater(
            columns["feature_type"], tables["feature_type"]
        )
    size = "diameter" if "diameter" in columns else "radius"
    sizes = map(str.strip, tables[size].cells[columns[size].heading])
    reasons[f"without a {size}"] = ~np.fromiter(map(bool, map(_NO_SIZE.fullmatch, sizes)), bool)
    kept = np.ones(len(catalogue), dtype=bool)
    for reason, rows in reasons.items():
        if len(lost := np.flatnonzero(kept & ~rows)):
            catalogue.notes.append(
                f"{len(lost):,} of {len(kept):,} rows were left out as {reason}, "
                f"the first on line {catalogue.lines[lost[0]]}"
            )
        kept &= rows
    if not kept.any():
        raise ValueError(f"there are no craters: {'; '.join(catalogue.notes)}")
    return kept


def _is_from_crater_tools(columns: Mapping[str, Column], numbers: Mapping[str, Floats]) -> bool:
    """Whether x and y have the headings under which CraterTools keeps degrees, and can be such."""
    if "x" not in columns or "diameter" not in columns or columns["diameter"].unit != "KM":
        return False
    return "z" not in columns and all(
        columns[axis].heading.lower() == f"{axis}_coord"
        and not columns[axis].is_named
        and np.abs(numbers[columns[axis].heading]).max() <= limit
        for axis, limit in (("x", 360), ("y", 90))
    )


def _convert(
    catalogue: Catalogue,
    columns: Mapping[str, Column],
    table: Table,
    numbers: Mapping[str, Floats],
    unit: str | None,
) -> None:
    _refuse_sums(numbers, table.lines)
    unit = unit or _assumed_unit(columns, catalogue.notes)
    for quantity, column in columns.items():
        values = numbers[column.heading] * column.sign
        table.refuse(column.heading, np.abs(values) > 1e15, "is too large")
        if quantity in LENGTHS:
            values = values * METRES[column.unit or unit]
        elif quantity in ("latitude", "longitude", "rotation"):
            values = values * RADIANS[column.unit or "DEG"]
        _check(quantity, values, table, column.heading)
        if quantity == "radius":
            catalogue.values["diameter"] = 2 * values
        else:
            catalogue.values[quantity] = values


def _orient(
    catalogue: Catalogue,
    columns: Mapping[str, Column],
    tables: Mapping[str, Table],
    direction: str | None,
) -> None:
    """Make latitudes planetocentric and northward, and longitudes eastward."""
    values, body = catalogue.values, catalogue.body
    if "north_south" in columns:
        values["latitude"] = qualifiers.in_hemisphere(
            values["latitude"], columns["north_south"], tables["north_south"]
        )
    values["latitude"] = qualifiers.planetocentric(values["latitude"], columns, tables, body)
    values["longitude"] = qualifiers.eastward(values["longitude"], columns, tables, body, direction)


def _refuse_sums(numbers: Mapping[str, Floats], lines: Sequence[int]) -> None:
    """A last row of totals need not be labelled, or not in English."""
    sums = [it[-1] for it in numbers.values() if len(it) > 3 and it[-1] and _is_sum(it)]
    if len(sums) > 2:
        raise ValueError(
            f"line {lines[-1]}: it sums up the other rows, and is no crater. Remove it"
        )


def _is_sum(column: Floats) -> bool:
    return math.isclose(column[:-1].clip(-1e15, 1e15).sum(), column[-1], rel_tol=1e-7)


def _assumed_unit(columns: Mapping[str, Column], notes: list[str]) -> str:
    lengths = [column for quantity, column in columns.items() if quantity in LENGTHS]
    bare = [column.heading for column in lengths if not column.unit]
    for column in lengths:
        if column.is_named and not column.unit and column.heading.endswith((")", "]")):
            raise ValueError(f"'{column.heading}' is in no unit that is known. Set the unit option")
    if bare and "latitude" in columns:
        notes.append(f"'{bare[0]}' names no unit, so it was read as km")
        return "KM"
    stated = [column.heading for column in lengths if column.unit not in (None, "M")]
    if bare and stated:
        raise ValueError(
            f"'{stated[0]}' names a unit, but '{bare[0]}' does not. "
            "Add one to its heading, or set the unit option. If x and y are degrees, "
            "name them as the longitude and latitude in the columns option"
        )
    return "M"


def _check(quantity: str, values: Floats, table: Table, heading: str) -> None:
    if quantity in ("diameter", "radius"):
        table.refuse(heading, values <= 0, "is not above zero")
        table.refuse(heading, values < 1e-9, "is too small")
    if quantity in LENGTHS:
        table.refuse(heading, np.abs(values) > _FARTHEST, "is too large")
    elif quantity == "latitude":
        table.refuse(heading, np.abs(values) > np.pi / 2 + 1e-9, "is not within −90° to 90°")
    elif quantity == "longitude":
        table.refuse(heading, np.abs(values) > 2 * np.pi + 1e-9, "is not within −360° to 360°")
    elif quantity == "wear":
        table.refuse(heading, (values < 0) | (values > 1), "is not within 0 to 1")
    elif quantity == "id":
        table.refuse(heading, (values < 0) | (values >= 2**31) | (values % 1 != 0), "is no id")
