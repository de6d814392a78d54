"""Every difference between the supported versions of Blender."""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import ID, FCurve, Material, NodesModifier, NodeTree

EEVEE = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
# What Solid shading's Attribute colour shows on a mesh that has no colour attribute.
ATTRIBUTE_MODE_SHOWS_MATERIALS = bpy.app.version >= (5, 0)
CAN_START_GPU = bpy.app.version >= (5, 2)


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


def set_modifier_input(modifier: NodesModifier, identifier: str, value: Any) -> None:
    inputs: Any = modifier
    if bpy.app.version >= (5, 2):
        getattr(inputs.properties.inputs, identifier).value = value
    else:
        inputs[identifier] = value


def triangulate_as_drawn(node: Any) -> None:
    """Have a Triangulate node split quads as Blender draws them. From 5.0 on that is a socket."""
    if bpy.app.version >= (5, 0):
        node.inputs["Quad Method"].default_value = "Fixed"
    else:
        node.quad_method = "FIXED"


def fcurves_of(owner: ID) -> Iterator[FCurve]:
    """The curves that animate a data-block."""
    for curves in curve_lists_of(owner):
        yield from curves


def curve_lists_of(owner: ID) -> Iterator[Any]:
    """The collections that hold them. From 5.0 on, an action has no flat list."""
    animation: Any = getattr(owner, "animation_data", None)
    if animation and animation.action and animation.action_slot:
        for layer in animation.action.layers:
            for strip in layer.strips:
                if bag := strip.channelbag(animation.action_slot):
                    yield bag.fcurves
