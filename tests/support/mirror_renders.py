"""Scenes and measures for the tests of mirrors in renders."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from support import pictures, rendering, scenes
from support.rendering import matte

PERFECT = {"strength": 1, "roughness": 0}
HAS_RAYCAST = hasattr(bpy.types, "ShaderNodeRaycast")
needs_eevee = pytest.mark.skipif(
    bpy.app.version >= (5, 3), reason="its ray tracing crashes software Vulkan"
)


def glowing(obj, colour):
    shader = matte(obj, (0, 0, 0))
    shader.inputs["Emission Color"].default_value = (*colour, 1)
    shader.inputs["Emission Strength"].default_value = 1
    return shader


def stage():
    """A floor, and a red ball that is seen only in it, in the middle of the picture."""
    ball = scenes.add("uv_sphere", radius=0.5, location=(0, 2, 2))
    glowing(ball, (1, 0, 0))
    scenes.camera((0, -2, 2), (0, 0, 0), lens=80)
    return scenes.add("plane", size=4)


def linear(display):
    return np.where(display < 0.04045, display / 12.92, ((display + 0.055) / 1.055) ** 2.4)


def middle(samples=8, engine="CYCLES"):
    """The linear colour in the middle of a render."""
    return linear(pictures.render(engine, (32, 32), samples)[14:18, 14:18]).mean((0, 1))


def preview(shading="MATERIAL"):
    scenes.viewport()[2].shading.type = shading
    api.update()


def reflecting_faces(obj):
    """The faces that have a layered finish in Material Preview."""
    preview()
    mesh = rendering.evaluated(obj)
    if plain := mesh.attributes.get("perilune_plain"):
        return [face for face in mesh.polygons if not plain.data[face.index].value]
    return [face for face in mesh.polygons if face.material_index]
