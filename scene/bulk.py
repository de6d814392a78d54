"""Blender's collections as arrays, read in one call."""

from typing import Any

import numpy as np

from ..core.arrays import Floats


def array(collection: Any, member: str, width: int = 1, dtype: type = np.float32) -> Any:
    """One member of every item: (n, width), or (n,) for a width of 1."""
    values: Any = np.empty(len(collection) * width, dtype=dtype)
    collection.foreach_get(member, values)
    return values.reshape(-1, width) if width > 1 else values


def positions(mesh: Any) -> Floats:
    if mesh.is_editmode or not len(mesh.vertices):  # these do not show the attribute
        return array(mesh.vertices, "co", 3)
    return array(mesh.attributes["position"].data, "vector", 3)


def pixels(image: Any) -> Floats:
    """(height, width, channels), bottom row first."""
    width, height = image.size
    values = np.empty((height, width, image.channels), dtype=np.float32)
    image.pixels.foreach_get(values.ravel())
    return values
