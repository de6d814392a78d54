"""The patches' materials: copies of the ground's, with a crater's normal, brightness and mask."""

from typing import Any

from bpy.types import Material, NodeTree, Object

from ...common.nodes import materials, owned, values
from ...common.nodes.graph import Graph, Value, in_use
from . import atlas, beneath, billboards, suns
from .atlas import Maps
from .readings import Needs, redirect

# Cycles gives up after eight transparent surfaces by default, and draws black.
_MOST_LAYERS = 6
# A skirt this steep, or rays this bright, hide what is under them entirely.
_OPAQUE_SLOPE, _OPAQUE_PIGMENT = 0.3, 0.8
_SCATTERING = {"SUBSURFACE_SCATTERING", "EEVEE_SPECULAR"}
_COLOURED = {"BSDF_PRINCIPLED", "BSDF_DIFFUSE", "BSDF_TOON", "BSDF_METALLIC", *_SCATTERING}


def build_relief(graph: Graph, maps: Maps, sun: Object | None) -> None:
    """The group that all of a set's materials share."""
    geometry = graph.node("NewGeometry")
    normal = geometry["Normal"]
    u, v = beneath.tangents(_to_world(billboards.U.read(graph)), normal)
    light = suns.towards(graph, sun)
    light = graph.vector(light.dot(u), light.dot(v), light.dot(normal))
    place = beneath.PLACE.read(graph)
    at, relief = place * (1.0, 1.0, 0.0), place.xyz()[2]
    texel = atlas.read(maps, at, billboards.TILE.read(graph), relief, light)
    pigment_beneath, shade, _ = beneath.COLOUR_BENEATH.read(graph).xyz()
    is_last = graph.node("LightPath")["Transparent Depth"] > _MOST_LAYERS - 0.5

    # What is seen through a patch makes up part of its effect, so the patch overdoes the rest.
    if maps.is_own:
        alpha = texel.wipe.at_least(is_last)
        stain, share = values.setting(graph, "stain"), texel.wipe / alpha
        slope = texel.slope * share
        tone = (1 - stain * share) * (1 - stain * pigment_beneath.at_most(1))
    else:
        rays = values.setting(graph, "rays")
        glow = graph.math("EXPONENT", texel.pigment * rays) - 1
        alpha = (glow / _OPAQUE_PIGMENT).at_least(glow * -2)
        alpha = alpha.at_least(texel.slope.length() / _OPAQUE_SLOPE)
        alpha = alpha.at_least(texel.wipe).at_least(texel.shade).at_least(is_last).at_most(1)
        slope, shade = texel.slope / alpha, (texel.shade / alpha).at_least(shade).at_most(1)
        tone = (1 + glow / alpha) * graph.math("EXPONENT", pigment_beneath * rays)
    along_u, along_v, _ = slope.xyz()
    slope = u * along_u + v * along_v + _to_world(beneath.SLOPE_BENEATH.read(graph))

    # In a rim's shadow the surface is tipped just out of the sun. Other lights still reach it.
    x, y, height = light.xyz()
    level = u * x + v * y
    lacking = (height / level.length() + 0.03 - slope.dot(level.unit())).at_least(0)
    graph.output("Slope", "Vector", slope + level.unit() * (lacking * shade))
    graph.output("Tone", "Float", tone)
    graph.output("Alpha", "Float", alpha * (1 - geometry["Backfacing"]))


def made_from(source: Material | None, relief: NodeTree, needs: Needs) -> Material:
    material: Any = materials.copy(source, "Craters")
    # The Workbench engine would draw bare cards.
    material.diffuse_color[3] = 0
    _adapt(material.node_tree, relief, needs)
    graph = Graph(material.node_tree)
    for socket, own in materials.surfaces(graph):
        for link in socket.node.inputs["Volume"].links:
            graph.tree.links.remove(link)
        alpha = graph.group(relief)["Alpha"]
        graph.feed(socket, graph.node("MixShader", alpha, graph.node("BsdfTransparent"), own))
    return material


def _adapt(tree: Any, relief: NodeTree, needs: Needs) -> None:
    graph = Graph(tree)
    for node in list(tree.nodes):
        # A mirror's finish stays as it is, so the reflection is as flat as in the viewport.
        if node.type == "GROUP" and node.node_tree and not owned.kind_of(node.node_tree):
            node.node_tree = node.node_tree.copy()
            node.node_tree.name = f".{node.node_tree.name}"
            node.node_tree.asset_clear()
            owned.claim(node.node_tree, "Group")
            _adapt(node.node_tree, relief, needs)
        elif node.type.startswith("BSDF") or node.type in _SCATTERING:
            _add_relief(graph, node, graph.group(relief))
        else:
            redirect(graph, node, needs)


def _add_relief(graph: Graph, node: Any, crater: Value) -> None:
    for socket in in_use(node.inputs):
        own = graph.source_of(socket)
        if socket.name.endswith("Normal"):
            normal = own.unit() if own else graph.node("NewGeometry")["Normal"]
            graph.feed(socket, (normal - crater["Slope"]).unit())
        elif socket.name in {"Color", "Base Color"} and node.type in _COLOURED:
            graph.feed(socket, crater["Tone"] * (own or tuple(socket.default_value[:3])))


def _to_world(vector: Value) -> Value:
    return vector.graph.node(
        "VectorTransform", vector, vector_type="VECTOR", convert_from="OBJECT", convert_to="WORLD"
    )
