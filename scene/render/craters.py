"""Keeps a crater set's render data in step with the set."""

from typing import Any

from bpy.types import Object

from . import owned

_KIND = "craters"


def sync(obj: Object) -> None:
    """Call when a set is made, and when its craters or its look have changed."""
    if owned.modifier_of(obj, _KIND):
        return
    graph = owned.new_graph("Perilune Craters", "GeometryNodeTree", _KIND)
    points = graph.input("Geometry", "Geometry")
    shown = graph.node("Switch", graph.node("IsViewport"), points, input_type="GEOMETRY")
    graph.output("Geometry", "Geometry", shown)
    graph.arrange()
    modifier: Any = obj.modifiers.new("Perilune Craters", "NODES")
    modifier.node_group = graph.tree


def remove(obj: Object) -> None:
    """Call before a set is deleted."""
    if modifier := owned.modifier_of(obj, _KIND):
        obj.modifiers.remove(modifier)
    owned.sweep()
