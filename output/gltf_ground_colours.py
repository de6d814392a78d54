"""The colour of a textured ground under each crater, for its quad to take."""

from contextlib import ExitStack, suppress

import numpy as np
from bpy.types import Object

from ..common.gpu import gpu_context
from ..common.maths.arrays import Floats
from ..craters.bake import base_maps, layout, uv_layout

_SIDE = 512


def under(ground: Object, centres: Floats, radii: Floats) -> Floats | None:
    """The mean colour (n, 3) within each ball, or None if the ground has only one.

    `ground` is a scratch copy. Centres have the world's axes, and their origin at the ground's.
    """
    materials = [slot.material for slot in ground.material_slots] or [None]
    if not len(centres) or base_maps.is_one_colour(materials):
        return None
    gpu_context.ensure()
    # A ground that cannot be unwrapped makes do with its mean colour.
    with ExitStack() as cleanup, suppress(ValueError):
        unwrapped = layout.unwrapped(ground, 0, cleanup, cleanup)
        colours, covered = base_maps.colour_map(ground, unwrapped, materials, _SIDE)
        found = unwrapped.uv_index.footprints(centres.astype(np.float32), radii.astype(np.float32))
        return _means(
            np.dstack((colours, np.ones_like(covered))) * covered[..., None], found, len(centres)
        )
    return None


def _means(weighted: Floats, found: uv_layout.Footprints, count: int) -> Floats:
    """`weighted` has colours times their weight, and that weight."""
    table = np.pad(weighted.astype(np.float64), ((1, 0), (1, 0), (0, 0))).cumsum(0).cumsum(1)
    left, bottom = np.floor(found.rectangles[:, :2] * _SIDE - 1).clip(0, _SIDE).astype(np.intp).T
    right, top = np.ceil(found.rectangles[:, 2:] * _SIDE + 1).clip(0, _SIDE).astype(np.intp).T
    # A crater that covers no texel gets the mean of the whole map.
    sums = np.tile(table[-1, -1] / table[-1, -1, 3] * 1e-3, (count, 1))
    within = table[top, right] - table[top, left] - table[bottom, right] + table[bottom, left]
    np.add.at(sums, found.spheres, within)
    return sums[:, :3] / sums[:, 3:]
