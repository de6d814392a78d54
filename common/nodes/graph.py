"""Builds shader and geometry node trees from what reads like arithmetic.

    graph = Graph(tree)
    position = graph.node("InputPosition")
    graph.node("SetPosition", geometry, Offset=position.unit() * 2)

Sockets are found among those in use, by order or by name. That is the same in every version of
Blender, whereas their indices and identifiers are not.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any

import bpy
import numpy as np
from bpy.types import NodeTree

from ..blender import bulk

_PREFIXES = ("GeometryNode", "FunctionNode", "ShaderNode", "Node")
_COLUMN_WIDTH, _ROW_HEIGHT = 220, 240
# The operation of a Math node that stands for each of NumPy's ufuncs.
_UFUNCS = {
    "absolute": "ABSOLUTE",
    "add": "ADD",
    "arccos": "ARCCOSINE",
    "ceil": "CEIL",
    "cos": "COSINE",
    "divide": "DIVIDE",
    "exp": "EXPONENT",
    "floor": "FLOOR",
    "maximum": "MAXIMUM",
    "minimum": "MINIMUM",
    "multiply": "MULTIPLY",
    "power": "POWER",
    "rint": "ROUND",
    "sign": "SIGN",
    "sin": "SINE",
    "sqrt": "SQRT",
    "subtract": "SUBTRACT",
}
# Asked for twice with the same inputs, such a node is made once.
_PURE = {
    *("Math", "VectorMath", "IntegerMath", "CombineXYZ", "SeparateXYZ", "InputNamedAttribute"),
    *("InputPosition", "InputIndex", "InputMeshFaceArea", "InvertMatrix", "TransposeMatrix"),
}
_LOGARITHM_BASES = {"log": math.e, "log2": 2.0}
_WHOLE_OPERATIONS = {"ADD", "SUBTRACT", "MULTIPLY", "MINIMUM", "MAXIMUM"}


class Graph:
    def __init__(self, tree: NodeTree) -> None:
        self.tree: Any = tree
        self.is_shader = tree.bl_idname == "ShaderNodeTree"
        self._made: dict[tuple[Any, ...], Value] = {}
        self._input: Any = None
        self._output: Any = None

    def node(self, kind: str, *inputs: Any, **named: Any) -> "Value":
        """Add a node and return its first output.

        Keywords in lower case set its properties. Capitalised ones feed its inputs, with an
        underscore for a space. An input is a `Value`, a constant, or None to leave it alone.
        """
        if kind not in _PURE or "name" in named:
            return self._new_node(kind, inputs, named)
        sources = [it.socket if isinstance(it, Value) else (type(it), it) for it in inputs]
        key = kind, tuple(sources), tuple(named.items())
        if key not in self._made:
            self._made[key] = self._new_node(kind, inputs, named)
        return self._made[key]

    def _new_node(self, kind: str, inputs: tuple[Any, ...], named: dict[str, Any]) -> "Value":
        # Blender updates the whole tree after each write, even of the value that is there.
        names = (prefix + kind for prefix in _PREFIXES[2 * self.is_shader :])
        node = self.tree.nodes.new(next(name for name in names if hasattr(bpy.types, name)))
        for name, value in named.items():
            if name.islower() and getattr(node, name) != value:
                setattr(node, name, value)
        if kind == "Math":
            inputs = _with_constants_set(node, inputs)
        for socket, value in zip(in_use(node.inputs), inputs, strict=False):
            self.feed(socket, value)
        for name, value in named.items():
            if not name.islower():
                self.feed(_named(node.inputs, name.replace("_", " ")), value)
        return Value(self, next(iter(in_use(node.outputs) or node.inputs)))

    def group(self, tree: NodeTree, *inputs: Any, **named: Any) -> "Value":
        return self.node("Group", *inputs, node_tree=tree, **named)

    def feed(self, socket: Any, value: Any) -> None:
        if isinstance(value, Value):
            self.tree.links.new(value.socket, socket)
        elif socket.type == "VECTOR" and isinstance(value, int | float):
            socket.default_value = (value,) * 3
        elif value is not None:
            socket.default_value = value

    def source_of(self, socket: Any) -> "Value | None":
        """What feeds an input."""
        links = [link for link in socket.links if not link.is_muted]
        return Value(self, links[0].from_socket) if links else None

    def input(self, name: str, kind: str) -> "Value":
        """Give the group an input, of a kind such as "Float" or "Geometry"."""
        self.tree.interface.new_socket(name, in_out="INPUT", socket_type=f"NodeSocket{kind}")
        self._input = self._input or self.tree.nodes.new("NodeGroupInput")
        return Value(self, self._input.outputs[name])

    def output(self, name: str, kind: str, value: "Value") -> None:
        self.tree.interface.new_socket(name, in_out="OUTPUT", socket_type=f"NodeSocket{kind}")
        self._output = self._output or self.tree.nodes.new("NodeGroupOutput")
        self.feed(self._output.inputs[name], value)

    def math(self, operation: str, *inputs: Any) -> "Value":
        return self.node("Math", *inputs, operation=operation)

    def vector_math(self, operation: str, *inputs: Any) -> "Value":
        return self.node("VectorMath", *inputs, operation=operation)

    def vector(self, x: Any, y: Any, z: Any = 0.0) -> "Value":
        return self.node("CombineXYZ", x, y, z)

    def choose(self, condition: "Value", if_so: Any, otherwise: Any) -> "Value":
        """`condition` is 0 or 1."""
        return condition * if_so + (1 - condition) * otherwise

    def smoothstep(self, low: Any, high: Any, value: Any) -> "Value":
        return self.node("MapRange", value, low, high, interpolation_type="SMOOTHSTEP")

    def arrange(self) -> None:
        """Put each node in a column to the left of all that it feeds."""
        links = [(link.from_node.name, link.to_node.name) for link in self.tree.links]
        columns: Counter[str] = Counter()
        # Links are made from the inputs onwards, so one sweep backwards settles them.
        for source, target in reversed(links):
            columns[source] = max(columns[source], columns[target] + 1)
        rows: Counter[int] = Counter()
        places = []
        for name in self.tree.nodes.keys():
            column = columns[name]
            places.append((-column * _COLUMN_WIDTH, -rows[column] * _ROW_HEIGHT))
            rows[column] += 1
        # Set one by one, each would have Blender update the whole tree.
        bulk.write(self.tree.nodes, "location", np.array(places, dtype=float))


class Value:
    """An output socket. Arithmetic on it adds nodes; `value["Name"]` is a sibling output."""

    def __init__(self, graph: Graph, socket: Any) -> None:
        self.graph, self.socket = graph, socket

    def __getitem__(self, name: str) -> "Value":
        return Value(self.graph, _named(self.socket.node.outputs, name))

    def __add__(self, other: Any) -> "Value":
        return self._arithmetic("ADD", self, other)

    def __sub__(self, other: Any) -> "Value":
        return self._arithmetic("SUBTRACT", self, other)

    def __rsub__(self, other: Any) -> "Value":
        return self._arithmetic("SUBTRACT", other, self)

    def __mul__(self, other: Any) -> "Value":
        return self._arithmetic("MULTIPLY", self, other)

    def __truediv__(self, other: Any) -> "Value":
        return self._arithmetic("DIVIDE", self, other)

    def __rtruediv__(self, other: Any) -> "Value":
        return self._arithmetic("DIVIDE", other, self)

    def __lt__(self, other: Any) -> "Value":
        return self.graph.math("LESS_THAN", self, other)

    def __gt__(self, other: Any) -> "Value":
        return self.graph.math("GREATER_THAN", self, other)

    def __ge__(self, other: Any) -> "Value":
        return 1 - (self < other)

    def __neg__(self) -> "Value":
        return self * -1

    def __iter__(self) -> Iterator["Value"]:
        """The components of a vector."""
        return iter(self.xyz())

    def __array_ufunc__(self, ufunc: Any, _method: str, *operands: Any) -> "Value":
        """Lets a formula call `np.floor` and its like on sockets as on arrays."""
        if base := _LOGARITHM_BASES.get(ufunc.__name__):
            return self.graph.math("LOGARITHM", self, base)
        return self._arithmetic(_UFUNCS[ufunc.__name__], *operands)

    __radd__ = __add__
    __rmul__ = __mul__

    def equals(self, whole_number: Any) -> "Value":
        return self.graph.math("COMPARE", self, whole_number, 0.5)

    def at_least(self, other: Any) -> "Value":
        return self._arithmetic("MAXIMUM", self, other)

    def at_most(self, other: Any) -> "Value":
        return self._arithmetic("MINIMUM", self, other)

    def dot(self, other: Any) -> "Value":
        return self.graph.vector_math("DOT_PRODUCT", self, other)

    def cross(self, other: Any) -> "Value":
        return self.graph.vector_math("CROSS_PRODUCT", self, other)

    def unit(self) -> "Value":
        return self.graph.vector_math("NORMALIZE", self)

    def length(self) -> "Value":
        return self.graph.vector_math("LENGTH", self)

    def xyz(self) -> tuple["Value", "Value", "Value"]:
        x = self.graph.node("SeparateXYZ", self)
        return x, x["Y"], x["Z"]

    def _arithmetic(self, operation: str, *operands: Any) -> "Value":
        if any(_is_vector(operand) for operand in operands):
            return self.graph.vector_math(operation, *operands)
        # Indices stay integers, which a float holds exactly only up to 16 million.
        if operation in _WHOLE_OPERATIONS and all(map(_is_whole, operands)):
            return self.graph.node("IntegerMath", *operands, operation=operation)
        return self.graph.math(operation, *operands)


def in_use(sockets: Iterable[Any]) -> list[Any]:
    return [socket for socket in sockets if not socket.is_unavailable]


def _with_constants_set(node: Any, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """Write a Math node's numbers in bulk, which spares updates of the tree. Give the rest."""
    values = [socket.default_value for socket in node.inputs]
    values[: len(inputs)] = (
        new if isinstance(new, Real) else old for old, new in zip(values, inputs, strict=False)
    )
    node.inputs.foreach_set("default_value", values)
    return tuple(None if isinstance(it, Real) else it for it in inputs)


def _named(sockets: Iterable[Any], name: str) -> Any:
    return {socket.name: socket for socket in reversed(in_use(sockets))}[name]


def _is_vector(operand: Any) -> bool:
    if isinstance(operand, Value):
        return operand.socket.type in {"VECTOR", "RGBA"}
    return isinstance(operand, tuple)


def _is_whole(operand: Any) -> bool:
    if isinstance(operand, Value):
        return operand.socket.type == "INT" and not operand.graph.is_shader
    return isinstance(operand, int)
