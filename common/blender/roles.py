"""Which objects are ours, and the format they were saved in."""

from typing import Any, Literal, Protocol, cast

import bpy
import numpy as np
from bpy.props import EnumProperty, IntProperty
from bpy.types import ID, Collection, Object, Scene

from . import bulk, current, state
from .part import Part

FORMAT = 2

Role = Literal["ORBIT", "MIRROR", "CRATERS"]

# The numbers are saved in files.
_ROLES = (
    ("NONE", "None", "Not a Perilune object", 0),
    ("ORBIT", "Orbit", "The camera of an orbit rig", 1),
    ("MIRROR", "Mirror", "A mirror", 2),
    ("CRATERS", "Craters", "A crater set", 3),
)

# One of our objects, after the collection instances that lead to it, outermost first.
ObjectPath = tuple[Object, ...]

# Both are keyed by the scene's `session_uid`.
_paths_by_scene: state.Slot[dict[int, list[ObjectPath]]] = state.Slot(dict)
_object_counts: state.Slot[dict[int, int]] = state.Slot(dict)


class _Stored(Protocol):
    """The properties that `PART` adds to every object."""

    perilune_role: Role | Literal["NONE"]
    perilune_format: int


def _stored(obj: Object) -> _Stored:
    return cast(_Stored, obj)


def mark(obj: Object, role: Role) -> None:
    _stored(obj).perilune_role = role
    _stored(obj).perilune_format = FORMAT
    forget()


def format_of(obj: Object) -> int:
    return _stored(obj).perilune_format


def upgrade(obj: Object) -> None:
    """Call once an object holds data that an earlier format's Perilune would misread."""
    if _stored(obj).perilune_format < FORMAT:
        _stored(obj).perilune_format = FORMAT


def unmark(obj: Object) -> None:
    obj.property_unset("perilune_role")
    obj.property_unset("perilune_format")
    forget()


def is_newer(obj: Object) -> bool:
    """Whether a later Perilune saved this object. Such an object is left alone."""
    return _stored(obj).perilune_format > FORMAT


def role_of(obj: Object | None) -> Role | None:
    if obj is None or is_newer(obj):
        return None
    role = _stored(obj).perilune_role
    return None if role == "NONE" else role


def may_change(block: ID) -> bool:
    """Whether a data-block lives in this file. A linked or overridden one stays as it was saved."""
    return block.is_editable and not block.override_library


def newer_message(name: str) -> str:
    return f"'{name}' was saved by a newer Perilune and is left as it is. Update Perilune"


def refuse_newer(obj: Object) -> None:
    if is_newer(obj):
        raise ValueError(newer_message(obj.name))


def find(role: Role, scene: Scene | None = None) -> list[Object]:
    """The objects with a role, in a scene or the whole file, looked up afresh."""
    objects = bpy.data.objects if scene is None else scene.objects
    return [obj for obj in search(objects) if role_of(obj) == role]


def with_uid(uid: int) -> Object | None:
    """The object with this `session_uid`, ours or not, if it is still in the file."""
    uids = bulk.array(bpy.data.objects, "session_uid", dtype=np.intc)
    return next((bpy.data.objects[index] for index in np.flatnonzero(uids == uid).tolist()), None)


def paths(scene: Scene) -> list[ObjectPath]:
    """Our objects in a scene as of its last evaluation, from a cache. For redraws and handlers."""
    found = _paths_by_scene().get(scene.session_uid)
    if found is None or not _all_exist(found):
        is_used = bool(search(bpy.data.objects))
        found = _paths_among(scene.objects, {}) if is_used else []
        _paths_by_scene()[scene.session_uid] = found
    return found


def marked(scene: Scene) -> list[Object]:
    """The objects of `paths`, those in collection instances included."""
    return list(dict.fromkeys(path[-1] for path in paths(scene)))


def recount(scene: Scene) -> None:
    """Notice objects that a script added or removed without an update, as before `frame_set`."""
    count = len(current.view_layer_of(scene).objects)  # the list that is quickest to count
    if _object_counts().get(scene.session_uid) != count:
        forget()
        _object_counts()[scene.session_uid] = count


def cached(role: Role, scene: Scene) -> list[Object]:
    """The objects of `paths` that have a role and are in the scene themselves."""
    return [path[0] for path in paths(scene) if len(path) == 1 and role_of(path[0]) == role]


def forget() -> None:
    """Invalidate the cache of `paths`. Call it after linking or unlinking one of our objects."""
    _paths_by_scene.drop()


def _all_exist(found: list[ObjectPath]) -> bool:
    try:
        return all(obj.users for path in found for obj in path)
    except ReferenceError:
        return False


def _paths_among(objects: Any, known: dict[Collection, list[ObjectPath]]) -> list[ObjectPath]:
    """Of a scene, pass `objects`. Blender takes quadratic time to list its `all_objects` anew."""
    found: list[ObjectPath] = [(obj,) for obj in search(objects)]
    for instancer in search(objects, "instance_type"):
        if instancer.instance_type == "COLLECTION" and instancer.instance_collection:
            inside = _paths_in(instancer.instance_collection, known)
            found += [(instancer, *path) for path in inside]
    return found


def _paths_in(
    collection: Collection, known: dict[Collection, list[ObjectPath]]
) -> list[ObjectPath]:
    if collection not in known:
        known[collection] = []  # ends the search of a collection that instances itself
        known[collection] = _paths_among(collection.all_objects, known)
    return known[collection]


def search(objects: Any, setting: str = "perilune_format") -> list[Object]:
    """The objects whose setting is not zero."""
    indices = np.flatnonzero(bulk.array(objects, setting, dtype=np.intc)).tolist()
    # Blender walks its list for each index, so many are quicker to take from a copy.
    source = objects if len(indices) < 8 else objects.values()
    return [source[index] for index in indices]


PART = Part(
    properties=(
        (
            Object,
            "perilune_role",
            EnumProperty(
                name="Perilune Role",
                description="The Perilune tool that this object belongs to",
                items=_ROLES,
                options={"HIDDEN"},
            ),
        ),
        (
            Object,
            "perilune_format",
            IntProperty(
                name="Perilune Format",
                description="Version of the format of this object's Perilune data",
                options={"HIDDEN"},
            ),
        ),
    ),
)
