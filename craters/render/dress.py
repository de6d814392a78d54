"""Nodes that give the patches the ground's materials, and all that those read from its mesh."""

from collections.abc import Sequence

from bpy.types import Material

from ...common.nodes import fields, owned
from ...common.nodes.fields import Attribute
from ...common.nodes.graph import Graph, Value
from . import patches
from .readings import GENERATED, Needs

_UV_MAP = "FLOAT2"


def dressed(mesh: Value, ground: Value, materials: Sequence[Material], needs: Needs) -> Value:
    """Both meshes are in the ground's space."""
    graph = mesh.graph
    ground, foot = fields.triangulated(ground), patches.FOOT.read(graph)
    index = graph.node("InputMaterialIndex").at_most(len(materials) - 1)
    if len(materials) > 1:
        mesh = _finer_at_borders(
            mesh, fields.at(ground, index, fields.nearest_face(ground, foot), "FACE")
        )
    if len(materials) > 1 or needs.uv_maps:
        mesh, triangle = fields.captured(mesh, "FACE", fields.nearest_face(ground, foot))
        index = fields.at(ground, index, triangle, "FACE")
    for name in sorted(needs.uv_maps):
        uv = Attribute(name, "FLOAT_VECTOR").read(graph)
        uv = graph.group(owned.shared_tree("Extend", _build_extend), ground, uv, triangle, foot)
        mesh = Attribute(name, _UV_MAP).write(mesh, uv, domain="CORNER")
    for name in sorted(needs.attributes):
        attribute = Attribute(name, "FLOAT_COLOR")
        mesh = attribute.write(mesh, fields.nearest_value(ground, attribute.read(graph), foot))
    if needs.generated:
        mesh = GENERATED.write(mesh, _at_rest(ground, foot, needs) / needs.size + needs.offset)
    for number, material in enumerate(materials):
        chosen = index.equals(number) if len(materials) > 1 else None
        mesh = graph.node("SetMaterial", mesh, chosen, material)
    mesh = graph.node("SetShadeSmooth", mesh)
    normal = patches.GROUND_NORMAL.read(graph)
    return graph.node("SetMeshNormal", mesh, normal, mode="FREE", domain="POINT")


def _at_rest(ground: Value, foot: Value, needs: Needs) -> Value:
    if not needs.is_deformed:
        return foot
    rest = Attribute("rest_position", "FLOAT_VECTOR").read(foot.graph)
    shift = (rest - foot.graph.node("InputPosition")) * rest["Exists"]
    return foot + fields.nearest_value(ground, shift, foot)


def _finer_at_borders(mesh: Value, material_index: Value) -> Value:
    """A face has one material, so those that lie on two are cut into sixteen."""
    graph = mesh.graph
    mesh, index = fields.captured(mesh, "POINT", material_index * 1.0)
    variance = fields.on("POINT", index * index) - index * index
    on_border = fields.only(mesh, variance > 0.01, "FACE")
    joined = graph.node("JoinGeometry", graph.node("SubdivideMesh", on_border, 2))
    graph.feed(joined.socket.node.inputs[0], on_border["Inverted"])
    return joined


def _build_extend(graph: Graph) -> None:
    """A field of one triangle, carried on past its edges, so that it never crosses a seam."""
    ground, value = graph.input("Triangles", "Geometry"), graph.input("Value", "Vector")
    triangle, point = graph.input("Triangle", "Int"), graph.input("Position", "Vector")
    corners = [
        graph.node("IntegerMath", triangle, 3, corner, operation="MULTIPLY_ADD")
        for corner in range(3)
    ]
    a, b, c = (fields.at(ground, graph.node("InputPosition"), at, "CORNER") for at in corners)
    first, second, third = (fields.at(ground, value, at, "CORNER") for at in corners)
    normal = (b - a).cross(c - a)
    normal = normal.unit() / normal.length()
    towards_b, towards_c = (
        (point - a).cross(c - a).dot(normal),
        (b - a).cross(point - a).dot(normal),
    )
    graph.output(
        "Value", "Vector", first + (second - first) * towards_b + (third - first) * towards_c
    )
