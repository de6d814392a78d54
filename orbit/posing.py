"""Changes a rig's settings so that its camera comes to a wanted place on the current frame."""

import math
from typing import cast

import bpy
from bpy.types import Object, PivotConstraint
from mathutils import Matrix, Vector

from .rig import anchoring, drivers
from .settings import settings_of


def eye_and_centre(camera: Object) -> tuple[Vector, Vector]:
    rig = _evaluated(camera)
    eye = rig.matrix_world.translation.copy()
    pivot = cast(PivotConstraint, rig.constraints[drivers.BACK_AWAY])
    return eye, eye + rig.matrix_world.to_3x3() @ pivot.offset


def move_centre(camera: Object, step: Vector) -> None:
    """Pan by a step in world space."""
    tracked = anchoring.anchors(camera)
    matrix = tracked[0].matrix(bpy.context.evaluated_depsgraph_get())
    settings = settings_of(camera)
    # The pan belongs to the first target, and fades out with it.
    weight = 1 - settings.target_blend if len(tracked) > 1 else 1
    if weight > 0.01:
        settings.pan = settings.pan + matrix.to_3x3().inverted_safe() @ step / weight


def move_eye(camera: Object, wanted: Vector) -> None:
    """Set azimuth, elevation and distance, around the centre as it is."""
    settings = settings_of(camera)
    for _ in range(8):  # with the subject off centre, each round comes closer
        eye, centre = eye_and_centre(camera)
        now, then = eye - centre, wanted - centre
        if not (now.length and then.length) or (wanted - eye).length < 1e-5 * then.length:
            return
        # Into the frame in which the present azimuth is 0.
        untilt = Matrix.Rotation(math.pi / 2 - settings.elevation, 3, "X")
        unroll = Matrix.Rotation(settings.roll, 3, "Z")
        to_level = untilt @ unroll @ _evaluated(camera).matrix_world.to_3x3().transposed()
        back = Vector((0, 0, 1)) @ _evaluated(camera).matrix_world.to_3x3().transposed()
        back.rotate(now.rotation_difference(then))
        x, y, z = (to_level @ back)[:]
        settings.azimuth += math.atan2(x, -y)
        settings.elevation = math.atan2(z, math.hypot(x, y))
        settings.distance *= then.length / now.length


def _evaluated(camera: Object) -> Object:
    return camera.evaluated_get(bpy.context.evaluated_depsgraph_get())
