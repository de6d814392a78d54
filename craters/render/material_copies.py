"""Copies of a ground's materials, for what the diced mesh alone cannot carry.

That is rays, stains, soil and lunar reflectance, and two things that Blender drops from a mesh that
nodes have made: the Generated coordinates of a moved surface, and the mesh's custom properties.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Material, Object

from ...common.blender import roles
from ...common.maths.generic import mix
from ...common.nodes import fields, materials, owned, shader_trees
from ...common.nodes.graph import Graph, Value
from ..model.reflectance import lunar_factor
from ..storage import diced, look, relief
from . import tables, timeline
from .displacement import TONE
from .evaluation import SOIL, SOIL_COVER

GENERATED = fields.vectors("generated")
# In the ground's own space, or zero if no sun shines on it.
SUN = fields.Attribute(diced.SUN, "FLOAT_VECTOR")

# A custom property of a copy: a checksum of which material it stands for, and of the changes.
_ORIGIN = "perilune_origin"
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

    is_toned: bool = False
    has_soil: bool = False
    is_lunar: bool = False
    # The corner and the size of the mesh's texture space, if the copies read GENERATED.
    texture_space: tuple[tuple[float, ...], tuple[float, ...]] | None = None
    # The name and the colour of each custom property of the mesh that an Attribute node reads.
    properties: tuple[tuple[str, tuple[float, ...]], ...] = ()


def changes_for(
    ground: Object, sets: Sequence[Object], sources: Sequence[Material | None], *, is_moved: bool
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
    shown = [obj for obj in sets if relief.is_shown(obj, in_render=True)]
    shading = timeline.is_toned(sets), look.has_soil(sets), look.is_lunar(shown)
    return Changes(*shading, space, tuple(properties))


def keep(socket: Any, source: Material | None, changes: Changes) -> bool:
    """Have a socket hold an up-to-date copy, which grounds share. Say whether it got another."""
    old, state = socket.default_value, (materials.states([source]), changes)
    if old and owned.is_made_from(old, state):
        return False
    new = owned.find(bpy.data.materials, materials.KIND, state)
    origin = tables.checksum((source and owned.identity(source), changes))
    if not new:
        new = made_from(source, changes)
        owned.claim(new, materials.KIND, state)
        new[_ORIGIN] = origin
    if old:
        owned.sweep_later()
    if old and old.get(_ORIGIN) == origin and roles.may_change(old):
        # All in one update of the scene, which the other grounds' jobs are still waiting for.
        name = old.name
        old.user_remap(new)
        bpy.data.materials.remove(old)
        new.name = name
    socket.default_value = new
    return True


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
        if node.type in _COLOURED and (changes.is_toned or changes.has_soil or changes.is_lunar):
            _recolour(graph, node, changes)
    return material


def _recolour(graph: Graph, shader: Any, changes: Changes) -> None:
    socket, bump = shader_trees.colour_input(shader), shader_trees.input_of(shader, "Normal")
    colour: Any = graph.source_of(socket) or graph.vector(*socket.default_value[:3])
    geometry = graph.node("NewGeometry")
    normal = (bump and graph.source_of(bump)) or geometry["Normal"]
    if changes.has_soil:
        cover = SOIL_COVER.read(graph).xyz()[0]
        colour = SOIL.read(graph) / cover.at_least(1) + (1 - cover).at_least(0) * colour
        if bump and bump.is_linked:  # soil buries the ground's own bumps too
            normal = mix(normal, geometry["Normal"], cover.at_most(1)).unit()
            graph.feed(bump, normal)
    if changes.is_toned:
        colour = (TONE.read(graph) + 1) * colour
    if changes.is_lunar:
        colour = _lunar(normal, geometry["Incoming"]) * colour
        # Dust has no sheen, which would light up a crescent.
        if sheen := shader_trees.input_of(shader, "Specular IOR Level"):
            graph.feed(sheen, graph.math("ADD", 0, 0))
    graph.feed(socket, colour)


def _lunar(normal: Value, eye: Value) -> Value:
    graph = normal.graph
    spaces = {"vector_type": "VECTOR", "convert_from": "OBJECT", "convert_to": "WORLD"}
    sun = graph.node("VectorTransform", SUN.read(graph), **spaces).unit()
    return mix(1, lunar_factor(normal, sun, eye), sun.length())


def _nodes_of(material: Any) -> Iterator[Any]:
    if material and material.node_tree:
        yield from (
            node for tree in shader_trees.trees_of(material.node_tree) for node in tree.nodes
        )


def _copy_groups(material: Any) -> None:
    """Give the material groups of its own. A mirror's finish stays shared, and so stays in step."""
    groups = shader_trees.trees_of(material.node_tree)[1:]
    copies = {group: group.copy() for group in groups if owned.kind_of(group) != "Finish"}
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
