"""What the operators on an existing rig share."""

from typing import Any

from bpy.types import Context

from ... import api
from ...common.blender import roles
from ...orbit import status
from ...orbit.rig import anchoring
from ..base import Action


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
