"""Divides what a view shows among shadow maps of several scales, and places each map.

A cascade's texels have a fixed size and lie on a fixed grid in the ground's space. The view only
chooses which part of that grid is drawn, so shadows hold steady as it moves.
"""

import math
from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Floats, unit
from ...common.maths.screen_bounds import Rectangle
from ...common.maths.view import View

RATIO = 3.0
# A cascade serves from where its texel is this many pixels wide.
_WIDEST_TEXEL = 2.1
# Over the last of its range, from this share on, it gives way to the next.
_FADE = 0.75
# Texels round what is needed, for filtering and for the fade at a map's edge.
_PADDING = 12
# A new map is larger by this share on each side, so that it can be kept while the view moves.
_SPARE = 0.08
_CORNERS = np.indices((2, 2, 2)).reshape(3, 8)


class Cascade(NamedTuple):
    level: int
    # The corners of boxes round all that is seen up to its far end, the nearest first.
    points: Floats
    # The part of the view that it serves, if any, and the part with all that is nearer too.
    rectangle: Rectangle | None
    rectangle_with_nearer: Rectangle
    # Whether nothing is seen beyond it.
    is_last: bool

    @property
    def texel(self) -> float:
        return RATIO**self.level

    @property
    def fade(self) -> tuple[float, float]:
        """The widths of a pixel between which it gives way to the next."""
        end = self.texel * RATIO / _WIDEST_TEXEL
        return _FADE * end, end


class Receivers:
    """What a view shows, as tiles of the screen with a range of depths each."""

    def __init__(self, view: View, rectangle: Rectangle, depths: Floats) -> None:
        """`depths` (rows, columns, 2) spans the rectangle. An empty tile's range is reversed."""
        self._view = view
        rows, columns = np.nonzero(depths[..., 0] <= depths[..., 1])
        order = np.argsort(depths[rows, columns, 0], kind="stable")
        rows, columns = rows[order], columns[order]
        self._depths = depths[rows, columns].astype(np.float64)
        x = np.linspace(rectangle.left, rectangle.right, depths.shape[1] + 1)
        y = np.linspace(rectangle.bottom, rectangle.top, depths.shape[0] + 1)
        margin = 2 / np.array(view.size)
        low, high = (
            np.column_stack((x[columns], y[rows])),
            np.column_stack((x[columns + 1], y[rows + 1])),
        )
        self._tiles = np.hstack((low - margin, high + margin)).clip(-1, 1)
        # A pixel's width is linear in the depth.
        self._rate, self._base = (
            view.projection[3, 2:] * (-2, 2) / abs(view.projection[1, 1] * view.size[1])
        )
        self._pixels = np.maximum(self._depths * self._rate + self._base, 1e-12)
        self._cascades: dict[int, Cascade] = {}

    def __bool__(self) -> bool:
        return bool(len(self._depths))

    @property
    def first_level(self) -> int:
        return math.floor(math.log(self._pixels.min() * _WIDEST_TEXEL, RATIO) + 1e-9)

    def cascade(self, level: int) -> Cascade:
        if level not in self._cascades:
            self._cascades[level] = self._cascade(level)
        return self._cascades[level]

    def _cascade(self, level: int) -> Cascade:
        end = RATIO ** (level + 1) / _WIDEST_TEXEL
        is_near = self._pixels[:, 0] <= end
        tiles, depths = self._tiles[is_near], self._depths[is_near]
        if self._rate > 0:
            depths = np.minimum(depths, (end - self._base) / self._rate)
        own = tiles[self._pixels[is_near, 1] >= _FADE * end / RATIO]
        return Cascade(
            level,
            self._corners(tiles, depths),
            Rectangle.around(own) if len(own) else None,
            Rectangle.around(tiles),
            is_last=bool(self._pixels.max() <= _FADE * end),
        )

    def _corners(self, tiles: Floats, depths: Floats) -> Floats:
        projection, to_world = self._view.projection, self._view.inverse_view
        z = -depths[:, _CORNERS[2]].ravel()
        clip = np.stack((tiles[:, 2 * _CORNERS[0]].ravel(), tiles[:, 1 + 2 * _CORNERS[1]].ravel()))
        clip *= projection[3, 2] * z + projection[3, 3]
        xy = np.linalg.inv(projection[:2, :2]) @ (
            clip - projection[:2, 2:3] * z - projection[:2, 3:]
        )
        return (to_world[:3, :2] @ xy + to_world[:3, 2:3] * z + to_world[:3, 3:]).T


class Window(NamedTuple):
    """A part of a cascade's grid, in texels."""

    left: int
    bottom: int
    right: int
    top: int

    @property
    def size(self) -> tuple[int, int]:
        return self.right - self.left, self.top - self.bottom

    @property
    def corners(self) -> Floats:
        """The lowest and the highest."""
        return np.array(self, dtype=np.float64).reshape(2, 2)


def window_for(
    needed: Floats, nearest: Floats, longest: int, before: Window | None
) -> tuple[Window, bool]:
    """A window on the bounds (2, 2) that are needed, and whether it holds all of them.

    `before` is kept if it will do. Bounds that are too long are cut down round `nearest`.
    """
    low, high = needed[0] - _PADDING, needed[1] + _PADDING
    most = longest / (1 + 2 * _SPARE) - 2
    is_whole = bool((high - low <= most).all())
    sides = np.minimum(high - low, most)
    low = np.minimum(np.maximum(nearest - sides / 2, low), high - sides)
    high = low + sides
    if before:
        start, end = before.corners
        if (start <= low).all() and (high <= end).all() and np.prod(before.size) < 3 * sides.prod():
            return before, is_whole
    spare = _SPARE * sides
    return Window(*map(math.floor, low - spare), *map(math.ceil, high + spare)), is_whole


def overlap(first: Floats, second: Floats) -> Floats | None:
    """What two bounds (2, n) have in common."""
    low, high = np.maximum(first[0], second[0]), np.minimum(first[1], second[1])
    return np.array((low, high)) if (low <= high).all() else None


def box_corners(low: Floats, high: Floats) -> Floats:
    """(..., 8, 3) from (..., 3)."""
    return np.where(_CORNERS.T, high[..., None, :], low[..., None, :])


def axes_about(axis: Floats, towards: Floats) -> Floats:
    """A rotation whose last row is `axis`, and whose first leans to `towards` if it can."""
    first: Floats = towards - axis * (axis @ towards)
    if np.linalg.norm(first) <= 1e-6 * np.linalg.norm(towards):
        first = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
    first = unit(first)
    return np.array((first, np.cross(axis, first), axis))


def orthographic(half_sides: Floats, near: float, far: float) -> Floats:
    projection = np.diag((*(1 / half_sides), -2 / (far - near), 1))
    projection[2, 3] = -(far + near) / (far - near)
    return projection
