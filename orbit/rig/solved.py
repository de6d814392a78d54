"""The result of a solve, kept as curves that offset the live rig.

Each is the curve of a driver that reads the frame number. That keeps it out of the camera's
action, which is the user's, and has it copied along with the camera.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from bpy.types import FCurve, Object

from ...common.blender import bulk, scratch
from ...common.blender.rig_paths import SOLVED
from ...common.maths.arrays import Floats
from .definition import constraint_path, driven_path, new_driver

# Offsets to the location and the rotation, a factor on the distance, offsets to azimuth and
# elevation, and a factor on the focal length. These words are saved in a rig's signature.
Kind = Literal["shift", "turn", "pull", "swing", "rise", "zoom"]

SHIFT = "Solved Shift"
TURN = "Solved Turn"
# The kinds that are custom properties for other drivers to read, and their values at rest.
_PROPERTIES: dict[Kind, float] = {"pull": 1.0, "swing": 0.0, "rise": 0.0, "zoom": 1.0}
PULL_PATH, SWING_PATH, RISE_PATH, ZOOM_PATH = (f'["{SOLVED}{kind}"]' for kind in _PROPERTIES)
_PATHS: dict[Kind, list[str]] = {
    "shift": [f"{constraint_path(SHIFT)}.to_min_{axis}" for axis in "xyz"],
    "turn": [f"{constraint_path(TURN)}.to_min_{axis}_rot" for axis in "xyz"],
    **{kind: [driven_path(f'["{SOLVED}{kind}"]')] for kind in _PROPERTIES},
}
# Each frame is sampled at its thirds. Four samples fix one Bézier segment, so an offset cancels
# keyed motion between the frames as well as on them.
STEPS = 3


class Curves(NamedTuple):
    """Values (samples, channels) from the rig's first frame on, `STEPS` to a frame."""

    values: Floats
    loops: bool = False
    # The frames, from 0, whose value is held until the next, because the shot cuts there.
    cuts: Sequence[int] = ()


def is_curve(path: str) -> bool:
    return any(path in paths for paths in _PATHS.values())


def has(camera: Object, kind: Kind) -> bool:
    animation = camera.animation_data
    return bool(animation and animation.drivers.find(_PATHS[kind][0]))


def kinds(camera: Object) -> list[Kind]:
    return [kind for kind in _PATHS if has(camera, kind)]


def store(camera: Object, start: int, result: dict[Kind, Curves]) -> None:
    """Replace all the solved curves. The rig needs `drivers.sync` afterwards."""
    animation: Any = camera.animation_data
    for curve in list(animation.drivers) if animation else ():
        if is_curve(curve.data_path):
            animation.drivers.remove(curve)
    for kind, rest in _PROPERTIES.items():
        if kind in result:
            camera[SOLVED + kind] = rest
        elif camera.get(SOLVED + kind) is not None:
            del camera[SOLVED + kind]
    for kind, curves in result.items():
        for path, values in zip(_PATHS[kind], curves.values.T, strict=True):
            with scratch.writing_drivers():
                curve = new_driver(camera, path, 0)
                curve.driver.expression = "frame"
            _key(curve, start, values, curves.cuts)
            if curves.loops:
                # Only for the motion blur of the first frame: the target may not go on looping.
                cycles = curve.modifiers.new("CYCLES")
                cycles.mode_before, cycles.mode_after = "REPEAT_OFFSET", "NONE"
                cycles.use_restricted_range = True
                cycles.frame_end, cycles.frame_start = start + len(values) / STEPS + 1, start - 1
    camera.update_tag()


def _key(curve: FCurve, start: int, values: Floats, cuts: Sequence[int]) -> None:
    keys = values[::STEPS]
    a, b, c, d = keys[:-1], values[1::STEPS], values[2::STEPS], keys[1:]
    right = np.append((-5 * a + 18 * b - 9 * c + 2 * d) / 6, keys[-1])
    left = np.append(keys[0], (2 * a - 9 * b + 18 * c - 5 * d) / 6)
    frames = start + np.arange(len(keys))
    points = curve.keyframe_points
    points.add(len(keys))
    for side in ("left", "right"):
        bulk.write(points, f"handle_{side}_type", np.zeros(len(keys), dtype=np.intc))  # free
    for name, x, y in (("co", 0, keys), ("handle_left", -1, left), ("handle_right", 1, right)):
        bulk.write(points, name, np.column_stack((frames + x / 3, y)))
    for frame in cuts:
        points[frame].interpolation = "CONSTANT"
    curve.extrapolation = "CONSTANT"
