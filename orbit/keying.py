"""Keys on the settings that steering changes."""

from typing import Any

from bpy.types import Object, Scene

from ..common.blender import current, curves
from . import controls
from .settings import settings_of

POSE = ("distance", "azimuth", "elevation", "roll", "pan")


def pose_of(camera: Object) -> dict[str, Any]:
    return {name: controls.read(camera, name) for name in POSE}


def auto_key(camera: Object, scene: Scene, before: dict[str, Any]) -> list[str]:
    """Key what has changed, if auto-keying is on, and give the names of those settings."""
    assert scene.tool_settings
    if not scene.tool_settings.use_keyframe_insert_auto:
        return []
    only_available = current.preferences().edit.use_keyframe_insert_available
    names = [
        name
        for name, value in pose_of(camera).items()
        if value != before[name] and (not only_available or controls.is_animated(camera, name))
    ]
    for name in names:
        settings_of(camera).keyframe_insert(name)
    return names


def keyed_on(camera: Object, frame: float) -> set[str]:
    """The settings of the pose that have a key on a frame."""
    paths = {
        curve.data_path
        for curve in curves.of_action(camera)
        if any(abs(point.co.x - frame) < 0.01 for point in curve.keyframe_points)
    }
    return {name for name in POSE if controls.path(name) in paths}
