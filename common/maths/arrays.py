"""Array types, and checks for arrays that come from a user."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

_LARGEST = float(np.finfo(np.float32).max)


def numbers(name: str, value: ArrayLike) -> Floats:
    """`value` as finite float64 numbers, or an error that names the argument."""
    try:
        array = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be numbers") from error
    # Blender keeps single precision, where anything larger is infinite. NaN fails both tests.
    if not (array.min(initial=0) >= -_LARGEST and array.max(initial=0) <= _LARGEST):
        raise ValueError(f"{name} must be finite numbers")
    return array


def rows(name: str, value: ArrayLike, width: int) -> Floats:
    """`value` with shape (n, width). A single row may be given bare."""
    array = numbers(name, value)
    if array.shape in ((0,), (width,)):
        return array.reshape(-1, width)
    if array.ndim != 2 or array.shape[1] != width:
        raise ValueError(f"{name} must have shape (n, {width}), not {array.shape}")
    return array


def unit(vectors: Floats) -> Floats:
    """Vectors scaled to length 1 along the last axis. Zero stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return vectors / np.maximum(lengths, np.finfo(lengths.dtype).tiny)


def transform_points(matrix: Floats, points: Floats) -> Floats:
    """Points (n, 3) through an affine 4 × 4 matrix."""
    moved = points @ matrix[:3, :3].T
    moved += matrix[:3, 3]
    return moved


def bounds(points: Floats) -> Floats:
    """The least and the greatest corner (2, 3) of the box around points."""
    # NumPy is many times faster along a row than across short rows.
    columns = np.ascontiguousarray(points.T)
    return np.array((columns.min(axis=1), columns.max(axis=1)), dtype=np.float64)


def cofactors(linear: Floats) -> Floats:
    """Of matrices (..., 3, 3). They turn normals, and exist for a scale of zero too."""
    return np.cross(linear[..., [1, 2, 0], :], linear[..., [2, 0, 1], :])


def cross_columns(a: Floats, b: Floats) -> Floats:
    """Cross products of vectors that are stored as (3, n)."""
    return np.array([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)])
