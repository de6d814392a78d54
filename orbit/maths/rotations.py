"""Rotations in bulk. Matrices are (n, 3, 3) and quaternions (n, 4), with w first."""

import numpy as np

from ...common.maths.arrays import Floats, unit


def about_z(angles: Floats) -> Floats:
    matrices = np.zeros((len(angles), 3, 3))
    matrices[:, 0, 0] = matrices[:, 1, 1] = np.cos(angles)
    matrices[:, 1, 0] = np.sin(angles)
    matrices[:, 0, 1] = -np.sin(angles)
    matrices[:, 2, 2] = 1
    return matrices


def about_x(angles: Floats) -> Floats:
    return np.roll(about_z(angles), 1, axis=(1, 2))


def apply(matrices: Floats, vectors: Floats) -> Floats:
    """Each of the vectors (n, 3) through its own matrix."""
    return np.einsum("nij,nj->ni", matrices, vectors)


def to_quaternions(matrices: Floats) -> Floats:
    """Quaternions whose signs are chosen so that each is near the one before."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrices.transpose(1, 2, 0)
    # Each row is the quaternion times four times one of its components: take the largest.
    products = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    best = np.einsum("iin->in", products).argmax(axis=0)
    quaternions = unit(products[best, :, np.arange(len(best))])
    flips = np.einsum("ij,ij->i", quaternions[1:], quaternions[:-1]) < 0
    quaternions[1:] *= np.cumprod(np.where(flips, -1, 1))[:, None]
    return quaternions


def from_quaternions(quaternions: Floats) -> Floats:
    w, x, y, z = unit(quaternions).T
    halves = [
        [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
        [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
        [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
    ]
    return 2 * np.array(halves).transpose(2, 0, 1)


def from_eulers(angles: Floats) -> Floats:
    x, y, z = angles.T
    return about_z(z) @ np.roll(about_z(y), 2, axis=(1, 2)) @ about_x(x)


def to_eulers(matrices: Floats) -> Floats:
    """XYZ Euler angles (n, 3), free of whole-turn jumps. Y stays within a quarter turn."""
    x = np.arctan2(matrices[:, 2, 1], matrices[:, 2, 2])
    y = -np.arcsin(matrices[:, 2, 0].clip(-1, 1))
    z = np.arctan2(matrices[:, 1, 0], matrices[:, 0, 0])
    return np.unwrap(np.column_stack((x, y, z)), axis=0)
