"""Casts many rays at once against placed meshes."""

from collections.abc import Generator, Sequence
from functools import cached_property

import numpy as np
from mathutils.bvhtree import BVHTree

from ...common.maths.arrays import Floats, Ints, bounds, transform_points

# Building a tree of this many triangles, or casting this many rays, is one step of work.
PATCH_TRIANGLES = 12_000
RAYS_A_STEP = 4000


class Patch:
    """Some triangles. Their search tree is built when a ray first comes near."""

    def __init__(self, vertices: Floats, triangles: Ints) -> None:
        low, high = bounds(vertices)
        self.middle = (low + high) / 2
        # The box is padded, so that a flat one is not missed by a rounding error.
        self.half = (high - low) / 2 + 1e-5 * (high - low).max()
        # The tree has single precision, which goes furthest around zero.
        self._vertices, self._triangles = (vertices - self.middle).astype(np.float32), triangles

    @cached_property
    def tree(self) -> BVHTree:
        vertices, triangles = self._vertices.tolist(), self._triangles.tolist()
        return BVHTree.FromPolygons(vertices, triangles, all_triangles=True)


def patches(vertices: Floats, triangles: Ints) -> Generator[None, None, list[Patch]]:
    """A mesh in compact pieces, by halving it along its longest side."""
    if len(triangles) <= PATCH_TRIANGLES:
        return [Patch(vertices, triangles)]
    places = np.ascontiguousarray(vertices.T).take(triangles[:, 0], axis=1)
    found, waiting = [], [np.arange(len(triangles))]
    while waiting:
        yield
        chosen = waiting.pop()
        if len(chosen) <= PATCH_TRIANGLES:
            used, corners = np.unique(triangles[chosen].ravel(), return_inverse=True)
            found.append(Patch(vertices[used], corners.reshape(-1, 3)))
        else:
            spread, half = places.take(chosen, axis=1), len(chosen) // 2
            order = spread[np.ptp(spread, axis=1).argmax()].argpartition(half)
            waiting += [chosen[order[:half]], chosen[order[half:]]]
    return found


class Layout:
    """Patches, each with a world matrix."""

    def __init__(self, placed: Sequence[tuple[Patch, Floats]]) -> None:
        self._patches = [patch for patch, _ in placed]
        matrices = np.array([matrix for _, matrix in placed]).reshape(-1, 4, 4)
        middles = np.array([patch.middle for patch in self._patches]).reshape(-1, 3, 1)
        halves = np.array([patch.half for patch in self._patches]).reshape(-1, 3, 1)
        linear = matrices[:, :3, :3]
        matrices[:, :3, 3] += (linear @ middles)[..., 0]
        halves = (np.abs(linear) @ halves)[..., 0]
        self._lows, self._highs = matrices[:, :3, 3] - halves, matrices[:, :3, 3] + halves
        # An object that is scaled flat still hides things, so it is given a little thickness.
        left, scales, right = np.linalg.svd(linear)
        scales = np.maximum(scales, 1e-4 * scales[:, :1])
        matrices[:, :3, :3] = left * scales[:, None] @ right
        self._inverses = np.linalg.inv(matrices)

    def cast(self, starts: Floats, ends: Floats, shares: Floats) -> Generator[None, None, None]:
        """Lower `shares` to the share of each line that lies before the first triangle."""
        yield
        low, high = bounds(np.concatenate((starts, ends)))
        near = np.flatnonzero(((self._lows <= high) & (self._highs >= low)).all(axis=1))
        origins = np.ascontiguousarray(starts.T)
        lines = np.ascontiguousarray(ends.T) - origins
        inverse = 1 / np.where(np.abs(lines) < 1e-20, 1e-20, lines)
        for index in near.tolist():
            a = (self._lows[index, :, None] - origins) * inverse
            b = (self._highs[index, :, None] - origins) * inverse
            enter, leave = np.minimum(a, b).max(axis=0), np.maximum(a, b).min(axis=0)
            rays = np.flatnonzero(np.maximum(enter, 0) <= np.minimum(leave, shares.clip(max=1)))
            if len(rays):
                shares[rays] = np.fmin(shares[rays], self._hits(index, starts[rays], ends[rays]))
            yield

    def _hits(self, index: int, starts: Floats, ends: Floats) -> Floats:
        """The share of each line before it meets a patch, or NaN."""
        starts, ends = (transform_points(self._inverses[index], at) for at in (starts, ends))
        lines = ends - starts
        lengths = np.maximum(np.linalg.norm(lines, axis=1), 1e-30)
        # Rows are made one at a time, since a list of lists would set off the garbage collector.
        origins, directions = (zip(*rows.T.tolist(), strict=True) for rows in (starts, lines))
        hits = map(self._patches[index].tree.ray_cast, origins, directions, lengths.tolist())
        return np.array([hit[3] for hit in hits], dtype=np.float64) / lengths
