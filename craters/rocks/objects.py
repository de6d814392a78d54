"""The object that holds a set's rocks: a child of the set, which follows it and goes with it."""

import zlib
from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Object

from ...common.blender import curves, roles, scratch
from ...common.nodes import owned
from ..storage import collection_sync, records, relief

KIND = "Rocks"
# Starts the names of custom properties of the object: what its visibility was last taken from.
_WAS = "was_"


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
    owners = [ground] if records.get(craters, "baked") else [ground, craters]
    for name, in_render in (("hide_viewport", False), ("hide_render", True)):
        keyed = [it for it in owners if curves.is_animated(it, name)]
        is_hidden = any(
            not relief.is_shown(it, in_render=in_render) for it in owners if it not in keyed
        )
        _hide(obj, name, is_hidden, [] if is_hidden else keyed)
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


def _hide(obj: Any, name: str, is_hidden: bool, keyed: list[Object]) -> None:
    """Only a change is passed on, so that the user can hide the rocks alone."""
    source = [int(is_hidden), *(zlib.crc32(it.name_full.encode()) >> 1 for it in keyed)]
    if list(obj.get(_WAS + name, [0])) == source:
        return
    obj[_WAS + name] = source
    obj.driver_remove(name)
    setattr(obj, name, is_hidden)
    if keyed:
        with scratch.writing_drivers():
            driver = obj.driver_add(name).driver
            driver.type = "MAX"
            for owner in keyed:
                target = driver.variables.new().targets[0]
                target.id, target.data_path = owner, name


def _delete(objects: Iterable[Object]) -> None:
    if doomed := list(filter(roles.may_change, objects)):
        bpy.data.batch_remove(doomed)
        owned.sweep()
