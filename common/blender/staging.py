"""Stands a mesh in for an object, in a scene of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Mesh, Object

from . import current, scratch


def copy_shading_inputs(obj: Object, like: Any) -> None:
    """Give an object all that a material can read from another."""
    obj.matrix_world, obj.color, obj.pass_index = like.matrix_world, like.color, like.pass_index
    for name, value in like.items():
        if not name.startswith("perilune") and not hasattr(like, name):
            obj[name] = value


@contextmanager
def staged(mesh: Mesh, like: Object) -> Iterator[Object]:
    """A mesh on an object of its own, alone in a scene, for Blender's operators to work on."""
    now = current.scene()
    with scratch.lone_object(mesh) as (obj, layer):
        scene: Any = layer.id_data
        # An animated material must look as it does in the user's scene.
        scene.frame_current, scene.frame_subframe = now.frame_current, now.frame_subframe
        copy_shading_inputs(obj, like)
        layer.update()
        layer.objects.active = obj
        obj.select_set(True, view_layer=layer)
        members: dict[str, Any] = dict.fromkeys(("object", "active_object"), obj)
        members |= {name: [obj] for name in ("selected_objects", "selected_editable_objects")}
        with bpy.context.temp_override(scene=scene, view_layer=layer, **members):
            yield obj
