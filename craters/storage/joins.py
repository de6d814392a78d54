"""Finds the mesh that a ground was joined into. Blender does not announce a Join."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...common.blender import bulk
from ...common.maths.arrays import Floats, transform_points
from . import links, store


def target_of(
    ground: Object, matrices: Sequence[Floats], candidates: Sequence[Object]
) -> tuple[Object, Floats] | None:
    """The candidate that holds the ground's vertices, and the matrix that took them there.

    `matrices` are the world matrices that the ground may have had.
    """
    points = bulk.positions(ground.data)
    for target in candidates if len(points) else ():
        world = store.matrix_of(target)
        if not (np.isfinite(world).all() and np.linalg.det(world)):
            continue
        # Join leaves the target's own vertices first. A mesh that starts with the ground's is a
        # lookalike, unless it was empty.
        may_have_been_empty = not (links.sets_of(target) or ground.users_collection)
        vertices = bulk.positions(target.data)[0 if may_have_been_empty else 1 :]
        inverse = np.linalg.inv(world)
        for matrix in matrices:
            # Join works in single precision, so its error grows with the distance from the origin.
            distance = (np.abs(inverse[:3, :3]) @ np.abs(matrix[:3, 3])).max()
            moved = transform_points(inverse @ matrix, points)
            if _contains(vertices, moved, 1e-5 * np.abs(moved).max() + 1e-6 * distance):
                return target, inverse @ matrix
    return None


def _contains(vertices: Floats, run: Floats, slack: float) -> bool:
    """Whether `run` occurs among the vertices, whole and in its order."""
    starts = np.arange(len(vertices) - len(run) + 1)
    for row in np.linspace(0, len(run) - 1, 8).astype(int):
        starts = starts[np.abs(vertices[starts + row] - run[row]).max(axis=1) <= slack]
    return any(np.abs(vertices[start : start + len(run)] - run).max() <= slack for start in starts)
