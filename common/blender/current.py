"""Typed access to members of the context that the stubs call optional, but that we always have."""

import bpy
from bpy.types import ID, Depsgraph, Preferences, Scene, ViewLayer, WindowManager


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


def preferences() -> Preferences:
    assert bpy.context.preferences
    return bpy.context.preferences


def exists(block: ID) -> bool:
    """False for a reference to a data-block that has been deleted or reloaded."""
    try:
        return bool(block.name)
    except ReferenceError:
        return False
