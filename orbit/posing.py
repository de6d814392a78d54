"""Changes a rig's settings so that its camera comes to a wanted place on the current frame."""

import math
from typing import Any

import bpy
from bpy.types import Depsgraph, Object
from mathutils import Euler, Matrix, Vector

from .rig import anchoring, drivers, pan, shake
from .settings import settings_of

# Smaller angles, and smaller shares of the distance, are rounding errors.
_LEAST = 1e-5


def eye_and_centre(camera: Object) -> tuple[Vector, Vector]:
    """Both without the shake."""
    pose, offset = _steady(camera, bpy.context.evaluated_depsgraph_get())
    return pose.translation, pose @ offset


def move_centre(camera: Object, step: Vector, depsgraph: Depsgraph | None = None) -> None:
    """Pan by a step in world space."""
    matrix = pan.to_world(camera, depsgraph or bpy.context.evaluated_depsgraph_get())
    settings = settings_of(camera)
    # The pan belongs to the first target, and fades out with it.
    weight = 1 - settings.target_blend if len(anchoring.anchors(camera)) > 1 else 1
    if weight > 0.01:
        settings.pan = settings.pan + matrix.inverted_safe() @ step / weight


def move_eye(camera: Object, wanted: Vector) -> None:
    """Set azimuth, elevation and distance, around the centre as it is."""
    settings = settings_of(camera)
    for _ in range(8):  # with the subject off centre, each round comes closer
        depsgraph = bpy.context.evaluated_depsgraph_get()
        pose, offset = _steady(camera, depsgraph)
        eye, centre = pose.translation, pose @ offset
        now, then = eye - centre, wanted - centre
        if not (now.length and then.length) or (wanted - eye).length < _LEAST * then.length:
            return
        _, tilt, roll = _angles(camera, depsgraph)
        back = pose.to_3x3() @ Vector((0, 0, 1))
        back.rotate(now.rotation_difference(then))
        # Into the frame in which the present azimuth is 0.
        x, y, z = (_rotation(0, tilt, roll) @ pose.to_3x3().transposed() @ back)[:]
        settings.azimuth += math.atan2(x, -y)
        settings.elevation += math.atan2(z, math.hypot(x, y)) - (math.pi / 2 - tilt)
        settings.distance *= then.length / now.length


def move_camera(camera: Object, wanted: Matrix, depsgraph: Depsgraph) -> None:
    """Give the camera a whole pose. The centre moves as little as that allows.

    It evaluates nothing, so a handler may call it.
    """
    settings = settings_of(camera)
    pose, offset = _steady(camera, depsgraph)
    shaken, wanted = wanted, shake.steadied(camera.evaluated_get(depsgraph), wanted)
    centre = pose @ offset
    before = _angles(camera, depsgraph)
    turned = _rotation(*before) @ pose.to_3x3().transposed() @ wanted.to_3x3()
    after = _nearest_angles(turned, before)
    for name, sign, a, b in zip(
        ("azimuth", "elevation", "roll"), (1, -1, 1), before, after, strict=True
    ):
        if abs(b - a) > _LEAST:
            setattr(settings, name, getattr(settings, name) + sign * (b - a))
    factor = (wanted.inverted() @ centre).z / offset.z
    if factor > 0.05 and abs(factor - 1) > _LEAST:  # else the camera has turned its back on it
        settings.distance *= factor
        offset *= factor
        # The eye's shake grows with the distance.
        wanted.translation = shaken.translation.lerp(wanted.translation, factor)
    step = wanted @ offset - centre
    if step.length > _LEAST * offset.length:
        move_centre(camera, step, depsgraph)


def _steady(camera: Object, depsgraph: Depsgraph) -> tuple[Matrix, Vector]:
    """The camera's pose without the shake, and the centre in that pose's space."""
    rig: Any = camera.evaluated_get(depsgraph)
    return shake.steadied(rig, rig.matrix_world), rig.constraints[drivers.BACK_AWAY].offset.copy()


def _angles(camera: Object, depsgraph: Depsgraph) -> tuple[float, float, float]:
    """Azimuth, tilt from looking straight down, and roll, with the turn and Avoid's share."""
    stack: Any = camera.evaluated_get(depsgraph).constraints
    angles = stack[drivers.ANGLES]
    return angles.to_min_z_rot, angles.to_min_x_rot, stack[drivers.ROLL].to_min_z_rot


def _rotation(azimuth: float, tilt: float, roll: float) -> Matrix:
    return Euler((tilt, 0, azimuth)).to_matrix() @ Matrix.Rotation(roll, 3, "Z")


def _nearest_angles(rotation: Matrix, near: tuple[float, float, float]) -> list[float]:
    """Of the angles that give a rotation, those that differ least from the present ones."""

    def changes(roll: float) -> list[float]:
        level = rotation @ Matrix.Rotation(-roll, 3, "Z")
        found = math.atan2(level[1][0], level[0][0]), math.atan2(level[2][1], level[2][2]), roll
        return [math.remainder(b - a, math.tau) for a, b in zip(near, found, strict=True)]

    x, y, _ = rotation[2][:]
    # At a pole, the azimuth alone can give any rotation.
    rolls = [math.atan2(x, y), math.atan2(-x, -y)] if math.hypot(x, y) > 1e-4 else [near[2]]
    least = min(map(changes, rolls), key=lambda steps: sum(map(abs, steps)))
    return [angle + step for angle, step in zip(near, least, strict=True)]
