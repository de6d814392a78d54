"""The rig's mathematics, as constraints and drivers on the camera itself.

The stack finds the centre, turns to the target's frame, turns by the orbit's angles, and then
backs away along the line of sight. With no helper objects, a rig is copied, appended and deleted
like any other camera.
"""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import Object, Scene
from mathutils import Matrix

from ...common.blender import arguments, curves
from ...common.blender.rig_paths import PREFIX, STAGE, is_rig_path
from . import controls, optics, solved
from .anchoring import PREFIXES, Anchor, anchors, has_bone
from .definition import Circuit, apply_constraints, apply_drivers, number

BACK_AWAY = f"{PREFIX}Distance"
# Disabled constraints, which only keep track of what a bone is called.
_BONE_NAMES = ("Bone Name", "Second Bone Name")


def wire(camera: Object, scene: Scene) -> None:
    """Make the camera's constraints and drivers fit its settings. It writes only what differs."""
    controls.ensure(camera)
    optics.wire(camera)
    circuit = Circuit()
    if tracked := anchors(camera):
        target = tracked[0].obj
        for name, anchor in zip(_BONE_NAMES, tracked, strict=False):
            if anchor.bone:
                named = {"target": anchor.obj, "subtarget": anchor.bone}
                circuit.constrain(name, "COPY_LOCATION", enabled=False, **named)
        eye = optics.eye_offset(circuit, camera, scene)
        _transform(circuit, "Scale", target, map_to="SCALE", mix_mode_scale="REPLACE")
        _centre(circuit, camera, camera, tracked, eye)
        _follow(circuit, camera, camera, tracked)
        _angles(circuit, camera, target)
        if solved.has(camera, "shift"):
            _transform(circuit, solved.SHIFT, target, map_to="LOCATION", mix_mode="ADD")
        if solved.has(camera, "turn"):
            _rotation(circuit, solved.TURN, target, "BEFORE")
        # A Pivot adds offset − rotation × offset. `_centre` has taken the first term off again.
        pivot = circuit.constrain(
            "Distance", "PIVOT", rotation_range="ALWAYS_ACTIVE", use_relative_location=True
        )
        for index, expression in eye.items():
            circuit.drive(f"{pivot}.offset", f"-{expression}", index)
        offset: Any = getattr(camera.constraints.get(BACK_AWAY), "offset", (0, 0))
        if 0 not in eye and any(offset[:2]):
            offset[:2] = 0, 0
    _apply(camera, circuit)


def follow_renamed_bones(camera: Object) -> None:
    """Blender renames a bone in constraints, but not in our settings, nor always in drivers."""
    settings = controls.settings_of(camera)
    for prefix, name in zip(PREFIXES, _BONE_NAMES, strict=True):
        keeper: Any = camera.constraints.get(PREFIX + name)
        obj, bone = getattr(settings, f"{prefix}target"), getattr(settings, f"{prefix}bone")
        is_same_object = keeper and obj and keeper.target == obj
        if (
            is_same_object
            and bone not in ("", keeper.subtarget)
            and has_bone(obj, keeper.subtarget)
        ):
            arguments.assign(settings, {f"{prefix}bone": keeper.subtarget})
            # Where Blender has renamed it in them, the drivers may have failed in between.
            for curve in curves.drivers(camera):
                if curve.data_path.startswith(f'["{STAGE}'):
                    curve.driver.is_valid = True
            camera.update_tag()


def wire_probe(probe: Object, camera: Object, *, aimed: bool) -> None:
    """Keep an empty on the live centre, turned like the followed frame or like the camera."""
    circuit, tracked = Circuit(), anchors(camera)
    _centre(circuit, probe, camera, tracked, {})
    _follow(circuit, probe, camera, tracked)
    if aimed:
        _angles(circuit, camera, tracked[0].obj)
    _apply(probe, circuit)


def _apply(owner: Object, circuit: Circuit) -> None:
    def is_ours(path: str) -> bool:
        return is_rig_path(path) and not solved.is_curve(path)

    stages = {path.split('"')[1] for path, _ in circuit.drivers if path.startswith(f'["{STAGE}')}
    held = {name for name in owner.keys() if name.startswith(STAGE)}
    for name in stages - held:
        owner[name] = (0.0, 0.0, 0.0)
    apply_constraints(owner, circuit)
    apply_drivers(owner, circuit, is_ours)
    for name in held - stages:
        del owner[name]


def _transform(circuit: Circuit, name: str, target: Object, **settings: Any) -> str:
    """A Transformation with an empty source range, which yields its `to_min` values."""
    return circuit.constrain(name, "TRANSFORM", target=target, **settings)


def _rotation(circuit: Circuit, name: str, target: Object, mix: str, **settings: Any) -> str:
    return _transform(
        circuit, name, target, map_to="ROTATION", mix_mode_rot=mix, to_euler_order="XYZ", **settings
    )


def _control(circuit: Circuit, camera: Object, name: str, index: str = "") -> str:
    return circuit.read(camera, controls.path(name) + index)


def _product(circuit: Circuit, obj: Object, matrix: str, vector: Sequence[str], row: int) -> str:
    terms = [
        circuit.read(obj, f"{matrix}[{column}][{row}]") + ("" if factor == "1" else f"*{factor}")
        for column, factor in enumerate(vector)
        if factor != "0"
    ]
    return "+".join(terms) or "0"


def _to_world(
    circuit: Circuit, owner: Object, stage: str, anchor: Anchor, vector: Sequence[str]
) -> list[str]:
    """A homogeneous vector through the anchor's whole matrix, shear included."""
    if anchor.bone:
        matrix = f'pose.bones["{bpy.utils.escape_identifier(anchor.bone)}"].matrix'
        path = f'["{STAGE}{stage}"]'
        for row in range(3):
            circuit.drive(path, _product(circuit, anchor.obj, matrix, vector, row), row)
        vector = [*(circuit.read(owner, f"{path}[{row}]") for row in range(3)), vector[3]]
    return [_product(circuit, anchor.obj, "matrix_world", vector, row) for row in range(3)]


def _centre(
    circuit: Circuit, owner: Object, camera: Object, tracked: list[Anchor], eye: dict[int, str]
) -> None:
    first = tracked[0]
    pan = [_control(circuit, camera, "pan", f"[{index}]") for index in range(3)]
    local = [f"({number(a)}+{b})" if a else b for a, b in zip(first.centre, pan, strict=True)]
    centre = _to_world(circuit, owner, "centre", first, [*local, "1"])
    for second in tracked[1:]:
        other = _to_world(circuit, owner, "second", second, [*map(number, second.centre), "1"])
        blend = _control(circuit, camera, "target_blend")
        centre = [f"lerp({a},{b},{blend})" for a, b in zip(centre, other, strict=True)]
    path = _transform(circuit, "Centre", first.obj, map_to="LOCATION", mix_mode="REPLACE")
    for index, axis in enumerate("xyz"):
        extra = f"+{eye[index]}" if index in eye else ""
        circuit.drive(f"{path}.to_min_{axis}", centre[index] + extra)


def _follow(circuit: Circuit, owner: Object, camera: Object, tracked: list[Anchor]) -> None:
    follow = controls.settings_of(camera).follow
    if follow == "FULL":
        for name, anchor in zip(("Rotation", "Second Rotation"), tracked, strict=False):
            for path in _full_rotation(circuit, name, anchor):
                if anchor is not tracked[0]:
                    circuit.drive(f"{path}.influence", _control(circuit, camera, "target_blend"))
    elif follow == "HEADING":
        path = _rotation(circuit, "Heading", tracked[0].obj, "REPLACE")
        circuit.drive(f"{path}.to_min_z_rot", _heading(circuit, owner, camera, tracked))
    else:
        _rotation(circuit, "Level", tracked[0].obj, "REPLACE")


def _full_rotation(circuit: Circuit, name: str, anchor: Anchor) -> list[str]:
    # Of a mirrored matrix, Blender copies a true rotation only with X inverted. That is the
    # matrix with its Y axis reversed, where we want forward and up kept and X reversed.
    mirrored = anchor.is_mirrored
    correction = anchor.rest
    if mirrored:
        correction = Matrix.Diagonal((1, -1, 1)) @ correction @ Matrix.Diagonal((-1, 1, 1))
    copy = circuit.constrain(
        name,
        "COPY_ROTATION",
        target=anchor.obj,
        subtarget=anchor.bone,
        euler_order="XYZ",
        invert_x=mirrored,
    )
    angles = {f"to_min_{axis}_rot": correction.to_euler()[i] for i, axis in enumerate("xyz")}
    return [copy, _rotation(circuit, f"{name} at Rest", anchor.obj, "AFTER", **angles)]


def _heading(circuit: Circuit, owner: Object, camera: Object, tracked: list[Anchor]) -> str:
    headings = []
    for index, anchor in enumerate(tracked):
        angle = anchor.heading_axis
        axis = anchor.level_axis(angle)
        vector = [*(number(round(axis[i], 6)) for i in range(3)), "0"]
        x, y, _ = _to_world(circuit, owner, f"axis_{index}", anchor, vector)
        headings.append(f"atan2({y},{x})-{number(angle)}")
    if len(headings) == 1:
        return headings[0]
    path = f'["{STAGE}headings"]'
    for index, heading in enumerate(headings):
        circuit.drive(path, heading, index)
    a, b = (circuit.read(owner, f"{path}[{index}]") for index in range(2))
    return f"{a}+{_control(circuit, camera, 'target_blend')}*atan2(sin({b}-{a}),cos({b}-{a}))"


def _angles(circuit: Circuit, camera: Object, target: Object) -> None:
    settings = controls.settings_of(camera)
    azimuth = _control(circuit, camera, "azimuth")
    if settings.turns:
        start, end = controls.frame_range(camera)
        share = f"(frame-{number(start)})/{end + 1 - start}"
        azimuth += f"+2*pi*fmod({number(settings.turns)}*{share},1)"
    path = _rotation(circuit, "Angles", target, "AFTER")
    circuit.drive(f"{path}.to_min_x_rot", f"pi/2-{_control(circuit, camera, 'elevation')}")
    circuit.drive(f"{path}.to_min_z_rot", azimuth)
    path = _rotation(circuit, "Roll", target, "AFTER")
    circuit.drive(f"{path}.to_min_z_rot", _control(circuit, camera, "roll"))
