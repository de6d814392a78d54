"""Draws the path of a selected rig's camera."""

from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..core.arrays import Floats
from ..scene import roles
from ..scene.orbit import path
from ..scene.part import Part

_LINE_WIDTH = 2.0
# The opacity of the path where something hides it.
_HIDDEN = 0.25


def draw() -> None:
    context: Any = bpy.context
    space = context.space_data
    if not (space.overlay.show_overlays and space.overlay.show_motion_paths):
        return
    through = space.camera if context.region_data.view_perspective == "CAMERA" else None
    for camera in roles.cached("ORBIT", context.scene):
        if camera != through and camera.visible_get(viewport=space) and camera.select_get():
            points = path.points(camera)
            if points is not None and len(points) > 1:
                _draw_line(context, points)


def _draw_line(context: Any, points: Floats) -> None:
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    positions: Any = np.ascontiguousarray(points, dtype=np.float32)
    batch = batch_for_shader(shader, "LINE_STRIP", {"pos": positions})
    colour = context.preferences.themes[0].view_3d.object_active
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", _LINE_WIDTH * context.preferences.system.pixel_size)
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_mask_set(False)
    tests: Any = (("NONE", _HIDDEN), ("LESS_EQUAL", 1.0))
    for depth_test, opacity in tests:
        gpu.state.depth_test_set(depth_test)
        shader.uniform_float("color", (*colour[:3], opacity))
        batch.draw(shader)


PART = Part(overlays=(draw,), forget=path.forget)
