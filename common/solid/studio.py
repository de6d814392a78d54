"""Solid shading's studio lights, for shaders that must agree with it."""

import math
from typing import Any, NamedTuple

import bpy
import numpy as np
from gpu.types import GPUUniformBuf

from ..gpu import gpu_data
from ..gpu.frame import Frame
from ..maths.arrays import Floats


class Lights(NamedTuple):
    """The fields of `StudioData` in studio.glsl. Each matrix has a column for each light."""

    directions: Floats
    diffuse: Floats
    specular: Floats
    ambient: Floats
    wrap: Floats
    has_highlights: bool

    def signature(self) -> bytes:
        """Equal for lights that are the same."""
        return b"".join(np.asarray(field).tobytes() for field in self)

    def uniform_buffer(self) -> GPUUniformBuf:
        return gpu_data.uniform_buffer("solid/studio.glsl", self._asdict())


def lights(frame: Frame) -> Lights:
    """All dark unless the lighting is Studio.

    In a reflection the lights are mirrored too, so that it is lit as a mirrored copy would be.
    """
    shading: Any = frame.space.shading
    directions, diffuse, specular = np.zeros((3, 4, 4))
    wrap = np.zeros(4)
    if shading.light != "STUDIO":
        return Lights(directions, diffuse, specular, np.zeros(3), wrap, has_highlights=False)
    assert bpy.context.preferences
    system = bpy.context.preferences.system
    source: Any = system if system.use_studio_light_edit else shading.selected_studio_light
    for index, light in enumerate(source.solid_lights):
        if light.use:
            directions[:3, index] = light.direction[:]
            diffuse[:3, index] = light.diffuse_color[:]
            specular[:3, index] = light.specular_color[:]
            wrap[index] = light.smooth
    directions[:3] = _to_world(frame) @ directions[:3]
    ambient = np.array(source.light_ambient[:])
    return Lights(directions, diffuse, specular, ambient, wrap, shading.show_specular_highlight)


def _to_world(frame: Frame) -> Floats:
    shading = frame.space.shading
    if not shading.use_world_space_lighting:
        return frame.view.inverse_view[:3, :3]
    cos, sin = math.cos(shading.studiolight_rotate_z), math.sin(shading.studiolight_rotate_z)
    upright = np.array(((cos, 0, -sin), (-sin, 0, -cos), (0, 1, 0)))
    return frame.mirrored(upright)
