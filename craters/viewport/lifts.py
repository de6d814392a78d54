"""Where relief has taken the craters of a diced ground. They are stored on the bare one."""

from functools import cached_property

import numpy as np

from ...common.maths.arrays import Floats, Ints
from ...common.maths.chunks import in_chunks
from ..model.triangle_mesh import interpolate, triangle_areas
from ..model.triangle_tree import TriangleTree, dual_bases

# How far a centre may lie off the bare mesh: shares of its diameter and of its coordinates.
_SLACK, _ROUNDING = 0.002, 1e-6
_GREATEST_WIDENING = 4.0


class Lifts:
    """The triangles that relief has moved, in the ground's own space."""

    def __init__(self, bare_positions: Floats, offsets: Floats, triangles: Ints) -> None:
        self._positions, self._offsets = bare_positions, offsets
        distances = np.abs(offsets).sum(axis=1)
        self._triangles = triangles[distances[triangles].sum(axis=1) > 0]

    @cached_property
    def widening(self) -> float:
        """How much farther apart two points can be with relief than without."""
        sample = self._triangles[:: len(self._triangles) // 20_000 + 1]
        run, rise = (
            np.linalg.norm(values[sample] - values[np.roll(sample, 1, axis=1)], axis=2)
            for values in (self._positions, self._offsets)
        )
        # The very steepest edges are slivers, whose slopes are mostly rounding.
        slope = np.quantile(rise / np.maximum(run, 1e-30), 0.999) if len(sample) else 0
        return min(float(np.hypot(1, slope)), _GREATEST_WIDENING)

    def at(self, centres: Floats, diameters: Floats) -> Floats:
        """(n, 4): how far each centre has moved, and the size of the mesh's faces there, or 0."""
        found = np.zeros((len(centres), 4), dtype=np.float32)
        if not len(self._triangles):
            return found
        tree = self._tree
        slack = diameters * _SLACK + np.abs(centres).max(axis=1) * _ROUNDING

        def look_up(rows: slice) -> None:
            for _, balls, nodes in tree.touched(centres[rows], slack[rows]):
                triangles = self._triangles[tree.order[nodes]]
                weights, misses = _nearest(self._positions[triangles], centres[rows][balls])
                order = np.lexsort((misses, balls))
                best = order[np.flatnonzero(np.diff(balls[order], prepend=-1))]
                lifts = interpolate(self._offsets, triangles[best], weights[best])
                sizes = np.sqrt(2 * triangle_areas(self._positions, triangles[best]))
                found[rows][balls[best]] = np.column_stack((lifts, sizes))

        in_chunks(look_up, len(centres))
        return found

    @cached_property
    def _tree(self) -> TriangleTree:
        """Kept with the mesh, because the craters change far more often, as under a slider."""
        return TriangleTree(self._positions[self._triangles])


def _nearest(corners: Floats, points: Floats) -> tuple[Floats, Floats]:
    """The weights of a place on each triangle near its point, and their squared distance."""
    u, v, _ = np.einsum("nij,nj->in", dual_bases(corners), points - corners[:, 0])
    weights = np.stack((1 - u - v, u, v), axis=1).clip(0)
    weights /= weights.sum(axis=1, keepdims=True)
    misses = np.einsum("ni,nij->nj", weights, corners) - points
    return weights[:, 1:], np.einsum("ij,ij->i", misses, misses)
