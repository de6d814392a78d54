"""Turns a function of sockets into a geometry node group that all its callers share."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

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
                    kind = _KINDS.get(value.socket.type, value.socket.type.title())
                    graph.output(f"Result {number + 1}", kind, value)

            graph = next(each.graph for each in inputs if isinstance(each, Value))
            tree = owned.shared_tree(_title(function.__name__), build, options)
            node = graph.group(tree, *inputs).socket.node
            outputs = tuple(Value(graph, socket) for socket in in_use(node.outputs))
            return outputs if len(outputs) > 1 else outputs[0]

        return call

    return decorate


def _title(name: str) -> str:
    return name.replace("_", " ").strip().title()
