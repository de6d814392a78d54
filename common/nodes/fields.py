"""Idioms of Geometry Nodes: attributes, look-ups, loops and changes of space."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..blender import versions
from .graph import Graph, Value

Domain = Literal["POINT", "EDGE", "FACE", "CORNER"]

_DATA_TYPES = {"VALUE": "FLOAT", "VECTOR": "FLOAT_VECTOR", "RGBA": "FLOAT_COLOR"}

# Nodes store these types, but have no sockets for them.
_READ_AS = {"FLOAT2": "FLOAT_VECTOR", "BYTE_COLOR": "FLOAT_COLOR"}


@dataclass(frozen=True)
class Attribute:
    """A named attribute, which geometry nodes write and either kind of tree reads."""

    name: str
    kind: str = "FLOAT"

    def read(self, graph: Graph) -> Value:
        if graph.is_shader:
            node = graph.node("Attribute", attribute_name=self.name)
            return node["Vector"]
        kind = _READ_AS.get(self.kind, self.kind)
        return graph.node("InputNamedAttribute", self.name, data_type=kind)

    def write(
        self, geometry: Value, value: Any, where: Value | None = None, domain: Domain = "POINT"
    ) -> Value:
        inputs = geometry, where, self.name, value
        return geometry.graph.node(
            "StoreNamedAttribute", *inputs, data_type=self.kind, domain=domain
        )

    def at(self, geometry: Value, index: Value | int, domain: Domain = "POINT") -> Value:
        return at(geometry, self.read(geometry.graph), index, domain)


def vectors(name: str) -> Attribute:
    return Attribute(f"perilune_{name}", "FLOAT_VECTOR")


def numbers(name: str, kind: str = "FLOAT") -> Attribute:
    return Attribute(f"perilune_{name}", kind)


def at(geometry: Value, value: Value, index: Value | int, domain: Domain = "POINT") -> Value:
    """A field of another geometry, at an index."""
    return geometry.graph.node(
        "SampleIndex", geometry, value, index, data_type=_data_type(value), domain=domain
    )


def on(domain: Domain, value: Value) -> Value:
    return value.graph.node("FieldOnDomain", value, domain=domain, data_type=_data_type(value))


def nearest_value(mesh: Value, value: Value, position: Value) -> Value:
    return mesh.graph.node(
        "SampleNearestSurface", mesh, value, data_type=_data_type(value), Sample_Position=position
    )


def nearest_face(mesh: Value, position: Value) -> Value:
    return mesh.graph.node("SampleNearest", mesh, position, domain="FACE")


def statistic(geometry: Value, value: Value, name: str, domain: Domain = "POINT") -> Value:
    """The "Min", "Max" or "Sum" of a field, or 0 without any elements."""
    if name == "Sum":
        return geometry.graph.node("AttributeStatistic", geometry, None, value, domain=domain)[name]
    # Attribute Statistic would sort all the values for these.
    return at(geometry, value.graph.node("FieldMinAndMax", value, domain=domain)[name], 0, domain)


def captured(geometry: Value, domain: Domain, *fields: Value) -> list[Value]:
    """The geometry, followed by the fields as they are on it now. Shared work is done once."""
    graph = geometry.graph
    result = graph.node("CaptureAttribute", geometry, domain=domain)
    node = result.socket.node
    names = [f"Field {number}" for number in range(len(fields))]
    for name, field in zip(names, fields, strict=True):
        node.capture_items.new(_item_type(field), name)
        graph.feed(node.inputs[name], field)
    return [result, *(result[name] for name in names)]


def stored(geometry: Value, values: Mapping[Attribute, Any]) -> Value:
    """Write several attributes of points, in order."""
    for attribute, value in values.items():
        geometry = attribute.write(geometry, value)
    return geometry


def repeat(count: Any, body: Callable[..., Sequence[Value]], *state: Value) -> list[Value]:
    """The state after `count` turns of `state = body(turn, *state)`. It may hold fields."""
    graph = state[0].graph
    first, last = (graph.tree.nodes.new(f"GeometryNodeRepeat{end}") for end in ("Input", "Output"))
    first.pair_with_output(last)
    last.repeat_items.clear()
    names = [f"Item {number}" for number in range(len(state))]
    for name, value in zip(names, state, strict=True):
        last.repeat_items.new(_item_type(value), name)
        graph.feed(first.inputs[name], value)
    graph.feed(first.inputs["Iterations"], count)
    turn = Value(graph, first.outputs["Iteration"])
    for name, value in zip(names, body(turn, *(turn[name] for name in names)), strict=True):
        graph.feed(last.inputs[name], value)
    return [Value(graph, last.outputs[name]) for name in names]


def switch(condition: Value, if_so: Value, otherwise: Any) -> Value:
    """With a condition that is no field, only the chosen side is evaluated."""
    return condition.graph.node("Switch", condition, otherwise, if_so, input_type=_item_type(if_so))


def size(geometry: Value, domain: Domain = "POINT", component: str = "POINTCLOUD") -> Value:
    node = geometry.graph.node("AttributeDomainSize", geometry, component=component)
    return node["Face Count" if domain == "FACE" else "Point Count"]


def face_count(mesh: Value) -> Value:
    return size(mesh, "FACE", "MESH")


def joined(*parts: Value) -> Value:
    """Geometry in the order given."""
    graph = parts[0].graph
    result = graph.node("JoinGeometry")
    for part in reversed(parts):  # the newest link comes first
        graph.feed(result.socket.node.inputs[0], part)
    return result


def set_aside(parts: Value, part: Value) -> Value:
    """Add to a list of instances. Unlike a join in each turn of a loop, it copies nothing."""
    return joined(parts, part.graph.node("GeometryToInstance", part))


def duplicated(geometry: Value, amount: Value, domain: Domain = "POINT") -> tuple[Value, Value]:
    """Each element `amount` times in a row, and the number of each copy."""
    result = geometry.graph.node("DuplicateElements", geometry, None, amount, domain=domain)
    return result, result["Duplicate Index"]


def accumulated(value: Value, group: Value | None = None) -> Value:
    """Running sums within groups of points: the siblings "Trailing" and "Total"."""
    return value.graph.node("AccumulateField", value, group, data_type=_data_type(value))


def without(geometry: Value, *names: str) -> Value:
    for name in names:
        geometry = geometry.graph.node(
            "RemoveAttribute", geometry, Name=name, warning_propagation="NONE"
        )
    return geometry


def only(geometry: Value, where: Value, domain: Domain) -> Value:
    """The part that is selected. The rest is its sibling "Inverted"."""
    return geometry.graph.node("SeparateGeometry", geometry, where, domain=domain)


def moved(geometry: Value, position: Value, where: Value | None = None) -> Value:
    return geometry.graph.node("SetPosition", geometry, where, position)


def triangulated(mesh: Value, where: Value | None = None) -> Value:
    triangles = mesh.graph.node("Triangulate", mesh, where)
    versions.triangulate_as_drawn(triangles.socket.node)
    return triangles


class Space:
    """Between an object's space and the world's axes.

    The origin stays at the object's, so that no precision is lost far from the world's.
    """

    def __init__(self, matrix: Value) -> None:
        self._graph, self._matrix = matrix.graph, matrix

    def to_world(self, vector: Value) -> Value:
        return self._through(vector, self._matrix)

    def to_local(self, vector: Value) -> Value:
        return self._through(vector, self._graph.node("InvertMatrix", self._matrix))

    def normal_to_world(self, normal: Value) -> Value:
        inverse = self._graph.node("InvertMatrix", self._matrix)
        return self._through(normal, self._graph.node("TransposeMatrix", inverse)).unit()

    def normal_to_local(self, normal: Value) -> Value:
        return self._through(normal, self._graph.node("TransposeMatrix", self._matrix)).unit()

    def determinant(self) -> Value:
        return self._graph.node("MatrixDeterminant", self._matrix)

    def mean_scale(self) -> Value:
        return self._graph.math("POWER", self.determinant(), 1 / 3)

    def _through(self, vector: Value, matrix: Value) -> Value:
        return self._graph.node("TransformDirection", vector, matrix)


def _data_type(value: Value) -> str:
    return _DATA_TYPES.get(value.socket.type, value.socket.type)


def _item_type(value: Value) -> str:
    return value.socket.type.replace("VALUE", "FLOAT")
