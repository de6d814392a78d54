"""What the headings of a catalogue's columns mean."""

import math
import re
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
SIGNS = {
    "latitude": {"n": 1, "north": 1, "s": -1, "south": -1},
    "longitude": {"e": 1, "east": 1, "w": -1, "west": -1},
}
_RANGE_WORDS = {"0", "180", "360"}
NUMBERS = tuple(dict.fromkeys(_QUANTITIES.values()))
HEMISPHERES = {"north_south": "latitude", "east_west": "longitude"}
# Columns of words, by their headings without spaces. The second pattern gives a guess.
_QUALIFIERS = {
    "north_south": ("n(or)?s|north(or)?south", None),
    "east_west": ("e(or)?w|we|east(or)?west", None),
    "coordinate_system": (
        "coord(inate)?s?(system|sys)|(lon|long|longitude)(convention|system|positive)"
        "|positive(lon|long|longitude)(direction)?",
        None,
    ),
    "feature_type": ("feature(type|kind|class)|descriptor(term)?", "type|kind|featuretypecode"),
    "body": ("target(name|body)?|body(name)?", "planet"),
}
QUALIFIERS = tuple(_QUALIFIERS)


class Column(NamedTuple):
    quantity: str
    position: int
    heading: str
    unit: str | None = None
    # 1 if the heading says north or east, -1 if it says south or west, else 0.
    direction: int = 0
    # A guess gives way to a column with a plainer heading.
    is_guess: bool = False
    is_named: bool = False  # by the user

    @property
    def sign(self) -> int:
        return self.direction or 1

    @property
    def suffixes(self) -> dict[str, int]:
        """The hemispheres or unit that may follow a number, with signs against the heading's."""
        signs = SIGNS.get(self.quantity, {})
        suffixes = {letter: signs[letter] * self.sign for letter in "nsew" if letter in signs}
        suffixes |= {"°": 1} if self.quantity in _ANGLES and self.unit != "RAD" else {}
        return suffixes | ({self.unit.lower(): 1} if self.unit else {})


def unit_of(text: str) -> str | None:
    """The unit that a text such as "<km>" names."""
    return "DEG" if text.strip("()[] ") == "°" else _UNITS.get(" ".join(words_of(text)))


def words_of(text: str) -> list[str]:
    return re.findall(
        r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]|[A-Z]+\b)", " ", text).lower()
    )


def mentions(words: set[str], quantity: str) -> bool:
    return any(_QUANTITIES.get(word) == quantity for word in words)


def recognise(position: int, heading: str) -> Column | None:
    """What a column holds, if its heading says."""
    if len(heading) > 80:
        return None
    words = words_of(heading)
    for role, patterns in _QUALIFIERS.items():
        for is_guess, pattern in enumerate(patterns):
            if pattern and re.fullmatch(pattern, "".join(words)):
                return Column(role, position, heading, is_guess=bool(is_guess))
    words = [word for word in words if word not in _FILLERS]
    if column := _number_column(words, position, heading):
        return column
    words = [word.removesuffix("0") if word[:-1].isalpha() else word for word in words]
    if "°" in heading or any(_UNITS.get(word) in RADIANS for word in words):
        words = [{"x": "lon", "y": "lat"}.get(word, word) for word in words]
    plain = [word for word in words if word not in ("0", "positive", "planetographic")]
    column = _number_column(plain, position, heading)
    if not column:
        return None
    # Planetographic longitudes may run either way.
    is_vague = "planetographic" in words and column.quantity == "longitude" and not column.direction
    return None if is_vague else column._replace(is_guess=True)


def read_as(quantity: str, position: int, heading: str) -> Column:
    """A column that is known to hold a quantity, with any unit and direction in its heading."""
    words = words_of(heading)
    units = [_UNITS[word] for word in words if _UNITS.get(word) in _units_for(quantity)]
    signs = {SIGNS.get(quantity, {}).get(word, 0) for word in words}
    # Both, as in "Lon (E/W)", leave it to the cells.
    return Column(
        quantity, position, heading, next(reversed(units), None), sum(signs), is_named=True
    )


def _units_for(quantity: str) -> dict[str, float]:
    return METRES if quantity in LENGTHS else RADIANS if quantity in _ANGLES else {}


def _number_column(words: list[str], position: int, heading: str) -> Column | None:
    name = next((word for word in words if word in _QUANTITIES), None)
    if name is None:
        return None
    quantity, rest = _QUANTITIES[name], list(words)
    rest.remove(name)
    # "x (°)" is no length.
    if quantity in LENGTHS and "°" in heading:
        return None
    harmless = {*SIGNS.get(quantity, ()), *(_RANGE_WORDS if quantity == "longitude" else ())}
    units = {_UNITS.get(word) for word in rest if word not in harmless}
    if len(units) > 1 or not units <= _units_for(quantity).keys():
        return None
    return read_as(quantity, position, heading)._replace(is_named=False)
