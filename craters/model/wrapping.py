"""Craters that cross an edge of a wrapping ground come back in at the opposite one.

All of this is in the ground's own space, where its X and Y bounds are the tile.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Floats, Ints
from .triangle_mesh import TriangleMesh

# The heights of a ground's edges are compared at this many places along each.
EDGE_SAMPLES = 257
# A crater that is larger than its ground is repeated no farther than this many tiles away.
_MOST_TILES = 4
# A vertex within this share of the ground's width from an edge lies on it.
_ON_EDGE = 1e-4


class Tile(NamedTuple):
    bounds: Floats  # (2, 2): the least and the greatest X and Y
    # (2, EDGE_SAMPLES): how much higher the far edge is than the near one, across X and across Y.
    steps: Floats


def tile_of(mesh: TriangleMesh) -> Tile:
    bounds = mesh.bounds[:, :2]
    if not np.ptp(bounds, axis=0).min() > _ON_EDGE * np.ptp(mesh.bounds, axis=0).max():
        raise ValueError("wrap needs a ground that spreads along its own X and Y axes")
    edges = np.array([[_edge(mesh, axis, side) for side in (0, 1)] for axis in (0, 1)])
    return Tile(bounds, edges[:, 1] - edges[:, 0])


def copies(positions: Floats, reaches: Floats, tile: Tile) -> tuple[Ints, Floats]:
    """The row that each copy repeats, and its shift (n, 3). `reaches` (n, 2) are along X and Y.

    Where opposite edges differ in height, a copy is raised or lowered to lie on the ground.
    """
    (low, high), places = tile.bounds, positions[:, :2]
    near = np.flatnonzero(((places - reaches < low) | (places + reaches > high)).any(axis=1))
    places, reaches, size = places[near], reaches[near], high - low
    across, along = np.minimum(reaches.max(axis=0, initial=0) // size + 1, _MOST_TILES).astype(int)
    rows, shifts = [], []
    for tiles in filter(any, product(range(-across, across + 1), range(-along, along + 1))):
        moved = places + size * tiles
        is_in = ((moved + reaches > low) & (moved - reaches < high)).all(axis=1)
        # The copy goes across X first, and from there across Y.
        rises = tiles[0] * _step(tile, 0, places[is_in, 1])
        rises += tiles[1] * _step(tile, 1, moved[is_in, 0])
        rows.append(near[is_in])
        shifts.append(np.column_stack((np.tile(size * tiles, (len(rises), 1)), rises)))
    return np.concatenate(rows), np.concatenate(shifts).astype(np.float32)


def _edge(mesh: TriangleMesh, axis: int, side: int) -> Floats:
    """The heights along one edge. Of a slab, they are those of its top."""
    bounds, points = mesh.bounds, mesh.positions
    slack = _ON_EDGE * np.ptp(bounds[:, axis])
    points = points[np.abs(points[:, axis] - bounds[side, axis]) <= slack]
    points = points[np.argsort(-points[:, 2])]
    along, highest = np.unique(points[:, 1 - axis], return_index=True)
    return np.interp(_samples(bounds, axis), along, points[highest, 2])


def _step(tile: Tile, axis: int, along: Floats) -> Floats:
    return np.interp(along, _samples(tile.bounds, axis), tile.steps[axis])


def _samples(bounds: Floats, axis: int) -> Floats:
    return np.linspace(bounds[0, 1 - axis], bounds[1, 1 - axis], EDGE_SAMPLES)
