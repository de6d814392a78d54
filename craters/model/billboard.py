"""A billboard's orientation as a colour, and its place in the world.

Red is the spin / 2π, green the normal's azimuth / 2π, and blue its tilt from +Z / π. The frame is
spun about Z first, and then tipped towards the azimuth.
"""

import math
from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Floats, transform_points, unit
from ...common.maths.generic import cross
from . import formulas


class Billboards(NamedTuple):
    """Craters in world space. The columns of each frame (3, 3) are U, V and the normal."""

    centres: Floats
    frames: Floats
    diameters: Floats


def encode(normals: Floats, spins: Floats) -> Floats:
    """Colours (n, 3) of normals of any length, and of spins in radians."""
    x, y, z = normals.T
    colours = np.empty((len(normals), 3), dtype=normals.dtype)
    across = np.sqrt(x * x + y * y)
    for channel, angles in enumerate((spins, np.arctan2(y, x))):
        turns = angles / math.tau
        colours[:, channel] = turns - np.floor(turns)
    # Straight up or down there is no azimuth, and the signs of the zeros must not pick one.
    colours[across == 0, 1] = 0
    colours[:, 2] = np.arctan2(across, z) / math.pi
    return colours


def decode(colours: Floats) -> Floats:
    """Frames (n, 3, 3) of colours (n, 3 or 4). Their columns are U, V and the normal."""
    u, normal = formulas.frame_of(*colours.T[:3])
    return np.stack((u, cross(normal, u), normal)).T


def spins_towards(normals: Floats, directions: Floats) -> Floats:
    """The spins that turn U as near as it can come to each direction."""
    unspun = decode(encode(normals, np.zeros(len(normals))))
    along = np.einsum("nij,ni->jn", unspun, directions)
    return np.arctan2(along[1], along[0])


def mean_scale(matrix: Floats) -> float:
    """How much a matrix enlarges a crater, which stays round."""
    return float(np.cbrt(abs(np.linalg.det(matrix[:3, :3].astype(np.float64)))))


def transform_normals(matrix: Floats, normals: Floats) -> Floats:
    """Unit normals through the inverse transpose of a matrix."""
    return unit(normals @ np.linalg.pinv(matrix[:3, :3]))


def to_world(matrix: Floats, positions: Floats, colours: Floats, diameters: Floats) -> Billboards:
    """Craters through their object's matrix. Frames stay orthonormal and right-handed."""
    local = decode(colours)
    normals = transform_normals(matrix, local[:, :, 2])
    u: Floats = local[:, :, 0] @ matrix[:3, :3].T
    u = unit(u - normals * np.einsum("ij,ij->i", u, normals)[:, None])
    frames = np.stack([u, np.cross(normals, u), normals], axis=2)
    return Billboards(transform_points(matrix, positions), frames, diameters * mean_scale(matrix))


def custom_texture_extent(aspect: float) -> tuple[float, float]:
    """Half the width and height of a custom texture, in rim radii."""
    return min(aspect, 1), min(1 / aspect, 1)
