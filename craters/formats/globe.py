"""Latitudes and longitudes, on a sphere and on a plane. North is +Z, and longitude 0 is +X."""

import math

import numpy as np

from ...common.maths.arrays import Floats, unit

# A count within this angle of its middle lies on a plane with errors of scale under 0.5 %.
_LOCAL = math.radians(10)


def directions(latitudes: Floats, longitudes: Floats) -> Floats:
    ring = np.cos(latitudes)
    return np.stack([ring * np.cos(longitudes), ring * np.sin(longitudes), np.sin(latitudes)], 1)


def angles(towards: Floats) -> tuple[Floats, Floats]:
    """The latitudes, and the longitudes from −π to π, of directions of any length."""
    x, y, z = towards.T
    return np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)


def is_local(towards: Floats) -> bool:
    return bool((towards @ unit(towards.mean(axis=0)) > math.cos(_LOCAL)).all())


def flattened(towards: Floats) -> Floats:
    """East and north (n, 2) from the middle, on a unit sphere: azimuthal equidistant."""
    up = unit(towards.mean(axis=0))
    longitude = math.atan2(up[1], up[0])
    east = np.array([-math.sin(longitude), math.cos(longitude), 0])
    across = towards @ np.stack([east, np.cross(up, east)], axis=1)
    arcs = np.arctan2(np.linalg.norm(across, axis=1), towards @ up)
    return across / np.sinc(arcs / math.pi)[:, None]


def fitted_sphere(points: Floats, slack: float) -> tuple[Floats, float] | None:
    """The centre and radius of a sphere that the points surround and lie on, within a share."""
    if len(points) < 6:
        return None
    middle = points.mean(axis=0)
    offsets = (points - middle)[:: len(points) // 20_000 + 1]
    terms = np.column_stack([2 * offsets, np.ones(len(offsets))])
    solution, _, rank, _ = np.linalg.lstsq(terms, np.square(offsets).sum(axis=1), rcond=1e-9)
    radii = np.linalg.norm(offsets - solution[:3], axis=1)
    radius = float(radii.mean())
    is_round = rank == 4 and np.abs(radii - radius).max() <= slack * radius
    # Gentle terrain fits a huge sphere too, but lies all on one side of it.
    is_closed = np.ptp(offsets, axis=0).min() > 1.2 * radius
    return (middle + solution[:3], radius) if is_round and is_closed else None
