"""Keeps craters on a ground whose modifiers or shape keys move it, in renders too.

A render of the mesh that the craters were bound to finds each on its own triangle. A render of a
finer mesh takes the nearest point: at rest if the ground deforms, and else as it is.
"""

import math
from typing import Any

import numpy as np
from bpy.types import Modifier, Object

from ...common.blender import roles
from ...common.maths.arrays import Floats
from ...common.nodes import fields, groups, owned
from ...common.nodes.fields import Attribute
from ...common.nodes.graph import Value
from ..model.crater_arrays import CraterArrays
from ..model.triangle_mesh import interpolate
from ..storage.ground import Ground
from .decoding import DIAMETER, ORIENTATION

REST = Attribute("rest_position", "FLOAT_VECTOR")

_VERTICES, _WEIGHTS = fields.vectors("vertices"), fields.vectors("weights")
_AT_REST, _SHIFT = fields.vectors("at_rest"), fields.vectors("shift")
# A custom property of a ground whose Add Rest Position we have turned on.
_TURNED_ON = "perilune_turned_on_rest_position"
# These give the same shape on every frame.
_SHAPING = {
    *("ARRAY", "BEVEL", "BOOLEAN", "DECIMATE", "EDGE_SPLIT", "MIRROR", "MULTIRES", "REMESH"),
    *("SOLIDIFY", "SUBSURF", "TRIANGULATE", "WEIGHTED_NORMAL", "WELD"),
}
# After these, several places have one rest position.
_COPYING = {"ARRAY", "MIRROR", "SCREW", "SOLIDIFY"}


def may_move(ground: Object) -> bool:
    """Whether the mesh that is drawn may differ from the one that the craters were bound to."""
    return bool(_modifier_types(ground)) or is_deformed(ground)


def is_deformed(ground: Object) -> bool:
    mesh: Any = ground.data
    return bool(mesh.shape_keys or _modifier_types(ground) - _SHAPING)


def needs_rest_position(ground: Object) -> bool:
    """Whether a render may deform another mesh than the viewport does."""
    differs = any(
        it.show_viewport != it.show_render or it.type in {"SUBSURF", "MULTIRES"}
        for it in _own_modifiers(ground)
    )
    return differs and is_deformed(ground) and not _modifier_types(ground) & _COPYING


def columns(craters: CraterArrays, shifts: Floats | None, ground: Ground) -> dict[str, Floats]:
    """What a table of craters needs besides, for `ridden`. See `store.Drawn` for `shifts`."""
    vertices = ground.mesh.triangles[craters.triangles]
    weights = np.column_stack((1 - craters.weights.sum(axis=1), craters.weights))
    found = {_VERTICES.name: vertices.astype(np.float32), _WEIGHTS.name: weights}
    if shifts is not None:
        found[_SHIFT.name] = shifts
    if ground.rest_positions is not None and needs_rest_position(ground.obj):
        found[_AT_REST.name] = interpolate(ground.rest_positions, vertices, craters.weights)
    return found


def keeps_rest_position(ground: Object) -> bool:
    return bool(ground.get(_TURNED_ON))


def keep_rest_position(ground: Object, is_needed: bool) -> None:
    if is_needed and not ground.add_rest_position_attribute and roles.may_change(ground):
        ground.add_rest_position_attribute = ground[_TURNED_ON] = True
    elif not is_needed and keeps_rest_position(ground):
        ground.add_rest_position_attribute = False
        del ground[_TURNED_ON]


@groups.shared("Geometry", "Geometry", "Float")
def ridden(craters: Value, mesh: Value, bound_vertices: Value) -> Any:
    """`bound_vertices` is the vertex count of the mesh that they were bound to, or 0 to stay."""
    graph = craters.graph
    position, normal = graph.node("InputPosition"), graph.node("InputNormal")
    a, b, c = (fields.at(mesh, position, vertex) for vertex in _VERTICES.read(graph))
    u, v, w = _WEIGHTS.read(graph)
    on_triangle = _moved(craters, a * u + b * v + c * w, (b - a).cross(c - a))

    at_rest = _AT_REST.read(graph)
    has_rest = fields.at(craters, at_rest["Exists"], 0) * fields.at(
        mesh, REST.read(graph)["Exists"], 0
    )
    rest_mesh, now, turned = fields.captured(mesh, "POINT", position, normal)
    rest_mesh = fields.switch(has_rest, fields.moved(rest_mesh, REST.read(graph)), rest_mesh)
    place = fields.switch(has_rest, at_rest, position - _SHIFT.read(graph))
    nearest = _moved(craters, *(fields.nearest_value(rest_mesh, it, place) for it in (now, turned)))

    is_same = fields.size(mesh, component="MESH").equals(bound_vertices)
    is_same = is_same * fields.at(craters, _VERTICES.read(graph)["Exists"], 0)
    return fields.switch(bound_vertices > 0, fields.switch(is_same, on_triangle, nearest), craters)


@groups.shared("Geometry", "Vector", "Vector")
def _moved(craters: Value, place: Value, normal: Value) -> Any:
    """Each keeps its spin, as it does when an edit of the ground has ended."""
    graph = craters.graph
    craters, place, normal = fields.captured(craters, "POINT", place + _SHIFT.read(graph), normal)
    has_moved = (place - graph.node("InputPosition")).length() > DIAMETER.read(graph) * 0.01
    colour, (x, y, z) = graph.node("SeparateColor", ORIENTATION.read(graph)), normal
    azimuth = graph.math("ARCTAN2", y, x) / math.tau
    tilt = graph.math("ARCTAN2", graph.vector(x, y).length(), z) / math.pi
    turned = graph.node("CombineColor", colour["Red"], azimuth, tilt, colour["Alpha"])
    return fields.moved(ORIENTATION.write(craters, turned, has_moved), place)


def _own_modifiers(ground: Object) -> list[Modifier]:
    return [it for it in ground.modifiers if not owned.kind_of(getattr(it, "node_group", None))]


def _modifier_types(ground: Object) -> set[str]:
    return {modifier.type for modifier in _own_modifiers(ground)}
