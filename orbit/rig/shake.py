"""Hand-held wobble, as sums of sines that act on the finished pose."""

import math
import random
from typing import Any

from bpy.types import Object, Scene
from mathutils import Euler, Matrix, Vector

from ...common.blender import curves
from ...common.blender.rig_paths import PREFIX
from .. import controls
from ..settings import frame_range, settings_of
from . import jolts, optics, turn
from .definition import RigDefinition, number

# The eye's RMS offset, as a share of the angle times the distance.
SHIFT = 0.25
_AIM, _PLACE, _JOLT = "Shake", "Shake Shift", "Jolt"
# The frequency at a speed of 1, in hertz, and the amplitude: slow sway with a little tremor.
_WAVES = ((0.35, 1.0), (0.7, 0.8), (1.15, 0.5), (2.1, 0.2), (3.9, 0.07))
# How the angle's variance is shared among pitch, yaw and roll.
_VARIANCES = (0.45, 0.5, 0.05)
_JOLT_HERTZ = 6.5


def define(definition: RigDefinition, camera: Object, target: Object, scene: Scene) -> None:
    """Add the constraints for those of Shake and Jolt that are in use."""
    fps = scene.render.fps / scene.render.fps_base
    distance, dolly, ortho = optics.factors(definition, camera)
    # A zoom narrows the view, so pitch and yaw shrink with it and the picture shakes as much.
    zoom = f"/(1{dolly}{ortho})" if dolly else ""
    if controls.in_use(camera, "shake"):
        amount = definition.read(camera, controls.path("shake"))
        chance = random.Random(settings_of(camera).shake_seed)
        aim = definition.rotate(_AIM, target, "AFTER")
        for axis, variance in zip("xyz", _VARIANCES, strict=True):
            wobble = f"{amount}*{_wobble(camera, fps, chance, math.sqrt(variance))}"
            definition.drive(f"{aim}.to_min_{axis}_rot", wobble + ("" if axis == "z" else zoom))
        place = definition.transform(_PLACE, target, map_to="LOCATION", mix_mode="ADD")
        for axis in "xyz":
            wobble = _wobble(camera, fps, chance, SHIFT / math.sqrt(3))
            definition.drive(f"{place}.to_min_{axis}", f"{amount}*{distance}*{wobble}")
    if jolts.has(camera):
        amount = definition.read(camera, controls.path("jolt"))
        amount += f"*{definition.read(camera, jolts.PATH)}{zoom}"
        rate = math.tau * _JOLT_HERTZ / fps
        phase = f"{number(rate)}*frame+1.2*sin({number(0.37 * rate)}*frame)"
        jolt = definition.rotate(_JOLT, target, "AFTER")
        definition.drive(f"{jolt}.to_min_x_rot", f"{amount}*cos({phase})")
        definition.drive(f"{jolt}.to_min_y_rot", f"{amount}*0.6*sin({phase})")


def reach(camera: Object) -> float:
    """The greatest angle by which the camera pitches or yaws, on any frame."""
    return 2 * _greatest(camera, "shake") + _greatest(camera, "jolt")


def steadied(rig: Object, pose: Matrix) -> Matrix:
    """A pose of an evaluated rig, with this frame's wobble and jolt taken out."""
    stack: Any = rig.constraints
    location, rotation = pose.translation.copy(), pose.to_3x3().normalized()
    for name in (_JOLT, _AIM):
        if held := stack.get(PREFIX + name):
            angles = Euler([getattr(held, f"to_min_{axis}_rot") for axis in "xyz"])
            rotation = rotation @ angles.to_matrix().transposed()
    if held := stack.get(PREFIX + _PLACE):
        location -= Vector([getattr(held, f"to_min_{axis}") for axis in "xyz"])
    return Matrix.Translation(location[:]) @ rotation.to_4x4()


def _wobble(camera: Object, fps: float, chance: random.Random, rms: float) -> str:
    """An expression that wanders about 0. Where the turn loops, so does it."""
    start, end = frame_range(camera)
    length, cycles = end + 1 - start, 0
    scale = rms / math.sqrt(sum(amplitude**2 for _, amplitude in _WAVES) / 2)
    terms = []
    for hertz, amplitude in _WAVES:
        per_frame = hertz * settings_of(camera).shake_speed * chance.uniform(0.85, 1.15) / fps
        if turn.loops(camera):
            cycles = max(round(per_frame * length), cycles + 1)
            per_frame = cycles / length
        angle = f"{number(math.tau * per_frame)}*frame+{chance.uniform(0, math.tau):.2f}"
        terms.append(f"{scale * amplitude:.4f}*sin({angle})")
    return f"({'+'.join(terms)})"


def _greatest(camera: Object, name: str) -> float:
    keyed = (curve for curve in curves.keyed(camera) if curve.data_path == controls.path(name))
    values = [point.co.y for curve in keyed for point in curve.keyframe_points]
    return max(map(abs, values or [controls.read(camera, name)]))
