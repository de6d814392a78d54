"""Nodes that add the regolith to what the craters do to each point."""

from typing import Any

from ...common.nodes import fields, groups
from ...common.nodes.graph import Value
from ..model import regolith
from ..model.regolith import Regolith
from .atlas import detail_sampler
from .evaluation import DETAIL_SHARPNESS, GROUND_NORMAL, SLOPE, SUMS
from .lookup import FOOTPRINT

# The two slopes, the log albedo and the height of one projection. As one attribute, the octaves
# are summed once.
_OCTAVES = fields.numbers("octaves", "FLOAT_COLOR")


def roughened(mesh: Value, details: Any, own: Regolith, is_raised: Value) -> Value:
    rough = mesh
    for axis in range(3):
        rough = _add_regolith(rough, details, *own, is_raised, axis=axis)
    return fields.switch(own.amount > 0, rough, mesh)


@groups.shared("Geometry", "Image", "Float", "Vector", "Float", "Float", "Float")
def _add_regolith(
    mesh: Value,
    details: Value,
    amount: Value,
    periods: Value,
    seed: Value,
    metre: Value,
    is_raised: Value,
    *,
    axis: int,
) -> Any:
    """One projection of it."""
    graph, own = mesh.graph, Regolith(amount, periods, seed, metre)
    normal = GROUND_NORMAL.read(graph)
    weight = regolith.weights_of(normal).xyz()[axis]
    at = regolith.projected(own, graph.node("InputPosition"), axis)
    footprint = FOOTPRINT.read(graph) * DETAIL_SHARPNESS
    count = regolith.octave_count(own, fields.statistic(mesh, footprint, "Min"))
    rough = _OCTAVES.write(mesh, _octaves(details, *own, at, footprint, count), weight > 0)
    values, height = (
        _OCTAVES.read(graph),
        graph.node("SeparateColor", _OCTAVES.read(graph))["Alpha"],
    )
    slope = regolith.gradient(own, values, axis, normal)
    sums = graph.vector(height * is_raised, values.xyz()[2])
    rough = SLOPE.write(rough, SLOPE.read(graph) + slope * weight, weight > 0)
    rough = SUMS.write(rough, SUMS.read(graph) + sums * weight, weight > 0)
    is_used = fields.statistic(mesh, weight, "Max") > 0
    return fields.switch(is_used, fields.without(rough, _OCTAVES.name), mesh)


@groups.shared("Image", "Float", "Vector", "Float", "Float", "Vector", "Float", "Int")
def _octaves(
    details: Value,
    amount: Value,
    periods: Value,
    seed: Value,
    metre: Value,
    at: Value,
    footprint: Value,
    count: Value,
) -> Any:
    graph, own = at.graph, Regolith(amount, periods, seed, metre)

    def add(turn: Value, values: Value, height: Value) -> list[Value]:
        more, higher = regolith.octave(own, detail_sampler(details), at, turn * 1.0, footprint)
        return [values + more, height + higher]

    values, height = fields.repeat(
        count.at_least(0), add, graph.vector(0, 0), graph.math("ADD", 0, 0)
    )
    return graph.node("CombineColor", *values, height)
