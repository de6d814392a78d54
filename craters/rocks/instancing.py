"""The tree that puts an instance of a shape on each of the rocks' points."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Material, Object

from ...common.nodes import fields, groups
from ...common.nodes.graph import Graph, Value
from . import shapes
from .points import BIRTH, DIAMETER, DROP, UP

# The name of the node that reads the ground.
_GROUND = "Ground"
# The points run from the rock that looks largest down. Shapes get coarser after so many of them.
_DETAIL_STEPS = 150, 4000
# For each level of detail: the subdivisions of a shape in viewports, and in renders.
_SUBDIVISIONS = (4, 6), (2, 4), (1, 2)
# A rock lies up to this share of its height higher or lower than its shape's origin says.
_SINKING = 0.1
_TILT = 0.12


class Plan(NamedTuple):
    """All that the tree is built from, besides the material."""

    stretch: tuple[tuple[float, ...], ...]
    viewport_rocks: int
    own_shapes: int  # how many the user has given
    has_births: bool
    # Whether the ground that is drawn may differ from the surface that the points lie on.
    snaps_in_viewport: bool
    snaps_in_render: bool


def build(plan: Plan, material: Material | None, graph: Graph) -> None:
    """The material is for the built-in shapes."""
    index, in_viewport = graph.node("InputIndex"), graph.node("IsViewport")
    points = graph.node("MeshToPoints", graph.input("Geometry", "Geometry"))
    points = fields.switch(
        in_viewport, fields.only(points, index < plan.viewport_rocks, "POINT"), points
    )
    if plan.has_births:
        is_born = graph.node("InputSceneTime")["Frame"] >= BIRTH.read(graph)
        points = fields.only(points, is_born, "POINT")
    stretch = graph.node("CombineMatrix", *(it for row in plan.stretch for it in (*row, 0)))
    if plan.snaps_in_viewport:
        snapped = _snapped(points, graph.node("ObjectInfo", name=_GROUND)["Geometry"], stretch)
        points = snapped if plan.snaps_in_render else fields.switch(in_viewport, snapped, points)

    choice = shapes.random(graph, 0.0, 0.9999, 0)
    if plan.own_shapes:
        library = shapes.of_objects(graph, _shape_names(plan.own_shapes))
        number = np.floor(choice * plan.own_shapes)
    else:
        levels = (shapes.built_in_rocks(graph.choose(in_viewport, *it)) for it in _SUBDIVISIONS)
        library = graph.node("SetMaterial", fields.joined(*levels), None, material)
        level = sum(index >= step for step in _DETAIL_STEPS)
        number = np.floor(choice * shapes.COUNT) + level * shapes.COUNT
    graph.output("Geometry", "Geometry", _instanced_rocks(points, library, number, stretch))


def point_at(tree: Any, ground: Object, own_shapes: Sequence[Object]) -> None:
    """Have the tree read these objects. That of a duplicate still reads those of its original."""
    for name, obj in zip(
        (_GROUND, *_shape_names(len(own_shapes))), (ground, *own_shapes), strict=True
    ):
        if name in tree.nodes and tree.nodes[name].inputs["Object"].default_value != obj:
            tree.nodes[name].inputs["Object"].default_value = obj


def _shape_names(count: int) -> list[str]:
    return [f"Shape {number}" for number in range(count)]


@groups.shared("Geometry", "Geometry", "Matrix")
def _snapped(points: Value, ground: Value, stretch: Value) -> Any:
    """Each point moves up or down to the nearest face. Blender keeps the ground's search tree."""
    graph = points.graph
    position = graph.node("InputPosition")
    up = fields.Space(stretch).to_local(UP.read(graph)) * DIAMETER.read(graph)
    below, above = (
        graph.node(
            "Raycast", ground, Source_Position=position - way, Ray_Direction=way, Ray_Length=1e12
        )
        for way in (-up, up)
    )
    to_below, to_above = (
        fields.switch(hit["Is Hit"], hit["Hit Distance"], 1e30) for hit in (below, above)
    )
    nearer = fields.switch(to_above < to_below, above["Hit Position"], below["Hit Position"])
    return fields.moved(points, nearer, to_below.at_most(to_above) < 1e29)


@groups.shared("Geometry", "Geometry", "Int", "Matrix")
def _instanced_rocks(points: Value, library: Value, number: Value, stretch: Value) -> Any:
    """They are placed in stretched space, so that a ground's uneven scale does not skew them."""
    graph = points.graph
    up, diameter = UP.read(graph), DIAMETER.read(graph)
    longer = shapes.random(graph, 0.87, 1.15, 1)
    size = graph.vector(longer, 1 / longer, shapes.random(graph, 0.8, 1.2, 2)) * diameter
    height = shapes.HEIGHT.at(library, number, shapes.INSTANCE) * size.xyz()[2]
    depth = height * shapes.random(graph, -_SINKING, _SINKING, 3) + DROP.read(graph)
    place = fields.Space(stretch).to_world(graph.node("InputPosition")) - up * depth
    turn = shapes.random(graph, (-_TILT, -_TILT, 0.0), (_TILT, _TILT, math.tau), 4)
    upright = graph.node("AlignRotationToVector", Vector=up, axis="Z")
    faces = shapes.FACES.at(library, number, shapes.INSTANCE)  # for an export's budget
    rocks = graph.node(
        "InstanceOnPoints",
        fields.moved(shapes.FACES.write(points, faces), place),
        Instance=library,
        Pick_Instance=True,
        Instance_Index=number,
        Rotation=graph.node("RotateRotation", upright, turn, rotation_space="LOCAL"),
        Scale=size,
    )
    unstretched = graph.node(
        "MatrixMultiply", graph.node("InvertMatrix", stretch), graph.node("InstanceTransform")
    )
    return graph.node("SetInstanceTransform", rocks, None, unstretched)
