"""A set's rocks as one plain mesh, for an export."""

from typing import Any

import bpy
from bpy.types import Mesh, Object

from ...common.blender import current, user_handlers
from ...common.nodes import fields, owned
from ...common.nodes.graph import Graph
from .objects import KIND
from .shapes import FACES, INSTANCE

# Each takes room in the file, so only the viewport's rocks that look largest go in.
MOST_ROCKS = 5000
_MOST_FACES = 1_000_000


def mesh_of(rocks: Object) -> Mesh:
    """A new mesh in the ground's space, as of the current frame."""
    copy: Any = rocks.copy()
    copy.hide_viewport = False
    tree = owned.new_tree("Realized Rocks", "GeometryNodeTree", _build)
    try:
        owned.modifier_of(copy, KIND).use_pin_to_last = False
        copy.modifiers.new("Realize", "NODES").node_group = tree
        current.scene().collection.objects.link(copy)
        with user_handlers.muted():
            evaluated = copy.evaluated_get(bpy.context.evaluated_depsgraph_get())
        mesh: Any = bpy.data.meshes.new_from_object(evaluated)
    finally:
        bpy.data.batch_remove([copy, tree])
    for name in list(mesh.keys()):
        del mesh[name]
    for name in [name for name in mesh.attributes.keys() if name.startswith("perilune_")]:
        mesh.attributes.remove(mesh.attributes[name])
    return mesh


def _build(graph: Graph) -> None:
    rocks, index = graph.input("Geometry", "Geometry"), graph.node("InputIndex")
    options = {"domain": INSTANCE, "data_type": "FLOAT"}
    faces = graph.node("AccumulateField", FACES.read(graph), **options)
    rocks = fields.only(rocks, (index < MOST_ROCKS) * (faces["Trailing"] < _MOST_FACES), INSTANCE)
    graph.output("Geometry", "Geometry", graph.node("RealizeInstances", rocks))
