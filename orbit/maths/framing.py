"""How far away a camera has to be."""

import numpy as np

from ...common.maths.arrays import Floats, unit


def _directions() -> Floats:
    steps = np.arange(-2, 3)
    grid = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
    return unit(grid[np.abs(grid).max(axis=1) == 2].astype(np.float64))


_DIRECTIONS = _directions()
_CHUNK = 20_000


def outline(points: Floats) -> Floats:
    """At most 98 of the points, which have the same bounds and nearly the same convex hull."""
    while len(points) > len(_DIRECTIONS):
        chunks = np.array_split(points, -(-len(points) // _CHUNK))
        directions = _DIRECTIONS.astype(points.dtype)
        points = np.concatenate(
            [chunk[np.unique((directions @ chunk.T).argmax(axis=1))] for chunk in chunks]
        )
    return points


def middle(points: Floats) -> Floats:
    return (points.min(axis=0) + points.max(axis=0)) / 2


def fitting_distances(
    points: Floats, rotations: Floats, tangents: Floats, place: Floats, shift: Floats, margin: float
) -> Floats:
    """The least distances (k, n) at which cameras turned by `rotations` (k, 3, 3) see each point.

    The points are relative to the centre, which is at `place` in the picture (−0.5..0.5)
    before the lens `shift` moves that. `tangents` are those of half the field of view.
    """
    local = points @ rotations
    across, towards = local[..., :2] / tangents, local[..., 2:]
    needed = []
    for side in (-1, 1):
        edge = 1 / (1 + margin) + side * 2 * shift
        needed.append((side * across + edge * towards) / np.maximum(edge - side * 2 * place, 0.05))
    either = np.maximum(*needed)
    return np.maximum(either[..., 0], either[..., 1])
