"""Finds the flat part of a mesh."""

import math
from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Bools, Floats, Ints, cofactors, unit

# Any mesh is flat face by face. A flat part is one with at least this share of the area.
LEAST_SHARE = 0.04
_CANDIDATES = 8
# How far a corner may lie off the plane, as a share of the mesh's size.
_TOLERANCE = 1e-4
# Subdivision leaves a bevelled top slightly domed. Up to this height and tilt, it is still flat.
_DOME, _DOME_COSINE = 1e-2, math.cos(math.radians(1.5))
# The two sides of a slab count as equal even if one has lost some area to a bevel.
_OTHER_SIDE = 0.75
_TIE = 0.99
# A dome falls away to one side. With this share of its area on both, it is the crests of waves.
_WAVES = 0.02
MOST_BORDERS = 8
# Where the next face tilts by more than this, there is a corner and no sweep.
_SWEEP_SLOPE = math.tan(math.radians(25))


class FlatPart(NamedTuple):
    # (normal, offset) with a unit normal: normal · point + offset is 0 on the plane.
    plane: Floats
    triangles: Bools
    share: float


def largest_flat_part(corners: Floats, linear: Floats, facing: Floats) -> FlatPart | None:
    """The largest set of triangles (n, 3, 3) in one plane, or None if there is none.

    Areas are measured after the 3 × 3 matrix `linear`. Of parts that are about as large, the one
    whose normal is nearest to `facing` wins.
    """
    if not len(corners) or not np.isfinite(corners).all():
        return None
    origin = corners[0, 0].astype(np.float64)
    rounding = 4 * float(np.finfo(np.float32).eps * np.abs(corners).max())
    corners = corners - origin
    crosses = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(crosses @ cofactors(linear).T, axis=1)
    if not areas.any():
        return None
    size = float(np.abs(corners).max())
    normals = unit(crosses)
    offsets = np.einsum("ij,ij->i", normals, corners[:, 0])
    cells = np.rint(np.column_stack((normals, offsets / size)) * 200).astype(np.int64)
    cell_of = np.unique(cells @ (1, 1 << 10, 1 << 20, 1 << 30), return_inverse=True)[1]
    cell_areas = np.bincount(cell_of, areas)

    parts: list[FlatPart] = []
    for cell in np.argsort(-cell_areas, kind="stable")[:_CANDIDATES]:
        if cell_areas[cell] < cell_areas.max() / 8:
            break
        seed = int(np.argmax(areas * (cell_of == cell)))
        members = np.arange(len(areas)) == seed
        # One small triangle gives a poor normal, so the plane is fitted again to those it finds.
        for _ in range(2):
            normal = unit(crosses[members].T @ np.sign(normals[members] @ normals[seed]))
            heights = (corners.reshape(-1, 3) @ normal).reshape(-1, 3)
            level = np.average(heights[members, 0], weights=areas[members])
            gaps = np.abs(heights - level).max(axis=1)
            agreement = normals @ normal
            members = (gaps <= _TOLERANCE * size + rounding) & (agreement > 0.9)
            members |= (gaps <= rounding) & (agreement < -0.9)  # faces that are merely flipped
            members[seed] = True
        dome = (gaps <= _DOME * size) & (agreement > _DOME_COSINE)
        # Level faces at another height are steps, and no part of a dome.
        if areas[dome & (agreement < 1 - 1e-7)].sum() > areas[members].sum():
            normal = unit(crosses[dome].sum(axis=0))
            heights = corners @ normal
            level = np.average(heights[dome].mean(axis=1), weights=areas[dome])
            gaps = np.abs(heights - level).max(axis=1)
            members = dome | (gaps <= _DOME * size / 2) & (normals @ normal > _DOME_COSINE)
            others, is_above = ~members & (agreement > 0.9), heights.mean(axis=1) > level
            sides = areas[others & is_above].sum(), areas[others & ~is_above].sum()
            if min(sides) > _WAVES * areas[members].sum():
                continue
        plane = np.append(normal, -level - normal @ origin)
        parts.append(FlatPart(plane, members, float(areas[members].sum() / areas.sum())))

    if not parts:
        return None
    largest = max(parts, key=lambda part: part.share)
    rivals = [
        part
        for part in parts
        if part.share / largest.share
        >= (_OTHER_SIDE if part.plane[:3] @ largest.plane[:3] < -0.999 else _TIE)
    ]
    return max(rivals, key=lambda part: float(part.plane[:3] @ facing))


def sweep_borders(positions: Floats, triangles: Ints, members: Bools, plane: Floats) -> Floats:
    """The lines along which a flat part curves up towards its plane's normal, as a sweep does.

    Each is a plane (k, 4) that gives 0 on its line, and 1 as far inside as the curve's radius.
    """
    is_flat = np.zeros(len(positions), dtype=bool)
    is_flat[triangles[members]] = True
    others = triangles[~members]
    next_to = others[is_flat[others].sum(axis=1) == 2]
    order = np.argsort(~is_flat[next_to], axis=1, kind="stable")
    start, end, far = positions[np.take_along_axis(next_to, order, axis=1).T].astype(np.float64)
    inwards = unit(np.cross(plane[:3], end - start))
    run, rise = np.einsum("ij,ij->i", far - start, inwards), (far - start) @ plane[:3]
    inwards *= -np.sign(run)[:, None]
    weights = np.linalg.norm(end - start, axis=1)
    weights *= (rise > 1e-4 * np.abs(run)) & (rise < _SWEEP_SLOPE * np.abs(run))
    borders: list[Floats] = []
    inside = positions[is_flat]
    # Each turn takes the longest edge that no border covers yet.
    for _ in range(4 * MOST_BORDERS):
        if len(borders) == MOST_BORDERS or not weights.any():
            break
        edge = int(weights.argmax())
        line = np.append(inwards[edge], -inwards[edge] @ start[edge])
        depths = inside @ line[:3] + line[3]
        width = min((run[edge] ** 2 + rise[edge] ** 2) / (2 * rise[edge]), depths.max() / 3)
        weights[edge] = 0
        # A line round a bump in the floor would cut across the rest of it.
        if depths.min() > -0.1 * width:
            borders.append(line / width)
            covered = (start + end) / 2 @ borders[-1][:3] + borders[-1][3]
            weights *= np.where(covered < 0.1, 0, covered.clip(0, 1))
    return np.reshape(borders, (-1, 4))


def transform_plane(matrix: Floats, plane: Floats) -> Floats:
    """A plane through an affine 4 × 4 matrix, even one that flattens along the plane's normal."""
    normal = unit(cofactors(matrix[:3, :3]) @ plane[:3])
    if np.linalg.det(matrix[:3, :3]) < 0:
        normal = -normal
    point = matrix[:3, :3] @ (-plane[3] * plane[:3]) + matrix[:3, 3]
    return np.append(normal, -normal @ point)


def plane_axes(normal: Floats) -> Floats:
    """The shortest rotation from +Z to a normal. Its first two columns lie in the plane."""
    x, y, z = normal.tolist()
    azimuth, tilt = math.atan2(y, x) if x or y else 0, math.atan2(math.hypot(x, y), z)
    # Rodrigues' formula, about the level axis that is square to the normal.
    cross = np.cross(np.identity(3), (-math.sin(azimuth), math.cos(azimuth), 0))
    return np.identity(3) + math.sin(tilt) * cross + (1 - math.cos(tilt)) * cross @ cross
