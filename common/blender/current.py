"""Members of the context that the stubs call optional, but that are there whenever we run."""

import bpy
from bpy.types import Depsgraph, Scene, ViewLayer, WindowManager


def scene() -> Scene:
    assert bpy.context.scene
    return bpy.context.scene


def view_layer() -> ViewLayer:
    assert bpy.context.view_layer
    return bpy.context.view_layer


def view_layer_of(owner: Scene) -> ViewLayer:
    """The one that the user sees, or the first of a scene that is not shown."""
    return view_layer() if owner == scene() else owner.view_layers[0]


def depsgraph_of(owner: Scene) -> Depsgraph:
    """Evaluated, as `evaluated_depsgraph_get` gives it for the scene that is shown."""
    layer = view_layer_of(owner)
    layer.update()
    assert layer.depsgraph
    return layer.depsgraph


def window_manager() -> WindowManager:
    assert bpy.context.window_manager
    return bpy.context.window_manager
