"""The solve over the whole shot: a group's middle, damping, and avoidance."""

import math
from collections.abc import Generator

import numpy as np
from bpy.types import Object, Scene

from ...common.blender import sampling
from ...common.blender.jobs import Steps
from ...common.maths.arrays import Floats, Ints, unit
from ...common.progress import part_in_steps
from ..maths import cuts, framing, rotations
from ..rig import anchoring, drivers, solved, subject
from ..rig.solved import STEPS, Curves, Kind
from ..settings import frame_range, settings_of
from . import avoidance, damping, motion_samples, obstacles, spans
from .motion_samples import MotionSamples

MOST_FRAMES = 100_000
# The least jumps that count as cuts: a turn of 30°, as the distance between its two matrices, and
# a change of the picture's width by half, as a logarithm.
_LEAST_TURN, _LEAST_RESIZE = 0.73, 0.4
# Forward first, then sideways, then the diagonals.
_HEADING_AXES = (math.pi / 2, 0.0, math.pi / 4, 3 * math.pi / 4)


def needs_curves(camera: Object) -> bool:
    settings = settings_of(camera)
    return bool(settings.damping or settings.avoid or subject.group_members(camera))


def is_too_long(camera: Object) -> bool:
    start, end = frame_range(camera)
    return end + 1 - start > MOST_FRAMES and needs_curves(camera)


def refuse_long(start: int, end: int) -> None:
    if end + 1 - start > MOST_FRAMES:
        raise ValueError(
            f"frame_end is too late: at most {MOST_FRAMES:,} frames can be solved or baked"
        )


def store_initial_states(camera: Object, scene: Scene) -> None:
    settings = settings_of(camera)
    for prefix, initial_state in zip(
        anchoring.PREFIXES, motion_samples.initial_states(camera, scene), strict=False
    ):
        setattr(settings, f"{prefix}centre", initial_state.centre)
        setattr(settings, f"{prefix}is_mirrored", initial_state.is_mirrored)
    drivers.sync(camera, scene)


def solve(camera: Object, scene: Scene, *, at_once: bool) -> Steps:
    settings = settings_of(camera)
    start, end = frame_range(camera)
    result: dict[Kind, Curves] = {}
    blocked = ""
    if anchoring.anchors(camera):
        if needs_curves(camera):
            refuse_long(start, end)
        store_initial_states(camera, scene)
        if settings.follow == "HEADING":
            yield from part_in_steps(0, 0.05, _choose_heading_axes(camera, scene, at_once))
        if needs_curves(camera):
            result, blocked = yield from part_in_steps(0.05, 1, _offsets(camera, scene, at_once))
    settings.blocked_ranges = blocked
    solved.store(camera, start, result)
    drivers.sync(camera, scene)


def _choose_heading_axes(camera: Object, scene: Scene, at_once: bool) -> Steps:
    """An axis that points straight up has no heading, so take one that never comes near that."""
    frames = sampling.spread(*frame_range(camera), 1000)
    samples = yield from motion_samples.motion(camera, scene, frames, at_once=at_once)
    for index, anchor in enumerate(anchoring.anchors(camera)):
        axes = np.array([anchor.level_axis(angle) for angle in _HEADING_AXES])
        upright = np.abs(unit(axes @ samples.anchors[:, index, :3, :3].transpose(0, 2, 1))[..., 2])
        best = np.maximum(upright.max(axis=0), 0.87).argmin()
        name = f"{anchoring.PREFIXES[index]}heading_axis"
        setattr(settings_of(camera), name, _HEADING_AXES[best])
    drivers.sync(camera, scene)


def _offsets(
    camera: Object, scene: Scene, at_once: bool
) -> Generator[None, None, tuple[dict[Kind, Curves], str]]:
    settings = settings_of(camera)
    start, end = frame_range(camera)
    frames = start + np.arange((end + 1 - start) * STEPS + 1) / STEPS
    rate = STEPS * scene.render.fps / scene.render.fps_base
    groups, avoids = subject.groups(camera), bool(obstacles.objects_of(camera, scene))
    is_group = len(groups[0]) > 1
    # The shares of the work at which the motion and the shapes have been read.
    shapes_read = 0.4 if avoids else 1
    motion_read = shapes_read / (2 if is_group or avoids else 1)
    motion = motion_samples.motion(camera, scene, frames.tolist(), at_once=at_once)
    samples = yield from part_in_steps(0, motion_read, motion)
    whole = frames[:: STEPS if is_group or avoids else len(frames)]
    reading = motion_samples.shapes(scene, groups, whole.tolist(), at_once=at_once)
    shapes = yield from part_in_steps(motion_read, shapes_read, reading)

    if sampling.is_in_place(scene, subject.targets(camera)):
        samples.centres = _without_stairs(samples.centres)
    live = samples.centres
    if is_group:
        middles = np.array([framing.middle(shape[0].outline) for shape in shapes])
        middles = np.column_stack([np.interp(frames, whole, axis) for axis in middles.T])
        samples.centres = live + motion_samples.group_shift(camera, samples, middles)
    jumps = _jumps(samples, shapes[0][0].size)

    result: dict[Kind, Curves] = {}
    loops = spans.span(samples.centres, STEPS)[1]
    if sigma := settings.damping * rate:
        radius = float(np.linalg.norm(shapes[0][0].outline - samples.centres[0], axis=1).max())
        samples.centres = samples.centres + damping.lag(samples, jumps, sigma, radius)
        if settings.follow != "POSITION":
            result["turn"] = Curves(damping.turn(samples.followed, jumps, sigma, settings.follow))
            samples.aims = rotations.from_eulers(result["turn"].values) @ samples.aims

    blocked, shift = "", samples.centres - live
    if avoids:
        planning = avoidance.avoid(camera, scene, samples, shapes, jumps, at_once=at_once)
        planned, blocked = yield from part_in_steps(shapes_read, 1, planning)
        result |= planned
    if "shift" in result:
        result["shift"] = Curves(shift + result["shift"].values, loops and result["shift"].loops)
    elif sigma or is_group:
        result["shift"] = Curves(shift, loops)
    return {kind: curves._replace(cuts=jumps.tolist()) for kind, curves in result.items()}, blocked


def _jumps(samples: MotionSamples, size: float) -> Ints:
    """The frames, from 0, after which the subject or the user's camera jumps."""
    centres, distances = samples.centres[::STEPS], samples.distances[::STEPS]
    width = 2 * distances * samples.tangents[::STEPS].max(axis=1)
    found = cuts.jumps(centres, np.minimum(size or np.inf, width[1:]))
    found |= cuts.jumps(samples.aims[::STEPS].reshape(-1, 9), _LEAST_TURN)
    found |= cuts.jumps(np.log(width)[:, None], _LEAST_RESIZE)
    return np.flatnonzero(found)


def _without_stairs(values: Floats) -> Floats:
    """The samples, with straight lines between the frames for channels that move only on frames.

    A driver or a handler that reads `frame_current` moves in stairs. Damped as they are, those
    would trail the subject by a third of a frame.
    """
    steps = np.arange(len(values))
    whole = values[::STEPS]
    is_stepped = (values == whole[steps // STEPS]).all(axis=0)
    lines = np.column_stack([np.interp(steps, steps[::STEPS], channel) for channel in whole.T])
    return np.where(is_stepped, lines, values)
