"""Nodes that tell each patch what it hides, and hand the patches over to their material.

A small crater on the wall of a large one must share that wall's slope and shade. Going from coarse
layers to fine, each vertex takes them from the highest patch of a coarser layer under it.
"""

from ...common.nodes import fields
from ...common.nodes.fields import Space
from ...common.nodes.graph import Graph, Value
from ..model import layers
from . import atlas, billboards, patches
from .atlas import Maps
from .billboards import Crater

# What the material reads. Directions are in the ground's space, as are positions by then.
PLACE = fields.vectors("place")  # along U and V in rim radii, and the relief
SLOPE_BENEATH = fields.vectors("slope_beneath")
COLOUR_BENEATH = fields.vectors("colour_beneath")  # pigment and shade
_FACE = fields.numbers("face_beneath", "INT")

# To find the youngest, a copy of the patches is stacked this many times as high.
_SPREAD = 20
_BURIED = layers.WIPE_FULL + 0.1


def build(graph: Graph, maps: Maps) -> None:
    mesh, craters = graph.input("Patches", "Geometry"), graph.input("Craters", "Geometry")
    space, sun = Space(graph.input("Matrix", "Matrix")), graph.input("Sun", "Vector")
    foot, ground_normal = patches.FOOT.read(graph), patches.GROUND_NORMAL.read(graph)
    own = Crater(craters, patches.CRATER.read(graph))
    mesh = PLACE.write(mesh, own.place_of(foot) + own[billboards.RELIEF] * (0.0, 0.0, 1.0))
    mesh = COLOUR_BENEATH.write(SLOPE_BENEATH.write(mesh, 0.0), 0.0)
    coarsest = fields.statistic(craters, billboards.LAYER.read(graph), "Max")
    finest = fields.statistic(craters, billboards.WIPED_LAYER.read(graph), "Min")
    radii = fields.on("POINT", (PLACE.read(graph) * (1.0, 1.0, 0.0)).length())

    def inherit(turn: Value, mesh: Value) -> Value:
        layer = coarsest - 1 - turn
        is_inner = fields.on("FACE", radii < layers.WIPE_END) > 0
        is_coarser = own[billboards.LAYER] > layer + 0.5
        # Patches of one cell have no vertex inside the rim.
        is_whole = graph.node("InputMeshFaceNeighbors")["Face Count"] < 0.5
        coarser = fields.only(mesh, is_coarser * is_inner.at_least(is_whole), "FACE")
        chosen = own[billboards.WIPED_LAYER].equals(layer)
        # Stored, because each attribute that is written below would repeat the search.
        above = foot + ground_normal * patches.CEILING.read(graph)
        mesh = _FACE.write(mesh, fields.nearest_face(coarser, above), chosen)
        face = _FACE.read(graph)
        other = Crater(craters, patches.CRATER.at(coarser, face, "FACE"))
        at = other.place_of(foot)
        u, v = tangents(other.u, ground_normal)
        light = graph.vector(sun.dot(u), sun.dot(v), sun.dot(ground_normal))
        texel = atlas.read(maps, at, other[billboards.TILE], other[billboards.RELIEF], light)
        cover = texel.wipe if maps.is_own else 1.0
        along_u, along_v, _ = (texel.slope * cover).xyz()
        is_near = at.length() < layers.WIPE_END * 1.5
        slope = u * along_u + v * along_v + SLOPE_BENEATH.at(coarser, face, "FACE") * is_near
        colour = graph.vector(texel.pigment, texel.shade)
        colour = colour + COLOUR_BENEATH.at(coarser, face, "FACE") * is_near
        return COLOUR_BENEATH.write(SLOPE_BENEATH.write(mesh, slope, chosen), colour, chosen)

    mesh = fields.repeat((coarsest - finest).at_least(0), mesh, inherit)
    if not maps.is_own:
        mesh = _without_buried(mesh, craters, radii)
    mesh = billboards.TILE.write(mesh, own[billboards.TILE])
    mesh = billboards.U.write(mesh, space.to_local(own.u))
    for attribute in (SLOPE_BENEATH, patches.FOOT):
        mesh = attribute.write(mesh, space.to_local(attribute.read(graph)))
    mesh = patches.GROUND_NORMAL.write(mesh, space.normal_to_local(ground_normal))
    mesh = fields.moved(mesh, space.to_local(graph.node("InputPosition")))
    graph.output("Patches", "Geometry", mesh)


def _without_buried(mesh: Value, craters: Value, radii: Value) -> Value:
    """Less the faces that lie well inside a younger crater.

    On curved ground they could cut through it, if the two are of nearly one age.
    """
    graph = mesh.graph
    foot, normal = patches.FOOT.read(graph), patches.GROUND_NORMAL.read(graph)
    index, count = patches.CRATER.read(graph), graph.node("AttributeDomainSize", craters)
    smallest = fields.statistic(craters, billboards.RADIUS.read(graph), "Min")
    is_large = billboards.RADIUS.at(craters, index) > smallest * 2
    top = fields.statistic(mesh, patches.CEILING.read(graph), "Mean") * _SPREAD
    bowls = fields.only(mesh, is_large * (fields.on("POINT", radii) < 1), "FACE")
    bowls = fields.moved(bowls, foot + normal * (top * index / count))
    youngest = graph.node(
        "Raycast",
        bowls,
        index,
        data_type="INT",
        Source_Position=foot + normal * (top * 1.1),
        Ray_Direction=normal * -1,
        Ray_Length=top * 1.2,
    )["Attribute"]
    is_buried = (youngest > index) * (Crater(craters, youngest).place_of(foot).length() < _BURIED)
    return fields.only(mesh, fields.on("POINT", is_buried) < 0.99, "FACE")


def tangents(u: Value, ground_normal: Value) -> tuple[Value, Value]:
    """A crater's U and V, laid on the ground."""
    level = (u - ground_normal * u.dot(ground_normal)).unit()
    return level, ground_normal.cross(level)
