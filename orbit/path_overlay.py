"""Draws the path of a selected rig's camera."""

from typing import Any

import bpy

from ..common.blender import roles
from ..common.blender.part import Part
from ..common.gpu import lines
from . import path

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
                colour = context.preferences.themes[0].view_3d.object_active
                width = _LINE_WIDTH * context.preferences.system.pixel_size
                lines.draw(points, width, (*colour[:3], _HIDDEN))
                lines.draw(points, width, (*colour[:3], 1), "LESS_EQUAL")


PART = Part(overlays=(draw,))
