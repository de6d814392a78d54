"""Fewer triangles that look nearly the same, for a picture that is on screen for one frame."""

import numpy as np

from .arrays import Bools, Floats, Ints, cross_columns

_MIXERS = np.array((0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9), dtype=np.uint64)
# A body keeps about this many cells across the root of its area, however small it looks.
_LEAST_CELLS = 8
_LEAST_AREA = 0.75


class Drafter:
    """A mesh of several bodies. `sizes` holds the number of triangles of each in turn."""

    def __init__(self, positions: Floats, triangles: Ints, sizes: Ints) -> None:
        self._columns = np.ascontiguousarray(positions.T)
        self._corners = np.ascontiguousarray(triangles.T)
        self._sizes, self._starts = sizes, np.cumsum(sizes) - sizes
        first, one, other = self._sides(self._corners)
        crosses = cross_columns(one, other)
        self._areas = self._sums(np.sqrt(_dot(crosses, crosses))) / 2
        self._longest = np.sqrt(np.maximum(_dot(one, one), _dot(other, other)))
        # Measured from a point of the body itself, so that the sum keeps its digits.
        first -= np.repeat(first[:, self._starts], sizes, axis=1)
        self._is_solid = self._is_closed() & (self._sums(_dot(first, crosses)) > 0)

    def draft(self, cell: float) -> tuple[Ints, Ints]:
        """The triangles of solid bodies, whose backs cannot be seen, and those of the others.

        Vertices that share a cube of side `cell` become one, unless they carry a larger triangle.
        """
        corners = self._corners
        kept = np.ones(corners.shape[1], dtype=bool)
        cells = np.repeat(np.minimum(cell, np.sqrt(self._areas) / _LEAST_CELLS), self._sizes)
        is_small = self._longest < 2 * cells
        if is_small.mean() > 0.25:
            welded = self._survivors(cells, is_small).take(corners)
            kept = (welded[0] != welded[1]) & (welded[1] != welded[2]) & (welded[2] != welded[0])
            crosses = cross_columns(*self._sides(welded.compress(kept, axis=1))[1:])
            areas = np.zeros(len(kept), dtype=np.float32)
            areas[kept] = np.sqrt(_dot(crosses, crosses)) / 2
            # A thin body would melt away.
            is_spoilt = np.repeat(self._sums(areas) < _LEAST_AREA * self._areas, self._sizes)
            corners, kept = np.where(is_spoilt, corners, welded), kept | is_spoilt
        is_solid = np.repeat(self._is_solid, self._sizes)
        solid, other = (corners.compress(kept & side, axis=1) for side in (is_solid, ~is_solid))
        return np.ascontiguousarray(solid.T), np.ascontiguousarray(other.T)

    def _survivors(self, cells: Floats, is_small: Bools) -> Ints:
        """For each vertex, the one that stands for it."""
        count = self._columns.shape[1]
        triangle_of = np.zeros(count, dtype=np.int32)
        triangle_of[self._corners] = np.arange(len(cells), dtype=np.int32)
        is_free = is_small[triangle_of]
        is_free[self._corners.compress(~is_small, axis=1)] = False
        free = np.flatnonzero(is_free)
        triangles = triangle_of[free]
        places = np.floor(self._columns[:, free] / cells[triangles]).astype(np.int64)
        bodies = np.searchsorted(self._starts, triangles, side="right").astype(np.uint64)
        keys = _hashed(places.view(np.uint64)) + bodies
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        survivors = np.arange(count, dtype=np.int32)
        survivors[free] = free[firsts][groups]
        return survivors

    def _is_closed(self) -> Bools:
        """Whether each edge is met by one that runs the other way: then their terms cancel."""
        keys = _hashed((self._columns + np.float32(0)).view(np.uint32).astype(np.uint64))
        one, other = keys.take(self._corners), (keys ^ keys >> np.uint64(29)).take(self._corners)
        terms = one * (other[[1, 2, 0]] - other[[2, 0, 1]])
        return np.add.reduceat(terms.sum(axis=0), self._starts) == 0

    def _sides(self, corners: Ints) -> tuple[Floats, Floats, Floats]:
        first, second, third = (self._columns.take(row, axis=1) for row in corners)
        return first, second - first, third - first

    def _sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts)


def _hashed(columns: Ints) -> Ints:
    mixed = columns * _MIXERS[:, None]
    return ((mixed ^ mixed >> np.uint64(32)) * _MIXERS[::-1, None]).sum(axis=0)


def _dot(one: Floats, other: Floats) -> Floats:
    return np.einsum("ij,ij->j", one, other)
