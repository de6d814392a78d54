"""Keeps a crater set in its ground's collections, which hide it, hold it out and light it.

It stays out of those that objects are picked from, where each pick of it would show nothing.
"""

from typing import Any

import bpy
from bpy.types import Collection, Object

from ...common.blender import current, roles
from . import pickers, records

# The record of the ground's collections when the set last followed them. It is saved in files.
_KEY = "homes"


def follow(ground: Object, obj: Object) -> None:
    """A set that the user has put somewhere else stays there."""
    picked = pickers.picked_among(ground)
    wanted, intruded = _wanted(ground, picked), picked.intersection(obj.users_collection)
    own = _collections(obj) | intruded
    last = records.get(obj, _KEY)
    is_beside = own <= wanted if last is None else _names(own) == last
    is_due = intruded or (is_beside and ground.users_scene)
    if is_due and all(map(roles.may_change, wanted ^ own)):
        for collection in wanted - own:
            collection.objects.link(obj)
        for collection in own - wanted:
            collection.objects.unlink(obj)
    for collection in filter(roles.may_change, _collections(ground) & _collections(obj)):
        ours, theirs = (_link_of(collection, each) for each in (obj, ground))
        if ours.link_state != theirs.link_state:
            ours.link_state = theirs.link_state
    if last != _names(wanted) and obj.data and roles.may_change(obj.data):
        records.put(obj, **{_KEY: _names(wanted)})


def place_beside(ground: Object, obj: Object) -> None:
    """Put a set into the collections of a ground that is new to it, and no others."""
    if wanted := set(filter(roles.may_change, _wanted(ground, pickers.picked_among(ground)))):
        own = _collections(obj)
        for collection in wanted - own:
            collection.objects.link(obj)
        for collection in filter(roles.may_change, own - wanted):
            collection.objects.unlink(obj)
        if roles.may_change(obj):
            records.put(obj, **{_KEY: _names(wanted)})


def is_deleted(obj: Object) -> bool:
    """Delete takes an object out of its scenes alone, and leaves it in light linking."""
    return not obj.users_scene and set(obj.users_collection) <= _receivers()


def release(obj: Object) -> None:
    """Keep light linking from holding on to a deleted set."""
    if is_deleted(obj):
        for collection in filter(roles.may_change, obj.users_collection):
            collection.objects.unlink(obj)


def _wanted(ground: Object, picked: set[Collection]) -> set[Collection]:
    wanted = _collections(ground) - picked
    if picked and wanted <= _receivers():
        wanted |= {scene.collection for scene in ground.users_scene or [current.scene()]}
    return wanted


def _receivers() -> set[Any]:
    objects: Any = bpy.data.objects
    return {lamp.light_linking.receiver_collection for lamp in objects}


def _collections(obj: Object) -> set[Collection]:
    """Its collections in scenes and in light linking. Others may feed a simulation or modifier."""
    scenes: Any = bpy.data.scenes
    known = {
        it for scene in scenes for it in (scene.collection, *scene.collection.children_recursive)
    }
    if loose := set(obj.users_collection) - known:
        known |= loose & _receivers()
    return known & set(obj.users_collection)


def _names(collections: set[Collection]) -> str:
    return "\n".join(sorted(collection.name_full for collection in collections))


def _link_of(collection: Any, obj: Object) -> Any:
    return collection.collection_objects[collection.objects.values().index(obj)].light_linking
