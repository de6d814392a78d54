"""The rig's mathematics, as constraints and drivers on the camera itself.

The constraint stack finds the centre, turns to the target's frame, turns by the orbit's angles,
backs away along the line of sight, and shakes. Having no helper objects in the scene, a rig is
copied, appended and deleted like any other camera.
"""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...common.blender import arguments, curves
from ...common.blender.rig_paths import INTERMEDIATE, PREFIX, is_rig_path
from .. import controls
from ..settings import settings_of
from . import jolts, optics, pan, shake, solved, spin, subject, turn
from .anchoring import PREFIXES, Anchor, anchors, has_bone
from .definition import RigDefinition, apply_constraints, apply_drivers, number, weighted_sum

BACK_AWAY = f"{PREFIX}Distance"
ANGLES, ROLL = f"{PREFIX}Angles", f"{PREFIX}Roll"
_LOCATION_ONLY = {f"use_{part}_{axis}": False for part in ("rotation", "scale") for axis in "xyz"}
# Disabled constraints, whose only use is that Blender updates them when a bone is renamed.
_BONE_NAMES = ("Bone Name", "Second Bone Name")


def sync(camera: Object, scene: Scene) -> None:
    """Make the camera's constraints and drivers fit its settings. It writes only what differs."""
    controls.ensure(camera)
    optics.sync(camera)
    spin.sync(camera, scene)
    definition = RigDefinition()
    if tracked := anchors(camera):
        target = tracked[0].obj
        for name, anchor in zip(_BONE_NAMES, tracked, strict=False):
            if anchor.bone:
                named = {"target": anchor.obj, "subtarget": anchor.bone}
                definition.constrain(name, "COPY_LOCATION", enabled=False, **named)
        # The next constraints undo all that this one does. It makes G and R start from the pose
        # that is seen, where they would otherwise start from the camera's own transform.
        definition.constrain("Handle", "CHILD_OF", target=target, **_LOCATION_ONLY)
        eye = optics.eye_offset(definition, camera, scene)
        definition.transform("Scale", target, map_to="SCALE", mix_mode_scale="REPLACE")
        _centre(definition, camera, camera, tracked, eye)
        _follow(definition, camera, camera, tracked)
        _angles(definition, camera, target, planned=True)
        if solved.has(camera, "shift"):
            definition.transform(solved.SHIFT, target, map_to="LOCATION", mix_mode="ADD")
        if solved.has(camera, "turn"):
            definition.rotate(solved.TURN, target, "BEFORE")
        # A Pivot adds offset − rotation × offset. `_centre` cancels the first term in advance.
        pivot = definition.constrain(
            "Distance", "PIVOT", rotation_range="ALWAYS_ACTIVE", use_relative_location=True
        )
        for index, expression in eye.items():
            definition.drive(f"{pivot}.offset", f"-{expression}", index)
        offset: Any = getattr(camera.constraints.get(BACK_AWAY), "offset", (0, 0))
        if 0 not in eye and any(offset[:2]):
            offset[:2] = 0, 0
        shake.define(definition, camera, target, scene)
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
        return is_rig_path(path) and not (solved.is_curve(path) or jolts.is_curve(path))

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


def _staged(
    definition: RigDefinition, owner: Object, name: str, expressions: Sequence[str]
) -> list[str]:
    """Variables that hold up to three expressions' values, which keeps the next ones short."""
    path = f'["{INTERMEDIATE}{name}"]'
    for index, expression in enumerate(expressions):
        definition.drive(path, expression, index)
    return [definition.read(owner, f"{path}[{index}]") for index in range(len(expressions))]


def _to_world(
    definition: RigDefinition, owner: Object, name: str, anchor: Anchor, vector: Sequence[str]
) -> list[str]:
    """A homogeneous vector through the anchor's whole matrix, shear included."""
    if anchor.bone:
        matrix = f'pose.bones["{bpy.utils.escape_identifier(anchor.bone)}"].matrix'
        posed = [_product(definition, anchor.obj, matrix, vector, row) for row in range(3)]
        vector = [*_staged(definition, owner, name, posed), vector[3]]
    return [_product(definition, anchor.obj, "matrix_world", vector, row) for row in range(3)]


def _centre(
    definition: RigDefinition,
    owner: Object,
    camera: Object,
    tracked: list[Anchor],
    eye: dict[int, str],
) -> None:
    first = tracked[0]
    local = _local_pan(definition, owner, camera)
    if table := settings_of(camera).turntable:
        centre = _unspun_centre(definition, owner, camera, table, first, local)
    else:
        local = [f"({number(a)}+{b})" if a else b for a, b in zip(first.centre, local, strict=True)]
        centre = _to_world(definition, owner, "centre", first, [*local, "1"])
    for second in tracked[1:]:
        other = _to_world(definition, owner, "second", second, [*map(number, second.centre), "1"])
        blend = _control(definition, camera, "target_blend")
        centre = [f"lerp({a},{b},{blend})" for a, b in zip(centre, other, strict=True)]
    path = definition.transform("Centre", first.obj, map_to="LOCATION", mix_mode="REPLACE")
    for index, axis in enumerate("xyz"):
        extra = f"+{eye[index]}" if index in eye else ""
        definition.drive(f"{path}.to_min_{axis}", centre[index] + extra)


def _local_pan(definition: RigDefinition, owner: Object, camera: Object) -> list[str]:
    """Pan, in the target's or the bone's own space."""
    values = [_control(definition, camera, "pan", f"[{index}]") for index in range(3)]
    axes = pan.axes(camera)
    if np.array_equal(axes, np.eye(3)):
        return values
    return _staged(definition, owner, "pan", [weighted_sum(row, values) for row in axes])


def _unspun_centre(
    definition: RigDefinition,
    owner: Object,
    camera: Object,
    table: Object,
    anchor: Anchor,
    local_pan: list[str],
) -> list[str]:
    """The subject's middle, which is on the turntable's axis, plus Pan with the spin taken out."""
    if subject.group_members(camera):
        middle = [definition.read(table, f"{spin.AXIS_PATH}[{index}]") for index in range(3)]
    else:
        middle = _to_world(definition, owner, "centre", anchor, [*map(number, anchor.centre), "1"])
    spun = _to_world(definition, owner, "posed_pan", anchor, [*local_pan, "0"])
    x, y, z = _staged(definition, owner, "spun_pan", spun)
    angle = definition.read(table, spin.ANGLE_PATH)
    steps = f"{x}*cos({angle})+{y}*sin({angle})", f"{y}*cos({angle})-{x}*sin({angle})", z
    return [f"{a}+{b}" for a, b in zip(middle, steps, strict=True)]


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
            if anchor is tracked[0] and (table := settings_of(camera).turntable):
                path = definition.rotate("Unspin", anchor.obj, "BEFORE")
                angle = definition.read(table, spin.ANGLE_PATH)
                definition.drive(f"{path}.to_min_z_rot", f"-{angle}")
    elif follow == "HEADING":
        path = definition.rotate("Heading", tracked[0].obj, "REPLACE")
        definition.drive(f"{path}.to_min_z_rot", _heading(definition, owner, camera, tracked))
    else:
        definition.rotate("Level", tracked[0].obj, "REPLACE")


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
    return [copy, definition.rotate(f"{name} at Rest", anchor.obj, "AFTER", **angles)]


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
    if table := settings_of(camera).turntable:
        headings[0] += f"-{definition.read(table, spin.ANGLE_PATH)}"
    if len(headings) == 1:
        return headings[0]
    a, b = _staged(definition, owner, "headings", headings)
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
    if settings.turns and not settings.turntable:
        azimuth += f"+{turn.expression(camera)}"
    path = definition.rotate("Angles", target, "AFTER")
    definition.drive(f"{path}.to_min_x_rot", tilt)
    definition.drive(f"{path}.to_min_z_rot", azimuth)
    path = definition.rotate("Roll", target, "AFTER")
    definition.drive(f"{path}.to_min_z_rot", _control(definition, camera, "roll"))
