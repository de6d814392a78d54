"""What the headings of a catalogue's columns mean."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple


def _spellings(**meanings: str) -> dict[str, str]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split()}


_QUANTITIES = _spellings(
    x="x easting",
    y="y northing",
    z="z",
    latitude="lat latitude",
    longitude="lon long lng longitude",
    diameter="d dia diam diameter diametre",
    radius="rad radius",
    rotation="rotation spin",
    wear="wear",
    birth="birth",
    id="perilune",
)
_UNITS = _spellings(
    MM="mm millimeter millimeters millimetre millimetres",
    CM="cm centimeter centimeters centimetre centimetres",
    M="m meter meters metre metres",
    KM="km kilometer kilometers kilometre kilometres",
    FT="ft foot feet",
    MI="mi mile miles",
    DEG="deg degree degrees dd",
    RAD="rad radian radians",
)
METRES = {"MM": 1e-3, "CM": 1e-2, "M": 1.0, "KM": 1e3, "FT": 0.3048, "MI": 1609.344}
RADIANS = {"DEG": math.pi / 180, "RAD": 1.0}
LENGTHS = ("x", "y", "z", "diameter", "radius")
_ANGLES = ("latitude", "longitude", "rotation")
# Words that do not change what a column holds. Any other does: "diam_error" is no diameter.
_FILLERS = {
    *("crater", "center", "centre", "circ", "circle", "img", "image", "rim", "mean", "of", "in"),
    *("pos", "position", "location", "coord", "coordinate", "decimal", "frame", "id"),
    *("planetocentric", "selenographic"),
}
_SIGNS = {
    "latitude": {"n": 1, "north": 1, "s": -1, "south": -1},
    "longitude": {"e": 1, "east": 1, "w": -1, "west": -1, "0": 1, "180": 1, "360": 1},
}


class Column(NamedTuple):
    position: int
    heading: str
    unit: str | None
    sign: int
    # The hemispheres or unit that may follow a number, and their signs against the heading's.
    suffixes: dict[str, int]


def unit_of(text: str) -> str | None:
    """The unit that a text such as "<km>" names."""
    return "DEG" if text.strip("()[] ") == "°" else _UNITS.get(" ".join(_words(text)))


def recognise(headings: Sequence[str]) -> dict[str, list[Column]]:
    """The columns that hold each quantity."""
    columns: dict[str, list[Column]] = {}
    for position, heading in enumerate(headings):
        if meaning := _meaning(heading):
            quantity, unit, sign = meaning
            signs = _SIGNS.get(quantity, {})
            suffixes = {letter: signs[letter] * sign for letter in "nsew" if letter in signs}
            suffixes |= {unit.lower(): 1} if unit else {}
            column = Column(position, heading.strip(), unit, sign, suffixes)
            columns.setdefault(quantity, []).append(column)
    return columns


def _words(text: str) -> list[str]:
    return re.findall(
        r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]|[A-Z]+\b)", " ", text).lower()
    )


def _meaning(heading: str) -> tuple[str, str | None, int] | None:
    # A letter that did not decode may be a degree sign, but also the µ of µm.
    if len(heading) > 80 or "\ufffdm" in heading:
        return None
    words = [word for word in _words(heading) if word not in _FILLERS]
    name = next((word for word in words if word in _QUANTITIES), None)
    if name is None:
        return None
    words.remove(name)
    quantity = _QUANTITIES[name]
    allowed = METRES if quantity in LENGTHS else RADIANS if quantity in _ANGLES else {}
    signs = _SIGNS.get(quantity, {})
    units = [_UNITS.get(word) for word in words if word not in signs]
    if len(set(units)) > 1 or not all(unit in allowed for unit in units):
        return None
    return quantity, next(iter(units), None), min((signs.get(word, 1) for word in words), default=1)
