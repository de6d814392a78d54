"""The stored values of an elevation model, through Blender's own loader."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...common.blender import bulk
from ...common.maths.arrays import Floats
from ..formats.elevation import Header
from ..formats.elevation_file import RAW_SUFFIXES

# Planetary data marks its gaps with numbers near the least float.
_GREATEST = 1e30
# These stand for gaps in many files that do not say so, if no real value comes near them.
_USUAL_NO_DATA, _CLEAR_GAP = (-9999, -32767, -32768, -99999), 1000


def read(path: Path, header: Header, notes: list[str]) -> Floats:
    """(height, width) with the first row first, and NaN where there is no data."""
    if path.suffix.lower() in RAW_SUFFIXES:
        values = np.fromfile(path, "<u2").reshape(header.height, -1).astype(np.float32)
    else:
        values = _loaded(path, header)
    values[~(np.abs(values) < _GREATEST)] = np.nan
    if header.no_data is not None:
        values[values == np.float32(np.clip(header.no_data, -_GREATEST, _GREATEST))] = np.nan
    elif (least := np.fmin.reduce(values, axis=None)) in _USUAL_NO_DATA:
        is_gap = values == least
        if not (values[~is_gap] < least + _CLEAR_GAP).any():
            values[is_gap] = np.nan
            notes.append(f"the value {least:.0f} was taken to mean no data")
    if np.isnan(values).all():
        raise ValueError("none of its pixels has data")
    return values


def _loaded(path: Path, header: Header) -> Floats:
    image: Any = bpy.data.images.load(str(path))
    try:
        image.colorspace_settings.is_data, image.alpha_mode = True, "CHANNEL_PACKED"
        if image.type == "MULTILAYER" or tuple(image.size) != (header.width, header.height):
            layers = image.type == "MULTILAYER"
            cause = "has several layers. Save the heights alone" if layers else "is damaged"
            raise ValueError(f"Blender cannot read its pixels: the file {cause}")
        pixels = bulk.pixels(image)[::-1]
    finally:
        bpy.data.images.remove(image)
    values = pixels[..., 0].copy()
    for channel in pixels.transpose(2, 0, 1)[1:3]:
        # Some programs leave green and blue empty.
        if channel.any() and not np.allclose(channel, values, 1e-4, 1e-4, equal_nan=True):
            raise ValueError("it is a colour picture, and an elevation model is grey")
    if header.white:
        values *= np.float32(header.white)
        np.rint(values, out=values)
    if header.has_alpha and pixels.shape[2] == 4:
        values[pixels[..., 3] == 0] = np.nan
    return values
