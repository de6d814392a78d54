"""Nearest points and ray hits for many points at once, found by Geometry Nodes on all cores."""

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import NodeTree, Object

from ...core.arrays import Floats, Ints
from .. import bulk, scratch
from ..render.graph import Graph

_ENDLESS = 1e30


def search(
    positions: Floats, triangles: Ints, origins: Floats, directions: Floats | None
) -> Floats:
    """Rows of x, y, z and triangle: where each ray hits, or without directions the nearest point.

    The triangle is −1 where a ray hits nothing.
    """
    with ExitStack() as made:

        def new(kind: Any, *arguments: Any) -> Any:
            block = kind.new("Perilune", *arguments)
            made.callback(kind.remove, block)
            return block

        surface, points = new(bpy.data.meshes), new(bpy.data.meshes)
        _fill(surface, positions, triangles)
        _fill(points, origins, triangles[:0])
        if directions is not None:
            aims = points.attributes.new("direction", "FLOAT_VECTOR", "POINT")
            aims.data.foreach_set("vector", directions.astype(np.float32).ravel())
        tree = new(bpy.data.node_groups, "GeometryNodeTree")
        _build(tree, new(bpy.data.objects, surface), has_rays=directions is not None)
        probe, layer = made.enter_context(scratch.lone_object(points))
        probe.modifiers.new("Search", "NODES").node_group = tree
        answers = scratch.modified_mesh(probe, layer)
        indices = bulk.array(answers.attributes["triangle"].data, "value", dtype=np.int32)
        return np.column_stack((bulk.positions(answers), indices))


def _fill(mesh: Any, positions: Floats, triangles: Ints) -> None:
    mesh.vertices.add(len(positions))
    mesh.attributes["position"].data.foreach_set("vector", positions.astype(np.float32).ravel())
    if len(triangles):
        mesh.loops.add(triangles.size)
        mesh.polygons.add(len(triangles))
        mesh.attributes[".corner_vert"].data.foreach_set("value", triangles.ravel())
        mesh.polygons.foreach_set("loop_start", np.arange(0, triangles.size, 3, dtype=np.int32))
        mesh.update(calc_edges=True)


def _build(tree: NodeTree, surface_object: Object, *, has_rays: bool) -> None:
    graph = Graph(tree)
    points = graph.input("Geometry", "Geometry")
    surface = graph.node("ObjectInfo", Object=surface_object)["Geometry"]
    if has_rays:
        aim = graph.node("InputNamedAttribute", Name="direction", data_type="FLOAT_VECTOR")
        is_hit = graph.node("Raycast", surface, Ray_Direction=aim, Ray_Length=_ENDLESS)
        point = is_hit["Hit Position"]
    else:
        point = graph.node("Proximity", surface)
        is_hit = point["Is Valid"]
    index = graph.node("SampleNearest", surface, point, domain="FACE")
    triangle = graph.node("Switch", is_hit, -1, index, input_type="INT")
    # Captured, so that the search is made once for both results.
    captured = graph.node("CaptureAttribute", points)
    items = captured.socket.node.capture_items
    for name, kind, value in (("Point", "VECTOR", point), ("Triangle", "INT", triangle)):
        items.new(kind, name)
        graph.feed(captured.socket.node.inputs[name], value)
    stored = graph.node(
        "StoreNamedAttribute",
        captured,
        Name="triangle",
        Value=captured["Triangle"],
        data_type="INT",
    )
    graph.output(
        "Geometry", "Geometry", graph.node("SetPosition", stored, Position=captured["Point"])
    )
