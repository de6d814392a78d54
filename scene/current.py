"""Members of the context that the stubs call optional, but that are there whenever we run."""

import bpy
from bpy.types import Scene, ViewLayer, WindowManager


def scene() -> Scene:
    assert bpy.context.scene
    return bpy.context.scene


def view_layer() -> ViewLayer:
    assert bpy.context.view_layer
    return bpy.context.view_layer


def window_manager() -> WindowManager:
    assert bpy.context.window_manager
    return bpy.context.window_manager
