"""Keeps a mesh's shape keys, which Blender's exporter drops when it applies any modifier."""

from contextlib import ExitStack
from typing import Any

import bpy
import bmesh

from ..common.blender import bulk
from ..common.blender.overrides import overridden
from ..common.maths.arrays import Floats

# Where these cannot be applied to the shape keys, leaving them out is the smaller loss.
_REFINING = {"SUBSURF", "MULTIRES", "BEVEL", "WEIGHTED_NORMAL", "CORRECTIVE_SMOOTH"}


def keep(obj: Any, undo: ExitStack) -> None:
    """Until `undo` closes, the object has a mesh with its modifiers applied to each shape key."""
    if obj.type != "MESH" or not obj.data.shape_keys:
        return
    active = [it for it in obj.modifiers if it.show_viewport and it.type != "ARMATURE"]
    mesh = applied(obj) if active and not obj.is_property_readonly("data") else None
    if mesh or all(modifier.type in _REFINING for modifier in active):
        for modifier in active:
            undo.enter_context(overridden(modifier, show_viewport=False))
    if mesh:
        undo.enter_context(overridden(obj, data=mesh))


def applied(obj: Any) -> Any:
    """None without keys, or if the modifiers make instances or give the keys different vertices."""
    if not obj.data.shape_keys:
        return None
    shapes: list[Floats] = []
    with ExitStack() as undo:
        for modifier in obj.modifiers:
            if modifier.type == "ARMATURE":
                undo.enter_context(overridden(modifier, show_viewport=False))
        undo.enter_context(overridden(obj, show_only_shape_key=True))
        basis = bmesh.new()
        undo.callback(basis.free)
        for index in range(len(obj.data.shape_keys.key_blocks)):
            with overridden(obj, active_shape_key_index=index):
                obj.update_tag(refresh={"DATA"})
                depsgraph = bpy.context.evaluated_depsgraph_get()
                if not bulk.is_evaluated(obj, depsgraph):
                    return None
                evaluated = obj.evaluated_get(depsgraph)
                shapes.append(bulk.positions(evaluated.data))
                if len(shapes[-1]) != len(shapes[0]):
                    return None
                if not index:
                    geometry = evaluated.evaluated_geometry()
                    if geometry.instances_pointcloud():
                        return None
                    basis.from_mesh(evaluated.data)
        # A copy has the keys' values, animation and drivers. Its keys grow with its vertices.
        mesh = obj.data.copy()
        basis.to_mesh(mesh)
    for key, shape in zip(mesh.shape_keys.key_blocks, shapes, strict=True):
        bulk.write(key.points, "co", shape)
    return mesh
