"""Which parts of a mirror need finer maps than the one that covers all of it."""

from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Floats, bounds
from ...common.maths.screen_bounds import Rectangle

MOST_WINDOWS = 3
# A window is worth its bake if it has no more than this share of the area of the one around it.
_MOST_AREA = 1 / 3
_LEAST_RATIO = 3
# The view can move by this share of a window before it needs another.
_SLACK = 0.25
# An older window will do until it is this many times too large.
_TOO_LARGE = 3


class Window(NamedTuple):
    """A rectangle of a mirror's plane, along the two axes that lie in it."""

    needed: Rectangle
    padded: Rectangle

    def is_served_by(self, other: Rectangle) -> bool:
        is_inside = other.union(self.needed) == other
        return is_inside and area(other) <= _TOO_LARGE * area(self.padded)


def area(rectangle: Rectangle) -> float:
    return (rectangle.right - rectangle.left) * (rectangle.top - rectangle.bottom)


def windows(whole: Rectangle, seen: Floats, depths: Floats) -> list[Window]:
    """From large to small, each around a nearer part of what is in sight.

    `seen` (n, 2) is the convex polygon in sight, and `depths` the clip w of its corners.
    """
    near = max(float(depths.min()), 1e-30)
    ratio = max((float(depths.max()) / near) ** (1 / (MOST_WINDOWS + 1)), _LEAST_RATIO)
    found, around = [], whole
    for limit in near * ratio ** np.arange(MOST_WINDOWS, 0, -1):
        low, high = bounds(np.vstack((seen[depths <= limit], _crossings(seen, depths - limit))))
        slack = _SLACK * (high - low)
        needed, padded = (
            Rectangle(*(low - by).tolist(), *(high + by).tolist()).intersection(whole)
            for by in (0, slack)
        )
        if not needed.is_empty and area(padded) <= _MOST_AREA * area(around):
            found.append(Window(needed, padded))
            around = padded
    return found


def _crossings(polygon: Floats, values: Floats) -> Floats:
    """Where a polygon's edges pass through zero."""
    following, later = np.roll(polygon, -1, axis=0), np.roll(values, -1)
    crosses = values * later < 0
    share = values[crosses] / (values - later)[crosses]
    return polygon[crosses] + (following - polygon)[crosses] * share[:, None]
