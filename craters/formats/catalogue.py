"""A catalogue of craters, whatever file it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...common.maths.arrays import Floats
from ..model.crater_arrays import refuse_too_many
from .headings import LENGTHS, METRES, RADIANS, Column
from .table import Table

_FARTHEST = 1e11  # metres


@dataclass
class Catalogue:
    """Columns by quantity, in metres and radians.

    There is a diameter, with x and y or with latitude and longitude. There may be z, rotation,
    wear, birth and id.
    """

    values: dict[str, Floats]
    lines: Sequence[int]
    body_radius: float | None = None
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def is_geographic(self) -> bool:
        return "latitude" in self.values


def is_complete(found: Mapping[str, object]) -> bool:
    has_place = found.keys() >= {"x", "y"} or found.keys() >= {"latitude", "longitude"}
    return has_place and ("diameter" in found or "radius" in found)


def choose_columns(found: Mapping[str, Sequence[Column]], line: int) -> dict[str, Column]:
    """The one column to read for each quantity of a complete header."""
    is_geographic = found.keys() >= {"latitude", "longitude"}
    if is_geographic and found.keys() >= {"x", "y"}:
        raise ValueError(
            f"line {line}: there are both x and y, and latitude and longitude. "
            "Remove or rename the pair that is not to be used"
        )
    unused = {"x", "y", "z"} if is_geographic else {"latitude", "longitude"}
    unused |= {"radius"} if "diameter" in found else set()
    chosen = {}
    for quantity in sorted(found.keys() - unused):
        chosen[quantity], *others = found[quantity]
        if others:
            raise ValueError(
                f"line {line}: '{chosen[quantity].heading}' and '{others[0].heading}' could both "
                f"be the {quantity}. Remove or rename one"
            )
    return chosen


def table_of(columns: Sequence[Column], cells: Sequence[str], lines: Sequence[int]) -> Table:
    """A table of these columns' cells, which are given row after row."""
    by_heading = {it.heading: cells[i :: len(columns)] for i, it in enumerate(columns)}
    return Table(by_heading, lines, {it.heading: it.suffixes for it in columns})


def build(
    columns: Mapping[str, Column], table: Table, numbers: Mapping[str, Floats], unit: str | None
) -> Catalogue:
    """A checked catalogue. `unit` is that of the lengths whose headings name none."""
    if not table.lines:
        raise ValueError("there are no craters under the header")
    refuse_too_many(len(table.lines), "the file")
    catalogue = Catalogue({}, table.lines)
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
    return catalogue


def _assumed_unit(columns: Mapping[str, Column], notes: list[str]) -> str:
    lengths = [column for quantity, column in columns.items() if quantity in LENGTHS]
    bare = [column.heading for column in lengths if not column.unit]
    if bare and "latitude" in columns:
        notes.append(f"'{bare[0]}' names no unit, so it was read as km")
        return "KM"
    stated = [column.heading for column in lengths if column.unit not in (None, "M")]
    if bare and stated:
        raise ValueError(
            f"'{stated[0]}' names a unit, but '{bare[0]}' does not. "
            "Add one to its heading, or set the unit option"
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
