"""The rig's mathematics, as constraints and drivers on the camera itself.

The constraint stack finds the centre, turns to the target's frame, turns by the orbit's angles,
and then backs away along the line of sight. With no helper objects, a rig is copied, appended and
deleted like any other camera.
"""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import Object, Scene
from mathutils import Matrix

from ...common.blender import arguments, curves
from ...common.blender.rig_paths import INTERMEDIATE, PREFIX, is_rig_path
from .. import controls
from ..settings import frame_range, settings_of
from . import optics, solved
from .anchoring import PREFIXES, Anchor, anchors, has_bone
from .definition import RigDefinition, apply_constraints, apply_drivers, number

BACK_AWAY = f"{PREFIX}Distance"
# Disabled constraints, whose only use is that Blender updates them when a bone is renamed.
_BONE_NAMES = ("Bone Name", "Second Bone Name")


def sync(camera: Object, scene: Scene) -> None:
    """Make the camera's constraints and drivers fit its settings. It writes only what differs."""
    controls.ensure(camera)
    optics.sync(camera)
    definition = RigDefinition()
    if tracked := anchors(camera):
        target = tracked[0].obj
        for name, anchor in zip(_BONE_NAMES, tracked, strict=False):
            if anchor.bone:
                named = {"target": anchor.obj, "subtarget": anchor.bone}
                definition.constrain(name, "COPY_LOCATION", enabled=False, **named)
        eye = optics.eye_offset(definition, camera, scene)
        _transform(definition, "Scale", target, map_to="SCALE", mix_mode_scale="REPLACE")
        _centre(definition, camera, camera, tracked, eye)
        _follow(definition, camera, camera, tracked)
        _angles(definition, camera, target, planned=True)
        if solved.has(camera, "shift"):
            _transform(definition, solved.SHIFT, target, map_to="LOCATION", mix_mode="ADD")
        if solved.has(camera, "turn"):
            _rotation(definition, solved.TURN, target, "BEFORE")
        # A Pivot adds offset − rotation × offset. `_centre` cancels the first term in advance.
        pivot = definition.constrain(
            "Distance", "PIVOT", rotation_range="ALWAYS_ACTIVE", use_relative_location=True
        )
        for index, expression in eye.items():
            definition.drive(f"{pivot}.offset", f"-{expression}", index)
        offset: Any = getattr(camera.constraints.get(BACK_AWAY), "offset", (0, 0))
        if 0 not in eye and any(offset[:2]):
            offset[:2] = 0, 0
    _apply(camera, definition)


def follow_renamed_bones(camera: Object) -> None:
    """Blender renames a bone in constraints, but not in our settings, nor always in drivers."""
    settings = settings_of(camera)
    for prefix, name, (obj, bone) in zip(PREFIXES, _BONE_NAMES, settings.tracked(), strict=True):
        constraint: Any = camera.constraints.get(PREFIX + name)
        if (
            constraint
            and obj
            and constraint.target == obj
            and bone not in ("", constraint.subtarget)
            and has_bone(obj, constraint.subtarget)
        ):
            arguments.assign(settings, {f"{prefix}bone": constraint.subtarget})
            # A driver may have been marked invalid while its path and the bone's name differed.
            for curve in curves.drivers(camera):
                if curve.data_path.startswith(f'["{INTERMEDIATE}'):
                    curve.driver.is_valid = True
            camera.update_tag()


def sync_probe(probe: Object, camera: Object, *, aimed: bool) -> None:
    """Keep an empty on the live centre, turned like the followed frame or like the camera."""
    definition, tracked = RigDefinition(), anchors(camera)
    _centre(definition, probe, camera, tracked, {})
    _follow(definition, probe, camera, tracked)
    if aimed:
        _angles(definition, camera, tracked[0].obj, planned=False)
    _apply(probe, definition)


def _apply(owner: Object, definition: RigDefinition) -> None:
    def is_ours(path: str) -> bool:
        return is_rig_path(path) and not solved.is_curve(path)

    wanted = {
        path.split('"')[1] for path, _ in definition.drivers if path.startswith(f'["{INTERMEDIATE}')
    }
    present = {name for name in owner.keys() if name.startswith(INTERMEDIATE)}
    for name in wanted - present:
        owner[name] = (0.0, 0.0, 0.0)
    apply_constraints(owner, definition)
    apply_drivers(owner, definition, is_ours)
    for name in present - wanted:
        del owner[name]


def _transform(definition: RigDefinition, name: str, target: Object, **settings: Any) -> str:
    """A Transformation with an empty source range, which yields its `to_min` values."""
    return definition.constrain(name, "TRANSFORM", target=target, **settings)


def _rotation(
    definition: RigDefinition, name: str, target: Object, mix: str, **settings: Any
) -> str:
    return _transform(
        definition,
        name,
        target,
        map_to="ROTATION",
        mix_mode_rot=mix,
        to_euler_order="XYZ",
        **settings,
    )


def _control(definition: RigDefinition, camera: Object, name: str, index: str = "") -> str:
    return definition.read(camera, controls.path(name) + index)


def _product(
    definition: RigDefinition, obj: Object, matrix: str, vector: Sequence[str], row: int
) -> str:
    terms = [
        definition.read(obj, f"{matrix}[{column}][{row}]") + ("" if factor == "1" else f"*{factor}")
        for column, factor in enumerate(vector)
        if factor != "0"
    ]
    return "+".join(terms) or "0"


def _to_world(
    definition: RigDefinition, owner: Object, name: str, anchor: Anchor, vector: Sequence[str]
) -> list[str]:
    """A homogeneous vector through the anchor's whole matrix, shear included."""
    if anchor.bone:
        matrix = f'pose.bones["{bpy.utils.escape_identifier(anchor.bone)}"].matrix'
        path = f'["{INTERMEDIATE}{name}"]'
        for row in range(3):
            definition.drive(path, _product(definition, anchor.obj, matrix, vector, row), row)
        vector = [*(definition.read(owner, f"{path}[{row}]") for row in range(3)), vector[3]]
    return [_product(definition, anchor.obj, "matrix_world", vector, row) for row in range(3)]


def _centre(
    definition: RigDefinition,
    owner: Object,
    camera: Object,
    tracked: list[Anchor],
    eye: dict[int, str],
) -> None:
    first = tracked[0]
    pan = [_control(definition, camera, "pan", f"[{index}]") for index in range(3)]
    local = [f"({number(a)}+{b})" if a else b for a, b in zip(first.centre, pan, strict=True)]
    centre = _to_world(definition, owner, "centre", first, [*local, "1"])
    for second in tracked[1:]:
        other = _to_world(definition, owner, "second", second, [*map(number, second.centre), "1"])
        blend = _control(definition, camera, "target_blend")
        centre = [f"lerp({a},{b},{blend})" for a, b in zip(centre, other, strict=True)]
    path = _transform(definition, "Centre", first.obj, map_to="LOCATION", mix_mode="REPLACE")
    for index, axis in enumerate("xyz"):
        extra = f"+{eye[index]}" if index in eye else ""
        definition.drive(f"{path}.to_min_{axis}", centre[index] + extra)


def _follow(
    definition: RigDefinition, owner: Object, camera: Object, tracked: list[Anchor]
) -> None:
    follow = settings_of(camera).follow
    if follow == "FULL":
        for name, anchor in zip(("Rotation", "Second Rotation"), tracked, strict=False):
            for path in _full_rotation(definition, name, anchor):
                if anchor is not tracked[0]:
                    definition.drive(
                        f"{path}.influence", _control(definition, camera, "target_blend")
                    )
    elif follow == "HEADING":
        path = _rotation(definition, "Heading", tracked[0].obj, "REPLACE")
        definition.drive(f"{path}.to_min_z_rot", _heading(definition, owner, camera, tracked))
    else:
        _rotation(definition, "Level", tracked[0].obj, "REPLACE")


def _full_rotation(definition: RigDefinition, name: str, anchor: Anchor) -> list[str]:
    # Of a mirrored matrix, Blender copies a true rotation only with X inverted. That is the
    # matrix with its Y axis reversed, where we want forward and up kept and X reversed.
    mirrored = anchor.is_mirrored
    correction = anchor.rest
    if mirrored:
        correction = Matrix.Diagonal((1, -1, 1)) @ correction @ Matrix.Diagonal((-1, 1, 1))
    copy = definition.constrain(
        name,
        "COPY_ROTATION",
        target=anchor.obj,
        subtarget=anchor.bone,
        euler_order="XYZ",
        invert_x=mirrored,
    )
    angles = {f"to_min_{axis}_rot": correction.to_euler()[i] for i, axis in enumerate("xyz")}
    return [copy, _rotation(definition, f"{name} at Rest", anchor.obj, "AFTER", **angles)]


def _heading(
    definition: RigDefinition, owner: Object, camera: Object, tracked: list[Anchor]
) -> str:
    headings = []
    for index, anchor in enumerate(tracked):
        angle = anchor.heading_axis
        axis = anchor.level_axis(angle)
        vector = [*(number(round(axis[i], 6)) for i in range(3)), "0"]
        x, y, _ = _to_world(definition, owner, f"axis_{index}", anchor, vector)
        headings.append(f"atan2({y},{x})-{number(angle)}")
    if len(headings) == 1:
        return headings[0]
    path = f'["{INTERMEDIATE}headings"]'
    for index, heading in enumerate(headings):
        definition.drive(path, heading, index)
    a, b = (definition.read(owner, f"{path}[{index}]") for index in range(2))
    return f"{a}+{_control(definition, camera, 'target_blend')}*atan2(sin({b}-{a}),cos({b}-{a}))"


def _angles(definition: RigDefinition, camera: Object, target: Object, *, planned: bool) -> None:
    """The orbit's angles; if `planned`, with what Avoid adds to them."""
    settings = settings_of(camera)
    azimuth = _control(definition, camera, "azimuth")
    tilt = f"pi/2-{_control(definition, camera, 'elevation')}"
    if planned and solved.has(camera, "swing"):
        azimuth += f"+{definition.read(camera, solved.SWING_PATH)}"
    if planned and solved.has(camera, "rise"):
        tilt += f"-{definition.read(camera, solved.RISE_PATH)}"
    if settings.turns:
        start, end = frame_range(camera)
        share = f"(frame-{number(start)})/{end + 1 - start}"
        azimuth += f"+2*pi*fmod({number(settings.turns)}*{share},1)"
    path = _rotation(definition, "Angles", target, "AFTER")
    definition.drive(f"{path}.to_min_x_rot", tilt)
    definition.drive(f"{path}.to_min_z_rot", azimuth)
    path = _rotation(definition, "Roll", target, "AFTER")
    definition.drive(f"{path}.to_min_z_rot", _control(definition, camera, "roll"))
