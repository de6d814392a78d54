"""Starts the GPU where there is no window to have done it."""

from functools import cache
from typing import Any

import bpy
import gpu

from ..scene import versions


@cache
def ensure() -> None:
    if not bpy.app.background:
        return
    if versions.CAN_START_GPU:
        gpu.init()
        return
    # Before 5.2, only a render starts it.
    images = set(bpy.data.images)
    scene: Any = bpy.data.scenes.new("Perilune")
    lens = bpy.data.cameras.new("Perilune")
    camera = bpy.data.objects.new("Perilune", lens)
    try:
        scene.collection.objects.link(camera)
        scene.camera = camera
        scene.render.engine = "BLENDER_WORKBENCH"
        scene.render.resolution_x = scene.render.resolution_y = 4
        bpy.ops.render.render(scene=scene.name)
    finally:
        bpy.data.batch_remove([scene, camera, lens, *(set(bpy.data.images) - images)])
