"""Nodes that dice a ground from the stored views, and give it the surface of its craters."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Image

from ...common.nodes import fields, groups
from ...common.nodes.fields import Attribute, Space
from ...common.nodes.graph import Value
from ..model.regolith import Regolith, greatest_height
from . import decoding, dicing, displacement, evaluation, lookup, roughening
from .decoding import IS_RAISED, NORMAL, RADIUS
from .displacement import BARE_NORMAL, IS_BORDER, UP
from .evaluation import GROUND_NORMAL, SLOPE, SUMS
from .footprint import footprint, towards_eye
from .lookup import FOOTPRINT

# From the rough round: how far relief moves the ground, and how it tips it.
_LIFT, _TIP = fields.vectors("lift"), fields.vectors("tip")
# The faces of the rough round, in pixels.
_ROUGH = 40.0
# The faces that the last levels start from, in pixels.
_PATCH = 2**dicing.LAST_LEVELS * 2**0.5
# Whole levels, and the skirts under seams, make more faces than the footprint asks for.
_SLACK = 1.6


class SetSockets(NamedTuple):
    """One set, as `decoding` and `evaluation` take it."""

    points: Value
    is_custom: bool
    has_soil: bool
    atlas: Image
    details: Image
    extent: tuple[float, float, float]
    texels: float
    shaping: Value
    raising: Value
    surfacing: Value
    colouring: Value
    soil_colour: Value
    sun: Value  # zero if its rims cast no shadow
    # If the ground has its regolith from this set. The amount is 0 where it does not show.
    regolith: Regolith | None


class GroundSockets(NamedTuple):
    views: Value
    matrix: Value  # the ground's scale, without its rotation or any mirroring
    handedness: Value
    sun: Value
    budget: Value
    sharpening: Value
    shades_relief: Value  # whether raised rims cast shadows through the normals too


def cratered(
    mesh: Value,
    ground: GroundSockets,
    sets: Sequence[SetSockets],
    carried: Sequence[tuple[Attribute, Any]],
) -> Value:
    """`carried` are the mesh's attributes of points and corners, with their domains."""
    graph, (views, matrix, handedness, sun, budget, sharpening, _) = mesh.graph, ground
    position, radius = graph.node("InputPosition"), RADIUS.read(graph)
    prepared, has_hard_edges = _prepared(mesh, matrix)
    box = graph.node("BoundBox", prepared)

    def add(mesh: Value, each: SetSockets, craters: Value, sun: Any) -> Value:
        table = lookup.hash_table(craters, matrix, box["Min"], box["Max"])
        maps = each.atlas, each.details, each.extent, each.texels, each.colouring, each.soil_colour
        kinds = {"is_custom": each.is_custom, "has_soil": each.has_soil}
        return evaluation.add_craters(mesh, craters, *table, *maps, sun, **kinds)

    # At most one set has it: its detail map, the regolith, and whether that moves the ground.
    regoliths = [
        (each.details, each.regolith, each.raising.xyz()[0] < 1e-30)
        for each in sets
        if each.regolith
    ]
    doubt: Any = sum(_greatest_relief(each.points, each.shaping, each.raising) for each in sets)
    doubt = doubt + sum(greatest_height(own) * is_raised for _, own, is_raised in regoliths)
    near_crater = footprint(views, position, radius, (0.0, 0.0, 0.0), doubt)
    candidates, clearance = [], graph.math("ADD", 1e30, 0)
    for each in sets:
        points = decoding.large_enough(each.points, near_crater)
        shape = each.shaping, each.raising, each.surfacing, each.extent
        candidates.append(
            decoding.decoded(points, matrix, handedness, *shape, is_custom=each.is_custom)
        )
        clearance = lookup.clearance(candidates[-1], clearance)
    face_radius, normal = dicing.face_radius(position), BARE_NORMAL.read(graph).unit()
    gap = clearance - face_radius
    for _, own, _ in regoliths:  # it touches every face
        gap = fields.switch(own.amount > 0, graph.math("ADD", -1, 0), gap)

    # A rough round finds where relief takes the ground, and how many faces the views ask for.
    rough = footprint(views, position, face_radius, normal, doubt)
    mesh = dicing.as_drawn(prepared, rough, [attribute for attribute, _ in carried])
    mesh = dicing.in_strips(
        mesh, rough * 4, gap, [*carried, (BARE_NORMAL, "CORNER"), (UP, "POINT")]
    )
    mesh = dicing.split(mesh, rough * _ROUGH, gap, budget / 8)
    probe = _ready(mesh, footprint(views, position, 0.0, normal, doubt) * (_ROUGH / 2))
    for each, craters in zip(sets, candidates, strict=True):
        raised = fields.only(craters, IS_RAISED.read(graph), "POINT")
        large = decoding.large_enough(raised, near_crater * (_ROUGH / 2))
        probe = add(probe, each, large, (0.0, 0.0, 0.0))
    for each_regolith in regoliths:
        probe = roughening.roughened(probe, *each_regolith)
    is_raised = doubt > 0
    mesh = fields.switch(is_raised, _with_lift(mesh, probe), mesh)

    def fine(radius: Any, normal: Value) -> Value:
        tipped = (normal + _TIP.read(graph)).unit()
        return footprint(views, position + _LIFT.read(graph), radius, tipped, 0.0)

    at_point = fine(0.0, normal)
    scale = _thinning(mesh, at_point, gap, budget)
    fine_mesh = dicing.split(mesh, fine(face_radius, normal) * (scale * _PATCH), gap, budget / 8)
    size = (at_point * scale).at_least(dicing.face_size(graph) / (_PATCH * 2))
    fine_mesh = fields.without(FOOTPRINT.write(fine_mesh, size), _LIFT.name, _TIP.name)
    room = budget * 0.8 - (fields.face_count(fine_mesh) - fields.face_count(prepared))
    fine_mesh = _ready(
        dicing.finish(fine_mesh, FOOTPRINT.read(graph), gap, room), FOOTPRINT.read(graph)
    )
    at_crater = fine(radius, NORMAL.read(graph)) * scale
    for each, craters in zip(sets, candidates, strict=True):
        craters = fields.switch(is_raised, _lifted_like(craters, mesh), craters)
        craters = decoding.large_enough(craters, at_crater)
        fine_mesh = add(
            fine_mesh,
            each,
            decoding.as_seen(craters, towards_eye(views, position), ground.shades_relief),
            each.sun,
        )
    for each_regolith in regoliths:
        fine_mesh = roughening.roughened(fine_mesh, *each_regolith)
    fine_mesh = displacement.with_turns(fine_mesh, sun, sharpening)
    fine_mesh = fields.switch(is_raised, displacement.with_skirts(fine_mesh), fine_mesh)
    return displacement.finished(fine_mesh, matrix, has_hard_edges)


@groups.shared("Geometry", "Matrix")
def _prepared(mesh: Value, matrix: Value) -> Any:
    """The mesh at the world's scale; and whether its normals jump anywhere."""
    graph, space = mesh.graph, Space(matrix)
    normal = space.normal_to_world(graph.node("InputNormal"))
    jump = (normal - fields.on("POINT", fields.on("CORNER", normal))).length()
    has_hard_edges = fields.statistic(mesh, jump, "Max", "CORNER") > 1e-3
    by_corner = BARE_NORMAL.write(mesh, normal, domain="CORNER")
    mesh = fields.switch(
        has_hard_edges, by_corner, BARE_NORMAL.write(mesh, fields.on("CORNER", normal))
    )
    # Cycles in 4.5 has one normal for each vertex, and parts vertices only along sharp edges.
    sharp_edge, sharp_face = (Attribute(name, "BOOLEAN") for name in ("sharp_edge", "sharp_face"))
    is_sharp = sharp_edge.read(graph) + sharp_face.read(graph) > 0
    mesh = fields.switch(
        has_hard_edges,
        sharp_edge.write(mesh, is_sharp, domain="EDGE"),
        fields.without(mesh, "sharp_edge"),
    )
    mesh = fields.without(mesh, "custom_normal", "sharp_face")
    mesh = fields.moved(mesh, space.to_world(graph.node("InputPosition")))
    weighted = graph.node("InputNormal")["True Normal"] * graph.node("InputMeshFaceArea")
    mesh = UP.write(mesh, fields.on("POINT", fields.on("FACE", weighted)).unit())
    is_border = graph.node("InputMeshEdgeNeighbors") < 1.5
    return IS_BORDER.write(mesh, is_border, domain="EDGE"), has_hard_edges


@groups.shared("Geometry", "Vector", "Vector")
def _greatest_relief(craters: Value, shaping: Value, raising: Value) -> Any:
    """No crater is deeper than half its radius times Depth."""
    largest = fields.statistic(craters, RADIUS.read(craters.graph), "Max")
    return largest * shaping.xyz()[0] * (largest * 2 >= raising.xyz()[0]) / 2


@groups.shared("Geometry", "Float")
def _ready(mesh: Value, size: Value) -> Any:
    """The mesh with all that `evaluation` reads from its points."""
    normal = BARE_NORMAL.read(mesh.graph).unit()
    return fields.stored(mesh, {GROUND_NORMAL: normal, FOOTPRINT: size, SLOPE: 0.0, SUMS: 0.0})


@groups.shared("Geometry", "Geometry")
def _with_lift(mesh: Value, probe: Value) -> Any:
    graph = mesh.graph
    index = graph.node("InputIndex")
    lift = UP.read(graph).unit() * SUMS.at(probe, index).xyz()[0]
    return fields.stored(mesh, {_LIFT: lift, _TIP: -SLOPE.at(probe, index)})


@groups.shared("Geometry", "Geometry")
def _lifted_like(craters: Value, mesh: Value) -> Any:
    graph = mesh.graph
    craters, face = fields.captured(
        craters, "POINT", fields.nearest_face(mesh, graph.node("InputPosition"))
    )
    both = {each: each.at(mesh, face, "FACE") for each in (_LIFT, _TIP)}
    return fields.stored(craters, both)


@groups.shared("Geometry", "Float", "Float", "Float")
def _thinning(mesh: Value, size: Value, gap: Value, budget: Value) -> Any:
    """The factor on the footprint that keeps to the budget."""
    graph = mesh.graph
    wanted = graph.node("InputMeshFaceArea") / (size * size)

    def total(where: Any) -> Value:
        return graph.node("AttributeStatistic", mesh, where, wanted, domain="FACE")["Sum"]

    everywhere = total(None)
    # Looking for the craters takes time, and matters only where the budget would bite.
    count = fields.switch(everywhere * _SLACK > budget, total(gap < 0), everywhere)
    return np.sqrt(count * _SLACK / budget).at_least(1)
