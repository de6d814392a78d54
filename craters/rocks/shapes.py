"""Nodes that make the shapes that rocks are instances of.

Seen from above, each covers as much as a circle that is one unit across. Its origin is where the
ground cuts it.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.nodes import fields, groups
from ...common.nodes.graph import Graph, Value

COUNT = 16
INSTANCE: Any = "INSTANCE"
# Of each shape's instance.
HEIGHT, FACES = fields.numbers("height"), fields.numbers("faces")
# The share of a shape's height that lies under its origin.
_BURIED = 0.42
# Of each round of fractures: how many pieces lie along a radius, and how deep they are broken.
_FRACTURES = (1.4, 0.2), (3.4, 0.06), (8.0, 0.022)


def random(graph: Graph, least: Any, greatest: Any, seed: Any, number: Any = None) -> Value:
    """Vectors if the limits are. `number` tells the elements apart, and defaults to their ids."""
    kind = "FLOAT_VECTOR" if isinstance(least, tuple) else "FLOAT"
    return graph.node("RandomValue", least, greatest, data_type=kind, ID=number, Seed=seed)


@groups.shared("Int")
def built_in_rocks(subdivisions: Value) -> Any:
    """A list of instances. Any number of subdivisions gives the same rocks, in more detail."""
    graph = subdivisions.graph
    ball = graph.node("MeshIcoSphere", 1, subdivisions)

    def add(number: Value, shapes: Value) -> list[Value]:
        rock = graph.node("SetShadeSmooth", _broken(ball, number), None, subdivisions > 3)
        return [fields.joined(shapes, _as_shape(rock))]

    return fields.repeat(COUNT, add, graph.node("JoinGeometry"))[0]


def of_objects(graph: Graph, names: Sequence[str]) -> Value:
    """A list of instances of the user's meshes, turned and stretched as their objects are.

    Each is read by an Object Info node with one of these names.
    """
    shapes = []
    for name in names:
        source = graph.node("ObjectInfo", name=name)
        posed = graph.node(
            "Transform",
            graph.node("RealizeInstances", source["Geometry"]),
            Rotation=source["Rotation"],
            Scale=source["Scale"],
        )
        shapes.append(_as_shape(posed))
    return fields.joined(*shapes)


@groups.shared("Geometry", "Int")
def _broken(ball: Value, seed: Value) -> Any:
    """The ball, drawn onto a block with a few flat sides, and then chipped and roughened."""
    graph = ball.graph
    position = graph.node("InputPosition")
    lattice = graph.node("MeshCube", 2.0, 3, 3, 3)
    corners = position + random(graph, (-0.55,) * 3, (0.55,) * 3, seed)
    corners = corners.unit() * random(graph, 0.55, 1.2, seed + 100)
    block = graph.node("ConvexHull", fields.moved(lattice, corners))
    hit = graph.node("Raycast", block, Source_Position=position * 0.01, Ray_Direction=position)
    rock, outwards = fields.captured(ball, "POINT", position)
    rock = fields.moved(rock, hit["Hit Position"])

    place = position + graph.vector(seed * 7.3, 0)
    warp = graph.node("TexNoise", place, Scale=2.5, Detail=3)["Color"] - 0.5
    depth = (graph.node("TexNoise", place, Scale=2.2, Detail=4, Roughness=0.5) - 0.5) * 0.14
    for pieces, size in _FRACTURES:
        at = place + warp * 0.12
        piece = graph.node("TexVoronoi", at, Scale=pieces)
        # Each piece is a plane with a tilt of its own, so that steps and ridges run between them.
        tilt = (piece["Color"] - 0.5).dot(at - piece["Position"]) * pieces
        depth = depth + tilt * size
    rock = graph.node("SetPosition", rock, Offset=outwards * depth)
    proportions = random(graph, (1.0, 0.62, 0.45), (1.0, 1.0, 0.75), 200, seed)
    # Rocks come to rest on a broad side, and soil banks up against them.
    taper = 1 - position.xyz()[2] * 0.25
    return fields.moved(rock, position * proportions * graph.vector(taper, taper, 1))


@groups.shared("Geometry")
def _as_shape(mesh: Value) -> Any:
    graph = mesh.graph
    upwards = graph.node("InputNormal")["True Normal"].xyz()[2] * graph.node("InputMeshFaceArea")
    box = graph.node("BoundBox", mesh)
    size = box["Max"] - box["Min"]
    origin = box["Min"] + size * (0.5, 0.5, _BURIED)
    upwards = upwards * fields.on("POINT", (graph.node("InputPosition") - origin).xyz()[2] >= 0)
    # An open mesh, such as a scan, may face either way.
    above, below = (
        fields.statistic(mesh, it.at_least(0), "Sum", "FACE") for it in (upwards, -upwards)
    )
    scale = np.sqrt(math.pi / 4 / above.at_least(below))
    mesh = graph.node("Transform", mesh, Translation=origin * -scale, Scale=scale)
    shape = FACES.write(
        graph.node("GeometryToInstance", mesh), fields.face_count(mesh), domain=INSTANCE
    )
    return HEIGHT.write(shape, size.xyz()[2] * scale, domain=INSTANCE)
