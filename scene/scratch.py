"""Has Blender evaluate temporary data apart from the user's scenes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Mesh


@contextmanager
def lone_object(mesh: Mesh) -> Iterator[tuple[Any, Any]]:
    """An object for a mesh, and the view layer of a scene that holds nothing else."""
    scene, obj = bpy.data.scenes.new("Perilune"), bpy.data.objects.new("Perilune", mesh)
    try:
        scene.collection.objects.link(obj)
        yield obj, scene.view_layers[0]
    finally:
        bpy.data.batch_remove([obj, scene])


def modified_mesh(obj: Any, layer: Any) -> Any:
    """The object's mesh after its modifiers. It lasts as long as the object."""
    layer.update()
    return obj.evaluated_get(layer.depsgraph).data
