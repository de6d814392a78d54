"""Has Blender work on temporary data, apart from the user's scenes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Mesh, Object, Scene, ViewLayer

from . import user_handlers


@contextmanager
def blocks() -> Iterator[Callable[..., Any]]:
    """A function, as in `new(bpy.data.objects, mesh)`, whose data-blocks last for the block."""
    made = []

    def new(kind: Any, *arguments: Any, **options: Any) -> Any:
        made.append(kind.new("Perilune", *arguments, **options))
        return made[-1]

    try:
        yield new
    finally:
        bpy.data.batch_remove(made)


@contextmanager
def lone_object(mesh: Mesh) -> Iterator[tuple[Any, ViewLayer]]:
    """An object for a mesh, and the view layer of a scene that holds nothing else.

    No handler runs meanwhile, so the block must not evaluate a scene of the user's.
    """
    with user_handlers.muted(), blocks() as new:
        scene, obj = new(bpy.data.scenes), new(bpy.data.objects, mesh)
        scene.collection.objects.link(obj)
        yield obj, scene.view_layers[0]


@contextmanager
def writing_drivers() -> Iterator[None]:
    """Keep the user's unkeyed poses while drivers are written.

    Blender announces each write to a driver as a change of frame in the context's scene, and a
    window that shows that scene then plays its keys again. So the context gets another scene.
    """
    with blocks() as new, bpy.context.temp_override(scene=new(bpy.data.scenes)):
        yield


def modified_mesh(obj: Object, layer: ViewLayer) -> Any:
    """The object's mesh after its modifiers. It lasts as long as the object."""
    layer.update()
    assert layer.depsgraph
    return obj.evaluated_get(layer.depsgraph).data


def render(scene: Scene, *, animation: bool = False) -> None:
    """Render a scene, and leave no Render Result in a file that had none."""
    before = set(bpy.data.images)
    try:
        with user_handlers.muted():
            bpy.ops.render.render(animation=animation, scene=scene.name)
    finally:
        bpy.data.batch_remove(list(set(bpy.data.images) - before))
