"""Meshes and images to and from arrays, each in one call."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ..core.arrays import Floats, Ints


def array(collection: Any, member: str, width: int = 1, dtype: type = np.float32) -> Any:
    """One member of every item: (n, width), or (n,) for a width of 1."""
    values: Any = np.empty(len(collection) * width, dtype=dtype)
    collection.foreach_get(member, values)
    return values.reshape(-1, width) if width > 1 else values


def is_evaluated(obj: Object, depsgraph: Depsgraph) -> bool:
    """False if the depsgraph has not run the object's modifiers, as for one in another scene.

    It then gives the bare mesh without complaint. One that a constraint reads has only its matrix
    evaluated, and any other has the identity for a matrix since the file was opened.
    """
    try:
        obj.evaluated_get(depsgraph).evaluated_geometry()
    except TypeError:
        return False
    return True


@contextmanager
def evaluated_mesh(obj: Object, depsgraph: Depsgraph) -> Iterator[Mesh]:
    evaluated: Any = obj.evaluated_get(depsgraph)
    try:
        yield evaluated.to_mesh()
    finally:
        evaluated.to_mesh_clear()


def positions(mesh: Any) -> Floats:
    if mesh.is_editmode or not len(mesh.vertices):  # these do not show the attribute
        return array(mesh.vertices, "co", 3)
    return array(mesh.attributes["position"].data, "vector", 3)


def fill_mesh(mesh: Any, points: Floats, faces: Ints | None = None) -> None:
    """Give an empty mesh its vertices, and faces (n, corners) that all have as many corners."""
    mesh.vertices.add(len(points))
    mesh.vertices.foreach_set("co", points.astype(np.float32).ravel())
    if faces is not None:
        starts = np.arange(0, faces.size, faces.shape[1], dtype=np.int32)
        mesh.loops.add(faces.size)
        mesh.polygons.add(len(faces))
        mesh.loops.foreach_set("vertex_index", faces.astype(np.int32).ravel())
        mesh.polygons.foreach_set("loop_start", starts)
        mesh.update(calc_edges=True)


def new_image(name: str, values: Floats, **options: Any) -> Any:
    """An image of pixels (height, width, 4). The options are those of `images.new`."""
    height, width = values.shape[:2]
    image: Any = bpy.data.images.new(name, width, height, **options)
    image.pixels.foreach_set(np.asarray(values, dtype=np.float32).ravel())
    return image


def pixels(image: Any) -> Floats:
    """(height, width, channels), bottom row first."""
    width, height = image.size
    values = np.empty((height, width, image.channels), dtype=np.float32)
    image.pixels.foreach_get(values.ravel())
    return values
