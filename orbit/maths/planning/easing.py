"""Smooths a searched path, and bends it back wherever that would spoil the picture.

Each flawed frame gives a half-space that leads back to the searched path. The result is the
blurred path plus the correction of least speed, acceleration and jerk that keeps to all of them.
"""

import math
from collections.abc import Generator

import numpy as np

from ....common.maths.arrays import Floats, Ints, unit
from .. import smoothing
from .shot import Shot

_ROUNDS = 8
# In user's distances, with the ease as the unit of time.
_MOST_ACCELERATION = 1.5
# The share of the distance that is left to spare round a mended frame, where there is room.
_ROOM = 0.015
# A constraint gives way a little, so that two that conflict cannot make a jerk.
_GIVE = 1e-3
# Constraints are solved for in blocks of this many, so that the work grows evenly with the take.
_BLOCK = 300
# A correction's bump is cut off at this many times its width.
_TAIL = 16

# The move on each frame, and its flaws.
Eased = tuple[Floats, Floats]


def ease(
    shot: Shot, rows: Ints, searched: Floats, loops: bool, rate: float, frames: float
) -> Generator[None, None, Eased]:
    """The moves on each of the rows, and their flaws.

    They are eased over about this many frames, or over more where that calms a violent move.
    """
    bounds = yield from shot.flaws(rows, searched)
    moves, flaws = yield from _eased(shot, rows, searched, bounds, loops, rate, frames)
    for stretch in (1.5, 2.25):
        if violence(shot, rows, moves, frames) < 1:
            break
        other = yield from _eased(shot, rows, searched, bounds, loops, rate, stretch * frames)
        # A slow correction through a tight spot can swing far out on both sides of it.
        strays = np.abs(other[0]).max(axis=0) > 1.3 * np.abs(moves).max(axis=0) + 0.1
        if strays.any() or not is_calmer(shot, rows, other, (moves, flaws)):
            break
        moves, flaws = other
    return moves, flaws


def is_calmer(shot: Shot, rows: Ints, new: Eased, old: Eased) -> bool:
    """Whether the new moves have less acceleration than the old, and no more flaws."""
    is_as_good = new[1].sum() <= old[1].sum()
    return bool(is_as_good) and violence(shot, rows, new[0], 1) < violence(shot, rows, old[0], 1)


def violence(shot: Shot, rows: Ints, moves: Floats, frames: float) -> float:
    """The greatest acceleration that the moves alone give the eye. Up to 1 suits this ease."""
    swings, rises = moves[:, 0], moves[:, 1] + shot.elevations[rows].mean()
    ways = np.cos(rises) * np.cos(swings), np.cos(rises) * np.sin(swings), np.sin(rises)
    bends = np.diff(np.exp(moves[:, 2]) * ways, 2)
    return float(np.linalg.norm(bends, axis=0).max(initial=0)) * frames**2 / _MOST_ACCELERATION


def _eased(
    shot: Shot,
    rows: Ints,
    searched: Floats,
    bounds: Floats,
    loops: bool,
    rate: float,
    frames: float,
) -> Generator[None, None, Eased]:
    """`bounds` are the searched moves' own flaws, which the result need not improve on."""
    moves = smoothing.smooth(searched, frames / 3, loops)
    flaws = yield from shot.flaws(rows, moves)
    checked = moves.copy()
    # Where slow corrections cannot keep the subject in sight, quicker ones are added.
    width, quickest = frames / 4, min(frames / 4, rate / 12)
    while width >= quickest:
        correction = _Correction(moves, width, loops)
        for _ in range(_ROUNDS):
            bad = np.flatnonzero(flaws > np.where(bounds > 0, bounds + 50, 0))
            if not len(bad):
                return moves, flaws
            wanted = yield from _way_back(shot, rows[bad], moves[bad], searched[bad], bounds[bad])
            moves = yield from correction.keep(bad, unit(wanted - moves[bad]), wanted)
            moved = np.abs(moves - checked).max(axis=1) > 1e-4
            flaws[moved] = yield from shot.flaws(rows[moved], moves[moved])
            checked[moved] = moves[moved]
        width /= 2
    return moves, flaws


def _way_back(
    shot: Shot, rows: Ints, flawed: Floats, searched: Floats, bounds: Floats
) -> Generator[None, None, Floats]:
    """Moves on the way to the searched ones, just far enough to be as good, by bisection."""
    low, high = np.zeros((len(rows), 1)), np.ones((len(rows), 1))
    for _ in range(3):
        share = (low + high) / 2
        flaws = yield from shot.flaws(rows, flawed + share * (searched - flawed), _ROOM)
        is_good = (flaws <= bounds)[:, None]
        low, high = np.where(is_good, low, share), np.where(is_good, share, high)
    return flawed + high * (searched - flawed)


class _Correction:
    """A sum of bumps in time, one for each constraint that pushes on the path."""

    def __init__(self, path: Floats, width: float, loops: bool) -> None:
        self._path, self._loops = path, loops
        self._period = len(path) - 1 if loops else len(path)
        # The Matérn 5/2 kernel: the bump whose first three derivatives are least for its height.
        reach = math.ceil(_TAIL * width if loops else min(_TAIL * width, len(path)))
        lags = np.arange(-reach, reach + 1)
        spans = np.abs(lags) / width
        size = self._period if loops else len(path) + reach + 1
        bump = np.bincount(lags % size, (1 + spans + spans**2 / 3) * np.exp(-spans), size)
        self._bump = bump / bump[0]
        # For each constraint, its frame, its normal, how far it has to push, and how hard it does.
        self._frames = np.empty(0, dtype=int)
        self._normals, self._depths, self._forces = np.empty((0, 3)), np.empty(0), np.empty(0)

    def keep(self, frames: Ints, normals: Floats, points: Floats) -> Generator[None, None, Floats]:
        """The path, once it also keeps beyond these planes."""
        depths = ((points - self._path[frames]) * normals).sum(axis=1)
        self._frames = np.concatenate((self._frames, frames % self._period))
        self._normals = np.concatenate((self._normals, normals))
        self._depths = np.concatenate((self._depths, depths))
        self._forces = np.concatenate((self._forces, np.zeros(len(frames))))
        order = np.argsort(self._frames, kind="stable")
        # The blocks overlap by half, so that each is solved with its neighbours in view.
        for start in range(0, max(len(order) - _BLOCK // 2, 1), _BLOCK // 2):
            block = order[start : start + _BLOCK]
            self._forces[block] = 0
            others = np.flatnonzero(self._forces)
            needs = self._depths[block] - self._coupling(block, others) @ self._forces[others]
            stiffness = self._coupling(block, block) + _GIVE * np.eye(len(block))
            self._forces[block] = _non_negative(stiffness, needs)
            yield
        size = len(self._bump)
        pushes = np.zeros((size, 3))
        np.add.at(pushes, self._frames, self._forces[:, None] * self._normals)
        offsets = np.fft.irfft(np.fft.rfft(pushes.T) * np.fft.rfft(self._bump), size).T
        return self._path + offsets[np.arange(len(self._path)) % self._period]

    def _coupling(self, these: Ints, those: Ints) -> Floats:
        """How far a unit of force at each of those constraints moves the path at each of these."""
        lags = self._frames[these, None] - self._frames[those]
        return self._bump[lags] * (self._normals[these] @ self._normals[those].T)


def _non_negative(matrix: Floats, needs: Floats) -> Floats:
    """The forces ≥ 0 of least energy with matrix @ forces ≥ needs, by an active set method."""
    forces, is_active = np.zeros(len(needs)), np.zeros(len(needs), dtype=bool)
    for _ in range(3 * len(needs)):
        unmet = np.where(is_active, 0, needs - matrix @ forces)
        if unmet.max() < 1e-5:
            break
        is_active[unmet.argmax()] = True
        while is_active.any():
            trial = np.zeros(len(needs))
            trial[is_active] = np.linalg.solve(matrix[is_active][:, is_active], needs[is_active])
            pulling = np.flatnonzero(trial < 0)
            if not len(pulling):
                forces = trial
                break
            shares = forces[pulling] / (forces[pulling] - trial[pulling])
            forces += shares.min() * (trial - forces)
            is_active[pulling[shares.argmin()]] = False
    return forces
