"""Where a catalogue's craters come to lie on a ground."""

from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Bools, Floats, Ints, bounds
from ..formats import globe
from ..formats.catalogue import Catalogue
from ..storage.ground import Ground

# How far a ground's vertices may be from a sphere, as a share of its radius, for it to be a body.
_ROUNDNESS = 0.45


class Projection(NamedTuple):
    is_on_ground: Bools
    bindings: tuple[Ints, Floats]  # of those that landed
    scale: float  # Blender units per metre of the catalogue


def body_of(ground: Ground) -> tuple[Floats, float] | None:
    """The centre and radius, in its own space, of a ground that is a whole round body."""
    return body_through(ground.mesh.positions)


def body_through(vertices: Floats) -> tuple[Floats, float] | None:
    return globe.fitted_sphere(vertices.astype(float), _ROUNDNESS)


def on_body(ground: Ground, towards: Floats, body_radius: float) -> Projection:
    """The catalogue's body is scaled to the ground, and turns with it."""
    body = body_of(ground)
    assert body
    centre, radius = body
    reach = np.linalg.norm(np.ptp(ground.mesh.bounds, axis=0))
    hit, triangles, weights = ground.finder.cast(centre + towards * reach, -towards)
    bindings = np.zeros(len(hit), dtype=np.intc), np.zeros((len(hit), 2), dtype=np.float32)
    bindings[0][hit], bindings[1][hit] = triangles, weights
    # A ray can slip between two triangles, and then hits the far side or nothing.
    slipped = ~hit | (np.einsum("ij,ij->i", ground.mesh.at(*bindings)[0] - centre, towards) < 0)
    if slipped.any():
        bindings[0][slipped], bindings[1][slipped] = ground.finder.nearest(
            centre + towards[slipped] * radius
        )
    return Projection(np.ones(len(hit), dtype=bool), bindings, radius * ground.scale / body_radius)


def on_terrain(
    ground: Ground, places: Floats, scale: float, *, centre: bool, fit: bool
) -> Projection:
    """Places (n, 2 or 3) in metres go straight down, unless they lie on the ground already.

    `centre` moves their middle to the ground's, and `fit` also scales them to fill it.
    """
    low, high = bounds(ground.to_world(ground.mesh.positions))
    size = float((high - low).max())
    if places.shape[1] == 3 and not fit:
        bindings = ground.finder.nearest(ground.to_local(places * scale))
        misses = ground.to_world(ground.mesh.at(*bindings)[0]) - places * scale
        if np.abs(misses).max() < 0.01 * size:
            return Projection(np.ones(len(places), dtype=bool), bindings, scale)
    xy = places[:, :2]
    if fit and (spread := (np.ptp(xy, axis=0) / np.maximum(high - low, 1e-30)[:2]).max()):
        scale = 0.96 / spread
    xy = xy * scale
    middle = (low + high)[:2] / 2
    if centre or fit:
        xy = xy - (xy.min(axis=0) + xy.max(axis=0)) / 2 + middle
    is_on_ground = np.zeros(len(xy), dtype=bool)
    bindings = np.zeros(len(xy), dtype=np.intc), np.zeros((len(xy), 2), dtype=np.float32)
    # A ray along an edge can miss, so a second try is made a hair nearer the middle.
    for nudge in (0, 1e-5):
        rows = np.flatnonzero(~is_on_ground)
        aims = xy[rows] + np.where(xy[rows] < middle, 1, -1) * (
            nudge * size,
            0.7 * nudge * size,
        )
        origins = np.column_stack([aims, np.full(len(rows), high[2] + 0.1 * size)])
        hit, triangles, weights = ground.cast(origins, np.tile((0.0, 0.0, -1.0), (len(rows), 1)))
        is_on_ground[rows[hit]], bindings[0][rows[hit]], bindings[1][rows[hit]] = (
            True,
            triangles,
            weights,
        )
    return Projection(is_on_ground, (bindings[0][is_on_ground], bindings[1][is_on_ground]), scale)


def places_of(catalogue: Catalogue) -> Floats:
    return np.column_stack([catalogue.values[axis] for axis in "xyz" if axis in catalogue.values])
