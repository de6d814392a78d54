"""The surface of a set of craters at any points of its ground, in NumPy."""

from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Floats, Ints
from . import atlas_texture, billboard, detail, formulas, layers, profile, spacing
from .crater_arrays import CraterArrays
from .regolith import Regolith

_POINTS_AT_A_TIME = 1 << 18


class Shaping(NamedTuple):
    """A set's settings on one frame. Diameters are in world space."""

    depth: float = 1
    complex_above: float = 15_000
    rays: float = 1
    # Craters from this diameter up move the ground.
    raised_above: float = 0
    # Craters from this diameter up are part of the ground's own mesh already.
    applied_above: float = np.inf
    small_depth: float = 1
    # `sums_at` leaves this out, because a ground has one regolith for all its sets.
    regolith: Regolith | None = None


class Sums(NamedTuple):
    heights: Floats
    slopes: Floats  # (n, 3): the gradient along the ground, of raised and flat craters alike
    albedos: Floats


def sums_at(
    points: Floats,
    normals: Floats,
    craters: CraterArrays,
    matrix: Floats,
    shaping: Shaping,
    footprint: float | None = None,
) -> Sums:
    """Points (n, 3) and their unit normals are in the space that `matrix` takes the craters to.

    Rubble has no height, and is left out unless there is a `footprint` to filter it to.
    """
    centres, frames, diameters = billboard.to_world(
        matrix, craters.positions, craters.colours, craters.diameters
    )
    columns, sizes = craters.ids % profile.COLUMNS, diameters / shaping.complex_above
    tiles, reliefs = formulas.shape_of(columns, craters.colours[:, 3], sizes, shaping.small_depth)
    reliefs = reliefs * shaping.depth * (diameters < shaping.applied_above)
    balls = spacing.spheres(centres, diameters / 2 * tiles[2] * formulas.FADED)
    own, wiped = layers.layer_of(craters.diameters), layers.coarsest_wiped(craters.diameters)
    maps = formulas.Maps(
        atlas_texture.sampler(atlas_texture.built_in()), profile.TILE, shaping.rays
    )
    sums = np.zeros((5, len(points)))
    for start in range(0, len(points), _POINTS_AT_A_TIME):
        rows = slice(start, start + _POINTS_AT_A_TIME)
        point, number = _pairs(points[rows], balls, own)
        u, v, normal = frames[number].transpose(2, 1, 0)
        crater = formulas.Crater(
            centres[number].T,
            u,
            v,
            normal,
            diameters[number] / 2,
            tiles[:, number],
            reliefs[number],
            1,
        )
        places, rubble = points[rows][point].T, None
        if footprint:
            at, sample = formulas.place_in_tile(crater, places), atlas_texture.detail_sampler()
            fineness = footprint / crater.radius
            rubble = detail.rubble(sample, at, crater.tile, crater.relief, fineness)
        share = formulas.share_of(crater, maps, places, normals[rows][point].T, 1e-30, rubble)
        kept = _kept_shares(point, number, own[number], wiped[number], share.wipe)
        height = share.height * (diameters[number] >= shaping.raised_above)
        for total, values in zip(sums, (height, *share.slope, share.albedo), strict=True):
            total[rows] = np.bincount(point, values * kept, len(points[rows]))
    return Sums(sums[0], sums[1:4].T, sums[4])


def _pairs(points: Floats, balls: Floats, layer: Ints) -> tuple[Ints, Ints]:
    """Each point with each ball that holds it, in order of the points and then of the balls."""
    keys, spots = [np.empty(0, dtype=np.int64)], spacing.spheres(points, 0)
    # The search is quickest among balls of like size.
    for each in layers.present(layer):
        numbers = np.flatnonzero(layer == each)
        point, ball = spacing.overlapping(spots, balls[numbers])
        keys.append(point * len(balls) + numbers[ball])
    return np.divmod(np.unique(np.concatenate(keys)), max(len(balls), 1))


def _kept_shares(point: Ints, number: Ints, layer: Ints, wiped: Ints, wipe: Floats) -> Floats:
    """How much of each pair's share the younger craters at its point leave."""
    kept, rows, others = np.ones(len(point)), np.arange(len(point)), np.arange(len(point)) + 1
    while len(rows):
        is_due = (others < len(point)) & (kept[rows] > 0)
        is_due[is_due] = point[others[is_due]] == point[rows[is_due]]
        rows, others = rows[is_due], others[is_due]
        wipes = formulas.wipes(number[others], wiped[others], number[rows], layer[rows])
        kept[rows] *= 1 - wipe[others] * wipes
        others += 1
    return kept
