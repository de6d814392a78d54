"""Vector arithmetic that runs on NumPy arrays and on node sockets alike.

A formula that keeps to operators, NumPy's ufuncs and these functions is written once for both. In
NumPy a number is an array (n,) and a vector an array (3, n), so that the two broadcast.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

# An array, a node socket, or a constant.
Field = Any
# Gives the colour and the alpha of a texture at a place in 0..1.
Sampler = Callable[[Field], tuple[Field, Field]]


def _graph(*fields: Field) -> Any:
    """The node graph that these fields belong to, or None if they are arrays."""
    return next((field.graph for field in fields if hasattr(field, "graph")), None)


def vector(x: Field, y: Field, z: Field = 0.0) -> Field:
    if graph := _graph(x, y, z):
        return graph.vector(x, y, z)
    return np.stack(np.broadcast_arrays(*np.atleast_1d(x, y, z)), dtype=np.result_type(x, y, z))


def dot(a: Field, b: Field) -> Field:
    return a.dot(b) if _graph(a) else a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Field, b: Field) -> Field:
    return a.cross(b) if _graph(a) else np.cross(a, b, axis=0)


def length(a: Field) -> Field:
    return a.length() if _graph(a) else np.sqrt(dot(a, a))


def unit(a: Field) -> Field:
    """Zero stays zero."""
    return a.unit() if _graph(a) else a / np.maximum(length(a), 1e-30)


def clamp(value: Field, low: Field, high: Field) -> Field:
    return np.minimum(np.maximum(value, low), high)


def mix(a: Field, b: Field, share: Field) -> Field:
    return a + (b - a) * share


def smoothstep(low: Field, high: Field, value: Field) -> Field:
    if graph := _graph(low, high, value):
        return graph.smoothstep(low, high, value)
    t = np.clip((value - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)
