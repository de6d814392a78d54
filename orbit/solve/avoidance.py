"""Hands a rig's shot to the planner, and turns the plan into solved curves."""

from collections.abc import Generator

import numpy as np
from bpy.types import Object, Scene

from ...common.maths.arrays import Bools, Floats, Ints
from ...common.progress import part_in_steps
from .. import controls
from ..maths import cuts, rotations, smoothing
from ..maths.planning import planner, staging
from ..maths.planning.extent import Extent
from ..maths.planning.shot import Locks
from ..rig import optics, shake
from ..rig.solved import STEPS, Curves, Kind
from ..settings import LOCKS, frame_range, settings_of
from . import obstacles, spans
from .motion_samples import MotionSamples, Shape

# The panel names this many runs of frames that have no clear view.
_MOST_NAMED = 5


def avoid(
    camera: Object,
    scene: Scene,
    samples: MotionSamples,
    shapes: list[list[Shape]],
    jumps: Ints,
    *,
    at_once: bool,
) -> Generator[None, None, tuple[dict[Kind, Curves], str]]:
    """The curves that take the damped camera round the obstacles, and the frames where none do."""
    settings, (start, end) = settings_of(camera), frame_range(camera)
    rate = scene.render.fps / scene.render.fps_base
    own = _camera(camera, scene, samples)
    eyes = own.centres + rotations.apply(own.aims, own.backs)
    # A camera that stands still has no seam to hide.
    count, loops = spans.span(eyes, 1) if np.ptp(eyes, axis=0).any() else (len(eyes) - 1, False)
    takes = cuts.takes(count, jumps, loops)

    frames, objects = list(range(start, end + 2)), obstacles.objects_of(camera, scene)
    reading = obstacles.read(scene, objects, frames, at_once=at_once)
    cast = (yield from part_in_steps(0, 0.2, reading)).cast
    shown = samples.blends[::STEPS].clip(0, 1).round().astype(int)
    extents = [shape[index].extent for shape, index in zip(shapes, shown, strict=True)]
    extent = Extent(*map(np.array, zip(*extents, strict=True)))
    locks = Locks(**{name.removeprefix("lock_"): getattr(settings, name) for name in LOCKS})
    if controls.data_of(camera).type != "PERSP" and not controls.in_use(camera, "ortho_blend"):
        locks = locks._replace(lens=True)  # a camera of another type has no focal length
    shot = yield from part_in_steps(0.2, 0.35, staging.stage(own, extent, takes, locks, cast, rate))
    plan = yield from part_in_steps(0.35, 1, planner.plan(shot, takes, rate, settings.avoid_time))

    channels: dict[Kind, Floats] = {
        "swing": plan.angles[:, :1],
        "rise": plan.angles[:, 1:],
        "pull": plan.pulls[:, None],
        "zoom": plan.zooms[:, None],
        "shift": plan.pans * (not locks.pan),
    }
    result = {}
    for kind, values in channels.items():
        if np.abs(values).max() > 1e-6 * (own.backs[:, 2].min() if kind == "shift" else 1):
            values = _between_frames(values[:count], jumps, loops)
            values = spans.filled(values, len(samples.centres), loops)
            result[kind] = Curves(np.exp(values) if kind in {"pull", "zoom"} else values, loops)
    return result, _named(plan.is_flawed[: end + 1 - start], start)


def _camera(camera: Object, scene: Scene, samples: MotionSamples) -> staging.Camera:
    data, on_frames = controls.data_of(camera), slice(None, None, STEPS)
    backs = np.column_stack((-2 * samples.places * samples.tangents, samples.dollies))
    return staging.Camera(
        centres=samples.centres[on_frames],
        aims=samples.aims[on_frames],
        elevations=samples.elevations[on_frames],
        rolls=samples.rolls[on_frames],
        backs=(backs * samples.distances[:, None])[on_frames],
        tangents=(samples.tangents / samples.dollies[:, None])[on_frames],
        shake=(shake.reach(camera), shake.SHIFT * shake.reach(camera)),
        shift=optics.shift(data, scene),
        near=(0, optics.NEAR) if settings_of(camera).auto_clip else (data.clip_start, 0),
    )


def _between_frames(values: Floats, jumps: Ints, loops: bool) -> Floats:
    """`STEPS` samples to a frame, from one."""
    count = (len(values) - 1) * STEPS + 1
    takes = cuts.takes(len(values), jumps, loops)
    pieces = [smoothing.subdivided(values[take.rows], STEPS, take.loops) for take in takes]
    return cuts.joined(cuts.takes(count, jumps, loops, STEPS), pieces, count)


def _named(is_flawed: Bools, start: int) -> str:
    """Runs of frames, such as "12–30, 44"."""
    runs = np.flatnonzero(np.diff(is_flawed, prepend=False, append=False)).reshape(-1, 2) + start
    names = [f"{a}–{b - 1}" if b - a > 1 else f"{a}" for a, b in runs[:_MOST_NAMED].tolist()]
    more = np.diff(runs[_MOST_NAMED:]).sum()
    return ", ".join(names) + (f" and {more:,} more" if more else "")
