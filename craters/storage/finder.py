"""The points of a surface that are nearest to others, or under rays."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ...common.maths.arrays import Bools, Floats, Ints, unit
from ..model.triangle_mesh import TriangleMesh
from . import bulk_search

# The tree's tolerances are fixed, so every surface is scaled to this size for it.
_SIZE = 1000.0
# A tree of a large surface takes as long to build as about this many searches without one.
_SEARCHES_PER_TREE = 50
# The tree takes one question at a time, but is kept, so it answers a brush's few soonest.
_FEW = 256


class Finder:
    def __init__(self, mesh: TriangleMesh) -> None:
        self._mesh = mesh
        self._tree: Any = None
        self._searches = 0

    def nearest(self, points: Floats) -> tuple[Ints, Floats]:
        """The triangles and weights of the nearest points on the surface."""
        self._searches += len(points)
        is_rare = len(points) == 1 and not self._tree and self._searches < _SEARCHES_PER_TREE
        if is_rare and (found := self._nearest_to_one(points[0])):
            return found
        # The tree finds nothing where the square of the distance overflows single precision.
        scaled = np.clip(self._scaled(points), -1e15, 1e15)
        if len(points) > _FEW:
            return self._bindings(self._search_in_bulk(scaled))[1:]
        return self._bindings(_rows(map(self._whole_tree().find_nearest, _each(scaled))))[1:]

    def cast(self, origins: Floats, directions: Floats) -> tuple[Bools, Ints, Floats]:
        """Which rays hit the surface, and the triangles and weights where those do."""
        if len(origins) > _FEW:
            return self._bindings(self._search_in_bulk(self._scaled(origins), unit(directions)))
        rays = _each(self._scaled(origins)), _each(directions)
        return self._bindings(_rows(map(self._whole_tree().ray_cast, *rays)))

    def _search_in_bulk(self, origins: Floats, directions: Floats | None = None) -> Floats:
        positions = self._scaled(self._mesh.positions)
        return bulk_search.search(positions, self._mesh.triangles, origins, directions)

    def _nearest_to_one(self, point: Floats) -> tuple[Ints, Floats] | None:
        """Search only the triangles that come as near as the nearest vertex does."""
        mesh = self._mesh
        offsets = np.subtract(mesh.positions.T, point.astype(np.float32)[:, None], order="C")
        reach = np.sqrt(np.einsum("ij,ij->j", offsets, offsets).min()) * 1.01
        sides = np.zeros(len(mesh.positions), dtype=np.uint8)
        for beyond in (*(offsets > reach), *(offsets < -reach)):
            sides += sides + beyond
        first, second, third = sides.take(mesh.triangles).T
        near = np.flatnonzero(first & second & third == 0)
        if not 0 < len(near) < 10_000:
            return None
        corners = mesh.positions[mesh.triangles[near].ravel()]
        tree = self._tree_of(corners, np.arange(len(corners)).reshape(-1, 3))
        answer = tree.find_nearest(self._scaled(point))
        # The nearest vertex may be a loose one, with the surface farther off.
        if answer[0] is None or answer[3] > reach * self._zoom + 1e-3:
            return None
        return self._bindings(np.array([(*answer[0], near[answer[2]])]))[1:]

    @property
    def _zoom(self) -> float:
        return _SIZE / np.ptp(self._mesh.bounds, axis=0).max()

    def _scaled(self, points: Floats) -> Floats:
        return (points - self._mesh.bounds.mean(axis=0)) * self._zoom

    def _whole_tree(self) -> Any:
        self._tree = self._tree or self._tree_of(self._mesh.positions, self._mesh.triangles)
        return self._tree

    def _tree_of(self, positions: Floats, triangles: Ints) -> Any:
        vertices = list(_each(self._scaled(positions)))
        return BVHTree.FromPolygons(vertices, list(_each(triangles)), all_triangles=True)

    def _bindings(self, rows: Floats) -> tuple[Bools, Ints, Floats]:
        hit = rows[:, 3] >= 0
        triangles = rows[hit, 3].astype(np.intc)
        points = rows[hit, :3] / self._zoom + self._mesh.bounds.mean(axis=0)
        return hit, triangles, self._mesh.weights_of(triangles, points)


def _rows(answers: Iterator[Any]) -> Floats:
    """The tree's answers in the form that `bulk_search` gives."""
    return np.fromiter(
        ((*point[:], index) if point else (0, 0, 0, -1) for point, _, index, _ in answers),
        dtype=(np.float64, 4),
    )


def _each(rows: Floats | Ints) -> Iterator[Any]:
    """Rows as tuples, which cost the garbage collector far less than lists."""
    return zip(*rows.T.tolist(), strict=True)
