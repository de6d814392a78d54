"""Crater catalogues as CSV."""

import csv
import itertools
import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import TextIO

import numpy as np

from ...common import progress
from ...common.maths.arrays import Floats
from . import catalogue, columns, headings
from .catalogue import Catalogue, Options
from .columns import Names

_DELIMITERS = ",;\t| "
# The header is looked for in this many lines, under any title and remarks.
_HEADER_LINES = 200
# So many rows are looked at to tell what a column holds, where its heading does not.
_SAMPLE_ROWS = 200
_INDEX_WORDS = {"id", "fid", "objectid", "index", "no", "nr", "n", "number", "row"}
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
    "latitude": "latitude (deg N)",
    "longitude": "longitude (deg E)",
}


def read(text: Iterable[str], options: Options) -> Catalogue:
    lines, names = iter(text), options.columns
    top = list(itertools.islice(lines, _HEADER_LINES))
    header_line, delimiter, written = _find_header(top, names)
    rows = _rows(itertools.chain(top[header_line:], lines), delimiter, header_line)
    rows = (it for it in rows if it[1] != written)  # files that were joined repeat the header
    first = list(itertools.islice(rows, _SAMPLE_ROWS))
    units = first.pop(0)[1] if first and _holds_units(written, first[0][1], names) else []
    sample = [row for _, row in first if not row[0].startswith("#")]
    first_line = top[first[0][0] - 1] if first and first[0][0] <= len(top) else ""
    index = [""] if _has_index(written, sample, first_line, delimiter) else []
    header = [*index, *written]
    found = columns.find(header, names, [*index, *units])
    found = columns.settled_by_cells(found, header, sample, names, header_line)
    chosen = columns.choose(found, header_line)
    cells, numbers = _cells(itertools.chain(first, rows), header, list(chosen.values()))
    result = catalogue.build(chosen, cells, numbers, options, point_is_usual=delimiter != ";")
    if index:
        result.notes.append("Each row's first cell has no heading, and was taken as its index")
    return result


def write(file: TextIO, values: Mapping[str, Floats]) -> None:
    """Write columns that are named as in a `Catalogue`. Only numbers go in, so no formula can."""
    angles = "rotation", "latitude", "longitude"
    table = np.column_stack(
        [np.degrees(it) if name in angles else it for name, it in values.items()]
    )
    writer = csv.writer(file)
    writer.writerow(_HEADINGS[name] for name in values)
    # Places get more digits, because a ground may lie far from the origin.
    row = ",".join("%.13g" if name in ("x", "y", "z", "id") else "%.9g" for name in values)
    for start in range(0, len(table), 4096):
        progress.report(start / len(table))
        part = table[start : start + 4096]
        file.write(f"{row}\r\n" * len(part) % tuple(part.ravel().tolist()))


def _find_header(top: Sequence[str], names: Names) -> tuple[int, str, list[str]]:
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
            found = columns.find(cells, names)
            is_whole = columns.is_complete(found) and not columns.missing_names(cells, names)
            if is_whole and not (delimiter == " " and best[0] > 1):
                return number, delimiter, cells
            if len(found) > best[0]:
                best = len(found), number, cells
    wanted = "a diameter, with x and y or with latitude and longitude"
    advice = "Other headings can be named in the columns option"
    missing = columns.missing_names(best[2], names)
    if not best[0]:
        cause = f"has a column '{missing[0]}'" if missing else f"names {wanted}. {advice}"
        raise ValueError(f"no header {cause}")
    has = ", ".join(repr(cell.strip()[:30]) for cell in best[2][:25])
    if missing:
        raise ValueError(f"line {best[1]}: there is no column '{missing[0]}'. The header has {has}")
    raise ValueError(f"line {best[1]}: the header must name {wanted}. It has {has}. {advice}")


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


def _has_index(
    header: Sequence[str], sample: Sequence[Sequence[str]], first_line: str, delimiter: str
) -> bool:
    """Whether each row starts with a name or number that has no heading, as R and pandas write.

    A cell too many may also come from a decimal comma, a comma in a name, or one that ends a row.
    """
    if not sample or any(len(row) != len(header) + 1 for row in sample):
        return False
    if not header[0].strip() or _INDEX_WORDS & set(headings.words_of(header[0])):
        return False
    labels = [row[0].strip() for row in sample]
    first = headings.recognise(0, header[0])
    is_under_number = first is not None and first.quantity in headings.NUMBERS
    ends_empty = not any(row[-1] for row in sample)
    if is_under_number and all(it[:1].isalpha() for it in labels):
        return True
    # R quotes the names of rows, and not the numbers beside them.
    if re.match(rf'"\d+"{re.escape(delimiter)}', first_line) and first_line.count('"') < 2 * len(
        sample[0]
    ):
        return True
    counts = any(labels == [str(start + i) for i in range(len(labels))] for start in (0, 1))
    if counts and ends_empty and len(labels) > 1:
        raise ValueError(
            f"'{header[0]}' may head the first cell of each row or, if that is an index, the "
            "second. Give the index a heading, or remove the separator that ends each row"
        )
    if ends_empty:
        return False
    return counts and (delimiter != "," or len(labels) > 2 or "." in "".join(sample[0]))


def _holds_units(header: Sequence[str], row: Sequence[str], names: Names) -> bool:
    found = columns.find(header, names)
    positions = [it[0].position for name, it in found.items() if name in headings.NUMBERS]
    cells = [row[position] for position in positions if position < len(row)]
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


def _cells(
    rows: Iterable[tuple[int, list[str]]], header: list[str], chosen: Sequence[headings.Column]
) -> tuple[list[str], Sequence[int]]:
    """The cells of these columns, row after row, and the line of each row."""
    positions = [column.position for column in chosen]
    numeric = [column.position for column in chosen if column.quantity in headings.NUMBERS]
    width = 1 + max(*positions, *(i for i, heading in enumerate(header) if heading.strip()))
    pick = itemgetter(*positions)
    cells: list[str] = []
    lines = array("q")
    for line, row in rows:
        if row[0].startswith("#") and _is_remark(line, row, numeric):
            continue
        if not _SUMMARIES.isdisjoint(row):
            raise ValueError(f"line {line}: it sums up the other rows, and is no crater. Remove it")
        if len(row) != width and (len(row) < width or "".join(row[width:]).strip()):
            raise ValueError(f"line {line}: there are {len(row)} cells under {width} headings")
        cells.extend(pick(row))
        lines.append(line)
    return cells, lines
