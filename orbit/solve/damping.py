"""Smooths the centre and the followed rotation, take by take."""

import numpy as np

from ...common.maths.arrays import Floats, Ints
from ..maths import cuts, rotations, smoothing
from ..rig.solved import STEPS
from . import spans
from .motion_samples import MotionSamples


def lag(samples: MotionSamples, jumps: Ints, sigma: float, radius: float) -> Floats:
    """From the centre to its damped place, which is never far enough to lose it from view."""
    centres = samples.centres
    tangents = (samples.tangents * (1 - 2 * np.abs(samples.places))).min(axis=1) / samples.dollies
    room = samples.distances * samples.dollies * np.sin(np.arctan(tangents))
    whole_subject = np.maximum(room - radius, 0.15 * room)
    count, loops = spans.span(centres, STEPS)
    takes = cuts.takes(count, jumps, loops, STEPS)
    lags = [
        smoothing.damp(centres[rows], sigma, is_loop, 0.8 * room[rows], whole_subject[rows])
        - centres[rows]
        for rows, is_loop in takes
    ]
    return spans.filled(cuts.joined(takes, lags, count), len(centres), loops)


def turn(followed: Floats, jumps: Ints, sigma: float, follow: str) -> Floats:
    """The Euler angles from the followed frame to its damped rotation."""
    count, loops = spans.span(followed.reshape(-1, 9), STEPS)
    takes = cuts.takes(count, jumps, loops, STEPS)
    turns = [_turn(followed[rows], sigma, is_loop, follow) for rows, is_loop in takes]
    return spans.filled(cuts.joined(takes, turns, count), len(followed), loops)


def _turn(live: Floats, sigma: float, loops: bool, follow: str) -> Floats:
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
    return rotations.to_eulers(damped[: len(live)] @ live.transpose(0, 2, 1))
