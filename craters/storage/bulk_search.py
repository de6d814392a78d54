"""Nearest points and ray hits for many points at once, found by Geometry Nodes on all cores."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...common import progress
from ...common.blender import bulk, scratch
from ...common.maths.arrays import Floats, Ints
from ...common.nodes import fields
from ...common.nodes.graph import Graph
from ..model.triangle_tree import morton_codes

_ENDLESS = 1e30
_AT_A_TIME = 1 << 16
_DIRECTION, _TRIANGLE = fields.vectors("direction"), fields.numbers("triangle", "INT")


def search(
    positions: Floats, triangles: Ints, origins: Floats, directions: Floats | None
) -> Floats:
    """Rows of x, y, z and triangle: where each ray hits, or without directions the nearest point.

    The triangle is −1 where a ray hits nothing.
    """
    # Neighbours take the same way through the surface's tree, which is then in the cache.
    order = np.argsort(morton_codes(origins))
    found = np.empty((len(origins), 4))
    with scratch.blocks() as new:
        mesh, points = new(bpy.data.meshes), new(bpy.data.meshes)
        bulk.fill_mesh(mesh, positions, triangles)
        tree = new(bpy.data.node_groups, "GeometryNodeTree")
        _build(Graph(tree), new(bpy.data.objects, mesh), has_rays=directions is not None)
        with scratch.lone_object(points) as (probe, layer):
            probe.modifiers.new("Search", "NODES").node_group = tree
            for start in range(0, len(order), _AT_A_TIME):
                progress.report(start / len(order))
                rows = order[start : start + _AT_A_TIME]
                _ask(points, origins[rows], None if directions is None else directions[rows])
                answers = scratch.modified_mesh(probe, layer)
                found[rows, :3] = bulk.positions(answers)
                indices = answers.attributes[_TRIANGLE.name].data
                found[rows, 3] = bulk.array(indices, "value", dtype=np.intc)
    return found


def _ask(points: Any, origins: Floats, directions: Floats | None) -> None:
    points.clear_geometry()
    bulk.fill_mesh(points, origins)
    if directions is not None:
        aims = points.attributes.new(_DIRECTION.name, _DIRECTION.kind, "POINT")
        bulk.write(aims.data, "vector", directions)
    points.update()


def _build(graph: Graph, mesh_object: Object, *, has_rays: bool) -> None:
    points = graph.input("Geometry", "Geometry")
    mesh = graph.node("ObjectInfo", Object=mesh_object)["Geometry"]
    if has_rays:
        aim = _DIRECTION.read(graph)
        is_hit = graph.node("Raycast", mesh, Ray_Direction=aim, Ray_Length=_ENDLESS)
        point = is_hit["Hit Position"]
    else:
        point = graph.node("Proximity", mesh)
        is_hit = point["Is Valid"]
    index = graph.node("Switch", is_hit, -1, fields.nearest_face(mesh, point), input_type="INT")
    points, point, index = fields.captured(points, "POINT", point, index)
    graph.output("Geometry", "Geometry", fields.moved(_TRIANGLE.write(points, index), point))
