"""Makes a ground of an elevation model."""

import os
from numbers import Integral, Real
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import ArrayLike

from ...common.blender import arguments, bulk, current
from ...common.maths import arrays
from ...common.maths.arrays import Floats
from ...common.progress import Listener, heard_by, report
from ..formats import elevation_file
from ..formats.elevation import Header, north_up
from ..making import collection_for
from . import grids, samples

DEFAULT_VERTICES, MAX_VERTICES = 2049**2, 4097**2
# A custom property of the ground: what the import assumed or changed, one note to a line.
NOTES = "perilune_notes"
# In Blender units. Beyond these, the areas of faces do not fit single precision.
_LEAST_STEP, _GREATEST_LENGTH = 1e-9, 1e12


class UnknownScaleError(ValueError):
    """The file does not say how large it is. `missing` has the arguments that would."""

    def __init__(self, name: str, missing: list[str]) -> None:
        meanings = {
            "pixel_size": "the distance between its pixels",
            "height_range": "the heights of black and white",
        }
        wanted = ", and ".join(f"{each}, {meanings[each]}" for each in missing)
        super().__init__(f"path '{name}': the file does not say how large it is. Give {wanted}")
        self.missing = missing


def import_terrain(
    path: str | os.PathLike[str],
    pixel_size: ArrayLike | None = None,
    height_range: ArrayLike | None = None,
    *,
    no_data: float | None = None,
    max_vertices: int = DEFAULT_VERTICES,
    progress: Listener | None = None,
) -> Object:
    """A mesh with a vertex for each pixel of a GeoTIFF, EXR, PNG or .r16 file. North is +Y.

    `pixel_size` is one distance, or those along X and Y. `height_range` has the heights of black
    and white. `no_data` is the stored value of gaps. Each takes the place of what the file says.
    A model with more pixels than `max_vertices` is resampled.
    """
    source, collection = arguments.file_path(path), collection_for()
    spacing, limits = _checked_spacing(pixel_size), _checked_range(height_range)
    if not isinstance(no_data, Real | None):
        raise TypeError(f"no_data must be a number, not {type(no_data).__name__}")
    if not isinstance(max_vertices, Integral):
        raise TypeError(f"max_vertices must be a whole number, not {type(max_vertices).__name__}")
    if not 4 <= max_vertices <= MAX_VERTICES:
        raise ValueError(f"max_vertices must be from 4 to {MAX_VERTICES:,}, not {max_vertices:,}")
    try:
        with heard_by(progress):
            header = elevation_file.read_header(source)
            header.no_data = header.no_data if no_data is None else no_data
            steps, (scale, offset), notes = _scales(header, spacing, limits, source.name)
            values = samples.read(source, header, notes)
            if limits is not None:
                _refuse_true_heights(values, header)
            report(0.3)
            heights = _within(values, max_vertices, notes) * scale + offset
            report(0.5)
            mesh = _mesh(source.stem, heights, steps * (np.array(values.shape)[::-1, None] - 1))
    except UnknownScaleError:
        raise
    except ValueError as error:
        raise ValueError(f"path '{source.name}': {error}") from None
    ground = bpy.data.objects.new(source.stem, mesh)
    if notes:
        ground[NOTES] = "\n".join(note[0].upper() + note[1:] for note in notes)
    collection.objects.link(ground)
    current.view_layer().update()
    return ground


def _checked_spacing(pixel_size: ArrayLike | None) -> Floats | None:
    if pixel_size is None:
        return None
    spacing = arrays.numbers("pixel_size", pixel_size)
    if spacing.shape not in ((), (2,)) or not (spacing > 0).all():
        raise ValueError("pixel_size must be a distance above 0, or one along X and one along Y")
    return np.broadcast_to(spacing, 2)


def _checked_range(height_range: ArrayLike | None) -> Floats | None:
    if height_range is None:
        return None
    limits = arrays.numbers("height_range", height_range)
    if limits.shape != (2,) or not limits[0] < limits[1]:
        raise ValueError("height_range must be (low, high), with low below high")
    return limits


def _scales(
    header: Header, spacing: Floats | None, limits: Floats | None, name: str
) -> tuple[Floats, Floats, list[str]]:
    """`Header.steps` and `Header.to_height` in Blender units, and what was assumed for them."""
    metres = current.scene().unit_settings.scale_length
    steps = to_height = None
    notes = ["its 8-bit samples make terraces"] if header.white == 255 else []
    if spacing is not None:
        steps = north_up(*spacing)
        if header.steps is not None:  # the file still says which way its rows run
            steps = arrays.unit(header.steps) * spacing[:, None]
    elif header.steps is not None:
        steps = header.steps / metres
        notes += header.step_notes
    if limits is not None:
        to_height = np.array((np.ptp(limits) / (header.white or 1), limits[0]))
    elif header.to_height:
        to_height = np.array(header.to_height) / metres
        notes += header.height_notes
    if steps is None or to_height is None:
        found = {"pixel_size": steps, "height_range": to_height}
        raise UnknownScaleError(name, [each for each, value in found.items() if value is None])
    least, greatest = sorted(np.hypot(*steps.T))
    if least < _LEAST_STEP or greatest * max(header.width, header.height) > _GREATEST_LENGTH:
        raise ValueError(f"pixels that are {least:g} by {greatest:g} units make no usable ground")
    return steps, to_height, notes


def _refuse_true_heights(values: Floats, header: Header) -> None:
    """Floats that are far outside 0..1 are no shades of grey, and a range would blow them up."""
    least, greatest = np.nanmin(values), np.nanmax(values)
    if not header.white and (least < -1 or greatest > 2):
        raise ValueError(
            f"its values run from {least:g} to {greatest:g}, so they are heights already. "
            "Leave out height_range, which gives the heights of 0 and 1"
        )


def _within(values: Floats, max_vertices: int, notes: list[str]) -> Floats:
    if gaps := np.count_nonzero(np.isnan(values)):
        notes.append(f"pixels with no data, which are left as holes: {gaps:,}")
    if values.size <= max_vertices:
        return values.astype(np.float64)
    shape = grids.fitted_shape(values.shape, max_vertices)
    before, after = (f"{columns:,} × {rows:,}" for rows, columns in (values.shape, shape))
    notes.append(f"it was resampled from {before} pixels to {after} vertices")
    return grids.shrunk(values, shape)


def _mesh(name: str, heights: Floats, sides: Floats) -> Mesh:
    """`sides` (2, 2) lead from the first column to the last, and from the first row to the last."""
    if np.linalg.det(sides) > 0:  # the first row is the southernmost
        heights, sides = heights[::-1], sides * ((1,), (-1,))
    used, quads = grids.quads(heights)
    if not len(quads):
        raise ValueError("no four neighbouring pixels have data, so it makes no face")
    if (greatest := np.nanmax(np.abs(heights))) > _GREATEST_LENGTH:
        raise ValueError(f"it has a height of {greatest:g}. If that marks gaps, give it as no_data")
    rows, columns = np.divmod(used, heights.shape[1])
    shares = np.column_stack((columns, rows)) / (np.array(heights.shape[::-1]) - 1)
    mesh: Any = bpy.data.meshes.new(name)
    bulk.fill_mesh(mesh, np.column_stack(((shares - 0.5) @ sides, heights.take(used))), quads)
    uvs = (shares * (1, -1) + (0, 1)).astype(np.float32)
    bulk.write(mesh.uv_layers.new(name="UVMap", do_init=False).uv, "vector", uvs.take(quads, 0))
    mesh.shade_smooth()
    return mesh
