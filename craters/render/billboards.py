"""Nodes that read a set's vertices, by the rules of the model."""

import math
from typing import Any

from ...common.nodes import fields
from ...common.nodes.fields import Attribute, Space
from ...common.nodes.graph import Graph, Value
from ..model import layers, profile
from .atlas import Maps

# Of each crater, in the world's axes.
U, NORMAL, RADIUS = fields.vectors("u"), fields.vectors("normal"), fields.numbers("radius")
# Column, row and reach.
TILE, RELIEF = fields.vectors("tile"), fields.numbers("relief")
LAYER, WIPED_LAYER = fields.numbers("layer"), fields.numbers("wiped_layer")

_ORIENTATION, _DIAMETER = Attribute("orientation", "FLOAT_COLOR"), Attribute("diameter")


def build_decode(graph: Graph) -> None:
    """Each crater's place, frame and size, from its vertex and colour."""
    craters, space = graph.input("Craters", "Geometry"), Space(graph.input("Matrix", "Matrix"))
    spin, azimuth, tilt = (_ORIENTATION.read(graph) * (math.tau, math.tau, math.pi)).xyz()
    (cos_azimuth, sin_azimuth), (cos_tilt, sin_tilt), (cos_turn, sin_turn) = (
        (graph.math("COSINE", angle), graph.math("SINE", angle))
        for angle in (azimuth, tilt, spin - azimuth)
    )
    downhill = graph.vector(cos_tilt * cos_azimuth, cos_tilt * sin_azimuth, sin_tilt * -1)
    level = graph.vector(sin_azimuth * -1, cos_azimuth)
    normal = graph.vector(sin_tilt * cos_azimuth, sin_tilt * sin_azimuth, cos_tilt)
    craters = NORMAL.write(craters, space.normal_to_world(normal))
    u, normal = space.to_world(downhill * cos_turn + level * sin_turn), NORMAL.read(graph)
    craters = U.write(craters, (u - normal * u.dot(normal)).unit())
    scale = graph.math("POWER", graph.math("ABSOLUTE", space.determinant()), 1 / 3)
    craters = RADIUS.write(craters, _DIAMETER.read(graph) * (scale / 2))
    craters = fields.moved(craters, space.to_world(graph.node("InputPosition")))
    graph.output("Craters", "Geometry", craters)


def build_choose(graph: Graph, maps: Maps) -> None:
    """The craters that have been born, with their tiles, relief and layers."""
    craters, frame = graph.input("Craters", "Geometry"), graph.input("Frame", "Float")
    depth, complex_above, carve_above = (
        graph.input(name, "Float") for name in ("Depth", "Complex Above", "Carve Above")
    )
    diameter, birth = RADIUS.read(graph) * 2, Attribute("birth").read(graph)
    craters = fields.only(craters, (diameter > 0) * (1 - (birth > frame)), "POINT")
    tile: Any = (0.0, 0.0, math.hypot(*maps.extent))
    relief = depth
    if not maps.is_own:
        wear = graph.node("SeparateColor", _ORIENTATION.read(graph))["Alpha"].at_least(0).at_most(1)
        size = diameter / complex_above
        simple_row = len(profile.WEAR_STEPS) - sum(wear < step for step in profile.WEAR_STEPS)
        complex_row = profile.COMPLEX_ROW + 1 - (wear < profile.COMPLEX_WEAR_STEP)
        row = graph.choose(size < 1, simple_row, complex_row)
        number = Attribute("crater_id", "INT").read(graph)
        column = graph.node("IntegerMath", number, profile.COLUMNS, operation="MODULO")
        reach = sum(row.equals(index) * kind.reach for index, kind in enumerate(profile.KINDS))
        tile = graph.vector(column, row, reach)
        shallowing = graph.math("POWER", size.at_least(1), profile.COMPLEX_EXPONENT)
        relief = depth * (1 - wear * profile.WEAR_LOSS) * (diameter < carve_above)
        relief = relief * shallowing.at_least(profile.LEAST_COMPLEX_RELIEF)
    craters = RELIEF.write(TILE.write(craters, tile), relief)
    for attribute, factor in ((LAYER, 1), (WIPED_LAYER, layers.LIKE_SIZE)):
        exponent = graph.math("LOGARITHM", _DIAMETER.read(graph) * factor, layers.LAYER_RATIO)
        craters = attribute.write(craters, graph.math("FLOOR", exponent))
    graph.output("Craters", "Geometry", craters)


class Crater:
    """The craters at a field of indices."""

    def __init__(self, craters: Value, index: Value) -> None:
        self._craters, self._index = craters, index
        self.centre = fields.at(craters, craters.graph.node("InputPosition"), index)
        self.u, self.normal, self.radius = self[U], self[NORMAL], self[RADIUS]
        self.v = self.normal.cross(self.u)

    def __getitem__(self, attribute: Attribute) -> Value:
        return attribute.at(self._craters, self._index)

    def place_of(self, point: Value) -> Value:
        offset = (point - self.centre) / self.radius
        return place_in_tile(offset.graph.vector(offset.dot(self.u), offset.dot(self.v)), offset)


def place_in_tile(in_plane: Value, offset: Value) -> Value:
    """A crater is a ball around its centre, so that it is not drawn out over a ridge."""
    return in_plane.unit() * offset.length()
