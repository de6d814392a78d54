"""The solve over the whole shot: a group's middle, damping, and avoidance."""

import math
from collections.abc import Generator

import numpy as np
from bpy.types import Object, Scene

from ...common.blender import sampling
from ...common.blender.jobs import Steps
from ...common.maths.arrays import Floats, unit
from ...common.progress import part_in_steps
from .. import controls
from ..maths import framing, rotations, smoothing
from ..rig import anchoring, drivers, optics, solved, subject
from ..rig.solved import STEPS, Curves, Kind
from ..settings import frame_range, settings_of
from . import motion_samples, obstacles
from .motion_samples import MotionSamples

MOST_FRAMES = 100_000
# The camera comes no nearer than this share of its distance.
_LEAST_PULL = 0.02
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
    blocked = 0
    if anchoring.anchors(camera):
        if needs_curves(camera):
            refuse_long(start, end)
        store_initial_states(camera, scene)
        if settings.follow == "HEADING":
            yield from part_in_steps(0, 0.05, _choose_heading_axes(camera, scene, at_once))
        if needs_curves(camera):
            result, blocked = yield from part_in_steps(0.05, 1, _offsets(camera, scene, at_once))
    settings.blocked_frames = blocked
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
) -> Generator[None, None, tuple[dict[Kind, Curves], int]]:
    settings = settings_of(camera)
    start, end = frame_range(camera)
    frames = start + np.arange((end + 1 - start) * STEPS + 1) / STEPS
    rate = STEPS * scene.render.fps / scene.render.fps_base
    group = subject.groups(camera)[0]
    # The shares of the work at which the motion and the outlines have been read.
    outlines_read = 0.4 if settings.avoid else 1
    motion_read = outlines_read / (2 if len(group) > 1 else 1)
    motion = motion_samples.motion(camera, scene, frames.tolist(), at_once=at_once)
    samples = yield from part_in_steps(0, motion_read, motion)
    whole = frames[:: STEPS if len(group) > 1 else len(frames)]
    outlines = motion_samples.outlines(scene, [group], whole.tolist(), at_once=at_once)
    shapes = yield from part_in_steps(motion_read, outlines_read, outlines)

    if sampling.is_in_place(scene, subject.targets(camera)):
        samples.centres = _without_stairs(samples.centres)
    centres = samples.centres
    if len(group) > 1:
        middles = np.array([framing.middle(shape) for (shape,) in shapes])
        middles = np.column_stack([np.interp(frames, whole, axis) for axis in middles.T])
        centres = centres + motion_samples.group_shift(camera, samples, middles)

    result: dict[Kind, Curves] = {}
    lag, aims = np.zeros_like(centres), samples.aims
    if sigma := settings.damping * rate:
        radius = float(np.linalg.norm(shapes[0][0] - centres[0], axis=1).max())
        lag = _lag(samples, centres, sigma, radius)
        if settings.follow != "POSITION":
            turn = _turn(samples.followed, sigma, settings.follow)
            result["turn"], aims = Curves(rotations.to_eulers(turn)), turn @ aims

    blocked = 0
    if objects := obstacles.objects_of(camera, scene):
        lines, slopes, least = _sight_lines(camera, samples, centres, lag, aims)
        search = obstacles.free_shares(
            scene, objects, frames.tolist(), lines, slopes, at_once=at_once
        )
        shares = yield from part_in_steps(outlines_read, 1, search)
        blocked = int(np.count_nonzero(shares[:-1:STEPS] < _LEAST_PULL))
        allowed = np.where(shares < 1, 0.97 * shares - least, 1).clip(_LEAST_PULL, 1)
        count, loops = _span(lines[1])
        depth = smoothing.ease_over(1 - allowed[:count], round(settings.avoid_time * rate), loops)
        pull = 1 - _filled(depth[:, None].clip(0, 1 - _LEAST_PULL), len(frames), loops)
        # The lag shrinks with the distance. So the eye stays on the line that was found clear,
        # and the subject keeps its place in the picture.
        result["pull"], lag = Curves(pull, loops), lag * pull
    if sigma or len(group) > 1:
        result["shift"] = Curves(centres - samples.centres + lag, _span(centres)[1])
    return result, blocked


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


def _span(values: Floats) -> tuple[int, bool]:
    """How many of the samples make up the shot, and whether they loop.

    A loop closes on the frame after the last, or on the last itself if it was keyed that way.
    """
    size = float(np.ptp(values, axis=0).max())
    for count in (len(values), len(values) - STEPS):
        if count > STEPS and smoothing.is_loop(values[0], values[count - 1], size):
            return count, True
    return len(values) - STEPS, False


def _filled(values: Floats, count: int, loops: bool) -> Floats:
    """Values carried on to `count` samples: round the loop, or held."""
    missing = count - len(values)
    return np.concatenate((values, values[1 : missing + 1] if loops else values[[-1] * missing]))


def _lag(samples: MotionSamples, centres: Floats, sigma: float, radius: float) -> Floats:
    """From the centre to its damped place, which is never far enough to lose it from view."""
    tangents = (samples.tangents * (1 - 2 * np.abs(samples.places))).min(axis=1) / samples.dollies
    room = samples.distances * samples.dollies * np.sin(np.arctan(tangents))
    count, loops = _span(centres)
    whole_subject = np.maximum(room - radius, 0.15 * room)
    damped = smoothing.damp(
        centres[:count], sigma, loops, 0.8 * room[:count], whole_subject[:count]
    )
    return _filled(damped - centres[:count], len(centres), loops)


def _turn(followed: Floats, sigma: float, follow: str) -> Floats:
    """The rotations from the followed frame to its damped rotation."""
    count, loops = _span(followed.reshape(-1, 9))
    live = followed[:count]
    if follow == "HEADING":
        heading = rotations.to_eulers(live)[:, 2:]
        damped = rotations.about_z(smoothing.smooth(heading, sigma, loops)[:, 0])
    else:
        track = rotations.to_quaternions(live)
        if loops and track[0] @ track[-1] < 0:  # a quaternion comes round after two turns
            track = np.concatenate((track, -track[1:]))
        # The mean of a fast spin is no rotation at all, so keep within about 45° of the target.
        limit = np.full(len(track), 0.4)
        damped = rotations.from_quaternions(smoothing.damp(track, sigma, loops, limit, limit))
    return _filled(damped[:count] @ live.transpose(0, 2, 1), len(followed), loops)


def _sight_lines(
    camera: Object, samples: MotionSamples, centres: Floats, lag: Floats, aims: Floats
) -> tuple[tuple[Floats, Floats], Floats, Floats | float]:
    """Centre and eye, the slope of a cone that holds the near plane, and a safety margin.

    The margin is a share of the line's length.
    """
    local = np.column_stack((-2 * samples.places * samples.tangents, samples.dollies))
    eyes = centres + lag + (aims @ (local * samples.distances[:, None])[..., None])[..., 0]
    corner = np.hypot(1, np.linalg.norm(samples.tangents, axis=1) / samples.dollies)
    if settings_of(camera).auto_clip:
        return (centres, eyes), 1.25 * optics.NEAR * corner, 0
    data = controls.data_of(camera)
    share = data.clip_start * corner / (samples.distances * samples.dollies)
    return (centres, eyes), (1.25 * share).clip(optics.NEAR, 0.1), share
