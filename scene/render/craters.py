"""Keeps a crater set's render data in step with the set."""

from bpy.types import Object

from . import owned
from .graph import Graph

_KIND = "Craters"


def sync(obj: Object) -> None:
    """Call when a set is made, and when its craters or its look have changed."""
    owned.keep_modifier(obj, _KIND, _nothing, None)


def _nothing(graph: Graph) -> None:
    graph.input("Geometry", "Geometry")
    graph.output("Geometry", "Geometry", graph.node("JoinGeometry"))


def remove(obj: Object) -> None:
    """Call before a set is deleted."""
    owned.remove_modifier(obj, _KIND)
    owned.sweep()
