"""Copies of a ground's materials that take the brightness of rays and stains from its vertices."""

from bpy.types import Material

from ...common.nodes import materials, owned, shader_trees
from ...common.nodes.graph import Graph
from .surface_nodes import TONE

_COLOURED = {
    *("BSDF_PRINCIPLED", "BSDF_DIFFUSE", "BSDF_TOON", "BSDF_METALLIC"),
    *("SUBSURFACE_SCATTERING", "EEVEE_SPECULAR"),
}


def toned(source: Material | None) -> Material:
    material = materials.copy(source, "Craters")
    users_groups = set(shader_trees.trees_of(material.node_tree))
    shader_trees.make_editable(material)
    for group in set(shader_trees.trees_of(material.node_tree)) - users_groups:
        group.name = f".{group.name.lstrip('.')}"
        owned.claim(group, "Group")
    for shader in shader_trees.shaders_of(material):
        if shader.type in _COLOURED:
            graph, socket = Graph(shader.id_data), shader_trees.colour_input(shader)
            colour = graph.source_of(socket) or tuple(socket.default_value[:3])
            graph.feed(socket, (TONE.read(graph) + 1) * colour)
    return material
