"""Meshes and images to and from arrays, each in one call."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ..maths.arrays import Floats, Ints

_BUFFER_TYPES = {"f": np.float32, "i": np.intc, "u": np.intc, "b": np.bool_}


def array(collection: Any, member: str, width: int = 1, dtype: type = np.float32) -> Any:
    """One member of every item: (n, width), or (n,) for a width of 1."""
    values: Any = np.empty(len(collection) * width, dtype=dtype)
    collection.foreach_get(member, as_stored(collection, member, values))
    return values.reshape(-1, width) if width > 1 else values


def write(collection: Any, member: str, values: Any) -> None:
    """Set one member of every item."""
    flat = np.ravel(values)
    flat = flat.astype(_BUFFER_TYPES[flat.dtype.kind], copy=False)
    collection.foreach_set(member, as_stored(collection, member, flat))


def as_stored(collection: Any, member: str, values: Any) -> Any:
    """A view of the array that Blender copies in one go. With any other it goes item by item.

    Integers must be C `int`s (int32 is a C `long` on Windows), and unsigned if the property is.
    """
    if values.dtype.kind != "i" or not len(values):
        return values
    is_unsigned = collection[0].bl_rna.properties[member].subtype == "UNSIGNED"
    return values.view(np.uintc if is_unsigned else np.intc)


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
    write(mesh.vertices, "co", points)
    if faces is not None:
        starts = np.arange(0, faces.size, faces.shape[1], dtype=np.intc)
        mesh.loops.add(faces.size)
        mesh.polygons.add(len(faces))
        write(mesh.loops, "vertex_index", faces)
        write(mesh.polygons, "loop_start", starts)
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
