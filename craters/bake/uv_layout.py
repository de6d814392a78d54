"""Where spheres around points of a surface fall in its UV map."""

from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Bools, Floats, Ints
from ..model.triangle_tree import TriangleTree, dual_bases


class Footprints(NamedTuple):
    """One row for each sphere and each island that it touches, in the order of the spheres."""

    spheres: Ints
    islands: Ints
    rectangles: Floats  # left, bottom, right, top


def areas(uvs: Floats) -> Floats:
    """Of triangles (n, 3, 2)."""
    (ax, ay), (bx, by) = (uvs[:, 1:] - uvs[:, :1]).astype(np.float64).transpose(1, 2, 0)
    return np.abs(ax * by - ay * bx) / 2


def islands(corner_vertices: Ints, uvs: Floats, corners: Ints) -> Ints:
    """The island of each face corner. Corners are joined where vertex and UV are the same."""
    # A clash of keys would only join two islands, which costs time and nothing else.
    keys = uvs.view(np.int64).ravel() + corner_vertices * np.int64(0x2545F4914F6CDD1D)
    distinct, joined = np.unique(keys, return_inverse=True)
    triangles, roots = joined[corners.T], np.arange(len(distinct))
    while (apart := ((ends := roots[triangles]) != ends[0]).any(axis=0)).any():
        triangles, ends = triangles[:, apart], ends[:, apart]
        np.minimum.at(roots, ends.ravel(), np.tile(ends.min(axis=0), 3))
        while not np.array_equal(hopped := roots[roots], roots):
            roots = hopped
    return np.unique(roots, return_inverse=True)[1][joined]


class UvIndex:
    """Triangles by their corners (n, 3, 3), their UVs (n, 3, 2) and their islands."""

    def __init__(self, corners: Floats, uvs: Floats, islands: Ints) -> None:
        self._tree = tree = TriangleTree(corners)
        self._lows = tree.levels(np.minimum.reduce(uvs.swapaxes(0, 1).copy()), np.minimum)
        self._highs = tree.levels(np.maximum.reduce(uvs.swapaxes(0, 1).copy()), np.maximum)
        labels = islands.astype(np.float64)
        self._islands, last = tree.levels(labels, np.minimum), tree.levels(labels, np.maximum)
        self._island_count = int(islands.max()) + 1
        self._sizes = [
            np.where(least == most, size, np.inf)
            for least, most, size in zip(self._islands, last, tree.sizes, strict=True)
        ]
        corners, uvs = corners[tree.order], uvs[tree.order]
        self._origins, self._uv_origins = corners[:, 0].copy(), uvs[:, 0].copy()
        # From an offset in space to one in U and V, and to the height above the triangle.
        duals = dual_bases(corners)
        duals[:, :2] = (uvs[:, 1:] - uvs[:, :1]).swapaxes(1, 2) @ duals[:, :2]
        self._duals = duals
        self._stretches = np.linalg.norm(duals[:, :2], axis=2)

    @property
    def finest_stretch(self) -> float:
        """The length in UV of a length of 1, where the map is nearly at its most detailed."""
        return float(np.percentile(self._stretches, 99))

    def footprints(self, centres: Floats, radii: Floats) -> Footprints:
        keys: list[Ints] = [np.empty(0, dtype=np.int64)]
        boxes: list[Floats] = [np.empty((0, 4))]
        for level, spheres, nodes in self._tree.touched(centres, radii, self._sizes):
            low, high = self._lows[level][nodes], self._highs[level][nodes]
            if level == 0:
                offsets = centres[spheres] - self._origins[nodes]
                moved = np.einsum("nij,nj->ni", self._duals.take(nodes, axis=0), offsets)
                section = np.sqrt(np.maximum(radii[spheres] ** 2 - moved[:, 2] ** 2, 0))
                middle = self._uv_origins[nodes] + moved[:, :2]
                half = section[:, None] * self._stretches[nodes]
                low, high = np.maximum(low, middle - half), np.minimum(high, middle + half)
            kept = (low[:, 0] < high[:, 0]) & (low[:, 1] < high[:, 1])
            island = self._islands[level][nodes].astype(np.int64)
            keys.append((spheres.astype(np.int64) * self._island_count + island)[kept])
            boxes.append(np.hstack((low, -high))[kept])
        key = np.concatenate(keys)
        order = np.argsort(key, kind="stable")
        starts = np.flatnonzero(np.diff(key[order], prepend=-1))
        merged = np.minimum.reduceat(np.concatenate(boxes)[order], starts) * (1, 1, -1, -1)
        return Footprints(*np.divmod(key[order][starts], self._island_count), merged)


def pad(pixels: Floats, covered: Bools, margin: int) -> None:
    """Spread the covered pixels outwards, so that filtering finds no seam. Changes both arrays."""
    height, width = covered.shape
    flat, known = pixels.reshape(height * width, -1), covered.ravel()
    edge = np.zeros_like(covered)
    for a, b in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        differs = covered[a] != covered[b]
        edge[a] |= differs
        edge[b] |= differs
    front = np.flatnonzero(edge & covered)
    for _ in range(margin):
        row, column = np.divmod(front, width)
        steps = {-1: column > 0, 1: column < width - 1, -width: row > 0, width: row < height - 1}
        reached = []
        for step, is_inside in steps.items():
            targets = front[is_inside] + step
            targets = targets[~known[targets]]
            flat[targets], known[targets] = flat[targets - step], True
            reached.append(targets)
        front = np.concatenate(reached)
