"""The shadows that objects cast, from cascaded shadow maps."""

import math
from collections.abc import Hashable, Iterator
from itertools import count
from typing import NamedTuple

import gpu
import numpy as np
from gpu.types import GPUTexture

from ...common.gpu import gpu_data, screen
from ...common.gpu.gpu_data import Inputs
from ...common.maths.arrays import Floats, Ints, bounds, unit
from ...common.maths.screen_bounds import Rectangle
from ...common.maths.view import View
from ..model import billboard
from . import shadow_cascades as cascades
from .draw_list import GroundToDraw
from .shadow_cascades import Cascade, Receivers, Window
from .shadow_casters import Casters

_LONGEST_SIDE = 4096
# A low sun draws a texel out along a level ground, so texels are made flatter, down to this.
_FLATTEST = 0.25
# How far a transformed point may be off, as a share of its distance from the origin.
_ROUNDING = 4e-7
_NOTHING = (1e30,) * 4
_CUBE = [cascades.axes_about(axis, np.roll(axis, 1)) for axis in (*np.eye(3), *-np.eye(3))]


class _Face(NamedTuple):
    """A way to look out from the light, with the origin at the ground's."""

    # The rows are the map's x and y, and the direction back to the light.
    axes: Floats
    # The lamp's place, or None for a sun.
    lamp: Floats | None
    # A texel's sides: lengths under a sun, and tangents under a lamp.
    texel: Floats


class _ShadowMap(NamedTuple):
    grid: Hashable
    window: Window
    casters: Hashable
    # What map_lookup.frag reads.
    inputs: Inputs


class ShadowMaps:
    """Those of one ground in one viewport. Each is kept until one of its own casters changes."""

    def __init__(self) -> None:
        self._maps: dict[tuple[int, int], _ShadowMap] = {}

    def lookups(
        self, ground: GroundToDraw, receivers: Receivers, casters: Casters
    ) -> list[tuple[Cascade, Rectangle, Inputs]]:
        """What to draw with map_lookup.frag, in order."""
        before, self._maps = self._maps, {}
        items, origin = casters.on(ground), ground.matrix[:3, 3]
        if not len(items):
            return []
        corners = cascades.box_corners(casters.low[items], casters.high[items]) - origin
        found, was_whole = [], True
        for level in count(receivers.first_level):
            cascade = receivers.cascade(level)
            rectangle = cascade.rectangle if was_whole else cascade.rectangle_with_nearer
            was_whole = True
            for number, face, points in _faces(ground, cascade) if rectangle else ():
                key = level, number
                made, is_whole = _fitted(
                    face, points, items, corners, origin, casters, before.get(key)
                )
                was_whole &= is_whole
                if made and rectangle:
                    self._maps[key] = made
                    found.append((cascade, rectangle, made.inputs))
            if cascade.is_last and was_whole:
                break
        return found[::-1]


def _faces(ground: GroundToDraw, cascade: Cascade) -> Iterator[tuple[int, _Face, Floats]]:
    """Each face that a cascade needs, with its number and the points that it has to shade."""
    light = np.array(ground.lighting.light[:3])
    if not ground.lighting.light[3]:
        up, flatness = np.eye(3)[2], 1.0
        if ground.mesh.up is not None:
            up = billboard.transform_normals(ground.matrix, ground.mesh.up)
            flatness = max(abs(float(up @ light)), _FLATTEST)
        axes = cascades.axes_about(unit(light), np.cross(up, light))
        yield 0, _Face(axes, None, cascade.texel * np.array((1, flatness))), cascade.points
        return
    lamp = light - ground.matrix[:3, 3]
    offsets = cascade.points - lamp
    distances = np.abs(offsets).max(axis=1)
    for number, axes in enumerate(_CUBE):
        # A box of receivers may reach into a face that holds none of its corners.
        is_ahead = offsets @ -axes[2] > 0.7 * distances
        if is_ahead.any():
            tangent = 2.0 ** round(math.log2(cascade.texel / np.median(distances[is_ahead])))
            texel = np.full(2, min(tangent, 1 / 64))
            yield number, _Face(axes, lamp, texel), cascade.points[is_ahead]


def _projected(face: _Face, points: Floats) -> tuple[Floats, Floats]:
    """Texels, and distances along the light's axis."""
    local = (points if face.lamp is None else points - face.lamp) @ face.axes.T
    places, distances = local[..., :2], -local[..., 2]
    if face.lamp is not None:
        places = (places / np.maximum(distances, 1e-12)[..., None]).clip(-1, 1)
    return places / face.texel, distances


def _fitted(
    face: _Face,
    points: Floats,
    items: Ints,
    corners: Floats,
    origin: Floats,
    casters: Casters,
    before: _ShadowMap | None,
) -> tuple[_ShadowMap | None, bool]:
    """The map for some points, unless nothing can shade them; and whether it holds them all."""
    places, distances = _projected(face, points)
    spans, depths = _projected(face, corners)
    low, high, nearest = spans.min(axis=1), spans.max(axis=1), depths.min(axis=1)
    is_ahead = np.ones(len(items), dtype=bool)
    if face.lamp is not None:
        is_ahead = depths.max(axis=1) > 0
        low[nearest <= 0], high[nearest <= 0] = -1 / face.texel, 1 / face.texel

    def reaching(box: Floats) -> Ints:
        return np.flatnonzero(is_ahead & ((high >= box[0]) & (low <= box[1])).all(axis=1))

    seen = bounds(places) + np.array(((-2,), (2,)))
    rows = reaching(seen)
    rows = rows[nearest[rows] < distances.max()]
    if not len(rows):
        return None, True
    needed = seen.clip(low[rows].min(axis=0), high[rows].max(axis=0))
    grid = origin.tobytes(), *(part.tobytes() for part in face if part is not None)
    before = before if before and before.grid == grid else None
    window, is_whole = cascades.window_for(
        needed, places[0], _LONGEST_SIDE, before.window if before else None
    )
    rows = reaching(window.corners)
    signature = casters.signature_of(items[rows])
    if before and (before.window, before.casters) == (window, signature):
        return before, is_whole
    if not len(rows):
        return None, is_whole
    span = float(nearest[rows].min()), float(depths[rows].max())
    view = _view_of(face, window, float(distances[0]), *span)
    inputs = _draw(face, view, origin, casters, items[rows])
    return _ShadowMap(grid, window, signature, inputs), is_whole


def _view_of(face: _Face, window: Window, focus: float, near: float, far: float) -> View:
    """A sun's view has its origin at the distance `focus`, where precision is most needed."""
    low, high = window.corners * face.texel
    middle, half = (low + high) / 2, (high - low) / 2
    matrix = np.eye(4)
    matrix[:3, :3] = face.axes
    if face.lamp is None:
        matrix[:3, 3] = *-middle, focus
        slack = 0.01 * (far - near) + face.texel[0]
        projection = cascades.orthographic(half, near - focus - slack, far - focus + slack)
    else:
        matrix[:3, 3] = -face.axes @ face.lamp
        near, far = max(0.99 * near, 1e-5 * far), 1.01 * far
        projection = np.diag((*(1 / half), (far + near) / (near - far), 0))
        projection[:2, 2] = middle / half
        projection[2, 3], projection[3, 2] = 2 * far * near / (near - far), -1
    return View(matrix, projection, window.size)


def _draw(face: _Face, view: View, origin: Floats, casters: Casters, items: Ints) -> Inputs:
    shift = np.eye(4)
    shift[:3, 3] = -origin
    distances = GPUTexture(view.size, format="R32F")
    depth = GPUTexture(view.size, format="DEPTH_COMPONENT32F")
    with (
        gpu_data.restored_state(),
        screen.drawing_into(distances, depth=depth, clear=False) as target,
    ):
        gpu.state.blend_set("NONE")
        gpu.state.depth_mask_set(True)
        target.clear(color=_NOTHING, depth=1.0)
        casters.draw_distances(View(view.view_matrix @ shift, view.projection, view.size), items)
    clip = view.view_projection
    texels = (clip[:2] + clip[3]) * np.array(view.size)[:, None] / 2
    fields = {
        "from_ground": np.vstack((texels, -view.view_matrix[2], clip[3])),
        "across": face.axes[0] * face.texel[0],
        "up": face.axes[1] * face.texel[1],
        "bias": (casters.has_ground(items), _ROUNDING * np.linalg.norm(view.view_matrix[:3, 3])),
    }
    block = gpu_data.uniform_buffer("shadows/shadow_map.glsl", fields)
    return {"shadow_map": block, "distances": distances}
