"""When a moving body first strikes the ground, and how large a crater that digs."""

from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Floats

GRAVITY = 9.81  # m/s²
# A body that settles is sized by its greatest speed over this many frames before it touches.
_SPEED_FRAMES = 3


class Impact(NamedTuple):
    frame: int  # the index of the first frame that shows the crater
    centre: Floats  # where the body is as it touches
    step: float  # its speed, per frame


def first_impact(
    centres: Floats, gaps: Floats, crossings: Floats, touch: float, *, bounces: bool
) -> Impact | None:
    """The first time that a body comes within `touch` of the ground, having been clear of it.

    `gaps` are its distances from the ground at each frame, and `crossings` how far through each
    step its centre passes the ground, if less than 1. A body that `bounces` is simulated between
    frames, and may touch and be off again unseen.
    """
    steps = np.diff(centres, axis=0)
    closing = -np.diff(gaps)
    arrives = gaps[1:] <= touch
    rebounds = np.zeros(len(steps), dtype=bool)
    if bounces:
        is_turned = np.linalg.norm(np.diff(steps, axis=0), axis=1) > 0.3 * closing[:-1]
        rebounds[1:] = (gaps[1:-1] <= 1.2 * closing[:-1]) & is_turned
        rebounds[1:] &= closing[1:] < closing[:-1]
    hits = np.flatnonzero((gaps[:-1] > touch) & (arrives | rebounds | (crossings <= 1)))
    if not len(hits):
        return None
    last = int(hits[0])
    if crossings[last] <= 1:
        centre = centres[last] + steps[last] * crossings[last]
    elif rebounds[last]:
        centre = centres[last] + steps[last - 1] * min(gaps[last] / closing[last - 1], 1)
    else:
        centre = centres[last] + steps[last] * min(gaps[last] / closing[last], 1)
    recent = steps[max(last + 1 - _SPEED_FRAMES, 0) : last + 1]
    return Impact(last + 1, centre, float(np.linalg.norm(recent, axis=1).max()))


def crater_diameter(body: float, speed: float, gravity: float) -> float:
    """Gravity scaling: D grows as the body's diameter ** 0.78 and its speed ** 0.44."""
    return 1.45 * body * (speed**2 / (gravity * body)) ** 0.22
