"""Finds the shaders in a material, however it is built, and makes copies that are safe to edit."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Material

from ..blender import versions
from .graph import Graph, in_use

EMITTING = {"EMISSION", "BACKGROUND"}
SEE_THROUGH = {"BSDF_TRANSPARENT", "BSDF_RAY_PORTAL", "HOLDOUT"}
# They pass shaders on, and have no look of their own.
CONNECTORS = {"MIX_SHADER", "ADD_SHADER", "GROUP", "GROUP_INPUT", "REROUTE"}
DEFAULT_COLOUR = (0.8, 0.8, 0.8)
# A custom property of a node group that was copied for one material.
_COPIED = "perilune_copied"


def link_into(socket: Any) -> Any:
    return next((link for link in socket.links if link.is_valid and not link.is_muted), None)


def output_of(material: Any) -> Any:
    """The output node that Cycles uses, or else EEVEE's."""
    return next(iter(_outputs(material)), None)


def upstream(sockets: Iterable[Any], *, shaders_only: bool = False) -> list[Any]:
    """The nodes that feed these inputs, at any distance and inside groups too."""
    waiting = list(sockets)
    found: dict[Any, None] = {}
    while waiting:
        link = link_into(waiting.pop())
        if not link or link.from_node in found:
            continue
        if shaders_only and link.from_socket.type != "SHADER":
            continue
        node = link.from_node
        found[node] = None
        waiting += in_use(node.inputs)
        if node.type == "GROUP" and node.node_tree and not node.mute:
            ends = (end for end in node.node_tree.nodes if end.type == "GROUP_OUTPUT")
            waiting += [socket for end in ends if end.is_active_output for socket in end.inputs]
    return list(found)


def surface_nodes(material: Any, *, shaders_only: bool = False) -> list[Any]:
    surfaces = (output.inputs["Surface"] for output in _outputs(material))
    return upstream(surfaces, shaders_only=shaders_only)


def shaders_of(material: Any) -> list[Any]:
    nodes = surface_nodes(material, shaders_only=True)
    return [node for node in nodes if node.type not in CONNECTORS and not node.mute]


def sole_shader(material: Any) -> Any:
    """The shader that is the whole surface, if there is one outside any group or mix."""
    nodes = [node for node in surface_nodes(material, shaders_only=True) if node.type != "REROUTE"]
    is_sole = len(nodes) == 1 and nodes[0].type not in CONNECTORS and not nodes[0].mute
    return nodes[0] if is_sole else None


def coloured_shaders(material: Any) -> list[Any]:
    """Those that give the surface its colour: all that reflect light, or else all that emit it."""
    shaders = [node for node in shaders_of(material) if node.type not in SEE_THROUGH]
    return [node for node in shaders if node.type not in EMITTING] or shaders


def input_of(shader: Any, *names: str) -> Any:
    return next((socket for socket in in_use(shader.inputs) if socket.name in names), None)


def colour_input(shader: Any) -> Any:
    return input_of(shader, "Base Color", "Color")


def trees_of(tree: Any) -> list[Any]:
    """A tree and the groups in it, each once."""
    trees = [tree]
    for each in trees:
        groups = (node.node_tree for node in each.nodes if node.type == "GROUP")
        trees += [group for group in dict.fromkeys(groups) if group and group not in trees]
    return trees


def editable_copy(material: Material | None) -> Any:
    """A copy with nodes, whose shaders no other material has. None is Blender's default."""
    if material and versions.uses_nodes(material):
        made: Any = material.copy()
        made.asset_clear()
        make_editable(made)
        return made
    made = bpy.data.materials.new("Perilune")
    versions.node_tree_of(made)
    shader = sole_shader(made)
    if material:
        made.diffuse_color = material.diffuse_color
        shader.inputs["Metallic"].default_value = material.metallic
        shader.inputs["Roughness"].default_value = material.roughness
    colour_input(shader).default_value = (*made.diffuse_color[:3], 1)
    return made


def make_editable(material: Any) -> None:
    """Give a material its own copies of the groups that hold its shaders."""
    nodes = _shader_groups(material)
    uses = Counter(node.node_tree for node in nodes)
    if not all(_COPIED in tree and tree.users == count for tree, count in uses.items()):
        copies = {tree: tree.copy() for tree in uses}
        for tree in (material.node_tree, *copies.values()):
            for node in tree.nodes:
                if node.type == "GROUP" and node.node_tree in copies:
                    node.node_tree = copies[node.node_tree]
        for tree in copies.values():
            tree.asset_clear()
            tree[_COPIED], tree.use_fake_user = True, False
    for tree in (material.node_tree, *{node.node_tree for node in _shader_groups(material)}):
        _spell_out_emission(tree)


@contextmanager
def scratch_copy(material: Material | None) -> Iterator[Any]:
    copy = editable_copy(material)
    groups = {node.node_tree for node in _shader_groups(copy)}
    try:
        yield copy
    finally:
        bpy.data.batch_remove([copy, *groups])


def _outputs(material: Any) -> list[Any]:
    if not (material and versions.uses_nodes(material)):
        return []
    found = (material.node_tree.get_output_node(engine) for engine in ("CYCLES", "EEVEE"))
    return list(dict.fromkeys(filter(None, found)))


def _shader_groups(material: Any) -> list[Any]:
    return [
        node
        for tree in trees_of(material.node_tree)
        for node in tree.nodes
        if node.type == "GROUP"
        and node.node_tree
        and any(socket.type == "SHADER" for socket in node.outputs)
    ]


def _spell_out_emission(tree: Any) -> None:
    """A colour that is plugged into a shader's socket is an Emission shader without a node."""
    ends = [
        (link.from_socket, link.to_socket)
        for link in tree.links
        if link.to_socket.type == "SHADER" != link.from_socket.type and not link.is_muted
    ]
    for colour, target in ends:
        emission = Graph(tree).node("Emission").socket
        emission.node.location = colour.node.location.x + 150, colour.node.location.y - 150
        tree.links.new(colour, emission.node.inputs["Color"])
        tree.links.new(emission, target)
