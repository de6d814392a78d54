"""Nodes that dice a mesh: they subdivide each face until it is as small as a field asks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.maths.generic import clamp, mix
from ...common.nodes import fields, groups
from ...common.nodes.fields import Attribute
from ...common.nodes.graph import Graph, Value

# Faces are first split one level at a time, and then by up to this many levels at once.
LAST_LEVELS = 3
# Enough to take a face as large as a moon down to a centimetre.
_MOST_LEVELS = 28
# A triangle that is more times as long as it is high is cut into strips first.
_THINNEST = 4
_MOST_STRIPS = 2048
# The three weights that lead from a strip's corner to the corners of its triangle.
_WEIGHTS, _SOURCE = fields.vectors("weights"), fields.numbers("source", "INT")
_LEVEL = fields.numbers("level")


def face_size(graph: Graph) -> Value:
    """The side of a square of its area, or more for a sliver."""
    radius = face_radius(graph.node("InputPosition"))
    return np.sqrt(graph.node("InputMeshFaceArea")).at_least(radius * 0.8)


@groups.shared("Vector")
def face_radius(position: Value) -> Any:
    """A field of faces: about the distance from the middle to the farthest corner."""
    offset = position - fields.on("FACE", position)
    return np.sqrt(fields.on("FACE", fields.on("CORNER", offset.dot(offset)))) * 1.42


@groups.shared("Geometry", "Float", "Float", "Int")
def split(mesh: Value, size: Value, gap: Value, most_faces: Value) -> Any:
    """Split the faces that are larger than `size`, and have no `gap` to the nearest crater."""
    graph = mesh.graph

    def split_once(_turn: Value, active: Value, done: Value, count: Value) -> list[Value]:
        large = fields.only(active, face_size(graph) > size, "FACE")
        touched = fields.only(large, gap < 0, "FACE")
        more = count + fields.face_count(touched) * 3
        is_affordable = more < most_faces
        rest = fields.set_aside(fields.set_aside(done, large["Inverted"]), touched["Inverted"])
        return [
            fields.switch(is_affordable, graph.node("SubdivideMesh", touched, 1), None),
            fields.switch(is_affordable, rest, fields.set_aside(done, active)),
            more,
        ]

    nothing, none = graph.node("JoinGeometry"), graph.node("InputInt")
    active, done, _ = fields.repeat(_MOST_LEVELS, split_once, mesh, nothing, none)
    return graph.node("RealizeInstances", fields.set_aside(done, active))


@groups.shared("Geometry", "Float", "Float", "Float")
def finish(mesh: Value, size: Value, gap: Value, most_faces: Value) -> Any:
    """Subdivide each face by the few levels that bring it nearest to `size`."""
    graph = mesh.graph
    # A triangle's first level makes three faces, and a quad's four.
    corners = graph.node("InputMeshFaceNeighbors")["Vertex Count"]
    exact = np.log2(face_size(graph) * np.sqrt(4 / corners) / size)
    mesh, wanted = _LEVEL.write(mesh, exact, domain="FACE"), _LEVEL.read(graph)
    mesh = _LEVEL.write(mesh, wanted * (gap < 0), wanted > 0.5, domain="FACE")

    def levels(bias: Value) -> Value:
        return clamp(np.rint(wanted - bias), 0, LAST_LEVELS)

    def within_budget(_turn: Value, bias: Value) -> list[Value]:
        added = fields.statistic(mesh, graph.math("POWER", 4, levels(bias)) - 1, "Sum", "FACE")
        return [bias + (added > most_faces) * 0.25]

    (bias,) = fields.repeat(8, within_budget, graph.math("ADD", 0, 0))
    mesh = _LEVEL.write(mesh, levels(bias), domain="FACE")
    parts = [fields.only(mesh, wanted.equals(count), "FACE") for count in range(LAST_LEVELS + 1)]
    parts = [fields.without(part, _LEVEL.name) for part in parts]
    return fields.joined(
        *(graph.node("SubdivideMesh", it, count) for count, it in enumerate(parts))
    )


def as_drawn(mesh: Value, size: Value, attributes: Sequence[Attribute]) -> Value:
    """Triangulate the faces that subdivision would change, or that are too thin for it.

    Subdivision blends between a quad's four corners, but Blender draws two triangles. The other
    quads stay, because their even grid is crisper than the kites that a triangle is cut into.
    """
    graph = mesh.graph
    twist, long, short = _twist(graph.node("InputPosition"))
    is_changed = (twist > (size / 10).at_least(long * 1e-5)).at_least(long > short * _THINNEST)
    for attribute in attributes:
        twist, long, _ = _twist(attribute.read(graph))
        is_changed = is_changed.at_least(twist > long * 0.002)
    is_ngon = graph.node("InputMeshFaceNeighbors")["Vertex Count"] > 4.5
    return fields.triangulated(mesh, is_changed.at_least(is_ngon))


@groups.shared("Vector")
def _twist(value: Value) -> Any:
    """Of a quad's corner values: how far they are from a parallelogram, and its two sides."""
    a, b, c, d = (_at_corner(value, number) for number in range(4))
    first, second = (b - a).length(), (d - a).length()
    return (a - b + c - d).length(), first.at_least(second), first.at_most(second)


@groups.shared("Vector", "Int")
def _at_corner(value: Value, number: Value) -> Any:
    """A field of faces. The numbers go round and round."""
    graph = value.graph
    corner = graph.node("CornersOfFace", Sort_Index=number)
    options = {"domain": "CORNER", "data_type": "FLOAT_VECTOR"}
    return graph.node("FieldAtIndex", Index=corner, Value=value, **options)


def in_strips(
    mesh: Value, size: Value, gap: Value, carried: Sequence[tuple[Attribute, Any]]
) -> Any:
    """Cut long thin triangles across. Subdivision would only make more that are as thin.

    `carried` are the attributes of points and corners that the strips need, with their domains.
    """
    strips, thin, rest = _strips(mesh, size, gap)
    graph = mesh.graph
    for attribute, domain in carried:
        value = _blend(thin, attribute.read(graph))
        if attribute.kind == "FLOAT_COLOR":
            colour = graph.node("SeparateColor", attribute.read(graph))
            alpha = _blend(thin, graph.vector(colour["Alpha"], 0)).xyz()[0]
            value = graph.node("CombineColor", *value.xyz(), alpha)
        strips = attribute.write(strips, value, domain=domain)
    strips = fields.moved(strips, _blend(thin, graph.node("InputPosition")))
    strips = fields.without(strips, _WEIGHTS.name, _SOURCE.name)
    return fields.switch(fields.face_count(thin) > 0, fields.joined(rest, strips), mesh)


@groups.shared("Geometry", "Float", "Float")
def _strips(mesh: Value, size: Value, gap: Value) -> Any:
    """The strips, each of two triangles and not yet in place; their triangles; and the rest."""
    graph = mesh.graph
    index, position = graph.node("InputIndex"), graph.node("InputPosition")

    def corner(number: Any) -> Value:
        return _at_corner(position, number)

    first, second, third = ((corner(n + 1) - corner(n)).length() for n in range(3))
    longest = first.at_least(second).at_least(third)
    ratio = longest * longest / (graph.node("InputMeshFaceArea") * 2)
    count = np.floor(ratio.at_most(longest / size).at_most(_MOST_STRIPS))
    is_triangle = graph.node("InputMeshFaceNeighbors")["Vertex Count"] < 3.5
    chosen = fields.only(mesh, is_triangle * (ratio > _THINNEST) * (count > 2), "FACE")
    thin = fields.only(chosen, gap < 0, "FACE")
    rest = fields.joined(chosen["Inverted"], thin["Inverted"])

    # The base runs from corner `start` to the next, and the apex stands over `foot` of its length.
    start = graph.node("FloatToInt", (first < longest) * (1 + (second < longest)))
    base = corner(start + 1) - corner(start)
    foot = clamp((corner(start + 2) - corner(start)).dot(base) / base.dot(base), 0, 1)
    before = np.ceil(foot * count)
    after = np.ceil((1 - foot) * count)
    strips, start, foot, before, after = fields.captured(thin, "FACE", start, foot, before, after)
    strips = _SOURCE.write(strips, index, domain="FACE")
    strips, number = fields.duplicated(strips, (before + after) * 2, "FACE")
    is_upper = graph.node("IntegerMath", number, 2, operation="MODULO")
    own = graph.node("FaceOfCorner")["Index in Face"]
    # The lower triangle runs along the base and up. The upper one runs back along the top.
    is_far = own.equals(1).at_least(own.equals(2) * (1 - is_upper))
    is_top = own.equals(2).at_least(own.equals(1) * is_upper)
    cut = np.floor(number / 2) + is_far
    rise, fall = clamp(cut / before, 0, 1), clamp((cut - before) / after, 0, 1)
    rise = rise.at_least(before < 0.5)
    along = foot * rise + (1 - foot) * fall
    on_top = graph.vector(1 - rise, fall, rise - fall)
    a, b, c = mix(graph.vector(1 - along, along), on_top, is_top)
    weights = graph.vector(a, b, c) * start.equals(0) + graph.vector(c, a, b) * start.equals(1)
    weights = weights + graph.vector(b, c, a) * start.equals(2)
    strips = _WEIGHTS.write(strips, weights, domain="CORNER")
    return strips, thin, rest


@groups.shared("Geometry", "Vector")
def _blend(triangles: Value, value: Value) -> Any:
    graph = triangles.graph
    first = _SOURCE.read(graph) * 3
    corners = (fields.at(triangles, value, first + number, "CORNER") for number in range(3))
    return sum(each * weight for each, weight in zip(corners, _WEIGHTS.read(graph), strict=True))
