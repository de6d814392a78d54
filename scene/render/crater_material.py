"""The patches' materials: copies of the ground's, with a crater's normal, brightness and mask."""

from dataclasses import dataclass, field
from typing import Any

from bpy.types import Material, NodeTree, Object

from . import atlas, beneath, billboards, fields, materials, owned, patches, values
from .atlas import Maps
from .graph import Graph, Value, in_use

GENERATED = fields.vectors("generated")

# Cycles gives up after eight transparent surfaces by default, and draws black.
_MOST_LAYERS = 6
# A skirt this steep, or rays this bright, hide what is under them entirely.
_OPAQUE_SLOPE, _OPAQUE_PIGMENT = 0.3, 0.8
_SCATTERING = {"SUBSURFACE_SCATTERING", "EEVEE_SPECULAR"}
_COLOURED = {"BSDF_PRINCIPLED", "BSDF_DIFFUSE", "BSDF_TOON", "BSDF_METALLIC", *_SCATTERING}
_READ_GENERATED = {
    f"TEX_{name}"
    for name in ("BRICK", "CHECKER", "GABOR", "GRADIENT", "MAGIC", "NOISE", "VORONOI", "WAVE")
}


@dataclass
class Needs:
    """What a ground's mesh offers its materials, and which of it they turn out to read."""

    offered_uv_maps: list[str]
    default_uv_map: str
    default_colours: str
    # Generated coordinates are position / size + offset, before any deformation.
    size: tuple[float, ...]
    offset: tuple[float, ...]
    is_deformed: bool
    uv_maps: set[str] = field(default_factory=set, repr=False)
    attributes: set[str] = field(default_factory=set, repr=False)
    generated: bool = field(default=False, repr=False)

    def uv_map(self, name: str = "") -> str:
        name = name or self.default_uv_map
        self.uv_maps |= {name} - {""}
        return name

    def attribute(self, name: str) -> str:
        if name in self.offered_uv_maps:
            return self.uv_map(name)
        # The patches have positions and material indices of their own.
        self.attributes |= {name} - {"", "position", "material_index"}
        return name


def build_relief(graph: Graph, maps: Maps, sun: Object | None) -> None:
    """The group that all of a set's materials share."""
    geometry = graph.node("NewGeometry")
    normal = geometry["Normal"]
    u, v = beneath.tangents(_to_world(billboards.U.read(graph)), normal)
    light = values.towards(graph, sun)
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
            _redirect_coordinates(graph, node, needs)


def _add_relief(graph: Graph, node: Any, crater: Value) -> None:
    for socket in in_use(node.inputs):
        own = graph.source_of(socket)
        if socket.name.endswith("Normal"):
            normal = own.unit() if own else graph.node("NewGeometry")["Normal"]
            graph.feed(socket, (normal - crater["Slope"]).unit())
        elif socket.name in {"Color", "Base Color"} and node.type in _COLOURED:
            graph.feed(socket, crater["Tone"] * (own or tuple(socket.default_value[:3])))


def _redirect_coordinates(graph: Graph, node: Any, needs: Needs) -> None:
    """Name what a node takes for granted, because a patch has no default maps or texture space."""

    def read(output: str) -> Value:
        if output == "UV":
            return graph.node("UVMap", uv_map=needs.uv_map())
        needs.generated |= output == "Generated"
        return (GENERATED if output == "Generated" else patches.FOOT).read(graph)

    if node.type == "TEX_COORD":
        for output in ("UV", "Generated") if node.object else ("UV", "Generated", "Object"):
            for socket in [link.to_socket for link in node.outputs[output].links]:
                graph.feed(socket, read(output))
    elif node.type == "TEX_IMAGE" or node.type in _READ_GENERATED:
        if not graph.source_of(node.inputs["Vector"]):
            graph.feed(
                node.inputs["Vector"], read("UV" if node.type == "TEX_IMAGE" else "Generated")
            )
    elif node.type in {"UVMAP", "NORMAL_MAP", "TANGENT"}:
        node.uv_map = needs.uv_map(node.uv_map)
    elif node.type == "VERTEX_COLOR":
        node.layer_name = needs.attribute(node.layer_name or needs.default_colours)
    elif node.type == "ATTRIBUTE" and node.attribute_type == "GEOMETRY":
        needs.attribute(node.attribute_name)


def _to_world(vector: Value) -> Value:
    return vector.graph.node(
        "VectorTransform", vector, vector_type="VECTOR", convert_from="OBJECT", convert_to="WORLD"
    )
