"""Crater catalogues as CSV."""

import csv
import itertools
import math
import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import TextIO

import numpy as np

from ...common import progress
from ...common.maths.arrays import Floats
from . import catalogue, headings
from .catalogue import Catalogue
from .table import Table

_DELIMITERS = ",;\t| "
# The header is looked for in this many lines, under any title and remarks.
_HEADER_LINES = 200
_STARTS_AS_NUMBER = re.compile(r"[-+−]?[.,]?\d")
_SUMMARIES = {
    case(word) + colon
    for word in ("total", "totals", "subtotal", "grand total", "sum", "mean", "average", "median")
    for case in (str.lower, str.upper, str.title, str.capitalize)
    for colon in ("", ":")
}
_HEADINGS = {
    "x": "x (m)",
    "y": "y (m)",
    "z": "z (m)",
    "diameter": "diameter (m)",
    "rotation": "rotation (deg)",
    "wear": "wear",
    "birth": "birth frame",
    "id": "perilune id",
}


def read(text: Iterable[str], *, unit: str | None = None, decimal: str | None = None) -> Catalogue:
    lines = iter(text)
    top = list(itertools.islice(lines, _HEADER_LINES))
    header_line, delimiter, header = _find_header(top)
    rows = _rows(itertools.chain(top[header_line:], lines), delimiter, header_line)
    first = list(itertools.islice(rows, 1))
    named = header
    if first and _holds_units(header, first[0][1]):
        units = first.pop()[1]
        named = [f"{a} {b}" for a, b in itertools.zip_longest(header, units, fillvalue="")]
    columns = catalogue.choose_columns(headings.recognise(named), header_line)
    table = _table(itertools.chain(first, rows), header, list(columns.values()))
    numbers = table.numbers(decimal, point_is_usual=delimiter != ";")
    _refuse_sums(numbers.values(), table.lines)
    return catalogue.build(columns, table, numbers, unit)


def write(file: TextIO, values: Mapping[str, Floats]) -> None:
    """Write columns that are named as in a `Catalogue`. Only numbers go in, so no formula can."""
    columns = [np.degrees(it) if name == "rotation" else it for name, it in values.items()]
    writer = csv.writer(file)
    writer.writerow(_HEADINGS[name] for name in values)
    # Places get more digits, because a ground may lie far from the origin.
    row = ",".join("%.13g" if name in ("x", "y", "z", "id") else "%.9g" for name in values)
    table = np.column_stack(columns)
    for start in range(0, len(table), 4096):
        progress.report(start / len(table))
        part = table[start : start + 4096]
        file.write(f"{row}\r\n" * len(part) % tuple(part.ravel().tolist()))


def _find_header(top: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line number, the delimiter and the headings."""
    best: tuple[int, int, list[str]] = (0, 0, [])
    # Spaces come last, because a title is also words between spaces.
    for delimiters in (_DELIMITERS[:-1], _DELIMITERS[-1]):
        for (number, line), delimiter in itertools.product(enumerate(top, 1), delimiters):
            line = line[:20_000].lstrip("#").strip(" \r\n")
            cells = next(
                csv.reader([line.replace("\r", " ")], delimiter=delimiter, skipinitialspace=True),
                [],
            )
            found = headings.recognise(cells)
            if catalogue.is_complete(found) and not (delimiter == " " and best[0] > 1):
                return number, delimiter, cells
            if len(found) > best[0]:
                best = len(found), number, cells
    wanted = "a diameter, with x and y or with latitude and longitude"
    if not best[0]:
        raise ValueError(f"no header names {wanted}. The file must be CSV, saved as UTF-8")
    names = ", ".join(repr(cell.strip()[:30]) for cell in best[2][:25])
    raise ValueError(f"line {best[1]}: the header must name {wanted}, in UTF-8. It has {names}")


def _rows(lines: Iterable[str], delimiter: str, offset: int) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number of its line."""
    data = map(str.strip, lines) if delimiter == " " else lines
    reader = csv.reader(data, delimiter=delimiter, skipinitialspace=True)
    swallowed_row = re.compile(rf'\n.*\d"? *{re.escape(delimiter)} *"?[-+.\d]')
    start = offset + 1
    try:
        for row in reader:
            end = offset + reader.line_num
            if end > start and any(map(swallowed_row.search, row)):
                raise ValueError(f"line {start}: a quote is not closed, and takes in the next rows")
            if (row and row[0].strip()) or "".join(row).strip():
                yield start, row
            start = end + 1
    except csv.Error as error:
        raise ValueError(f"line {start}: {error}") from None


def _refuse_sums(columns: Iterable[Floats], lines: Sequence[int]) -> None:
    """A last row of totals need not be labelled, or not in English."""
    sums = [it[-1] for it in columns if len(it) > 3 and it[-1] and _is_sum(it)]
    if len(sums) > 2:
        raise ValueError(
            f"line {lines[-1]}: it sums up the other rows, and is no crater. Remove it"
        )


def _is_sum(column: Floats) -> bool:
    return math.isclose(column[:-1].clip(-1e15, 1e15).sum(), column[-1], rel_tol=1e-7)


def _holds_units(header: Sequence[str], row: Sequence[str]) -> bool:
    found = headings.recognise(header)
    cells = [row[it[0].position] for it in found.values() if it[0].position < len(row)]
    cells = [cell for cell in cells if cell.strip(" -")]
    return bool(cells) and all(map(headings.unit_of, cells))


def _is_remark(line: int, row: Sequence[str], positions: Sequence[int]) -> bool:
    """Whether a row that starts with "#" is a remark, and not a "#DIV/0!" or a name like "#12"."""
    others = [row[position : position + 1] for position in positions if position]
    if not any(cell and _STARTS_AS_NUMBER.match(cell[0]) for cell in others):
        return True
    if 0 not in positions:
        raise ValueError(f"line {line}: it may be a remark or a crater. Remove it, or its '#'")
    return row[0].startswith("# ") or bool(_STARTS_AS_NUMBER.match(row[0][1:]))


def _table(
    rows: Iterable[tuple[int, list[str]]], header: list[str], columns: Sequence[headings.Column]
) -> Table:
    width = max(position for position, heading in enumerate(header, 1) if heading.strip())
    positions = [column.position for column in columns]
    pick = itemgetter(*positions)
    cells: list[str] = []
    lines = array("q")
    for line, row in rows:
        if row[0].startswith("#") and _is_remark(line, row, positions):
            continue
        if not _SUMMARIES.isdisjoint(row):
            raise ValueError(f"line {line}: it sums up the other rows, and is no crater. Remove it")
        if len(row) != width and (len(row) < width or "".join(row[width:]).strip()):
            raise ValueError(f"line {line}: there are {len(row)} cells under {width} headings")
        if row != header:  # files that were joined repeat it
            cells.extend(pick(row))
            lines.append(line)
    return catalogue.table_of(columns, cells, lines)
