"""The nominal circles of a set's craters, laid on the surface."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...common.blender import current
from ...common.maths.arrays import Floats, Ints, transform_points, unit
from ...craters.model import billboard, formulas, layers, spacing, views
from ...craters.model.crater_arrays import CraterArrays
from ...craters.model.triangle_tree import dual_bases
from ...craters.storage import ground as grounds
from ...craters.storage import relief, store, surface_binding
from ...craters.viewport import riding
from .maths import RIM_ANGLES, RIM_POINTS

# In rim radii: a point that moves by less has settled, and one that misses by more is off the edge.
_SETTLED, _OFF_GROUND = 1e-3, 0.05
_MOST_SEARCHES = 3
# A long shot starts afresh once this many rims are kept, which is about 70 MB.
_MOST_KEPT = 100_000


class Rims(NamedTuple):
    """In the ground's own space, with the points along the last axis."""

    points: Floats  # (n, 3, RIM_POINTS)
    normals: Floats  # of the bare ground, or 0 where the rim hangs over its edge
    intact: Floats  # (n, RIM_POINTS): the share that younger craters have left


class RimCache:
    """Lays each rim of a set once, for as long as the set and its ground keep their shape."""

    def __init__(self, obj: Object) -> None:
        self._obj = obj
        self._craters_key: Hashable = None
        self._rims_key: Hashable = None
        # With the copies of a set that wraps. `set_indices` leads back to the set's own arrays.
        self.craters = CraterArrays.blank()
        self.set_indices: Ints = np.zeros(0, dtype=np.intp)
        self.is_born = np.zeros(0, dtype=bool)
        self.has_relief, self.greatest_lift = False, 0.0

    def update(self, matrix: Floats) -> None:
        """Follow the current frame. `matrix` takes the ground's space to the world."""
        obj, sets = self._obj, store.sets_beside(self._obj)
        assert obj.parent
        self._ground = grounds.of(obj.parent)
        mesh = self._ground.mesh
        self.has_relief = relief.is_any_raised(sets)
        if self.has_relief:
            # Heights come from the stored craters, so those must follow a ground that deforms.
            for each in sets:
                if each.is_editable and riding.has_to_ride(each, mesh):
                    surface_binding.bound_ground(each)
        craters_key = store.revision(obj), mesh.shape
        if craters_key != self._craters_key:
            drawn = store.drawn(obj)
            rides = riding.has_to_ride(obj, mesh)
            self.craters = riding.ridden(*drawn, mesh) if rides else drawn.craters
            self.set_indices = _set_indices(drawn)
        frame = current.scene().frame_float
        self.is_born = (self.craters.births <= frame) & (self.craters.diameters > 0)
        # Craters are round once the ground's scale is applied. Its place and turn do not matter.
        self._scale = np.eye(4)
        self._scale[:3, :3] = views.stretches_of(matrix[None])[0]
        surface = [_surface_key(each, frame) for each in sets] if self.has_relief else []
        rims_key = craters_key, self._scale.tobytes(), self.is_born.sum(), *surface
        if rims_key != self._rims_key or len(self._rims.points) > _MOST_KEPT:
            self._rows = np.full(len(self.craters), -1, dtype=np.intc)
            shapes = (0, 3, RIM_POINTS), (0, 3, RIM_POINTS), (0, RIM_POINTS)
            self._rims: Rims = Rims(*(np.empty(shape, np.float32) for shape in shapes))
            scale = billboard.mean_scale(matrix)
            self.greatest_lift = scale * sum(map(_greatest_lift, sets)) if self.has_relief else 0
        self._craters_key, self._rims_key = craters_key, rims_key

    def lacks(self, indices: Ints) -> bool:
        return bool((self._rows[indices] < 0).any())

    def lay(self, indices: Ints) -> None:
        """Those that are not kept yet."""
        new = indices[self._rows[indices] < 0]
        if not len(new):
            return
        points, normals = self._on_ground(self.craters[new])
        intact = self._intact(new, points)
        local = transform_points(np.linalg.inv(self._scale), points.reshape(-1, 3))
        if self.has_relief:
            local += relief.lifts(self._ground, store.sets_beside(self._obj), local)[1]
        vectors = (it.reshape(points.shape).swapaxes(1, 2) for it in (local, normals))
        self._rows[new] = np.arange(len(new)) + len(self._rims.points)
        pairs = zip(self._rims, (*vectors, intact), strict=True)
        self._rims = Rims(*(np.concatenate(pair, dtype=np.float32) for pair in pairs))

    def rims(self, indices: Ints) -> Rims:
        self.lay(indices)
        return Rims(*(column.take(self._rows[indices], axis=0) for column in self._rims))

    def _on_ground(self, craters: CraterArrays) -> tuple[Floats, Floats]:
        """Scaled points (n, RIM_POINTS, 3), and the ground's own normals.

        A crater is a ball, so its rim is where the ground is one radius from its centre.
        """
        mesh, scale, unscale = self._ground.mesh, self._scale, np.linalg.inv(self._scale)
        centres, frames, diameters = billboard.to_world(
            scale, craters.positions.astype(float), craters.colours, craters.diameters
        )
        ring = np.column_stack((np.cos(RIM_ANGLES), np.sin(RIM_ANGLES)))
        outwards = ring @ frames[:, :, :2].swapaxes(1, 2)
        radii = diameters[:, None, None] / 2

        # Most rims of small craters stay on the centre's triangle, which needs no search.
        own = craters.triangles.clip(0, len(mesh.corners) - 1)
        corners = mesh.positions[mesh.triangles[own]] @ scale[:3, :3]
        bases = dual_bases(corners)
        outwards = unit(outwards - (outwards @ bases[:, 2, :, None]) * bases[:, None, 2])
        points = centres[:, None] + outwards * radii
        u, v, height = (bases @ (points - corners[:, :1]).swapaxes(1, 2)).swapaxes(0, 1)
        is_inside = (u >= 0) & (v >= 0) & (u + v <= 1) & (np.abs(height) < radii[:, 0] * _SETTLED)
        normals = billboard.decode(craters.colours)[:, None, :, 2].repeat(RIM_POINTS, axis=1)

        number, place = np.nonzero(~is_inside)
        for _ in range(_MOST_SEARCHES):
            if not len(number):
                break
            before, centre, radius = points[number, place], centres[number], radii[number, 0]
            feet, found = mesh.at(*self._ground.finder.nearest(transform_points(unscale, before)))
            ups, gaps = unit(found @ unscale[:3, :3]), before - transform_points(scale, feet)
            # Onto the tangent plane, which carries a rim on past the ground's edge.
            drops = ups * np.einsum("ij,ij->i", gaps, ups)[:, None]
            after = points[number, place] = centre + unit(before - drops - centre) * radius
            is_on_ground = _lengths(gaps - drops) < radius[:, 0] * _OFF_GROUND
            normals[number, place] = unit(found) * is_on_ground[:, None]
            steps = _lengths(after - before) / radius[:, 0]
            # What a step leaves is about its square, unless it has crossed a crease.
            is_due = steps > np.where(is_on_ground, _OFF_GROUND, _SETTLED)
            number, place = number[is_due], place[is_due]
        return points, normals

    def _intact(self, indices: Ints, points: Floats) -> Floats:
        """The user's own images wipe out by their masks, which have no nominal circle."""
        logarithms = np.zeros((len(indices), RIM_POINTS))
        if relief.has_custom_textures(self._obj):
            return np.exp(logarithms)
        craters, own = self.craters, layers.layer_of(self.craters.diameters[indices])
        least = layers.limit_of(int(own.min()) - 1) / layers.LIKE_SIZE / 1.01
        # Only those near these rims, along the ground's own axes, which its scale may shrink.
        shrinkage = billboard.mean_scale(self._scale) / np.linalg.svd(self._scale[:3, :3])[1].min()
        reaches = craters.diameters * np.float32(layers.WIPE_END / 2 * shrinkage)
        is_near = self.is_born & (craters.diameters >= least)
        for places in craters.positions.T:
            is_near &= places + reaches >= (places[indices] - reaches[indices]).min()
            is_near &= places - reaches <= (places[indices] + reaches[indices]).max()
        others = np.flatnonzero(is_near)
        centres, others_centres = (
            transform_points(self._scale, craters.positions[it]) for it in (indices, others)
        )
        radii, others_radii = (
            craters.diameters[it] * (billboard.mean_scale(self._scale) / 2)
            for it in (indices, others)
        )
        wiped = layers.coarsest_wiped(craters.diameters[others])
        balls = spacing.spheres(others_centres, others_radii * layers.WIPE_END)
        pairs = spacing.overlapping(spacing.spheres(centres, radii), balls)
        ours, theirs = np.divmod(np.unique(pairs[0] * len(others) + pairs[1]), len(others))
        wipes = formulas.wipes(others[theirs], wiped[theirs], indices[ours], own[ours]) > 0
        ours, theirs = ours[wipes], theirs[wipes]
        distances = _lengths(points[ours] - others_centres[theirs, None])
        left = 1 - layers.wipe(distances / others_radii[theirs, None])
        np.add.at(logarithms, ours, np.log(np.maximum(left, formulas.LEAST_LEFT)))
        return np.exp(logarithms)


def _set_indices(drawn: store.Drawn) -> Ints:
    ids = drawn.craters.ids
    if drawn.shifts is None:
        return np.arange(len(ids))
    own_ids = ids[~drawn.shifts.any(axis=1)]
    order = own_ids.argsort()
    return order[own_ids.searchsorted(ids, sorter=order)]


def _greatest_lift(obj: Object) -> float:
    """A generous bound on how far the set's relief moves the ground, in the ground's space."""
    return float(store.read(obj).diameters.max(initial=0)) * relief.shaping_of(obj).depth / 4


def _surface_key(obj: Object, frame: float) -> Hashable:
    born = (store.read(obj).births <= frame).sum() if store.has_births(obj) else None
    return store.revision(obj), relief.shaping_of(obj), born


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
