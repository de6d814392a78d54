"""Copies of a ground's materials, for what the diced mesh alone cannot carry.

That is the brightness of rays and stains, and two things that Blender drops from a mesh that nodes
have made: the Generated coordinates of a moved surface, and the mesh's custom properties.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Material, Object

from ...common.nodes import fields, materials, owned, shader_trees
from ...common.nodes.graph import Graph
from .displacement import TONE

GENERATED = fields.vectors("generated")

_COLOURED = {
    *("BSDF_PRINCIPLED", "BSDF_DIFFUSE", "BSDF_TOON", "BSDF_METALLIC"),
    *("SUBSURFACE_SCATTERING", "EEVEE_SPECULAR"),
}
# With nothing plugged in, these read Generated coordinates.
_PROCEDURAL = {
    f"TEX_{name}"
    for name in ("BRICK", "CHECKER", "GABOR", "GRADIENT", "MAGIC", "NOISE", "VORONOI", "WAVE")
}


class Changes(NamedTuple):
    """What the copies do. Where it is nothing, the ground keeps its own materials."""

    is_toned: bool
    # The corner and the size of the mesh's texture space, if the copies read GENERATED.
    texture_space: tuple[tuple[float, ...], tuple[float, ...]] | None
    # The name and the colour of each custom property of the mesh that an Attribute node reads.
    properties: tuple[tuple[str, tuple[float, ...]], ...]


def changes_for(
    ground: Object, sources: Sequence[Material | None], *, is_toned: bool, is_moved: bool
) -> Changes:
    mesh: Any = ground.data
    nodes = [node for source in sources for node in _nodes_of(source)]
    space = None
    if is_moved and any(map(_generated_sockets, nodes)):
        half, middle = np.array(mesh.texspace_size), np.array(mesh.texspace_location)
        space = tuple((middle - half).tolist()), tuple((half * 2).tolist())
    names = sorted({node.attribute_name for node in nodes if _reads_property(node)})
    values = {
        name: np.array(mesh[name]) for name in names if name in mesh and name not in ground.keys()
    }
    properties = [
        (name, (*np.resize(value, 3 if value.ndim == 0 else value.size).tolist(), 0, 0, 0)[:3])
        for name, value in values.items()
        if value.dtype.kind in "bif" and value.ndim < 2
    ]
    return Changes(is_toned, space, tuple(properties))


def made_from(source: Material | None, changes: Changes) -> Material:
    material = materials.copy(source, "Craters")
    _copy_groups(material)
    properties = dict(changes.properties)
    for node in list(_nodes_of(material)):
        graph = Graph(node.id_data)
        for socket in _generated_sockets(node) if changes.texture_space else ():
            graph.feed(socket, GENERATED.read(graph))
        if _reads_property(node) and node.attribute_name in properties:
            colour = graph.vector(*properties[node.attribute_name])
            for link in [link for output in node.outputs[:3] for link in output.links]:
                graph.feed(link.to_socket, colour)
        if changes.is_toned and node.type in _COLOURED:
            socket = shader_trees.colour_input(node)
            own = graph.source_of(socket) or tuple(socket.default_value[:3])
            graph.feed(socket, (TONE.read(graph) + 1) * own)
    return material


def _nodes_of(material: Any) -> Iterator[Any]:
    if material and material.node_tree:
        yield from (
            node for tree in shader_trees.trees_of(material.node_tree) for node in tree.nodes
        )


def _copy_groups(material: Any) -> None:
    """Give the material groups of its own. A mirror's finish stays shared, and so stays in step."""
    groups = shader_trees.trees_of(material.node_tree)[1:]
    copies = {group: group.copy() for group in groups if not owned.kind_of(group)}
    for group, copy in copies.items():
        copy.name = f".{group.name.lstrip('.')}"
        copy.asset_clear()
        owned.claim(copy, "Group")
    for tree in (material.node_tree, *copies.values()):
        for node in tree.nodes:
            if node.type == "GROUP" and node.node_tree in copies:
                node.node_tree = copies[node.node_tree]


def _generated_sockets(node: Any) -> list[Any]:
    """The inputs that get Generated coordinates through this node."""
    if node.type == "TEX_COORD":
        return [link.to_socket for link in node.outputs["Generated"].links]
    is_implied = node.type in _PROCEDURAL and not shader_trees.link_into(node.inputs["Vector"])
    return [node.inputs["Vector"]] if is_implied else []


def _reads_property(node: Any) -> bool:
    return node.type == "ATTRIBUTE" and node.attribute_type in {"OBJECT", "INSTANCER"}
