"""The true size and heights of a GeoTIFF, from its tags and those that GDAL adds."""

import math
import re
from typing import BinaryIO

import numpy as np

from ...common.maths.arrays import Floats
from .elevation import Header, north_up
from .tiff import Tags

# Tags.
_WIDTH, _HEIGHT, _BITS, _COMPRESSION, _EXTRA_SAMPLES, _SAMPLE_FORMAT = 256, 257, 258, 259, 338, 339
_STRIPS, _TILES = (273, 279), (324, 325)  # their offsets and their lengths
_PIXEL_SCALE, _TIE_POINT, _TRANSFORMATION = 33550, 33922, 34264
_KEYS, _KEY_FLOATS, _KEY_TEXT, _GDAL_METADATA, _GDAL_NO_DATA = 34735, 34736, 34737, 42112, 42113
# Keys.
_MODEL, _DATUM, _ANGLE_UNIT, _MAJOR_AXIS = 1024, 2048, 2054, 2057
_SYSTEM, _PROJECTION, _UNIT, _UNIT_SIZE, _TRUE_PARALLEL = 3072, 3075, 3076, 3077, 3078
_FALSE_NORTHING, _CENTRE_LATITUDE, _HEIGHT_SYSTEM, _HEIGHT_UNIT = 3083, 3089, 4096, 4099
# Values of keys.
_GEOGRAPHIC, _DEGREE, _WEB_MERCATOR, _EQUIRECTANGULAR, _USER_DEFINED = 2, 9102, 3857, 17, 32767
_UTM = range(32601, 32761)

_FOOT, _SURVEY_FOOT = 0.3048, 1200 / 3937
_METRES = {9001: 1.0, 9002: _FOOT, 9003: _SURVEY_FOOT, 9036: 1000.0}
_NAMED_UNITS = {
    **dict.fromkeys(("m", "metre", "meter", "metres", "meters"), 1.0),
    **dict.fromkeys(("km", "kilometre", "kilometer", "kilometres", "kilometers"), 1000.0),
    **dict.fromkeys(("ft", "foot", "feet"), _FOOT),
    "us survey foot": _SURVEY_FOOT,
    "cm": 0.01,
    "mm": 0.001,
}
# WGS 84: the equator's radius, and the square of the eccentricity.
_EARTH = 6_378_137.0, 0.00669438
# By sample format and bits: `Header.white`.
_WHITES = {
    **{(1, bits): 2**bits - 1 for bits in (8, 16, 32)},
    **{(2, bits): 2 ** (bits - 1) - 1 for bits in (16, 32)},
    **{(3, bits): None for bits in (16, 32, 64)},
}
# None, LZW, Deflate by its two numbers, and PackBits.
_LOSSLESS = {1, 5, 8, 32946, 32773}
_CONVERT = "Convert it with gdal_translate -ot Float32 -co COMPRESS=DEFLATE"
# An offset of this many metres is a planet's radius, and no mountain.
_LEAST_RADIUS = 100_000

Keys = dict[int, float]


def read_header(file: BinaryIO) -> Header:
    tags = Tags(file)
    kind = tags.integer(_SAMPLE_FORMAT, 1), tags.integer(_BITS, 1)
    if kind not in _WHITES:
        raise ValueError(f"Blender cannot read its {kind[1]}-bit samples as heights. {_CONVERT}")
    _refuse_unreadable(tags)
    header = Header(tags.integer(_WIDTH), tags.integer(_HEIGHT), _WHITES[kind])
    header.has_alpha = tags.integer(_EXTRA_SAMPLES) in (1, 2)
    if no_data := tags.text(_GDAL_NO_DATA):
        header.no_data = _number(no_data, "no-data value")
    keys, placement = _keys(tags), _placement(tags)
    if placement is not None:
        steps = _true_steps(header, keys, placement)
        header.steps = steps if steps is not None and abs(np.linalg.det(steps)) > 0 else None
    # Terrain editors write plain unsigned TIFFs that fill the range, whatever the heights are.
    if placement is not None or kind[0] != 1 or "scale" in _band_metadata(tags):
        header.to_height = _to_height(header, tags, keys)
    return header


def _refuse_unreadable(tags: Tags) -> None:
    """Blender's loader gives zeros for what it cannot decode, and reports no error."""
    if (compression := tags.integer(_COMPRESSION, 1)) not in _LOSSLESS:
        raise ValueError(f"Blender cannot read heights of compression {compression}. {_CONVERT}")
    offsets, lengths = map(tags.numbers, _TILES if len(tags.numbers(_TILES[0])) else _STRIPS)
    if not 0 < len(offsets) == len(lengths):
        raise ValueError("it is damaged: it does not say where its pixels are")
    if not (end := (offsets + lengths).max()) <= tags.file_length:
        raise ValueError(
            f"it is cut short, at {tags.file_length:,} of {end:,.0f} bytes. Fetch it again"
        )
    if not lengths.all():
        raise ValueError(f"Blender cannot read a sparse TIFF. {_CONVERT}")


def _keys(tags: Tags) -> Keys:
    numbers, floats = tags.numbers(_KEYS), tags.numbers(_KEY_FLOATS)
    found = {}
    for key, place, _, value in numbers[4 : len(numbers) // 4 * 4].reshape(-1, 4).tolist():
        if place == 0:
            found[key] = value
        elif place == _KEY_FLOATS and 0 <= value < len(floats):
            found[key] = float(floats[int(value)])
    # GeoTIFF 1.1 leaves units to a register of coordinate systems, whose names tell of feet.
    names = tags.text(_KEY_TEXT).partition("|")[0].split(" + ")
    for key, name in zip((_UNIT, _HEIGHT_UNIT), names, strict=False):
        if name and (len(names) > 1 or name.endswith(("(ftUS)", "(ft)"))):
            found.setdefault(key, 9003 if "(ftUS)" in name else 9002 if "(ft)" in name else 9001)
    return {key: value for key, value in found.items() if math.isfinite(value)}


def _placement(tags: Tags) -> Floats | None:
    """(3, 2) in the file's own coordinates: a column's step, a row's, and the first corner."""
    matrix, scale, tie = map(tags.numbers, (_TRANSFORMATION, _PIXEL_SCALE, _TIE_POINT))
    if len(matrix) == 16 and np.isfinite(matrix).all():
        return matrix.reshape(4, 4)[:2, [0, 1, 3]].T
    if len(scale) < 2 or not (np.isfinite(scale).all() and np.isfinite(tie).all()):
        return None
    steps = north_up(*scale[:2])
    return np.vstack((steps, tie[3:5] - tie[:2] @ steps if len(tie) >= 6 else (0, 0)))


def _true_steps(header: Header, keys: Keys, placement: Floats) -> Floats | None:
    """On the ground at the middle of the model. None if the units are unknown."""
    steps, notes = placement[:2], header.step_notes
    northing = (placement[2] + np.array((header.width, header.height)) @ steps / 2)[1]
    radius, eccentric = keys.get(_MAJOR_AXIS, 0), 0.0
    if keys.get(_MODEL) == _GEOGRAPHIC:
        is_earth = 0 < keys.get(_DATUM, 0) < _USER_DEFINED
        if abs(radius - _EARTH[0]) < 1000 or (is_earth and not radius):
            radius, eccentric = _EARTH
        if radius <= 0 or keys.get(_ANGLE_UNIT, _DEGREE) != _DEGREE or abs(northing) >= 90:
            return None
        notes.append(f"degrees were laid flat, at their true size at latitude {northing:.4g}°")
        latitude = math.radians(northing)
        bulge = 1 - eccentric * math.sin(latitude) ** 2
        radii = math.cos(latitude) / bulge**0.5, (1 - eccentric) / bulge**1.5
        return np.radians(steps) * radius * radii
    system = int(keys.get(_SYSTEM, 0))
    if _UNIT not in keys and system != _WEB_MERCATOR and system not in _UTM:
        if 0 < system < _USER_DEFINED:  # it has a unit, which only the register knows
            return None
        notes.append("the spacing has no unit, and was taken as metres")
    if not (unit := _unit(keys)):
        return None
    if system == _WEB_MERCATOR:
        notes.append("Web Mercator's enlargement was taken out")
        return steps / math.cosh(min(abs(northing) / _EARTH[0], 10))
    if keys.get(_PROJECTION) == _EQUIRECTANGULAR and radius > 0:
        latitude = (northing - keys.get(_FALSE_NORTHING, 0)) * unit / radius
        latitude += math.radians(keys.get(_CENTRE_LATITUDE, 0))
        widening = math.cos(math.radians(keys.get(_TRUE_PARALLEL, 0))) / math.cos(latitude)
        # A model that is centred on its own latitude keeps its round spacing.
        if widening > 0 and abs(widening - 1) > 0.01:
            notes.append(f"the projection is {widening:.3g} times too wide, which was taken out")
            return steps * unit / (widening, 1)
    return steps * unit


def _unit(keys: Keys) -> float | None:
    """Of a projection's coordinates, in metres."""
    return _METRES.get(int(keys[_UNIT]), keys.get(_UNIT_SIZE)) if _UNIT in keys else 1.0


def _to_height(header: Header, tags: Tags, keys: Keys) -> tuple[float, float]:
    metadata, notes = _band_metadata(tags), header.height_notes
    scale, offset = 1.0, 0.0
    steps, tie = tags.numbers(_PIXEL_SCALE), tags.numbers(_TIE_POINT)
    if _HEIGHT_SYSTEM in keys and len(steps) == 3 and steps[2] and len(tie) == 6:
        scale, offset = float(steps[2]), float(tie[5] - tie[2] * steps[2])
    scale = _number(metadata.get("scale", scale), "scale")
    offset = _number(metadata.get("offset", offset), "offset")
    if not math.isfinite(scale + offset):
        raise ValueError("the scale or the offset of its heights is not a finite number")
    unit = _METRES.get(int(keys.get(_HEIGHT_UNIT, 0)))
    unit = unit or _NAMED_UNITS.get(metadata.get("unittype", "").lower())
    if not unit and (across := _unit(keys)) in (_FOOT, _SURVEY_FOOT):
        unit = across
        notes.append("the heights have no unit, and were taken as feet, like the spacing")
    scale, offset = scale * (unit or 1), offset * (unit or 1)
    if offset > _LEAST_RADIUS:
        notes.append(f"the heights are above a radius of {offset / 1000:,.7g} km")
        offset = 0
    return scale, offset


def _band_metadata(tags: Tags) -> dict[str, str]:
    """What GDAL has noted of the first band, by role."""
    items = re.findall(r'sample="0" role="(\w+)">([^<]*)<', tags.text(_GDAL_METADATA))
    return {role: value.strip() for role, value in items}


def _number(text: str | float, name: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"its {name} is '{str(text)[:40]}', which is not a number") from None
