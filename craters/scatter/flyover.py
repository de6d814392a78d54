"""Patches of a surface, cut finer near a camera's path, each with its least crater."""

from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Floats, Ints
from ..model.triangle_mesh import TriangleMesh
from .sizes import SizeLaw

# A patch is cut until it spans no more than this share of its distance from the path.
_SPAN = 0.2
_MAX_PATCHES = 400_000
# The corners of a triangle's four quarters, as blends of its own.
_A, _B, _C = np.eye(3)
_AB, _BC, _CA = (_A + _B) / 2, (_B + _C) / 2, (_C + _A) / 2
_QUARTERS = np.array([(_A, _AB, _CA), (_AB, _B, _BC), (_CA, _BC, _C), (_AB, _BC, _CA)])


class Patches(NamedTuple):
    triangles: Ints
    corners: Floats  # (n, 3, 2): the weights of each patch's corners in its triangle
    areas: Floats
    shares: Floats  # the share of the size law's craters that are large enough there


def patches(
    mesh: TriangleMesh, areas: Floats, matrix: Floats, path: Floats, law: SizeLaw, angle: float
) -> Patches:
    """Patches for craters that span at least `angle` from the path.

    `matrix` (3, 3) takes the surface and the path to the space that diameters are measured in.
    """
    path, positions = path @ matrix.T, mesh.positions @ matrix.T
    triangles = np.arange(len(areas))
    corners = np.broadcast_to(np.eye(3, dtype=np.float32), (len(areas), 3, 3))
    points = positions[mesh.triangles]
    done: list[Patches] = []
    while len(triangles):
        centres = points.mean(axis=1)
        radii = np.linalg.norm(points - centres[:, None], axis=2).max(axis=1)
        distances = np.maximum(path_distances(centres, path), law.least / angle)
        cut = (radii > _SPAN * distances) & (len(done) < 20)
        if 4 * cut.sum() > _MAX_PATCHES:
            cut[:] = False
        shares = law.share_above(np.maximum(distances[~cut] * angle, law.least))
        done.append(Patches(triangles[~cut], corners[~cut, :, 1:], areas[~cut], shares))
        triangles, areas = np.repeat(triangles[cut], 4), np.repeat(areas[cut] / 4, 4)
        corners, points = (
            (_QUARTERS @ it[cut, None]).reshape(-1, 3, 3) for it in (corners, points)
        )
    return Patches(*map(np.concatenate, zip(*done, strict=True)))


def path_distances(points: Floats, path: Floats) -> Floats:
    """The distance of each point from a line through the path's points."""
    points, path = points - path[0], path - path[0]
    steps = np.diff(path, axis=0, append=path[-1:])
    lengths = np.maximum(np.square(steps).sum(axis=1), 1e-300)
    squares = np.empty(len(points))
    for start in range(0, len(points), 1024):
        part = points[start : start + 1024]
        along = part @ steps.T - (path * steps).sum(axis=1)
        reached = np.clip(along, 0, lengths)
        offsets = np.square(path).sum(axis=1) - 2 * part @ path.T
        offsets += reached * (reached - 2 * along) / lengths
        squares[start : start + 1024] = offsets.min(axis=1) + np.square(part).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0))
