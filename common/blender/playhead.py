"""Lets work run through the frames of the user's own scene, and leave it as it was."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Scene

from . import curves, user_handlers

_CUSTOM = re.compile(r'(.*)\["((?:[^"\\]|\\.)*)"\]')
_TRANSFORM = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")


@contextmanager
def borrowed(scene: Scene) -> Iterator[None]:
    """Put back the frame, the camera that a marker may switch, and poses that are not yet keyed.

    Transforms and custom properties that a frame handler has changed are put back too.
    """
    frame, subframe, camera = scene.frame_current, scene.frame_subframe, scene.camera
    held = _values(scene)
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
        if scene.camera != camera:
            scene.camera = camera
        for (owner, path), value in _values(scene).items():
            if held.get((owner, path), value) != value:
                _write(owner, path, held[owner, path])


def _values(scene: Scene) -> dict[tuple[ID, str], Any]:
    scripted = _scriptable(scene) if user_handlers.on_frame_change() else ()
    values = {}
    for owner, path in {*_keyed(), *scripted}:
        with suppress(ValueError):  # a curve of something that is gone
            values[owner, path] = np.array(owner.path_resolve(path)).tolist()
    return values


def _keyed() -> Iterator[tuple[ID, str]]:
    users = {
        user for found in bpy.data.user_map(subset=bpy.data.actions).values() for user in found
    }
    owners = users | {tree for user in users if (tree := getattr(user, "node_tree", None))}
    return ((owner, curve.data_path) for owner in owners for curve in curves.keyed(owner))


def _scriptable(scene: Scene) -> Iterator[tuple[ID, str]]:
    for obj in scene.objects:
        yield from ((obj, name) for name in _TRANSFORM)
        for bone in obj.pose.bones if obj.pose else ():
            yield from ((obj, bone.path_from_id(name)) for name in _TRANSFORM)
    for owner in (scene, *scene.objects):
        numbers = [name for name, value in owner.items() if isinstance(value, int | float)]
        yield from ((owner, f'["{bpy.utils.escape_identifier(name)}"]') for name in numbers)


def _write(owner: ID, path: str, value: Any) -> None:
    custom = _CUSTOM.fullmatch(path)
    parent, name = custom.groups() if custom else path.rpartition(".")[::2]
    struct: Any = owner.path_resolve(parent) if parent else owner
    if custom:
        struct[bpy.utils.unescape_identifier(name)] = value
        owner.update_tag()
    else:
        setattr(struct, name, value)
