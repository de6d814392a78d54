"""The settings of a rig, on its camera."""

from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import ID, Collection, Object, PropertyGroup

from ..common.blender import arguments, roles
from . import update_handlers
from .rig import anchoring, controls, optics

# The numbers are saved in files.
FOLLOW = (
    ("POSITION", "Position", "Move with the target", 0),
    ("HEADING", "Heading", "Move with the target, and turn with it about the vertical", 1),
    ("FULL", "Full Rotation", "Move, turn, pitch and roll with the target", 2),
)

_changed = arguments.on_update(update_handlers.changed)
_PLAIN: dict[str, Any] = {"options": set(), "update": _changed}
_TRACKED: dict[str, Any] = {
    "options": set(),
    "update": arguments.on_update(update_handlers.retargeted),
}


def _stand_in(name: str) -> Any:
    """A setting that reads and writes one of the camera's keyable custom properties."""
    control = controls.CONTROLS[name]
    options = control.options() | _PLAIN
    options["get"] = lambda settings: controls.read(settings.id_data, name)
    options["set"] = lambda settings, value: controls.write(settings.id_data, name, value)
    if isinstance(control.default, tuple):
        return FloatVectorProperty(name=control.label, size=len(control.default), **options)
    return FloatProperty(name=control.label, **options)


def _can_be_tracked(settings: Any, obj: Any) -> bool:
    return not anchoring.moves_with(obj, settings.id_data)


class OrbitMember(PropertyGroup):
    object: PointerProperty(
        name="Object", description="An object that is tracked along with the target", type=Object
    )


class OrbitSettings(PropertyGroup):
    target: PointerProperty(
        name="Target",
        description="The object to track",
        type=Object,
        poll=_can_be_tracked,
        **_TRACKED,
    )
    bone: StringProperty(name="Bone", description="The bone whose head is tracked", **_TRACKED)
    follow: EnumProperty(
        name="Follow",
        description="How much of the target's motion the camera takes on",
        items=FOLLOW,
        **_PLAIN,
    )
    distance: _stand_in("distance")
    azimuth: _stand_in("azimuth")
    elevation: _stand_in("elevation")
    roll: _stand_in("roll")
    pan: _stand_in("pan")
    off_centre: _stand_in("off_centre")
    ortho_blend: _stand_in("ortho_blend")
    dolly_zoom: _stand_in("dolly_zoom")
    target_blend: _stand_in("target_blend")
    lens: FloatProperty(
        name="Focal Length",
        description="Focal length in millimetres, before any zoom",
        min=1,
        max=1e5,
        get=lambda settings: optics.lens(settings.id_data.data),
        set=lambda settings, value: optics.set_lens(settings.id_data.data, value),
        **_PLAIN,
    )
    turns: FloatProperty(
        name="Turns",
        description="Full circles between the rig's start and end. A whole number loops seamlessly",
        default=1,
        min=-10_000,
        max=10_000,
        soft_min=-8,
        soft_max=8,
        step=25,
        **_PLAIN,
    )
    frame_start: IntProperty(
        name="Start",
        description="First frame of the rig's shot",
        default=1,
        min=-arguments.LAST_FRAME,
        max=arguments.LAST_FRAME,
        **_PLAIN,
    )
    frame_end: IntProperty(
        name="End",
        description="Last frame of the rig's shot. The turn closes one frame later",
        default=250,
        min=-arguments.LAST_FRAME,
        max=arguments.LAST_FRAME,
        **_PLAIN,
    )
    damping: FloatProperty(
        name="Damping",
        description="Smooths the target's motion over about this long, looking ahead and back",
        subtype="TIME_ABSOLUTE",
        min=0,
        max=600,
        soft_max=3,
        step=5,
        **_PLAIN,
    )
    avoid: PointerProperty(
        name="Avoid",
        description="Obstacles. The camera moves in before they can hide the centre",
        type=Collection,
        **_PLAIN,
    )
    avoid_time: FloatProperty(
        name="Avoid Ease",
        description="How long the camera takes to move in before an obstacle, and out after it",
        subtype="TIME_ABSOLUTE",
        default=0.9,
        min=0.05,
        max=60,
        soft_max=3,
        step=5,
        **_PLAIN,
    )
    margin: FloatProperty(
        name="Margin",
        description="Room that Fit Subject leaves around the subject, as a share of its size",
        default=0.15,
        min=0,
        max=10,
        soft_max=1,
        options=set(),
    )
    group: PointerProperty(
        name="Group",
        description="Objects that are tracked along with the target, as one group",
        type=Collection,
        **_PLAIN,
    )
    second_target: PointerProperty(
        name="Second Target",
        description="The object that Blend moves the centre to",
        type=Object,
        poll=_can_be_tracked,
        **_TRACKED,
    )
    second_bone: StringProperty(
        name="Bone", description="The bone of the second target whose head is tracked", **_TRACKED
    )
    auto_clip: BoolProperty(
        name="Auto Clip",
        description="Keep the camera's clip distances in step with its distance",
        default=True,
        **_PLAIN,
    )
    members: CollectionProperty(type=OrbitMember, options={"HIDDEN"})
    # By name, for a pointer would bring that camera along when the rig is appended.
    previous_camera: StringProperty(options={"HIDDEN"})

    # What the last solve found, and the signature of what it was given.
    centre: FloatVectorProperty(options={"HIDDEN"})
    second_centre: FloatVectorProperty(options={"HIDDEN"})
    heading_axis: FloatProperty(options={"HIDDEN"})
    second_heading_axis: FloatProperty(options={"HIDDEN"})
    is_mirrored: BoolProperty(options={"HIDDEN"})
    second_is_mirrored: BoolProperty(options={"HIDDEN"})
    signature: StringProperty(options={"HIDDEN"})
    blocked_frames: IntProperty(options={"HIDDEN"})

    # Keys and drivers go to the property that a setting stands for.
    def keyframe_insert(self, data_path: Any, *args: Any, **keywords: Any) -> Any:
        return self._animate("keyframe_insert", data_path, *args, **keywords)

    def keyframe_delete(self, data_path: Any, *args: Any, **keywords: Any) -> Any:
        return self._animate("keyframe_delete", data_path, *args, **keywords)

    def driver_add(self, path: Any, index: Any = -1) -> Any:
        return self._animate("driver_add", path, index)

    def driver_remove(self, path: Any, index: Any = -1) -> Any:
        return self._animate("driver_remove", path, index)

    def _animate(self, method: str, name: str, *args: Any, **keywords: Any) -> Any:
        camera: Any = self.id_data
        owner: ID = camera
        if name == "lens":
            owner, path = camera.data, optics.lens_path(camera.data)
        elif name in controls.CONTROLS:
            path = controls.path(name)
        else:
            keyable = ", ".join([*controls.CONTROLS, "lens"])
            raise TypeError(f"{name} cannot be animated. These can: {keyable}")
        result = getattr(owner, method)(path, *args, **keywords)
        if roles.role_of(camera):
            update_handlers.changed(camera)
        return result
