"""Nodes that turn the craters' sums into a diced mesh's positions, normals and tone."""

from typing import Any

import numpy as np

from ...common.maths.generic import mix, smoothstep
from ...common.nodes import fields, groups
from ...common.nodes.fields import Attribute, Space
from ...common.nodes.graph import Value
from ..storage import diced
from .evaluation import GROUND_NORMAL, SLOPE, SUMS
from .lookup import FOOTPRINT

OFFSET, BARE_NORMAL = (Attribute(it, "FLOAT_VECTOR") for it in (diced.OFFSET, diced.BARE_NORMAL))
TONE = Attribute(diced.TONE)
# The direction of relief. Unlike the shading normal it never jumps, so hard edges stay closed.
UP = fields.vectors("up")
# The edges that the ground had open before it was diced.
IS_BORDER = fields.numbers("is_border", "BOOLEAN")

# What the craters add to the shading normal.
_TURN = fields.vectors("turn")
# In a rim's shadow, the normal is tipped this far past the edge of the sunlight.
_PAST_TERMINATOR = 0.03


@groups.shared("Geometry", "Vector", "Float")
def with_turns(mesh: Value, sun: Value, sharpening: Value) -> Any:
    """A renderer blurs normals as it interpolates them, and `sharpening` makes up for that."""
    graph = mesh.graph
    level, light = GROUND_NORMAL.read(graph), np.exp(SUMS.read(graph).xyz()[2])

    def turn_to(normal: Value, light: Value) -> Value:
        """In a rim's shadow the normal is tipped just out of the sun, but not other lights."""
        excess = ((normal.dot(sun) + _PAST_TERMINATOR) * (1 - light)).at_least(0)
        return normal - sun * excess - level

    mesh = _TURN.write(mesh, turn_to((level - SLOPE.read(graph)).unit(), light))
    blurred = graph.node("BlurAttribute", _TURN.read(graph), data_type="FLOAT_VECTOR")
    sharp = level + mix(blurred, _TURN.read(graph), 1 + sharpening)
    # Sharpening overshoots, and must not bring sunlight back into a full shadow.
    sharpened = _TURN.write(mesh, turn_to(sharp, smoothstep(0.01, 0.2, light)))
    return fields.switch(sharpening > 0, sharpened, mesh)


@groups.shared("Geometry")
def with_skirts(mesh: Value) -> Any:
    """Where faces of two sizes meet, relief opens a hairline crack. A skirt closes it.

    Each skirt slopes down under the faces beside it, so that no view looks along it.
    """
    graph = mesh.graph
    position, is_moved = graph.node("InputPosition"), np.abs(SUMS.read(graph).xyz()[0]) > 0
    is_seam = (graph.node("InputMeshEdgeNeighbors") < 1.5) * (1 - IS_BORDER.read(graph))
    mesh, outwards = fields.captured(mesh, "POINT", (position - fields.on("FACE", position)).unit())
    is_seam = is_seam * (fields.on("POINT", is_moved) > 0)
    skirted = graph.node("ExtrudeMesh", mesh, is_seam, Offset_Scale=0, mode="EDGES")
    step = (outwards * 0.3 - UP.read(graph).unit() * 0.7) * FOOTPRINT.read(graph)
    return graph.node("SetPosition", skirted, skirted["Top"], Offset=step)


@groups.shared("Geometry", "Matrix", "Bool")
def finished(mesh: Value, matrix: Value, has_hard_edges: Value) -> Any:
    """Displaced and shaded, in the ground's own space again."""
    graph, space = mesh.graph, Space(matrix)
    height, albedo, _ = SUMS.read(graph)
    offset = space.to_local(UP.read(graph).unit() * height)
    mesh = fields.stored(mesh, {OFFSET: offset, TONE: np.exp(albedo.at_most(2)) - 1})
    mesh = fields.moved(mesh, space.to_local(graph.node("InputPosition")) + OFFSET.read(graph))
    bare = BARE_NORMAL.read(graph).unit()
    normal = space.normal_to_local(bare + _TURN.read(graph))

    def shaded(domain: Any) -> Value:
        turned = graph.node("SetMeshNormal", mesh, normal, mode="FREE", domain=domain)
        return BARE_NORMAL.write(turned, space.normal_to_local(bare), domain=domain)

    mesh = fields.switch(has_hard_edges, shaded("CORNER"), shaded("POINT"))
    scratch = SLOPE, SUMS, GROUND_NORMAL, FOOTPRINT, UP, IS_BORDER, _TURN
    return fields.without(mesh, *(each.name for each in scratch))
