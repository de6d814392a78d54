"""Nearest points and ray hits for many points at once, found by Geometry Nodes on all cores."""

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats, Ints
from .. import bulk, scratch
from ..render import fields
from ..render.graph import Graph

_ENDLESS = 1e30
_DIRECTION, _TRIANGLE = fields.vectors("direction"), fields.numbers("triangle", "INT")


def search(
    positions: Floats, triangles: Ints, origins: Floats, directions: Floats | None
) -> Floats:
    """Rows of x, y, z and triangle: where each ray hits, or without directions the nearest point.

    The triangle is −1 where a ray hits nothing.
    """
    with scratch.blocks() as new:
        surface, points = new(bpy.data.meshes), new(bpy.data.meshes)
        bulk.fill_mesh(surface, positions, triangles)
        bulk.fill_mesh(points, origins)
        if directions is not None:
            aims = points.attributes.new(_DIRECTION.name, _DIRECTION.kind, "POINT")
            aims.data.foreach_set("vector", directions.astype(np.float32).ravel())
        tree = new(bpy.data.node_groups, "GeometryNodeTree")
        _build(Graph(tree), new(bpy.data.objects, surface), has_rays=directions is not None)
        with scratch.lone_object(points) as (probe, layer):
            probe.modifiers.new("Search", "NODES").node_group = tree
            answers = scratch.modified_mesh(probe, layer)
            indices = bulk.array(answers.attributes[_TRIANGLE.name].data, "value", dtype=np.int32)
            return np.column_stack((bulk.positions(answers), indices))


def _build(graph: Graph, surface_object: Object, *, has_rays: bool) -> None:
    points = graph.input("Geometry", "Geometry")
    surface = graph.node("ObjectInfo", Object=surface_object)["Geometry"]
    if has_rays:
        aim = _DIRECTION.read(graph)
        is_hit = graph.node("Raycast", surface, Ray_Direction=aim, Ray_Length=_ENDLESS)
        point = is_hit["Hit Position"]
    else:
        point = graph.node("Proximity", surface)
        is_hit = point["Is Valid"]
    index = graph.node("Switch", is_hit, -1, fields.nearest_face(surface, point), input_type="INT")
    points, point, index = fields.captured(points, "POINT", point, index)
    graph.output("Geometry", "Geometry", fields.moved(_TRIANGLE.write(points, index), point))
