"""Solid shading's studio lights, for shaders that must agree with it."""

import math
from typing import Any

import bpy
import numpy as np

from ..core.arrays import Floats
from .frame import Frame


def uniform_block(frame: Frame) -> Floats:
    """The std140 layout of `StudioData` in studio.glsl. All dark unless the lighting is Studio.

    In a reflection the lights are mirrored too, so that it is lit as a mirrored copy would be.
    """
    shading: Any = frame.space.shading
    block = np.zeros((14, 4), dtype=np.float32)
    if shading.light != "STUDIO":
        return block
    assert bpy.context.preferences
    system = bpy.context.preferences.system
    source: Any = system if system.use_studio_light_edit else shading.selected_studio_light
    for index, light in enumerate(source.solid_lights):
        if light.use:
            block[index:12:4, :3] = (
                light.direction[:],
                light.diffuse_color[:],
                light.specular_color[:],
            )
            block[12, index] = light.smooth
    block[13] = (*source.light_ambient, shading.show_specular_highlight)
    block[:4, :3] = block[:4, :3] @ _to_world(frame).T
    return block


def _to_world(frame: Frame) -> Floats:
    shading = frame.space.shading
    if not shading.use_world_space_lighting:
        return frame.view.inverse_view[:3, :3]
    cos, sin = math.cos(shading.studiolight_rotate_z), math.sin(shading.studiolight_rotate_z)
    upright = np.array(((cos, 0, -sin), (-sin, 0, -cos), (0, 1, 0)))
    if frame.clip_plane is None:
        return upright
    normal = frame.clip_plane[:3]
    return upright - 2 * np.outer(normal, normal @ upright)
