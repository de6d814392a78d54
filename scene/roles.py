"""Which objects are ours, and the format they were saved in."""

from typing import Any, Literal, cast

import bpy
import numpy as np
from bpy.props import EnumProperty, IntProperty
from bpy.types import Object, Scene

from .part import Part

FORMAT = 1

Role = Literal["ORBIT", "MIRROR", "CRATERS"]

# The numbers are saved in files.
_ROLES = (
    ("NONE", "None", "Not a Perilune object", 0),
    ("ORBIT", "Orbit", "The camera of an orbit rig", 1),
    ("MIRROR", "Mirror", "A mirror", 2),
    ("CRATERS", "Craters", "A crater set", 3),
)

_marked_by_scene: dict[int, list[Object]] = {}
_object_counts: dict[int, int] = {}


def mark(obj: Object, role: Role) -> None:
    cast(Any, obj).perilune_role = role
    cast(Any, obj).perilune_format = FORMAT
    forget()


def unmark(obj: Object) -> None:
    obj.property_unset("perilune_role")
    obj.property_unset("perilune_format")
    forget()


def is_newer(obj: Object) -> bool:
    """Whether a later Perilune saved this object. Such an object is left alone."""
    return cast(Any, obj).perilune_format > FORMAT


def role_of(obj: Object | None) -> Role | None:
    if obj is None or is_newer(obj):
        return None
    role = cast(Any, obj).perilune_role
    return None if role == "NONE" else role


def newer_message(name: str) -> str:
    return f"'{name}' was saved by a newer Perilune and is left as it is. Update Perilune"


def refuse_newer(obj: Object) -> None:
    if is_newer(obj):
        raise ValueError(newer_message(obj.name))


def find(role: Role, scene: Scene | None = None) -> list[Object]:
    """The objects with a role, in a scene or the whole file, looked up afresh."""
    return [obj for obj in _search(scene) if role_of(obj) == role]


def marked(scene: Scene) -> list[Object]:
    """Our objects in a scene as of its last evaluation, at no cost. For redraws and handlers."""
    found = _marked_by_scene.get(scene.session_uid)
    if found is None or not _all_exist(found):
        found = _marked_by_scene[scene.session_uid] = _search(scene)
    return found


def recount(scene: Scene) -> None:
    """Notice objects that came or went unannounced, as they do when a script sets the frame next."""
    count = len(scene.collection.all_objects)
    if _object_counts.get(scene.session_uid) != count:
        forget()
        _object_counts[scene.session_uid] = count


def cached(role: Role, scene: Scene) -> list[Object]:
    """Those of `marked` that have a role."""
    return [obj for obj in marked(scene) if role_of(obj) == role]


def forget() -> None:
    _marked_by_scene.clear()


def _all_exist(objects: list[Object]) -> bool:
    try:
        return all(obj.users for obj in objects)
    except ReferenceError:
        return False


def _search(scene: Scene | None) -> list[Object]:
    objects: Any = bpy.data.objects if scene is None else scene.collection.all_objects
    formats = np.empty(len(objects), dtype=np.int32)
    objects.foreach_get("perilune_format", formats)
    return [objects[index] for index in np.flatnonzero(formats).tolist()]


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
    forget=forget,
)
