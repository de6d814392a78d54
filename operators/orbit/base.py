"""What the operators on an existing rig share."""

from typing import Any

from bpy.types import Context

from ... import api
from ...common.blender import roles
from ...orbit import controls, status
from ...orbit.rig import anchoring
from ..base import Action

POSE = ("distance", "azimuth", "elevation", "pan")


class RigAction(Action):
    """Acts on the rig that the panel shows."""

    needs_target = True
    changes_rig = True

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        camera = status.active_rig(context)
        if camera is None:
            return "Select an orbit camera or its target"
        if cls.changes_rig and not roles.may_change(camera):
            return "This orbit camera comes from another file. Make it local first"
        if cls.needs_target and not anchoring.anchors(camera):
            return "Give the orbit camera a target"
        return None


def active_rig(context: Context) -> api.Rig:
    camera = status.active_rig(context)
    assert camera
    return api.Rig(camera)


def viewport_view(context: Context) -> api.View:
    """What the 3D viewport shows, even when the button is in its sidebar."""
    area: Any = context.area
    if area is None or area.type != "VIEW_3D":
        raise ValueError("this needs a 3D viewport")
    region_data = context.region_data or area.spaces.active.region_3d
    region = next(r for r in area.regions if r.type == "WINDOW" and r.data == region_data)
    return api.View.from_region(region, region_data)


def pose_of(rig: api.Rig) -> dict[str, Any]:
    return {name: controls.read(rig.camera, name) for name in POSE}


def auto_key(context: Context, rig: api.Rig, before: dict[str, Any]) -> None:
    """Key what has changed, if auto-keying is on."""
    assert context.tool_settings and context.preferences
    if not context.tool_settings.use_keyframe_insert_auto:
        return
    only_available = context.preferences.edit.use_keyframe_insert_available
    for name, value in pose_of(rig).items():
        if value != before[name] and (not only_available or controls.is_animated(rig.camera, name)):
            rig.settings.keyframe_insert(name)
