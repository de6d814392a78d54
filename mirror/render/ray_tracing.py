"""EEVEE's ray tracing, without which it ignores a mirror's probe.

It is turned on once, at full resolution, as a scene gets its first mirror, and put back when the
last one has gone.
"""

from collections.abc import Set
from typing import Any

import bpy
from bpy.types import Object

from ...common.blender import roles

# A custom property of each scene that has a mirror: whether it was we who turned it on.
_TURNED_ON = "perilune_turned_on_ray_tracing"
# Another: the resolution that it had. Blender's default, a half, gives a reflection ragged edges.
_RESOLUTION = "perilune_ray_tracing_resolution"


def start(scene: Any, *, again: bool = False) -> bool:
    """Say whether anything had to be changed. Only `again` overrules a user who turned it off."""
    if not scene.is_editable or (_TURNED_ON in scene and not again):
        return False
    was_off, options = not scene.eevee.use_raytracing, scene.eevee.ray_tracing_options
    was_coarse = _TURNED_ON not in scene and options.resolution_scale != "1"
    if was_coarse:
        scene[_RESOLUTION], options.resolution_scale = options.resolution_scale, "1"
    scene[_TURNED_ON] = was_off or scene.get(_TURNED_ON, False)
    if was_off:
        scene.eevee.use_raytracing = True
    return was_off or was_coarse


def accept(scene: Any) -> None:
    """Take the setting that a file was saved with for the user's choice."""
    has_mirror = any(roles.role_of(obj) == "MIRROR" for obj in roles.marked(scene))
    if has_mirror and scene.is_editable and _TURNED_ON not in scene:
        scene[_TURNED_ON] = False


def follow(mirrors: Set[Object]) -> None:
    """Mirrors also come and go by being appended, linked, instanced and deleted."""
    roles.forget()
    scenes: Any = bpy.data.scenes
    for scene in scenes:
        held = mirrors & set(roles.marked(scene))
        if any(map(roles.role_of, held)):
            start(scene)
        elif not held and scene.is_editable:
            _put_back(scene)


def _put_back(scene: Any) -> None:
    if scene.pop(_TURNED_ON, False):
        scene.eevee.use_raytracing = False
    options = scene.eevee.ray_tracing_options
    if (before := scene.pop(_RESOLUTION, None)) and options.resolution_scale == "1":
        options.resolution_scale = before
