"""Ellipses through the projected points of rims."""

import math
from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Floats

RIM_POINTS = 24
RIM_ANGLES = (np.arange(RIM_POINTS) + 0.5) * (math.tau / RIM_POINTS)
# Gives a ring's centre, and its two axes, from its points.
_HARMONICS = np.array((np.ones(RIM_POINTS), 2 * np.cos(RIM_ANGLES), 2 * np.sin(RIM_ANGLES)))
_HARMONICS /= RIM_POINTS
# In pixels: an ellipse that misses no point by more is left as it is.
_CLOSE = 0.1
# Keeps a step of the fit small along whatever the points leave undecided.
_DAMPING = 0.02 * np.eye(6)


class Ellipses(NamedTuple):
    centres: Floats  # (n, 2)
    semi_axes: Floats  # (n, 2): major, minor
    angles: Floats  # of the major axis, from +x towards +y, in 0..π

    def axes(self) -> Floats:
        """(n, 2, 2), whose columns are the semi-axes as vectors."""
        cos, sin = np.cos(self.angles), np.sin(self.angles)
        return np.array(((cos, -sin), (sin, cos))).transpose(2, 0, 1) * self.semi_axes[:, None]

    def outlines(self, count: int) -> Floats:
        """(n, count, 2) points around each."""
        angles = np.arange(count) * (math.tau / count)
        offsets = self.axes() @ np.array((np.cos(angles), np.sin(angles)))
        return offsets.swapaxes(1, 2) + self.centres[:, None]

    def boxes(self, size: tuple[int, int]) -> Floats:
        """(n, 4): the least x and y, width and height of each, cut off at the picture's edges."""
        reach = np.linalg.norm(self.axes(), axis=2)
        low, high = ((self.centres + side * reach).clip(0, size) for side in (-1, 1))
        return np.hstack((low, high - low))


def fit(rings: Floats) -> tuple[Ellipses, Floats]:
    """The ellipse of each ring, and the farthest that it passes from one of the ring's points.

    `rings` is (n, 3, RIM_POINTS): homogeneous pixel positions at RIM_ANGLES, all well in front of
    the eye. The result is exact for a flat ring, in perspective too.
    """
    points = rings[:, :2] / rings[:, 2:]
    harmonics = rings @ _HARMONICS.T
    # The image of a flat ring is a conic, and this is its dual, scaled to end in −1.
    dual = (harmonics * (-1, 1, 1)) @ harmonics.swapaxes(1, 2)
    dual /= -dual[:, 2:, 2:]
    centres = -dual[:, :2, 2]
    flat = _of_spread(centres, dual[:, :2, :2] + centres[:, :, None] * centres[:, None])
    on_flat = harmonics @ np.array((np.ones(RIM_POINTS), np.cos(RIM_ANGLES), np.sin(RIM_ANGLES)))
    on_flat = on_flat[:, :2] / on_flat[:, 2:]
    misfits = np.sqrt(np.square(points - on_flat).sum(axis=1).max(axis=1))
    bent = np.flatnonzero(misfits > _CLOSE)
    refined, misfits[bent] = _refined(
        Ellipses(*(column[bent] for column in flat)), on_flat[bent], points[bent]
    )
    for column, values in zip(flat, refined, strict=True):
        column[bent] = values
    return flat, misfits


def _of_spread(centres: Floats, spread: Floats) -> Ellipses:
    """`spread` (n, 2, 2) has the squares of the semi-axes for its eigenvalues."""
    xx, xy, yy = spread[:, 0, 0], spread[:, 0, 1], spread[:, 1, 1]
    mean, gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    squares = np.column_stack((mean + gap, mean - gap)).clip(1e-12)
    return Ellipses(centres, np.sqrt(squares), np.arctan2(2 * xy, xx - yy) / 2 % math.pi)


def _refined(start: Ellipses, on_start: Floats, points: Floats) -> tuple[Ellipses, Floats]:
    """A Gauss-Newton step on the distances to the points, of which `on_start` are the images."""
    axes = start.axes()
    along = axes.swapaxes(1, 2) @ (on_start - start.centres[:, :, None])
    along /= np.square(start.semi_axes)[:, :, None]
    # (n, 2, 3): takes (1, cos t, sin t) to the ellipse's point at t.
    shapes = np.concatenate((start.centres[:, :, None], axes), axis=2)
    places, normals, misses = _nearest(shapes, np.arctan2(along[:, 1], along[:, 0]), points)
    slopes = (normals[:, :, None] * _circle(places)[:, None]).reshape(-1, 6, RIM_POINTS)
    step = np.linalg.solve(slopes @ slopes.swapaxes(1, 2) + _DAMPING, slopes @ misses[:, :, None])
    shapes += step.reshape(-1, 2, 3)
    axes = shapes[:, :, 1:]
    misfits = np.abs(_nearest(shapes, places, points)[2]).max(axis=1)
    return _of_spread(shapes[:, :, 0], axes @ axes.swapaxes(1, 2)), misfits


def _nearest(shapes: Floats, places: Floats, points: Floats) -> tuple[Floats, Floats, Floats]:
    """Slide places t towards their points. Also the normals there, and the distances along them."""

    def at(places: Floats) -> tuple[Floats, Floats, Floats]:
        circle = _circle(places)
        tangents = shapes[:, :, 2:] * circle[:, 1:2] - shapes[:, :, 1:2] * circle[:, 2:]
        return points - shapes @ circle, tangents, np.square(tangents).sum(axis=1) + 1e-12

    offsets, tangents, squares = at(places)
    places = places + ((offsets * tangents).sum(axis=1) / squares).clip(-0.3, 0.3)
    offsets, tangents, squares = at(places)
    normals = np.stack((tangents[:, 1], -tangents[:, 0]), axis=1) / np.sqrt(squares)[:, None]
    return places, normals, (offsets * normals).sum(axis=1)


def _circle(places: Floats) -> Floats:
    angles = places.astype(np.float32)  # NumPy's sines are several times faster in single precision
    return np.stack((np.ones(places.shape), np.cos(angles), np.sin(angles)), axis=1)
