"""Writes a ground's hills, craters and regolith as one height map."""

import os
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...common import files, png
from ...common.blender import arguments, bulk, current, roles
from ...common.maths.arrays import Floats
from ...common.progress import Listener, heard_by, part
from ..bake import baked_materials, baking
from ..formats import sidecar
from ..formats.elevation_file import RAW_SUFFIXES
from ..storage import ground as grounds
from ..storage import relief
from . import top_view

MAX_SIZE = 8193
_SUFFIXES = ".png", *RAW_SUFFIXES, ".exr"
_WHITE = 65535


class HeightMap(NamedTuple):
    """A map that has been written. Lengths are in Blender units, in world space."""

    path: Path
    # The heights of the sample values 0 and 65535. An EXR holds the heights themselves, in metres.
    low: float
    high: float
    # From the first sample to the last, along X and Y.
    extent: tuple[float, float]
    notes: list[str]


def export_heightmap(
    ground: Object,
    path: str | os.PathLike[str],
    size: int | Sequence[int] = 2049,
    *,
    progress: Listener | None = None,
) -> HeightMap:
    """Write the ground from above, north row first, with its craters as if Relief were on.

    The suffix chooses the format: .png, .r16, .raw or .exr. `size` is the side of a square, or
    (width, height). The range of heights goes into a JSON file beside the map.
    """
    target, pixels = arguments.file_path(path), _checked_size(size)
    if target.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"path '{target.name}' must end in one of {', '.join(_SUFFIXES)}")
    if roles.role_of(arguments.existing_object("ground", ground, "MESH")) == "CRATERS":
        raise ValueError(f"ground '{ground.name}' is a crater set. Use the mesh that it lies on")
    metres = current.scene().unit_settings.scale_length
    with heard_by(progress), files.replacing(target) as scratch:
        with part(0, 0.1):
            sets = list(filter(_has_heights, baking.settled_sets(ground)))
        with part(0.1, 0.9):
            view = top_view.of(grounds.of(ground), sets, pixels)
        low, high = float(view.heights.min()), float(view.heights.max())
        high = high if high > low else low + 1  # importers divide by the range
        _write(scratch, view.heights, low, high, metres)
        (west, south), (east, north) = view.bounds.tolist()
        across, along = east - west, north - south
        beside = sidecar.Sidecar(
            pixels, (across * metres, along * metres), low * metres, high * metres
        )
        sidecar.write(scratch, beside, (west * metres, south * metres))
    return HeightMap(target, low, high, (across, along), view.notes)


def _checked_size(size: Any) -> tuple[int, int]:
    sides = list(size) if isinstance(size, Sequence | np.ndarray) else [size, size]
    if len(sides) != 2 or not all(isinstance(side, Integral) for side in sides):
        raise TypeError("size must be a whole number of pixels, or (width, height)")
    if not all(2 <= side <= MAX_SIZE for side in sides):
        raise ValueError(f"size must be from 2 to {MAX_SIZE:,} pixels, not {size}")
    return int(sides[0]), int(sides[1])


def _has_heights(obj: Object) -> bool:
    """A set that a bake has hidden is still part of the terrain."""
    is_shown = relief.is_shown(obj, in_render=True) or baked_materials.has_hidden(obj)
    return is_shown and not relief.has_custom_textures(obj)


def _write(path: Path, heights: Floats, low: float, high: float, metres: float) -> None:
    if path.suffix.lower() == ".exr":
        _write_exr(path, heights * metres)
        return
    steps = np.rint((heights[::-1] - low) * (_WHITE / (high - low))).astype("<u2")
    is_png = path.suffix.lower() == ".png"
    path.write_bytes(png.encode(steps[..., None]) if is_png else steps.tobytes())


def _write_exr(path: Path, heights: Floats) -> None:
    pixels = np.ones((*heights.shape, 4), dtype=np.float32)
    pixels[..., :3] = heights[..., None]
    image = bulk.new_image("Perilune", pixels, float_buffer=True, is_data=True)
    try:
        image.file_format, image.use_half_precision = "OPEN_EXR", False
        image.save(filepath=str(path))
    except RuntimeError as error:
        raise OSError(f"cannot write '{path.name}': {str(error).strip()}") from None
    finally:
        bpy.data.images.remove(image)
