"""Finds the craters whose rims show in a picture."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from bpy.props import FloatProperty
from bpy.types import Object, PropertyGroup

from ...common.blender import arguments, jobs, placements
from ...common.blender.properties import typed
from ...common.gpu.frame import Frame
from ...common.maths.arrays import Bools, Floats, Ints
from ...common.maths.view import View
from ...craters.handle import CraterSet
from ...craters.model import billboard
from ...craters.storage import relief, store
from .. import capture, offscreen
from . import formats, maths
from .formats import Labels
from .rims import RimCache, Rims

# An ellipse must be this share of the least size across its minor axis too.
_LEAST_WIDTH = 0.25
# A few steps of a 24-bit depth buffer.
_DEPTH_STEP = 4 / 2**24
# In rim radii: how far the viewport's coarser relief may lie above the true surface.
_RELIEF_SLACK = 0.08
# A rim whose nearest point is at less than this share of its mean depth reaches past the camera.
_LEAST_DEPTH = 0.1
# Rims are laid ahead of need, for this many craters beside the picture, because a search of the
# ground costs about as much for a few as for thousands.
_SPARE_RIMS = 2000


@typed
class LabelOptions:
    min_pixels: Annotated[
        float,
        FloatProperty(
            name="Min Size",
            description="Leave out craters that are fewer pixels across",
            default=6,
            min=2,
            soft_max=64,
            subtype="PIXEL",
            precision=1,
        ),
    ]
    min_visible: Annotated[
        float,
        FloatProperty(
            name="Min Visible",
            description="Leave out craters unless this share of the rim is in sight and not wiped "
            "out by younger ones",
            default=0.2,
            min=0,
            max=1,
            subtype="FACTOR",
        ),
    ]


class LabelSettings(LabelOptions, PropertyGroup):
    """Registered only so that keywords can be checked against it."""


class ShownSet(NamedTuple):
    obj: Object
    matrix: Floats  # from its ground's space to the world


class Observation(NamedTuple):
    """What labels need of a frame that has been drawn."""

    view: View
    depth_buffer: Floats
    sets: list[ShownSet]


def labels(
    craters: CraterSet,
    camera: Object | None = None,
    size: tuple[int, int] | None = None,
    **options: Any,
) -> Labels:
    """The craters whose rims show in the picture that `capture` draws, each as an ellipse.

    Those of less than `min_pixels` across are left out, and so are those with less than
    `min_visible` of their rims in sight and intact.
    """
    if not isinstance(craters, CraterSet):
        raise TypeError(f"craters must be a crater set, not {type(craters).__name__}")
    obj = craters.object
    labeller = Labeller(**arguments.checked_options(LabelSettings, options), looks_ahead=False)
    capture.checked_camera(camera)
    capture.checked_size(size)
    jobs.finish(jobs.Need.VIEW)
    view = capture.view_of(camera, size)
    with offscreen.scene_drawn(view, needs_depth=True, anti_aliasing=False) as frame:
        seen = observe(frame)
    own = [shown for shown in seen.sets if shown.obj == obj]
    return formats.joined(labeller.label(seen._replace(sets=own)), seen.view.size)


def observe(frame: Frame) -> Observation:
    sets = []
    for obj, instancer, offset in placements.of("CRATERS", frame.depsgraph, frame.scene):
        ground = store.ground_of(obj)
        if not ground or ground.hide_viewport:
            continue
        holder = instancer or ground
        matrix = offset @ store.matrix_of(ground.evaluated_get(frame.depsgraph))
        if (
            holder.visible_get(view_layer=frame.view_layer, viewport=frame.space)
            and not {ground.display_type, holder.display_type} & {"WIRE", "BOUNDS"}
            and billboard.mean_scale(matrix) > 0
        ):
            sets.append(ShownSet(obj, matrix))
    return Observation(frame.view, offscreen.read_depth_buffer(frame), sets)


class Labeller:
    """Labels one picture after another, and keeps the rims between them."""

    def __init__(self, min_pixels: float, min_visible: float, *, looks_ahead: bool = True) -> None:
        self._min_pixels, self._min_visible = min_pixels, min_visible
        self._spare = _SPARE_RIMS if looks_ahead else 0
        self._caches: dict[tuple[int, int], RimCache] = {}

    def label(self, seen: Observation) -> list[Labels]:
        """The labels of each of `seen.sets`."""
        found = []
        for number, (obj, matrix) in enumerate(seen.sets):
            cache = self._caches.setdefault((obj.session_uid, number), RimCache(obj))
            cache.update(matrix)
            found.append(self._label_set(seen, obj, matrix, cache))
        return found

    def _label_set(self, seen: Observation, obj: Object, matrix: Floats, cache: RimCache) -> Labels:
        view, craters = seen.view, cache.craters
        diameters = craters.diameters * np.float32(billboard.mean_scale(matrix))
        exists = cache.is_born & (diameters >= relief.least_shown(obj, in_render=False))
        indices = self._candidates(view, matrix, cache, diameters * exists)
        rims = cache.rims(indices)
        to_view = view.view_matrix @ matrix
        points = to_view[:3, :3] @ rims.points + to_view[:3, 3:]
        to_pixels = formats.to_pixels(view)
        rings = to_pixels[:, :3] @ points + to_pixels[:, 3:]
        is_ahead = rings[:, 2].min(axis=1) > np.abs(rings[:, 2].mean(axis=1)) * _LEAST_DEPTH
        indices, points, rings = indices[is_ahead], points[is_ahead], rings[is_ahead]
        rims = Rims(*(column[is_ahead] for column in rims))

        normals = np.linalg.inv(to_view[:3, :3]).T @ rims.normals
        slack = diameters[indices, None] * (_RELIEF_SLACK / 2 * cache.has_relief)
        is_seen = _in_sight(seen, points, normals, rings, slack)
        showing = (is_seen * rims.intact).mean(axis=1)
        # Wiping never reaches quite 0.
        rows = np.flatnonzero(showing >= max(self._min_visible, 1e-3))
        ellipses, misfits = maths.fit(rings[rows])
        least = np.array((1, _LEAST_WIDTH)) * self._min_pixels / 2
        is_large = (ellipses.semi_axes >= least).all(axis=1)
        rows = rows[is_large]
        indices = indices[rows]
        return Labels(
            cache.set_indices[indices],
            craters.ids[indices],
            diameters[indices].astype(float),
            craters.colours[indices, 3].astype(float),
            ellipses.centres[is_large],
            ellipses.semi_axes[is_large],
            ellipses.angles[is_large],
            is_seen[rows].mean(axis=1),
            rims.intact[rows].mean(axis=1, dtype=float),
            misfits[is_large],
            view.size,
        )

    def _candidates(self, view: View, matrix: Floats, cache: RimCache, diameters: Floats) -> Ints:
        """The craters that may be large enough and in the picture. Absent ones have no diameter."""
        positions, sag = cache.craters.positions, cache.greatest_lift
        ahead = (view.view_projection @ matrix)[3]
        w = positions @ ahead[:3] + ahead[3]
        nearest = w - (diameters / 2 + sag) * view.is_perspective
        # Perspective stretches a circle most in the picture's corners.
        focal, shift = np.diag(view.projection)[:2], np.abs(view.projection[:2, 2])
        stretch = np.sqrt(1 + np.square((1 + shift) / focal).sum() * view.is_perspective)
        least = self._min_pixels / (stretch * (focal * view.size).max() / 2)
        large = np.flatnonzero((diameters > 0) & (diameters >= nearest * least))
        planes = view.planes @ matrix
        gaps = (planes[:, :3] @ positions[large].T + planes[:, 3:]).min(axis=0, initial=np.inf)
        gaps += diameters[large] / 2 + sag
        inside = large[gaps >= 0]
        if self._spare and cache.lacks(inside):
            cache.lay(large[np.argsort(-gaps)[: len(inside) + self._spare]])
        return inside


def _in_sight(
    seen: Observation, points: Floats, normals: Floats, rings: Floats, slack: Floats
) -> Bools:
    """Which points of the rims (n, 3, k), in view space, the depth buffer shows."""
    view, (width, height) = seen.view, seen.view.size
    x, y = rings[:, 0] / rings[:, 2], height - rings[:, 1] / rings[:, 2]
    depths = -points[:, 2]
    clip_depths = view.projection[2, 3] - view.projection[2, 2] * depths
    is_inside = (x >= 0) & (x <= width) & (y >= 0) & (y <= height)
    is_inside &= np.abs(clip_depths) <= rings[:, 2]
    rays = points if view.is_perspective else np.broadcast_to([[0.0], [0.0], [-1.0]], points.shape)
    squares = np.einsum("nik,nik->nk", rays, rays) * np.einsum("nik,nik->nk", normals, normals)
    facing = -np.einsum("nik,nik->nk", rays, normals) / np.sqrt(squares + 1e-300)
    # A point lies between four pixel centres, so a flat surface is at least as far in one of them.
    left, bottom = (
        (values - 0.5).clip(0, side - 1).astype(np.intp)
        for values, side in ((x, width), (y, height))
    )
    columns, rows = (
        (left, np.minimum(left + 1, width - 1)),
        (bottom, np.minimum(bottom + 1, height - 1)),
    )
    taps = [seen.depth_buffer.take(row * width + column) for row in rows for column in columns]
    drawn = offscreen.linear_depths(view, np.max(taps, axis=0) + np.float32(_DEPTH_STEP))
    pixel = rings[:, 2] * (2 / (view.projection[0, 0] * width))
    return is_inside & (facing > 0) & (depths - drawn <= (pixel + slack) / np.maximum(facing, 0.05))
