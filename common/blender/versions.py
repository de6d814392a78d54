"""Every difference between the supported versions of Blender."""

from typing import Any

import bpy
from bpy.types import Material, NodesModifier, NodeTree

# What Solid shading's Attribute colour shows on a mesh that has no colour attribute.
ATTRIBUTE_MODE_SHOWS_MATERIALS = bpy.app.version >= (5, 0)
CAN_START_GPU = bpy.app.version >= (5, 2)
GLTF_DROPS_INSTANCES = bpy.app.version >= (5, 3)
# Before, a Grease Pencil material said whether there is a stroke and a fill.
STROKES_CHOOSE_THEIR_FILL = bpy.app.version >= (5, 1)


def choose_video_output(image_settings: Any) -> None:
    if bpy.app.version >= (5, 0):
        image_settings.media_type = "VIDEO"
    image_settings.file_format = "FFMPEG"


def node_tree_of(material: Material) -> NodeTree:
    """The material's node tree. Before 5.0 it has to be switched on."""
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    assert material.node_tree
    return material.node_tree


def uses_nodes(material: Material) -> bool:
    return material.node_tree is not None and (bpy.app.version >= (5, 0) or material.use_nodes)


def modifier_input(modifier: NodesModifier, identifier: str) -> Any:
    inputs: Any = modifier
    if bpy.app.version >= (5, 2):
        return getattr(inputs.properties.inputs, identifier).value
    return inputs[identifier]


def triangulate_as_drawn(node: Any) -> None:
    """Have a Triangulate node split quads as Blender draws them. From 5.0 on that is a socket."""
    if bpy.app.version >= (5, 0):
        node.inputs["Quad Method"].default_value = "Fixed"
        node.inputs["N-gon Method"].default_value = "Clip"
    else:
        node.quad_method, node.ngon_method = "FIXED", "CLIP"
