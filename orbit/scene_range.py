"""Has a rig's range follow the scene's, when that is changed in the interface.

Only Blender's event loop reports the change. A farm never runs that loop, and nor does a script
between cutting the range to a chunk and rendering it.
"""

from typing import Any

import bpy
from bpy.types import Object, Scene

from ..common.blender import arguments, current, jobs, roles, state, threads, undo_guard
from .settings import Callbacks, settings_of


def _subscribe() -> object:
    owner = object()
    for name in ("frame_start", "frame_end"):
        key: Any = Scene, name
        bpy.msgbus.subscribe_rna(key=key, owner=owner, args=(), notify=_follow)
    return owner


# Call it to be told of changes. That lasts until a file is opened or a step is undone.
listen = state.Slot(_subscribe, close=bpy.msgbus.clear_by_owner)


def remember(camera: Object, scene: Scene) -> None:
    """Take the scene's range as it is for no change."""
    if _has_changed(camera, scene):
        arguments.assign(settings_of(camera), {"scene_range": _range_of(scene)})


def copy(camera: Object, scene: Scene) -> None:
    start, end = _range_of(scene)
    arguments.assign(settings_of(camera), {"frame_start": start, "frame_end": end})
    remember(camera, scene)


def watch() -> None:
    """For each redraw. Commands such as Set End Frame tell no subscriber, and nor does undo."""
    if _behind(current.scene()) and not jobs.is_pending(watch):
        jobs.request(watch, "Orbit", _follow)


def _follow() -> None:
    scene = current.scene()
    if threads.is_busy() or not (behind := _behind(scene)):
        return
    undo_guard.require_full_reload()  # the edit's undo step has been recorded already
    for camera in behind:
        copy(camera, scene)
        Callbacks.changed(camera)


def _behind(scene: Scene) -> list[Object]:
    return [
        camera
        for camera in roles.cached("ORBIT", scene)
        if _has_changed(camera, scene) and settings_of(camera).use_scene_range
        # A rig that is in several scenes would change with each switch between them.
        if roles.may_change(camera) and camera.users_scene[:1] == (scene,)
    ]


def _has_changed(camera: Object, scene: Scene) -> bool:
    return tuple(settings_of(camera).scene_range) != _range_of(scene)


def _range_of(scene: Scene) -> tuple[int, int]:
    return scene.frame_start, scene.frame_end
