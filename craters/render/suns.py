"""The sun whose shadows a set's rims cast in a render."""

from typing import Any

import bpy
from bpy.types import ID, Object

from ...common.blender import roles
from ...common.nodes import owned, values
from ...common.nodes.graph import Graph, Value
from ..storage import store


def of(obj: Object) -> Object | None:
    settings = store.settings_of(obj)
    lamps: list[Any] = [settings.light]
    if not settings.light:
        lamps = [
            lamp for scene in obj.users_scene for lamp in scene.objects if lamp.type == "LIGHT"
        ]
    suns = [
        lamp for lamp in lamps if getattr(lamp.data, "type", "") == "SUN" and not lamp.hide_render
    ]
    return max(suns, key=lambda sun: sun.data.energy, default=None) if settings.shadows else None


def towards(graph: Graph, sun: Object | None) -> Value:
    """The direction of a sun in the world. It is zero if there is none."""
    axes = [
        values.driven(graph, sun, f"matrix_world[2][{axis}]") if sun else 0.0 for axis in range(3)
    ]
    return graph.vector(*axes).unit()


def leave_out(imported: set[ID], unasked: set[ID]) -> None:
    """Take out a sun that came along from another file only because our drivers read it."""
    lamps = {obj for obj in unasked if isinstance(obj, Object) and obj.type == "LIGHT"}
    if not lamps or not any(map(owned.kind_of, imported)):
        return
    users = {block: found & imported for block, found in bpy.data.user_map(subset=unasked).items()}
    gone: set[Any] = {
        lamp for lamp in lamps if users[lamp] and all(map(owned.kind_of, users[lamp]))
    }
    # And what came along only because of the sun, such as its parent.
    while more := {block for block in unasked - gone if users[block] and users[block] <= gone}:
        gone |= more
    for obj in [block for block in gone if block.library and isinstance(block, Object)]:
        for collection in filter(roles.may_change, obj.users_collection):
            collection.objects.unlink(obj)
    bpy.data.batch_remove([block for block in gone if not block.library])
