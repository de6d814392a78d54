"""The main button."""

from typing import Annotated, Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty
from bpy.types import Context

from ... import api
from ...common.blender import roles
from ...common.blender.properties import typed
from ...orbit.rig import subject
from ...orbit.settings import Follow, OrbitSettings
from ..base import Action, active_object
from .base import viewport_view


def _setting_options(name: str) -> dict[str, Any]:
    """The options of a setting, for a property of the redo panel."""
    options = OrbitSettings.__annotations__[name].keywords
    return {key: value for key, value in options.items() if key not in {"get", "set", "update"}}


@typed
class AddOrbit(Action):
    bl_idname = "perilune.orbit"
    bl_label = "Orbit Camera"
    bl_description = (
        "Add a camera that orbits the selected objects, or the active bone in Pose mode, "
        "and make it the scene's camera"
    )

    follow: Annotated[Follow, EnumProperty(**_setting_options("follow"))]
    turns: Annotated[float, FloatProperty(**_setting_options("turns"))]
    ease: Annotated[float, FloatProperty(**_setting_options("ease"))]
    spin_subject: Annotated[bool, BoolProperty(**_setting_options("spin_subject"))]
    azimuth: Annotated[float, FloatProperty(**_setting_options("azimuth"))]
    elevation: Annotated[float, FloatProperty(**_setting_options("elevation"))]
    damping: Annotated[float, FloatProperty(**_setting_options("damping"))]
    from_view: Annotated[
        bool,
        BoolProperty(
            name="From View", description="Start from where the viewport looks from, on this frame"
        ),
    ]

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if context.active_object is None:
            return "Select the object to orbit"
        if roles.role_of(context.active_object) == "ORBIT":
            return "This is an orbit camera already. Select the object to orbit"
        if context.mode not in {"OBJECT", "POSE"}:
            return "Switch to Object mode, or to Pose mode to orbit a bone"
        return None

    def run(self, context: Context) -> None:
        target = active_object(context)
        bone = context.active_pose_bone if context.mode == "POSE" else None
        selected = () if bone or not target.select_get() else context.selected_objects or ()
        others = [obj for obj in selected if obj != target and subject.can_join(obj)]
        view = viewport_view(context) if self.from_view else None
        rig = api.orbit(
            [target, *others],
            bone=bone.name if bone else None,
            follow=self.follow,
            turns=self.turns,
            ease=self.ease,
            spin_subject=self.spin_subject,
            azimuth=self.azimuth,
            elevation=self.elevation,
            damping=self.damping,
        )
        if view:
            rig.match_view(view)
