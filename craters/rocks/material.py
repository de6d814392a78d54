"""The material of the built-in rocks: the ground's own, as it is where each rock lies."""

from typing import Any

import numpy as np
from bpy.types import Material, Object

from ...common.blender import bulk
from ...common.nodes import materials, shader_trees
from ...common.nodes.fields import Attribute
from ...common.nodes.graph import Graph, Value
from .points import FOOT, UV

# Bare rock is brighter than the soil that has weathered from it. Each rock has a factor in here.
_BRIGHTNESS = 0.85, 1.3
# The grains across a rock; and in its diameters, their depth and the step that finds their slope.
_GRAINS, _GRAIN_DEPTH, _STEP = 18.0, 0.024, 0.002


def made_from(source: Material | None, ground: Object) -> Material:
    """A copy of the ground's material, with the mottling and the grain of rock."""
    material: Any = materials.copy(source, "Rocks")
    graph, nodes = Graph(material.node_tree), list(material.node_tree.nodes)
    shaders = [node for node in shader_trees.coloured_shaders(material) if node in nodes]
    for node in nodes:
        _read_at_foot(graph, node, ground.data)
        if node.type == "OUTPUT_MATERIAL":
            for link in node.inputs["Displacement"].links:
                graph.tree.links.remove(link)
    chance = graph.node("ObjectInfo")["Random"]
    place = graph.node("TexCoord")["Object"] + chance * (17.0, 23.0, 29.0)
    patches, grain = _noise(place, 3.5), _noise(place, _GRAINS)
    tone = _BRIGHTNESS[0] + chance * (_BRIGHTNESS[1] - _BRIGHTNESS[0])
    tone = tone * (0.45 + patches * 0.7 + grain * 0.4)
    normal = _bumped(place, grain)
    for shader in shaders:
        if socket := shader_trees.colour_input(shader):
            own = graph.source_of(socket) or tuple(socket.default_value[:3])
            graph.feed(socket, (graph.vector(tone, tone, tone) * own).at_most(1.0))
        if socket := shader_trees.input_of(shader, "Normal"):
            graph.feed(socket, normal)
    return material


def _noise(place: Value, scale: float) -> Value:
    return place.graph.node("TexNoise", place, Scale=scale, Detail=4, Roughness=0.6)


def _bumped(place: Value, grain: Value) -> Value:
    """A Bump node works by the pixel, and in EEVEE gave a far harsher grain than in Cycles."""
    graph = place.graph
    beside = (_noise(place + tuple(step), _GRAINS) for step in np.eye(3) * _STEP)
    slope = (graph.vector(*beside) - grain) * (_GRAIN_DEPTH / _STEP)
    turned = graph.node("VectorTransform", slope, convert_from="OBJECT", convert_to="WORLD")
    slope, normal = turned.unit() * slope.length(), graph.node("NewGeometry")["Normal"]
    return (normal - slope + normal * normal.dot(slope)).unit()


def _of_rock(graph: Graph, attribute: Attribute) -> Value:
    node = graph.node("Attribute", attribute_name=attribute.name, attribute_type="INSTANCER")
    return node["Vector"]


def _read_at_foot(graph: Graph, node: Any, mesh: Any) -> None:
    """Give a node what it would read on the ground. A rock has no UV map and no colours."""

    def generated() -> Value:
        half, middle = np.array(mesh.texspace_size), np.array(mesh.texspace_location)
        return (_of_rock(graph, FOOT) - tuple(middle - half)) / tuple(half * 2)

    def replace(output: Any, value: Value) -> None:
        for target in [link.to_socket for link in output.links]:
            graph.feed(target, value)

    if node.type in {"TEX_COORD", "UVMAP"}:
        replace(node.outputs["UV"], _of_rock(graph, UV))
    if node.type == "TEX_COORD":
        replace(node.outputs["Generated"], generated())
        if not node.object:
            replace(node.outputs["Object"], _of_rock(graph, FOOT))
    elif node.type.startswith("TEX_"):
        socket = shader_trees.input_of(node, "Vector")
        if socket and not socket.is_linked:
            graph.feed(socket, _of_rock(graph, UV) if node.type == "TEX_IMAGE" else generated())
    elif node.type in {"VERTEX_COLOR", "ATTRIBUTE"}:
        name = node.attribute_name if node.type == "ATTRIBUTE" else node.layer_name
        layer = mesh.color_attributes.get(name or mesh.color_attributes.default_color_name)
        if layer and len(layer.data):
            mean = bulk.array(layer.data, "color", 4).mean(axis=0, dtype=float)
            replace(node.outputs["Color"], graph.vector(*mean[:3]))
