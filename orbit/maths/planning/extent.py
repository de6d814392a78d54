"""A fixed number of points that stand for a subject's whole extent on one frame."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ....common.maths.arrays import Floats, unit

# Towards the corners of a cube, then its faces, then its edges.
_STEPS = sorted(product((-1, 0, 1), repeat=3), key=lambda step: np.count_nonzero(step) % 3)
AXES = unit(np.array([step for step in _STEPS if any(step)], dtype=np.float64))
# The middles of this many of the largest parts are marks.
_PARTS = 8
# How far out from its part's middle the mark lies that fills the gap behind each outermost one.
_FILLS = (0.15 + 0.75 * (np.arange(len(AXES)) * (5**0.5 - 1) / 2 % 1))[:, None]

# The marks are the subject's heart, its outermost points, the fills, and the parts' middles.
SIDES = np.concatenate((np.zeros((1, 3)), AXES, AXES * _FILLS, np.zeros((_PARTS, 3))))
HEART, OUTERMOST = slice(0, 1), slice(1, 1 + len(AXES))
# Those towards the corners and faces, which are enough for a first look.
ROUGH = slice(1, 15)


class Extent(NamedTuple):
    marks: Floats
    # For each mark, a point high up in the same part: one that is out of the ground if any is.
    crowns: Floats


def of(parts: Sequence[Floats]) -> Extent:
    """From the outermost points of each of the subject's parts."""
    points, counts = np.concatenate(parts), [len(part) for part in parts]
    starts = np.cumsum([0, *counts[:-1]])
    low, high = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
    middles = (low + high) / 2
    outermost = (AXES @ points.T).argmax(axis=1)
    owners = np.searchsorted(starts, outermost, side="right") - 1
    largest = np.resize(np.argsort(-(high - low).sum(axis=1), kind="stable"), _PARTS)
    middle = (low.min(axis=0) + high.max(axis=0)) / 2
    heart = largest[np.linalg.norm(middles[largest] - middle, axis=1).argmin()]
    fills = middles[owners] + _FILLS * (points[outermost] - middles[owners])
    crowns = middles + (high - low) * (0, 0, 0.4)
    return Extent(
        np.concatenate((middles[[heart]], points[outermost], fills, middles[largest])),
        crowns[np.concatenate(([heart], owners, owners, largest))],
    )
