"""Turns a function of sockets into a geometry node group that all its callers share."""

import inspect
import itertools
from collections.abc import Callable
from functools import wraps
from typing import Any

from bpy.types import Image

from . import owned
from .graph import Graph, Value, in_use

_KINDS = {"VALUE": "Float", "BOOLEAN": "Bool", "RGBA": "Color"}


def shared(*kinds: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Calling the decorated function adds a group node. `kinds` are its sockets', such as "Float".

    The function runs once for a file, and for each value of its keyword arguments. It returns a
    socket or a tuple of them. Small groups are also quicker to build than one large tree, because
    Blender goes over a whole tree after each new link.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        names = [_title(name) for name in inspect.signature(function).parameters]

        @wraps(function)
        def call(*inputs: Any, **options: Any) -> Any:
            def build(graph: Graph) -> None:
                result = function(*map(graph.input, names, kinds), **options)
                for number, value in enumerate([result] if isinstance(result, Value) else result):
                    graph.output(f"Result {number + 1}", _kind_of(value), value)

            graph = next(each.graph for each in inputs if isinstance(each, Value))
            tree = owned.shared_tree(_title(function.__name__), build, options)
            node = graph.group(tree, *inputs).socket.node
            outputs = tuple(Value(graph, socket) for socket in in_use(node.outputs))
            return outputs if len(outputs) > 1 else outputs[0]

        return call

    return decorate


def enclosed(function: Callable[..., Value], *arguments: Any) -> Value:
    """`function(*arguments)` as a shared group, for arguments whose number and kinds vary.

    Each socket and image among them, at any depth of tuples and lists, becomes an input. There is
    a group for each value of all the rest.
    """
    inputs: list[Any] = []

    def collect(value: Any) -> str:
        inputs.append(value)
        return _kind_of(value)

    def build(graph: Graph) -> None:
        numbers = itertools.count(1)
        inner = _replaced(arguments, lambda it: graph.input(f"Input {next(numbers)}", _kind_of(it)))
        result = function(*inner)
        graph.output("Result", _kind_of(result), result)

    tree = owned.shared_tree(_title(function.__name__), build, _replaced(arguments, collect))
    return next(it.graph for it in inputs if isinstance(it, Value)).group(tree, *inputs)


def _replaced(item: Any, replace: Callable[[Any], Any]) -> Any:
    if isinstance(item, Value | Image):
        return replace(item)
    if isinstance(item, tuple | list):
        remake = getattr(item, "_make", type(item))  # a named tuple has the former
        return remake([_replaced(each, replace) for each in item])
    return item


def _kind_of(value: Any) -> str:
    if isinstance(value, Image):
        return "Image"
    return _KINDS.get(value.socket.type, value.socket.type.title())


def _title(name: str) -> str:
    return name.replace("_", " ").strip().title()
