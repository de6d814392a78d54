"""Columns of words that say what a row means: kind of feature, body, and which way angles run."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ...common.maths.arrays import Bools, Floats
from . import bodies, headings
from .headings import Column
from .table import Table

# The first words of the IAU's descriptor terms for all that is no crater, and some plain ones.
_OTHER_FEATURES = {
    *("albedo", "arcus", "astronaut", "catena", "cavus", "chaos", "chasma", "collis", "corona"),
    *("dorsum", "eruptive", "facula", "farrum", "flexus", "fluctus", "flumen", "fossa", "fretum"),
    *("insula", "labes", "labyrinthus", "lacuna", "lacus", "landing", "linea", "lingula", "lobus"),
    *("macula", "mare", "mensa", "mons", "oceanus", "palus", "patera", "planitia", "planum"),
    *("plume", "promontorium", "regio", "reticulum", "rima", "rupes", "saxum", "scopulus"),
    *("serpens", "sinus", "statio", "sulcus", "terra", "tessera", "tholus", "unda", "vallis"),
    *("vastitas", "virga", "montes", "dorsa", "rimae", "valles", "large ringed", "crater chain"),
    *("boulder", "dome", "hill", "mountain", "ridge", "rille", "rock", "valley", "volcano"),
}
_CRATER_CODES = ("AA", "SF")
_WEST, _EAST = (re.compile(rf"\b{it[0]}({it[1:]}(ward)?)?\b") for it in ("west", "east"))


def is_crater(column: Column, table: Table) -> Bools:
    """Which rows are craters. A "Satellite Feature" is one: it is named after a neighbour."""
    cells = table.cells[column.heading]
    is_coded = "code" in headings.words_of(column.heading)
    # A mere "type" may be that of the terrain, and a crater in a mare is still a crater.
    if column.is_guess and not is_coded and not any(map(is_feature_type, set(cells))):
        return np.ones(len(cells), dtype=bool)
    if is_coded or any(it in cells for it in _CRATER_CODES):
        return ~_each(cells, lambda it: len(it) == 2 and it.isupper() and it not in _CRATER_CODES)
    return ~_each(cells, _is_other_feature)


def of_body(column: Column, table: Table, wanted: str | None) -> tuple[str | None, Bools]:
    """The catalogue's body, as `bodies.key_of` spells it, and the rows that are on it."""
    cells = table.cells[column.heading]
    keys = sorted({bodies.key_of(cell) for cell in set(cells)} - {""})
    # A "target" may also be the kind of rock that was hit.
    if not keys or (len(keys) > 1 and bodies.BODIES.keys().isdisjoint(keys)):
        return wanted, np.ones(len(cells), dtype=bool)
    listed = ", ".join(key.title()[:30] for key in keys[:8])
    if wanted and wanted not in keys:
        raise ValueError(f"'{column.heading}' has {listed}, but not {wanted.title()}")
    if not wanted and len(keys) > 1:
        raise ValueError(f"'{column.heading}' has several bodies: {listed}. Set the body option")
    key = wanted or keys[0]
    if len(keys) > 1:
        table.refuse(column.heading, _each(cells, lambda it: not it), "")
    return key, _each(cells, lambda it: bodies.key_of(it) in (key, ""))


def in_hemisphere(angles: Floats, column: Column, table: Table) -> Floats:
    """Angles with the signs that a column of N and S, or of E and W, gives them."""
    letters = headings.SIGNS[headings.HEMISPHERES[column.quantity]]
    signs = _each(table.cells[column.heading], lambda it: letters.get(it.lower(), 0))
    cause = f"is not {' or '.join(it.upper() for it in letters if len(it) == 1)}"
    table.refuse(column.heading, (signs == 0) & (angles != 0), cause)
    table.refuse(column.heading, (signs > 0) & (angles < 0), "contradicts the number's sign")
    if "hem" in column.heading.lower():
        # 340° in the western hemisphere is 340° east.
        signs = np.where(np.abs(angles) > np.pi + 1e-9, -signs, signs)
    return np.abs(angles) * signs


def eastward(
    longitudes: Floats,
    columns: Mapping[str, Column],
    tables: Mapping[str, Table],
    body: str | None,
    direction: str | None,
) -> Floats:
    """Longitudes that run east. A cell's letter and its heading's are already in their signs."""
    column, system = columns["longitude"], columns.get("coordinate_system")
    if "east_west" in columns:
        return in_hemisphere(longitudes, columns["east_west"], tables["east_west"])
    if not system and direction != "WEST":
        return longitudes
    signs = np.zeros(len(longitudes))
    cells = tables["longitude"].cells[column.heading]
    is_open = ~_each(cells, lambda it: it.lower().endswith(("e", "w"))) & (not column.direction)
    if system:
        table = tables["coordinate_system"]
        signs = _each(table.cells[system.heading], _direction)
        table.refuse(
            system.heading, signs * column.direction < 0, f"contradicts '{column.heading}'"
        )
        # Planetographic longitudes run west on most bodies, but not all who use the word mean that.
        is_doubtful = _is_planetographic(system, table) & (body not in ("MOON", "EARTH", "VENUS"))
        is_doubtful |= (signs < 0).any()
        cause = "does not say which way longitudes run. Set the longitude option to EAST or WEST"
        table.refuse(system.heading, is_open & is_doubtful & (signs == 0) & (not direction), cause)
    runs_west = (signs < 0) | ((signs == 0) & (direction == "WEST"))
    return np.where(is_open & runs_west, -longitudes, longitudes)


def planetocentric(
    latitudes: Floats, columns: Mapping[str, Column], tables: Mapping[str, Table], body: str | None
) -> Floats:
    """Latitudes as seen from the centre, as maps have them. On Mars that is up to 20 km away."""
    if body != "MARS":
        return latitudes
    heading, system = columns["latitude"].heading.lower(), columns.get("coordinate_system")
    is_graphic = np.full(len(latitudes), "ographic" in heading)
    if system and "ocentric" not in heading:
        is_graphic |= _is_planetographic(system, tables["coordinate_system"])
    centric = np.arctan2(np.sin(latitudes) * bodies.MARS_AXIS_RATIO**2, np.cos(latitudes))
    return np.where(is_graphic, centric, latitudes)


def _each(cells: Sequence[str], meaning: Callable[[str], Any]) -> Any:
    """The meaning of every cell, worked out once for each different one."""
    meanings = {cell: meaning(cell.strip()) for cell in set(cells)}
    return np.array(list(map(meanings.__getitem__, cells)))


def _is_other_feature(cell: str) -> bool:
    words = headings.words_of(cell.replace("ē", "e"))
    return " ".join(words[:2]) in _OTHER_FEATURES or (
        bool(words) and words[0] in _OTHER_FEATURES and "crater" not in words
    )


def is_feature_type(cell: str) -> bool:
    """Whether it is a crater as such, or has the IAU's form "Mons, montes"."""
    words = headings.words_of(cell)
    is_plain = " ".join(words) in ("crater", "crater craters", "satellite feature", "mons")
    return is_plain or ("," in cell and len(words) == 2 and words[0][:3] == words[1][:3])


def _direction(system: str) -> int:
    text = " ".join(headings.words_of(system))
    return bool(_EAST.search(text)) - bool(_WEST.search(text))


def _is_planetographic(system: Column, table: Table) -> Bools:
    return _each(table.cells[system.heading], lambda it: bool(re.search("(?i)(?<!ge)ographic", it)))
