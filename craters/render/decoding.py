"""Nodes that turn a set's vertices into craters, with their frames, tiles and layers.

From here on, lengths are the world's, and axes are the ground's after its scale.
"""

from typing import Any

from ...common.maths.generic import smoothstep
from ...common.nodes import fields, groups
from ...common.nodes.fields import Attribute, Space
from ...common.nodes.graph import Value
from ..model import formulas, layers, profile

ORIENTATION, DIAMETER = Attribute("orientation", "FLOAT_COLOR"), Attribute("diameter")
BIRTH, NUMBER = Attribute("birth"), Attribute("crater_id", "INT")

# The rim's radius, that of the ball in which the crater changes the ground, and how much it shows.
RADIUS, BALL, SHOWN = fields.numbers("radius"), fields.numbers("ball"), fields.numbers("shown")
U, V, NORMAL = fields.vectors("u"), fields.vectors("v"), fields.vectors("normal")
TILE = fields.vectors("tile")
# The factor on its slopes, and whether its heights move the ground.
RELIEF, IS_RAISED = fields.numbers("relief"), fields.numbers("is_raised")
# Whether its rim casts a shadow through the normals.
SHADES = fields.numbers("shades")
# How much of the ground's colour its soil covers.
SOIL_AMOUNT = fields.numbers("soil_amount")
SLANT = fields.vectors("slant")
LAYER, WIPED_LAYER = fields.numbers("layer"), fields.numbers("wiped_layer")

# A render's pixel filter takes out the sparkle that makes the viewport drop craters sooner.
_LEAST_PIXELS, _FULL_PIXELS = layers.LEAST_PIXELS * 0.55, layers.FULL_PIXELS * 0.55


@groups.shared("Geometry", "Matrix", "Float", "Float")
def born(vertices: Value, matrix: Value, frame: Value, least_diameter: Value) -> Any:
    """The craters that exist on a frame, as points with a radius."""
    graph, space = vertices.graph, Space(matrix)
    diameter = DIAMETER.read(graph) * space.mean_scale()
    birth = BIRTH.read(graph)
    is_unborn = (birth > frame) * birth["Exists"]
    exists = (diameter > 0) * (diameter >= least_diameter) * (1 - is_unborn)
    position = space.to_world(graph.node("InputPosition"))
    points = graph.node("MeshToPoints", vertices, exists, position)
    return RADIUS.write(points, diameter / 2)


def large_enough(craters: Value, footprint: Value) -> Value:
    """The craters that span enough pixels to show. They fade in, so that none pops."""
    graph = craters.graph
    shown = smoothstep(_LEAST_PIXELS, _FULL_PIXELS, RADIUS.read(graph) * 2 / footprint)
    return fields.only(SHOWN.write(craters, shown), SHOWN.read(graph) > 0, "POINT")


@groups.shared("Geometry", "Matrix", "Float", *["Vector"] * 4)
def decoded(
    craters: Value,
    matrix: Value,
    handedness: Value,
    shaping: Value,
    raising: Value,
    surfacing: Value,
    extent: Value,
    *,
    is_custom: bool,
) -> Any:
    """`shaping` is Depth and Peaks Above. `raising` holds the least diameter that moves the
    ground, and the least that the ground's own mesh holds already. `surfacing` is Small Depth
    and the amount of soil.
    """
    graph, space = craters.graph, Space(matrix)
    colour = graph.node("SeparateColor", ORIENTATION.read(graph))
    u, normal = formulas.frame_of(colour["Red"], colour["Green"], colour["Blue"])
    normal, u = space.normal_to_world(normal), space.to_world(u)
    u = (u - normal * u.dot(normal)).unit()
    (depth, complex_above, _), (raised_above, applied_above, _) = shaping, raising
    radius, diameter = RADIUS.read(graph), DIAMETER.read(graph)
    small_depth, soil, _ = surfacing
    if is_custom:
        tile, relief = graph.vector(0, 0, 1 / formulas.CUSTOM_TEXTURE_FILL), depth
        ball = radius * extent.length()
    else:
        column = graph.node("IntegerMath", NUMBER.read(graph), profile.COLUMNS, operation="MODULO")
        wear, size = colour["Alpha"], radius * 2 / complex_above
        tile, relief = formulas.shape_of(column, wear, size, small_depth)
        soil = soil * formulas.freshness(wear)
        relief = relief * depth * (radius * 2 < applied_above)
        ball = radius * tile.xyz()[2] * formulas.FADED
    columns = {
        U: u,
        V: normal.cross(u) * handedness,
        NORMAL: normal,
        TILE: tile,
        RELIEF: relief,
        BALL: ball,
        SOIL_AMOUNT: soil,
        IS_RAISED: radius * 2 >= raised_above,
        LAYER: layers.layer_number(diameter),
        WIPED_LAYER: layers.layer_number(diameter * layers.LIKE_SIZE),
    }
    return fields.stored(craters, columns)


@groups.shared("Geometry", "Vector", "Float")
def as_seen(craters: Value, towards_eye: Value, shades_relief: Value) -> Any:
    """With the parallax and the rim shadows that stand in for real geometry."""
    graph, is_flat = craters.graph, 1 - IS_RAISED.read(craters.graph)
    slant = graph.vector(towards_eye.dot(U.read(graph)), towards_eye.dot(V.read(graph)))
    return fields.stored(craters, {SLANT: slant * is_flat, SHADES: is_flat.at_least(shades_relief)})


def least_diameter(layer: Value, matrix: Value) -> Value:
    return layer.graph.math("POWER", layers.LAYER_RATIO, layer) * Space(matrix).mean_scale()
