"""Nodes that pair points with the craters that reach them, through a spatial hash.

Each layer of sizes has a grid of its own. A crater is entered in every cell that its ball touches.
"""

from typing import Any

import numpy as np

from ...common.maths.generic import clamp
from ...common.nodes import fields, groups
from ...common.nodes.graph import Value
from ..model import layers
from . import decoding
from .decoding import BALL, LAYER

CRATER, POINT = fields.numbers("crater", "INT"), fields.numbers("point", "INT")
FOOTPRINT = fields.numbers("footprint")
_KEY, _BUCKET = fields.numbers("key", "INT"), fields.numbers("bucket", "INT")
_FIRST, _COUNT = fields.numbers("first", "INT"), fields.numbers("count", "INT")
_CELL = fields.numbers("cell")

# A cell's width, in its layer's least diameters.
_CELL_WIDTH = 2.0
# Only the youngest of a cell count. The oldest lunar ground has a few dozen, and under this many,
# older craters are wiped out.
MOST_IN_A_CELL = 128


@groups.shared("Geometry", "Matrix", "Vector", "Vector")
def hash_table(craters: Value, matrix: Value, low: Value, high: Value) -> Any:
    """The layers, coarsest first; the buckets; and their entries. The box bounds the ground."""
    graph = craters.graph
    position, index = graph.node("InputPosition"), graph.node("InputIndex")
    layer, ball = LAYER.read(graph), BALL.read(graph)
    coarsest, finest = (fields.statistic(craters, layer, name) for name in ("Max", "Min"))
    grids = LAYER.write(graph.node("Points", coarsest - finest + 1), coarsest - index)
    grids = _CELL.write(grids, decoding.least_diameter(layer, matrix) * _CELL_WIDTH)

    entries = graph.node("Points", fields.size(craters), fields.at(craters, position, index))
    own = {BALL: BALL.at(craters, index), LAYER: LAYER.at(craters, index), CRATER: index}
    entries = fields.stored(fields.without(entries, "radius"), own)
    width = _CELL.at(grids, coarsest - layer)
    first, last = (
        np.floor(clamp(corner, low, high) / width) for corner in (position - ball, position + ball)
    )
    across, along, up = last - first + 1
    entries, first, across, along = fields.captured(entries, "POINT", first, across, along)
    entries, number = fields.duplicated(entries, across * along * up)
    row = np.floor((number + 0.5) / across)
    floor = np.floor((row + 0.5) / along)
    cell = first + graph.vector(number - row * across, row - floor * along, floor)
    gap = position - clamp(position, cell * width, (cell + 1) * width)
    entries = fields.only(entries, gap.length() < ball, "POINT")
    entries = _KEY.write(entries, _key(cell, layer))

    count = (fields.size(entries) * 2 + 1).at_most(2**24)
    entries = _BUCKET.write(entries, _bucket(_KEY.read(graph), count))
    # Each bucket counts its entries by being summed with them.
    buckets = _BUCKET.write(fields.without(graph.node("Points", count), "radius"), index)
    tally = _BUCKET.write(graph.node("Points", fields.size(entries)), _BUCKET.at(entries, index))
    both = fields.joined(buckets, fields.without(tally, "radius"))
    total = fields.accumulated(graph.node("InputInt", integer=1), _BUCKET.read(graph))["Total"]
    buckets, held = fields.captured(buckets, "POINT", fields.at(both, total, index) - 1)
    kept = held.at_most(MOST_IN_A_CELL)
    buckets = fields.stored(buckets, {_FIRST: fields.accumulated(held) - kept, _COUNT: kept})
    # Within a bucket they stay in their order, oldest first.
    return grids, buckets, graph.node("SortElements", entries, Sort_Weight=_BUCKET.read(graph))


def most_pairs(grids: Value, buckets: Value) -> Value:
    """A bound on how many craters one point is tested against."""
    return fields.size(grids) * fields.statistic(buckets, _COUNT.read(grids.graph), "Max")


@groups.shared("Geometry", "Geometry", "Geometry", "Geometry")
def pairs(points: Value, grids: Value, buckets: Value, entries: Value) -> Any:
    """A copy of each point for each crater that reaches it, in order and coarsest first."""
    graph = points.graph
    position = graph.node("InputPosition")
    # Layers whose craters are all smaller than the point's footprint have faded out.
    greatest = _CELL.at(grids, 0) * (layers.LAYER_RATIO / _CELL_WIDTH)
    wanted = np.ceil(graph.math("LOGARITHM", greatest / FOOTPRINT.read(graph), layers.LAYER_RATIO))
    rows, grid = fields.duplicated(
        fields.without(points, FOOTPRINT.name),
        clamp(fields.at(points, wanted, graph.node("InputIndex")), 0, fields.size(grids)),
    )
    key = _key(np.floor(position / _CELL.at(grids, grid)), LAYER.at(grids, grid))
    bucket = _bucket(key, fields.size(buckets))
    rows, key, first, count = fields.captured(
        rows, "POINT", key, _FIRST.at(buckets, bucket), _COUNT.at(buckets, bucket)
    )
    rows, number = fields.duplicated(rows, count)
    entry = first + number
    is_same = graph.node(
        "Compare", key, _KEY.at(entries, entry), data_type="INT", operation="EQUAL"
    )
    distance = graph.vector_math("DISTANCE", position, fields.at(entries, position, entry))
    reaches = graph.node("BooleanMath", is_same, distance < BALL.at(entries, entry))
    return CRATER.write(fields.only(rows, reaches, "POINT"), CRATER.at(entries, entry))


@groups.shared("Geometry", "Float")
def clearance(craters: Value, others: Value) -> Any:
    """A field: at most the distance to the nearest crater's ball, and at most `others`."""
    graph = craters.graph
    position, index, ball = graph.node("InputPosition"), graph.node("InputIndex"), BALL.read(graph)
    # The nearest centre stands for the nearest ball only among balls of like size.
    rank = np.floor(graph.math("LOGARITHM", ball, 6))
    least, greatest = (fields.statistic(craters, rank, name) for name in ("Min", "Max"))
    points = graph.node("Points", fields.size(craters), fields.at(craters, position, index))
    points = BALL.write(points, BALL.at(craters, index))

    def nearer(turn: Value, best: Value) -> list[Value]:
        like = fields.only(points, rank.equals(least + turn), "POINT")
        gap = graph.node("Proximity", like, target_element="POINTS")["Distance"]
        gap = gap - fields.statistic(like, ball, "Max")
        return [fields.switch(fields.size(like) > 0, best.at_most(gap), best)]

    return fields.repeat(greatest - least + 1, nearer, others)[0]


def _key(cell: Value, layer: Value) -> Value:
    # The half keeps the two zeros of a float, which hash differently, apart from the cell.
    return cell.graph.node("HashValue", cell + 0.5, layer, data_type="VECTOR")


def _bucket(key: Value, count: Value) -> Value:
    return key.graph.node("IntegerMath", key, count, operation="FLOORED_MODULO")
