"""Finds the triangles near many points at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Bools, Floats, Ints
from ...common.maths.chunks import CHUNK

_BRANCHES = 4
_MORTON_BITS = 16


class Pairs(NamedTuple):
    """Spheres, in ascending order, and nodes of one level that they touch."""

    level: int
    spheres: Ints
    nodes: Ints


class TriangleTree:
    """A bounding volume hierarchy, in Morton order. Level 0 holds single triangles."""

    def __init__(self, corners: Floats) -> None:
        """`corners` is (triangles, 3, 3)."""
        first, second, third = corners.swapaxes(0, 1)
        low = np.minimum(np.minimum(first, second), third)
        high = np.maximum(np.maximum(first, second), third)
        # The triangle of each node of level 0.
        self.order = np.argsort(morton_codes(low + high))
        lows, highs = self.levels(low, np.minimum), self.levels(high, np.maximum)
        self._middles = [(a + b) / 2 for a, b in zip(lows, highs, strict=True)]
        self._halves = [(b - a) / 2 for a, b in zip(lows, highs, strict=True)]
        self.sizes = [2 * np.linalg.norm(half, axis=1) for half in self._halves]

    def levels(self, values: Floats, combine: np.ufunc) -> list[Floats]:
        """One row per triangle, combined into one row per node of each level."""
        levels = [values.take(self.order, axis=0)]
        while len(last := levels[-1]) > 1:
            levels.append(combine.reduceat(last, np.arange(0, len(last), _BRANCHES)))
        return levels

    def touched(
        self, centres: Floats, radii: Floats, sizes: list[Floats] | None = None
    ) -> Iterator[Pairs]:
        """The triangles whose boxes each sphere touches.

        With `sizes`, a node smaller than the sphere's radius is given in place of its triangles.
        """
        for start in range(0, len(centres), CHUNK):
            spheres = np.arange(start, min(start + CHUNK, len(centres)), dtype=np.intc)
            nodes = np.zeros_like(spheres)
            for level in range(len(self._middles) - 1, 0, -1):
                near = self._touch(level, nodes, centres.take(spheres, axis=0), radii[spheres])
                if sizes:
                    is_small = near & (sizes[level][nodes] < radii[spheres])
                    yield Pairs(level, spheres[is_small], nodes[is_small])
                    near &= ~is_small
                children = nodes[near, None] * _BRANCHES + np.arange(_BRANCHES, dtype=np.intc)
                exists = children.ravel() < len(self._middles[level - 1])
                spheres, nodes = spheres[near].repeat(_BRANCHES)[exists], children.ravel()[exists]
            near = self._touch(0, nodes, centres.take(spheres, axis=0), radii[spheres])
            yield Pairs(0, spheres[near], nodes[near])

    def _touch(self, level: int, nodes: Ints, centres: Floats, radii: Floats) -> Bools:
        gaps = np.abs(centres - self._middles[level].take(nodes, axis=0))
        gaps -= self._halves[level].take(nodes, axis=0)
        np.maximum(gaps, 0, out=gaps)
        return np.einsum("ij,ij->i", gaps, gaps) <= radii * radii


def dual_bases(corners: Floats) -> Floats:
    """(triangles, 3, 3): from an offset from a triangle's first corner, their rows give the
    weights of its other two corners, and the height above it. They are 0 without an area.
    """
    first, second = (corners[:, 1:] - corners[:, :1]).astype(np.float64).swapaxes(0, 1)
    normal = np.cross(first, second)
    area = np.maximum(np.linalg.norm(normal, axis=1, keepdims=True), 1e-100)
    normal /= area
    return np.stack((np.cross(second, normal) / area, np.cross(normal, first) / area, normal), 1)


def morton_codes(points: Floats) -> Ints:
    """Numbers that are close for points that are."""
    axes = points.T - points.min(axis=0)[:, None]
    steps = (axes / max(axes.max(), 1e-30) * (2**_MORTON_BITS - 1)).astype(np.int64)
    every = np.arange(2**_MORTON_BITS, dtype=np.int64)
    spread = np.sum([(every >> bit & 1) << 3 * bit for bit in range(_MORTON_BITS)], axis=0)
    return spread[steps[0]] | spread[steps[1]] << 1 | spread[steps[2]] << 2
