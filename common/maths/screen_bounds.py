"""Parts of the screen, and those that boxes can cover."""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Floats
from .view import View

# Anti-aliasing spreads an edge over this many pixels.
_MARGIN = 3
_CORNERS = np.indices((2, 2, 2)).reshape(3, 8)


class Rectangle(NamedTuple):
    """A part of a viewport, in clip coordinates from −1 to 1."""

    left: float = -1
    bottom: float = -1
    right: float = 1
    top: float = 1

    @classmethod
    def around(cls, rectangles: Floats) -> "Rectangle":
        return cls(*rectangles[:, :2].min(axis=0).tolist(), *rectangles[:, 2:].max(axis=0).tolist())

    @property
    def is_empty(self) -> bool:
        return self.left >= self.right or self.bottom >= self.top

    def union(self, other: "Rectangle") -> "Rectangle":
        return Rectangle(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def intersection(self, other: "Rectangle") -> "Rectangle":
        return Rectangle(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def padded(self, pixels: float, size: tuple[int, int]) -> "Rectangle":
        x, y = 2 * pixels / size[0], 2 * pixels / size[1]
        grown = Rectangle(self.left - x, self.bottom - y, self.right + x, self.top + y)
        return grown.intersection(Rectangle())

    def pixels(self, size: tuple[int, int]) -> tuple[int, int, int, int]:
        """x, y, width and height of the pixels that it touches."""
        width, height = size[0] / 2, size[1] / 2
        x, y = int((self.left + 1) * width), int((self.bottom + 1) * height)
        right, top = math.ceil((self.right + 1) * width), math.ceil((self.top + 1) * height)
        return x, y, right - x, top - y


def box_rectangles(view: View, bounds: Floats, matrices: Floats) -> Floats:
    """Left, bottom, right and top (n, 4), from −1 to 1, of local bounds (n, 2, 3) under matrices.

    The rectangle of a box that is out of sight has no area.
    """
    corners = np.ones((len(bounds), 4, 8))
    corners[:, :3] = bounds[:, _CORNERS, np.arange(3)[:, None]]
    clip = view.view_projection @ matrices @ corners
    xy, w = clip[:, :2], clip[:, 3:]
    is_ahead = w.min(axis=2) > 0
    projected = xy / np.where(is_ahead[..., None], w, 1)
    margin = 2 * _MARGIN / np.array(view.size)
    low = np.where(is_ahead, projected.min(axis=2) - margin, -1)
    high = np.where(is_ahead, projected.max(axis=2) + margin, 1)
    is_outside = np.hstack((w - xy, w + xy, w)).max(axis=2).min(axis=1) < 0
    return np.hstack((low, np.where(is_outside[:, None], low, high))).clip(-1, 1)
