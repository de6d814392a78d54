"""Finds jumps in motion, and the takes that they cut a shot into."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...common.maths.arrays import Bools, Floats, Ints, unit

# A jump is this many times as long as the steps around it.
_OUTSIZE = 4
_NEIGHBOURS = 8


class Take(NamedTuple):
    """Samples that follow each other without a cut. In a loop, the last is the first over again."""

    rows: Ints
    loops: bool


def jumps(values: Floats, least: Floats | float) -> Bools:
    """For each step between values (n, k), whether it is a jump: long, and out of the blue."""
    steps = np.diff(values, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    if not (lengths > least).any():
        return np.zeros(len(steps), dtype=bool)
    # A dash goes on in the same direction on the frame before or after.
    padded, ahead = np.pad(steps, ((1, 1), (0, 0))), unit(steps)
    onward = np.maximum((padded[:-2] * ahead).sum(axis=1), (padded[2:] * ahead).sum(axis=1))
    # Motion on twos or threes has many such steps, where there and back again has only two.
    around = sliding_window_view(np.pad(lengths, _NEIGHBOURS), 2 * _NEIGHBOURS + 1)
    usual = np.sort(around, axis=1)[:, -3]
    return lengths > np.maximum(least, _OUTSIZE * np.maximum(onward, usual))


def takes(count: int, cuts: Ints, loops: bool, stride: int = 1) -> list[Take]:
    """Split `count` samples, `stride` to a frame, after each of the frames in `cuts`.

    The samples inside a jump are in no take. In a loop, the last take runs on into the first.
    """
    cuts = cuts[cuts * stride < count - 1]
    if not len(cuts):
        return [Take(np.arange(count), loops)]
    starts, ends = [0, *(cuts + 1) * stride], [*cuts * stride + 1, count]
    runs = [np.arange(start, end) for start, end in zip(starts, ends, strict=True)]
    if loops:
        runs = [np.concatenate((runs[-1], runs[0])), *runs[1:-1]]
        runs[0] = runs[0][runs[0] != count - 1]
    return [Take(rows, False) for rows in runs if len(rows)]


def joined(takes: list[Take], pieces: Sequence[Floats], count: int) -> Floats:
    """The values of each take, put together as `count` samples. Those inside a jump are zero."""
    values = np.zeros((count, pieces[0].shape[1]))
    for take, piece in zip(takes, pieces, strict=True):
        values[take.rows] = piece
    if not any(count - 1 in take.rows for take in takes):  # the end of a loop that has cuts
        values[-1] = values[0]
    return values
