"""Starts the GPU where there is no window to have done it."""

from functools import cache

import bpy
import gpu

from ..blender import scratch, versions


@cache
def ensure() -> None:
    """Cached for the life of the process, as the context is. It keeps no GPU object."""
    if not bpy.app.background:
        return
    if versions.CAN_START_GPU:
        gpu.init()
        return
    # Before 5.2, only a render starts it.
    with scratch.blocks() as new:
        scene, camera = new(bpy.data.scenes), new(bpy.data.objects, new(bpy.data.cameras))
        scene.collection.objects.link(camera)
        scene.camera = camera
        scene.render.engine = "BLENDER_WORKBENCH"
        scene.render.resolution_x = scene.render.resolution_y = 4
        scratch.render(scene)
