"""Copies of a ground's mesh for a bake to work on, and a new UV map where it needs one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Mesh, Object

from ...common.blender import bulk
from ...common.blender.staging import staged
from ...common.nodes import material_layers
from ..storage import diced

_NEW_UV_MAP = "Perilune Bake"
_MOST_UV_MAPS = 8


@contextmanager
def plain_mesh(ground: Object) -> Iterator[Mesh]:
    """A copy of the ground with the user's modifiers applied, and none of ours."""
    with diced.suspended(ground), material_layers.suspended(ground):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        mesh = bpy.data.meshes.new_from_object(
            ground.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
        )
    try:
        yield mesh
    finally:
        bpy.data.meshes.remove(mesh)


def add_uv_map(ground: Object, margin: float) -> str:
    """Unwrap the ground's own mesh into a new UV map."""
    mesh: Any = ground.data
    if not mesh.is_editable or len(mesh.uv_layers) >= _MOST_UV_MAPS or not len(mesh.polygons):
        raise ValueError(
            f"ground '{ground.name}' needs a UV map without overlaps, and its mesh cannot take one"
        )
    copy = mesh.copy()
    try:
        copy.uv_layers.active = copy.uv_layers.new()
        with staged(copy, ground) as obj:
            bpy.ops.object.mode_set(mode="EDIT")
            with bpy.context.temp_override(edit_object=obj):
                bpy.ops.mesh.reveal()
                bpy.ops.mesh.select_all(action="SELECT")
                bpy.ops.uv.smart_project(
                    margin_method="FRACTION", island_margin=margin, correct_aspect=False
                )
            bpy.ops.object.mode_set(mode="OBJECT")
        uvs = bulk.array(copy.uv_layers.active.uv, "vector", 2)
    finally:
        bpy.data.meshes.remove(copy)
    layer = mesh.uv_layers.new(name=_NEW_UV_MAP, do_init=False)
    bulk.write(layer.uv, "vector", uvs)
    mesh.update()
    return layer.name
