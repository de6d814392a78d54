"""A ground's triangles, and points on them."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...common.maths.arrays import Floats, Ints, bounds, cross_columns, unit
from ...common.maths.chunks import in_chunks
from .random_numbers import WeightedSampler


@dataclass(frozen=True, eq=False)
class TriangleMesh:
    """A triangulated mesh in its object's space.

    A point on it is a triangle's index, and the weights of that triangle's last two corners.
    """

    positions: Floats  # (vertices, 3)
    corner_vertices: Ints  # the vertex of each face corner
    corners: Ints  # (triangles, 3) face corners
    # Shading normals. There are none where all faces are flat.
    normals: Floats | None = None
    normals_by_corner: bool = False

    @cached_property
    def triangles(self) -> Ints:
        """(triangles, 3) vertices."""
        return self.corner_vertices.take(self.corners)

    @cached_property
    def areas(self) -> Floats:
        return triangle_areas(self.positions, self.triangles)

    @cached_property
    def area_sampler(self) -> WeightedSampler:
        """Picks triangles by their areas."""
        return WeightedSampler(self.areas)

    @cached_property
    def bounds(self) -> Floats:
        return bounds(self.positions)

    @cached_property
    def topology(self) -> int:
        """A checksum that stays the same for as long as points on the surface stay valid."""
        return zlib.crc32(self.corner_vertices.data, len(self.corners)) >> 1

    @cached_property
    def shape(self) -> int:
        """A checksum that also changes when a vertex moves, or the shading turns flat or smooth."""
        start = self.topology + (self.normals is None) + 2 * self.normals_by_corner
        return zlib.crc32(self.positions.data, start) >> 1

    def at(self, triangles: Ints, weights: Floats) -> tuple[Floats, Floats]:
        """Positions and shading normals of points. The normals are not of unit length."""
        vertices = self.triangles.take(triangles, axis=0)
        origin, first, second = _edges(self.positions, vertices)
        u, v = np.ascontiguousarray(weights.T)
        points = origin + first * u + second * v
        if self.normals is None:
            # Scaled, or the normal of a tiny triangle would vanish when it is squared.
            normals = cross_columns(first, second)
            return points.T, (normals / (np.abs(normals).max(axis=0, initial=1e-37))).T
        rows = self.corners.take(triangles, axis=0) if self.normals_by_corner else vertices
        origin, first, second = _edges(self.normals, rows)
        return points.T, (origin + first * u + second * v).T

    def ups(self, stretch: Floats) -> Floats:
        """The direction of relief at each vertex after a matrix (3, 3): its faces' mean normal."""
        normals = cross_columns(*_edges(self.positions @ stretch, self.triangles)[1:])
        # A face's corners are a run of their own, and its triangles follow each other.
        lows, highs = (
            self.corners.min(axis=1),
            np.maximum.accumulate(self.corners.max(axis=1), dtype=np.intp),
        )
        starts = np.flatnonzero(lows > np.insert(highs[:-1], 0, -1))
        sizes = np.diff(highs[np.append(starts[1:], len(highs)) - 1], prepend=-1)
        by_corner = np.add.reduceat(normals, starts, axis=1).repeat(sizes, axis=1)
        count = len(self.positions)
        return unit(
            np.column_stack([np.bincount(self.corner_vertices, it, count) for it in by_corner])
        )

    def stretched_areas(self, stretch: Floats | None) -> Floats:
        """The triangles' areas after a matrix (3, 3), if there is one."""
        if stretch is None:
            return self.areas
        return triangle_areas(self.positions @ stretch.astype(np.float32), self.triangles)

    def weights_of(self, triangles: Ints, points: Floats) -> Floats:
        """The weights of points that lie on these triangles."""
        edges = _edges(self.positions, self.triangles[triangles])
        origin, first, second = (rows.astype(np.float64) for rows in edges)
        normal, offset = cross_columns(first, second), points.T - origin
        parts = [
            (cross_columns(*pair) * normal).sum(0) for pair in ((offset, second), (first, offset))
        ]
        return (np.array(parts) / np.maximum((normal * normal).sum(0), 1e-300)).T.astype(np.float32)


def interpolate(values: Floats, rows: Ints, weights: Floats) -> Floats:
    """`values` (m, k), blended between the three `rows` (n, 3) of each point."""
    origin, first, second = _edges(values, rows)
    return (origin + first * weights[:, 0] + second * weights[:, 1]).T


def triangle_areas(positions: Floats, triangles: Ints) -> Floats:
    def areas(rows: slice) -> Floats:
        normals = cross_columns(*_edges(positions, triangles[rows])[1:]).astype(float)
        return np.sqrt(np.einsum("ij,ij->j", normals, normals)) / 2

    return np.concatenate([np.empty(0), *in_chunks(areas, len(triangles))])


def _edges(values: Floats, rows: Ints) -> tuple[Floats, Floats, Floats]:
    """The first corner's value, and the steps to the other two, with one row per component."""
    origin, first, second = values.take(rows.T, axis=0).transpose(0, 2, 1).copy()
    first -= origin
    second -= origin
    return origin, first, second
