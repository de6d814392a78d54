"""Columns of numbers out of text, as people and spreadsheets write them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from string import ascii_letters

import numpy as np

from ...common.maths.arrays import Bools, Floats

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# Spaces and apostrophes between groups of three digits.
_GAPS = re.compile(r"(?<=\d)[ \u00a0\u202f\u2009'’](?=\d{3}(?!\d))")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(?![\d\{mark}])") for mark in ".,"
}
_OTHER = {".": ",", ",": "."}
DECIMAL_MARKS = {"POINT": ".", "COMMA": ","}


@dataclass
class Table:
    """Cells by the heading of their column, and the line that each row is on."""

    cells: Mapping[str, Sequence[str]]
    lines: Sequence[int]
    # What may end a column's numbers, as in "12.5 S" or "3 km", and the sign that it gives.
    suffixes: Mapping[str, Mapping[str, int]] = field(default_factory=dict)

    def numbers(self, decimal: str | None, *, point_is_usual: bool) -> dict[str, Floats]:
        """Every column as numbers, or an error about the first cell that is not one.

        The decimal mark is worked out from the cells if it is not given.
        """
        texts = ["\n".join(cells) for cells in self.cells.values()]
        has_point, has_comma = (any(mark in text for text in texts) for mark in ".,")
        mark, may_group = decimal or ".", True
        if not decimal and (has_comma or (has_point and not point_is_usual)):
            mark, may_group = self._decimal_mark(point_is_usual, has_comma)
        return {name: self._column(name, mark, may_group) for name in self.cells}

    def only(self, rows: Bools) -> "Table":
        if rows.all():
            return self
        kept = rows.tolist()
        cells = {name: list(compress(column, kept)) for name, column in self.cells.items()}
        return Table(cells, list(compress(self.lines, kept)), self.suffixes)

    def refuse(self, name: str, bad: Bools, cause: str) -> None:
        if bad.any():
            raise self._error(name, int(bad.argmax()), cause)

    def _error(self, name: str, row: int, cause: str) -> ValueError:
        cell = self.cells[name][row].strip()
        what = f"{name} '{cell[:40]}' {cause}" if cell else f"{name} is empty"
        return ValueError(f"line {self.lines[row]}: {what}")

    def _decimal_mark(self, point_is_usual: bool, has_comma: bool) -> tuple[str, bool]:
        """The mark, and whether the other one is shown to group thousands."""
        found, doubt = None, None
        for name, cells in self.cells.items():
            for row, cell in enumerate(cells):
                marks = [mark for mark in ".," if mark in cell]
                if len(marks) == 2:
                    return max(marks, key=cell.rfind), True
                if marks and _EITHER_WAY.fullmatch(_tidy(cell.strip().rstrip(ascii_letters))):
                    doubt = doubt or (name, row)
                elif marks and not found:
                    found = marks[0] if cell.count(marks[0]) == 1 else _OTHER[marks[0]]
                    if not (has_comma and self._has_points()):
                        return found, found != marks[0]
        if found:
            # Between commas, a comma in quotes beside decimal points can only group thousands.
            return found, found == "." and point_is_usual
        assert doubt
        cause = "may have decimals or thousands. Set the decimal option to POINT or COMMA"
        raise self._error(*doubt, cause)

    def _has_points(self) -> bool:
        return any("." in "".join(cells) for cells in self.cells.values())

    def _column(self, name: str, mark: str, may_group: bool) -> Floats:
        cells = self.cells[name]
        text = "".join(cells)
        if _OTHER[mark] not in text and "_" not in text:
            plain = cells if mark == "." else [cell.replace(",", ".") for cell in cells]
            try:
                values = np.fromiter(map(float, plain), float, len(cells))
            except ValueError:
                pass  # the slow way reads more spellings, and finds the line
            else:
                self.refuse(name, ~np.isfinite(values), "is not a finite number")
                return values
        values = np.array([self._number(name, row, mark, may_group) for row in range(len(cells))])
        self.refuse(name, ~np.isfinite(values), "is not a finite number")
        return values

    def _number(self, name: str, row: int, mark: str, may_group: bool) -> float:
        text, other = _tidy(self.cells[name][row]), _OTHER[mark]
        if "°" in self.cells[name][row] and "°" not in self.suffixes.get(name, {}):
            cause = "is in degrees. If it is a latitude or longitude, say so in the columns option"
            raise self._error(name, row, cause)
        bare = text.rstrip(ascii_letters)
        sign = self.suffixes.get(name, {}).get(text[len(bare) :].lower())
        if sign and (sign > 0 or bare[:1].isdigit()):
            text = _tidy(bare)
        if may_group and (groups := _GROUPED[other].match(text)):
            text = groups[0].replace(other, "") + text[groups.end() :]
        if not _NUMBER.fullmatch(text.replace(",", ".")):
            raise self._error(name, row, "is not a number")
        if other in text:
            cause = f"has '{other}', but the file's decimal mark is '{mark}'. Write all one way"
            raise self._error(name, row, cause)
        return float(text.replace(",", ".")) * (sign or 1)


def _tidy(cell: str) -> str:
    return _GAPS.sub("", cell.strip().replace("−", "-").removeprefix("'").removesuffix("°"))
