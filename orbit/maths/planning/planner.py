"""Plans each take of a shot, and gives the result as offsets to the user's settings."""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from ....common.maths.arrays import Bools, Floats, Ints
from ....common.progress import part_in_steps
from .. import smoothing
from ..cuts import Take
from .easing import Eased, ease, is_calmer, violence
from .search import search
from .shot import Shot


class Plan(NamedTuple):
    """Each array has one row for each frame."""

    # What is added to azimuth and elevation, and to the centre.
    angles: Floats
    pans: Floats
    # The logarithms of the factors on the distance and on the focal length.
    pulls: Floats
    zooms: Floats
    # Whether the subject is hidden or cropped even so.
    is_flawed: Bools


def plan(shot: Shot, takes: list[Take], rate: float, seconds: float) -> Generator[None, None, Plan]:
    """`rate` is in frames a second, and a move out of the way takes about `seconds`."""
    count, done = len(shot.centres), 0
    moves, pans = np.zeros((count, 3)), np.zeros((count, 3))
    zooms, flaws = np.zeros(count), np.zeros(count)
    for rows, loops in takes:
        start, share = done / count, len(rows) / count
        done += len(rows)
        flaws[rows] = yield from shot.flaws(rows, moves[rows])
        if not flaws[rows].any():
            continue
        frames = seconds * rate
        steps = _moves(shot, rows, flaws[rows], loops, rate, frames)
        moves[rows], flaws[rows] = yield from part_in_steps(start, start + share, steps)
        if not moves[rows].any():
            continue
        pans[rows] = shot.pans(rows, moves[rows])
        widening = -np.log(shot.framing(rows, moves[rows]).zooms)
        if widening.max() > 0.01:  # less fits in the margin that the subject is given
            zooms[rows] = -smoothing.envelope(widening, math.ceil(0.6 * frames), loops)
    return Plan(shot.angles(moves), pans, moves[:, 2], zooms, flaws > 0)


def _moves(
    shot: Shot, rows: Ints, flaws: Floats, loops: bool, rate: float, frames: float
) -> Generator[None, None, Eased]:
    def attempt(caution: float) -> Generator[None, None, Eased]:
        searching = search(shot, rows, flaws, loops, rate, frames, caution)
        searched = yield from part_in_steps(0, 0.75, searching)
        if not searched.any():
            return searched, flaws
        return (yield from part_in_steps(0.75, 1, ease(shot, rows, searched, loops, rate, frames)))

    best = yield from part_in_steps(0, 0.7, attempt(1))
    # The search knows nothing of acceleration, and may weave where no smooth path can follow.
    if violence(shot, rows, best[0], frames) > 1:
        other = yield from part_in_steps(0.7, 1, attempt(4))
        if is_calmer(shot, rows, other, best):
            return other
    return best
