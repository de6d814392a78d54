"""Lets work run through the frames of the user's own scene, and leave it as it was."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Scene

from . import curves

_CUSTOM = re.compile(r'(.*)\["((?:[^"\\]|\\.)*)"\]')


@contextmanager
def borrowed(scene: Scene) -> Iterator[None]:
    """Put back the frame, the camera that a marker may switch, and poses that are not yet keyed."""
    frame, subframe, camera = scene.frame_current, scene.frame_subframe, scene.camera
    held = _keyed_values()
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
        if scene.camera != camera:
            scene.camera = camera
        for (owner, path), value in _keyed_values().items():
            if held.get((owner, path), value) != value:
                _write(owner, path, held[owner, path])


def _keyed_values() -> dict[tuple[ID, str], Any]:
    users = {
        user for found in bpy.data.user_map(subset=bpy.data.actions).values() for user in found
    }
    owners = users | {tree for user in users if (tree := getattr(user, "node_tree", None))}
    values = {}
    for owner in owners:
        for path in {curve.data_path for curve in curves.keyed(owner)}:
            with suppress(ValueError):  # a curve of something that is gone
                values[owner, path] = np.array(owner.path_resolve(path)).tolist()
    return values


def _write(owner: ID, path: str, value: Any) -> None:
    custom = _CUSTOM.fullmatch(path)
    parent, name = custom.groups() if custom else path.rpartition(".")[::2]
    struct: Any = owner.path_resolve(parent) if parent else owner
    if custom:
        struct[bpy.utils.unescape_identifier(name)] = value
        owner.update_tag()
    else:
        setattr(struct, name, value)
