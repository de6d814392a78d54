"""The object that holds a set's rocks: a child of the set, which follows it and goes with it."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Object

from ...common.blender import roles
from ...common.nodes import owned
from ..storage import collection_sync, records, relief

KIND = "Rocks"
# A custom property of the object: whether its set last had it hidden, in viewports and in renders.
_WAS_HIDDEN = "was_hidden"


def every() -> list[Object]:
    """Without the modifier an object is the user's, as after Make Instances Real."""
    ours = (obj for obj in bpy.data.objects if owned.kind_of(obj) == KIND)
    return [obj for obj in ours if owned.modifier_of(obj, KIND)]


def of(craters: Object) -> Object | None:
    return next((obj for obj in every() if obj.parent == craters), None)


def new(craters: Object) -> Object:
    mesh = bpy.data.meshes.new(KIND)
    obj: Any = bpy.data.objects.new(KIND, mesh)
    owned.claim(mesh, KIND)
    owned.claim(obj, KIND)
    obj.parent, obj.hide_select = craters, True
    obj.lock_location = obj.lock_rotation = obj.lock_scale = (True, True, True)
    collection_sync.place_beside(craters, obj)
    return obj


def follow(obj: Any, craters: Object, ground: Any) -> None:
    """Rocks show while their set and its ground do. A bake hides the set, but not them."""
    if obj.data.users > 1:  # a linked duplicate
        obj.data = obj.data.copy()
    collection_sync.follow(craters, obj)
    is_baked = bool(records.get(craters, "baked"))
    hidden = [
        not (is_baked or relief.is_shown(craters, in_render=in_render))
        or not relief.is_shown(ground, in_render=in_render)
        for in_render in (False, True)
    ]
    # Only a change is passed on, so that the user can hide the rocks alone.
    before = list(obj.get(_WAS_HIDDEN, (False, False)))
    for name, was, now in zip(("hide_viewport", "hide_render"), before, hidden, strict=True):
        if was != now:
            setattr(obj, name, now)
            obj[_WAS_HIDDEN] = hidden
    if obj.color[:] != ground.color[:]:
        obj.color = ground.color


def remove(craters: Object) -> None:
    """Call before a set is deleted."""
    _delete(obj for obj in every() if obj.parent == craters)


def tidy() -> None:
    """Delete the rocks whose set is gone, those that were deleted, and any second copy."""
    found = every()
    first = {obj.parent: obj for obj in reversed(found) if obj.users_collection}
    _delete(
        obj
        for obj in found
        if not (obj.parent and roles.is_newer(obj.parent))
        if roles.role_of(obj.parent) != "CRATERS" or first.get(obj.parent) != obj
    )


def _delete(objects: Iterable[Object]) -> None:
    if doomed := list(filter(roles.may_change, objects)):
        bpy.data.batch_remove(doomed)
        owned.sweep()
