"""The settings of a rig, on its camera."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, ClassVar, Literal, Protocol, cast

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import ID, Collection, Object, PropertyGroup
from mathutils import Vector

from ..common.blender import arguments, roles
from ..common.blender.properties import typed
from . import controls

Follow = Literal["POSITION", "HEADING", "FULL"]
# The enum numbers are saved in files, so they must not change.
FOLLOW = (
    ("POSITION", "Position", "Move with the target", 0),
    ("HEADING", "Heading", "Move with the target, and turn with it about the vertical", 1),
    ("FULL", "Full Rotation", "Move, turn, pitch and roll with the target", 2),
)

# What Avoid may change, unless these settings lock it.
LOCKS = ("lock_azimuth", "lock_elevation", "lock_distance", "lock_pan", "lock_lens")


class Callbacks:
    """What a change to a setting calls, with the camera.

    part.py fills these in, so that the code which reads the settings can import this module.
    """

    changed: ClassVar[Callable[[Object], None]]
    retargeted: ClassVar[Callable[[Object], None]]
    range_chosen: ClassVar[Callable[[Object], None]]


_changed = arguments.on_update(lambda camera: Callbacks.changed(camera))
_UPDATES_RIG: dict[str, Any] = {"options": set(), "update": _changed}
_UPDATES_TARGET: dict[str, Any] = {
    "options": set(),
    "update": arguments.on_update(lambda camera: Callbacks.retargeted(camera)),
}


def _take_range(camera: Object) -> None:
    arguments.assign(settings_of(camera), {"use_scene_range": False})
    Callbacks.changed(camera)


_UPDATES_RANGE: dict[str, Any] = {"options": set(), "update": arguments.on_update(_take_range)}


def _proxy(name: str) -> Any:
    """A setting that reads and writes one of the camera's keyable custom properties."""
    control = controls.CONTROLS[name]
    options = control.options() | _UPDATES_RIG
    options["get"] = lambda settings: controls.read(settings.id_data, name)
    options["set"] = lambda settings, value: controls.write(settings.id_data, name, value)
    if isinstance(control.default, tuple):
        return FloatVectorProperty(name=control.label, size=len(control.default), **options)
    return FloatProperty(name=control.label, **options)


def _lock(name: str, action: str) -> Any:
    return BoolProperty(name=name, description=f"Keep Avoid from {action}", **_UPDATES_RIG)


def _can_be_tracked(settings: "OrbitSettings", obj: Object) -> bool:
    return not moves_with(obj, cast(Object, settings.id_data))


@typed
class OrbitMember(PropertyGroup):
    object: Annotated[
        Object | None,
        PointerProperty(
            name="Object",
            description="An object that is tracked along with the target",
            type=Object,
        ),
    ]


class _Members(Protocol):
    """The part of Blender's collection property that the rig uses."""

    def __iter__(self) -> Iterator[OrbitMember]: ...
    def __len__(self) -> int: ...
    def add(self) -> OrbitMember: ...


@typed
class OrbitSettings(PropertyGroup):
    target: Annotated[
        Object | None,
        PointerProperty(
            name="Target",
            description="The object to track",
            type=Object,
            poll=_can_be_tracked,
            **_UPDATES_TARGET,
        ),
    ]
    bone: Annotated[
        str,
        StringProperty(
            name="Bone", description="The bone whose head is tracked", **_UPDATES_TARGET
        ),
    ]
    follow: Annotated[
        Follow,
        EnumProperty(
            name="Follow",
            description="How much of the target's motion the camera takes on",
            items=FOLLOW,
            **_UPDATES_RIG,
        ),
    ]
    distance: Annotated[float, _proxy("distance")]
    azimuth: Annotated[float, _proxy("azimuth")]
    elevation: Annotated[float, _proxy("elevation")]
    roll: Annotated[float, _proxy("roll")]
    pan: Annotated[Vector, _proxy("pan")]
    off_centre: Annotated[Vector, _proxy("off_centre")]
    ortho_blend: Annotated[float, _proxy("ortho_blend")]
    dolly_zoom: Annotated[float, _proxy("dolly_zoom")]
    target_blend: Annotated[float, _proxy("target_blend")]
    shake: Annotated[float, _proxy("shake")]
    jolt: Annotated[float, _proxy("jolt")]
    shake_speed: Annotated[
        float,
        FloatProperty(
            name="Speed",
            description="How quick the wobble is. At 1 it is that of a hand-held camera",
            default=1,
            min=0.01,
            max=100,
            soft_min=0.1,
            soft_max=5,
            **_UPDATES_RIG,
        ),
    ]
    shake_seed: Annotated[
        int,
        IntProperty(name="Seed", description="Gives another wobble", min=0, **_UPDATES_RIG),
    ]
    lens: Annotated[
        float,
        FloatProperty(
            name="Focal Length",
            description="Focal length in millimetres, before any zoom",
            min=1,
            max=1e5,
            get=lambda settings: controls.lens(settings.id_data.data),
            set=lambda settings, value: controls.set_lens(settings.id_data.data, value),
            **_UPDATES_RIG,
        ),
    ]
    turns: Annotated[
        float,
        FloatProperty(
            name="Turns",
            description=(
                "Full circles between the rig's start and end. A whole number loops seamlessly"
            ),
            default=1,
            min=-10_000,
            max=10_000,
            soft_min=-8,
            soft_max=8,
            step=25,
            **_UPDATES_RIG,
        ),
    ]
    ease: Annotated[
        float,
        FloatProperty(
            name="Ease",
            description="At 0 the turn is even. At 1 it starts and ends at rest",
            subtype="FACTOR",
            min=0,
            max=1,
            **_UPDATES_RIG,
        ),
    ]
    spin_subject: Annotated[
        bool,
        BoolProperty(
            name="Spin Subject",
            description="Turn the subject in place of the camera, so that backdrop and lights stay",
            **_UPDATES_RIG,
        ),
    ]
    hold: Annotated[
        bool,
        BoolProperty(
            name="Hold Outside",
            description="Stop turning before the rig's start and after its end",
            default=True,
            **_UPDATES_RIG,
        ),
    ]
    use_scene_range: Annotated[
        bool,
        BoolProperty(
            name="Scene's Range",
            description=(
                "Follow the scene's Start and End when you change them. "
                "A farm that renders in chunks does not count"
            ),
            options=set(),
            update=arguments.on_update(lambda camera: Callbacks.range_chosen(camera)),
        ),
    ]
    frame_start: Annotated[
        int,
        IntProperty(
            name="Start",
            description="First frame of the rig's shot",
            default=1,
            min=-arguments.LAST_FRAME,
            max=arguments.LAST_FRAME,
            **_UPDATES_RANGE,
        ),
    ]
    frame_end: Annotated[
        int,
        IntProperty(
            name="End",
            description="Last frame of the rig's shot. The turn closes one frame later",
            default=250,
            min=-arguments.LAST_FRAME,
            max=arguments.LAST_FRAME,
            **_UPDATES_RANGE,
        ),
    ]
    damping: Annotated[
        float,
        FloatProperty(
            name="Damping",
            description="Smooths the target's motion over about this long, looking ahead and back",
            subtype="TIME_ABSOLUTE",
            min=0,
            max=600,
            soft_max=3,
            step=5,
            **_UPDATES_RIG,
        ),
    ]
    avoid: Annotated[
        Collection | None,
        PointerProperty(
            name="Avoid",
            description="Obstacles. The camera keeps clear of them, and keeps the subject in sight",
            type=Collection,
            **_UPDATES_RIG,
        ),
    ]
    avoid_time: Annotated[
        float,
        FloatProperty(
            name="Avoid Ease",
            description="About how long the camera takes to get out of an obstacle's way, and back",
            subtype="TIME_ABSOLUTE",
            default=0.9,
            min=0.05,
            max=60,
            soft_max=3,
            step=5,
            **_UPDATES_RIG,
        ),
    ]
    lock_azimuth: Annotated[bool, _lock("Azimuth", "swinging the camera round the subject")]
    lock_elevation: Annotated[bool, _lock("Elevation", "raising or lowering the camera")]
    lock_distance: Annotated[bool, _lock("Distance", "moving the camera in or out")]
    lock_pan: Annotated[bool, _lock("Pan", "moving the centre")]
    lock_lens: Annotated[bool, _lock("Lens", "changing the focal length")]
    margin: Annotated[
        float,
        FloatProperty(
            name="Margin",
            description="Room that Fit Subject leaves around the subject, as a share of its size",
            default=0.15,
            min=0,
            max=10,
            soft_max=1,
            options=set(),
        ),
    ]
    fit_reflection: Annotated[
        bool,
        BoolProperty(
            name="Reflection",
            description="Fit Subject also keeps the subject's reflection in mirrors in the picture",
            options=set(),
        ),
    ]
    group: Annotated[
        Collection | None,
        PointerProperty(
            name="Group",
            description="Objects that are tracked along with the target, as one group",
            type=Collection,
            **_UPDATES_RIG,
        ),
    ]
    second_target: Annotated[
        Object | None,
        PointerProperty(
            name="Second Target",
            description="The object that Blend moves the centre to",
            type=Object,
            poll=_can_be_tracked,
            **_UPDATES_TARGET,
        ),
    ]
    second_bone: Annotated[
        str,
        StringProperty(
            name="Bone",
            description="The bone of the second target whose head is tracked",
            **_UPDATES_TARGET,
        ),
    ]
    auto_clip: Annotated[
        bool,
        BoolProperty(
            name="Auto Clip",
            description="Keep the camera's clip distances in step with its distance",
            default=True,
            **_UPDATES_RIG,
        ),
    ]
    members: Annotated[_Members, CollectionProperty(type=OrbitMember, options={"HIDDEN"})]
    # Kept by name, because a pointer would bring those cameras along when the rig is appended.
    previous_camera: Annotated[str, StringProperty(options={"HIDDEN"})]
    replaced_cameras: Annotated[str, StringProperty(options={"HIDDEN"})]
    turntable: Annotated[Object | None, PointerProperty(type=Object, options={"HIDDEN"})]

    # The scene's range and the camera's own transform, as last seen. They are saved so that undo
    # keeps them in step: its steps are recorded before the rig has followed an edit.
    scene_range: Annotated[Sequence[int], IntVectorProperty(size=2, options={"HIDDEN"})]
    own_transform: Annotated[Sequence[float], FloatVectorProperty(size=16, options={"HIDDEN"})]

    # What the last solve found, and the signature of what it was given.
    centre: Annotated[Sequence[float], FloatVectorProperty(options={"HIDDEN"})]
    second_centre: Annotated[Sequence[float], FloatVectorProperty(options={"HIDDEN"})]
    pan_axes: Annotated[
        Sequence[float],
        FloatVectorProperty(size=9, default=(1, 0, 0, 0, 1, 0, 0, 0, 1), options={"HIDDEN"}),
    ]
    heading_axis: Annotated[float, FloatProperty(options={"HIDDEN"})]
    second_heading_axis: Annotated[float, FloatProperty(options={"HIDDEN"})]
    is_mirrored: Annotated[bool, BoolProperty(options={"HIDDEN"})]
    second_is_mirrored: Annotated[bool, BoolProperty(options={"HIDDEN"})]
    signature: Annotated[str, StringProperty(options={"HIDDEN"})]
    blocked_ranges: Annotated[str, StringProperty(options={"HIDDEN"})]

    def tracked(self) -> list[tuple[Object | None, str]]:
        """The object and the bone's name, of the target and of the second target."""
        return [(self.target, self.bone), (self.second_target, self.second_bone)]

    # Keys and drivers go to the custom property that a setting is a proxy for.
    def keyframe_insert(self, data_path: Any, *args: Any, **keywords: Any) -> Any:
        return self._animate("keyframe_insert", data_path, *args, **keywords)

    def keyframe_delete(self, data_path: Any, *args: Any, **keywords: Any) -> Any:
        return self._animate("keyframe_delete", data_path, *args, **keywords)

    def driver_add(self, path: Any, index: Any = -1) -> Any:
        return self._animate("driver_add", path, index)

    def driver_remove(self, path: Any, index: Any = -1) -> Any:
        return self._animate("driver_remove", path, index)

    def _animate(self, method: str, name: str, *args: Any, **keywords: Any) -> Any:
        camera = cast(Object, self.id_data)
        owner: ID = camera
        if name == "lens":
            owner, path = controls.data_of(camera), controls.lens_path(controls.data_of(camera))
        elif name in controls.CONTROLS:
            path = controls.path(name)
        else:
            keyable = ", ".join([*controls.CONTROLS, "lens"])
            raise TypeError(f"{name} cannot be animated. These can: {keyable}")
        result = getattr(owner, method)(path, *args, **keywords)
        if roles.role_of(camera):
            Callbacks.changed(camera)
        return result


def settings_of(camera: Object) -> OrbitSettings:
    return cast(Any, camera).perilune_orbit


def frame_range(camera: Object) -> tuple[int, int]:
    settings = settings_of(camera)
    return settings.frame_start, max(settings.frame_start, settings.frame_end)


def moves_with(obj: Object | None, camera: Object) -> bool:
    """Whether tracking this object would have the camera chase itself."""
    seen = set()
    while obj and obj != camera and obj not in seen:
        seen.add(obj)
        obj = settings_of(obj).target if roles.role_of(obj) == "ORBIT" else obj.parent
    return obj == camera
