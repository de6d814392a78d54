"""A mesh seen from above, on a grid of samples.

A GPU rounds corners to a fraction of a pixel, which on a slope is more than a 16-bit step.
"""

from collections.abc import Iterator

import numpy as np

from ...common import progress
from ...common.maths.arrays import Floats, Ints
from ...common.maths.chunks import CHUNK

# A sample within this many pixels of a triangle is on it, so that the outer ones are not lost.
_SLACK = 1e-3


def topmost(
    places: Floats, values: Floats, triangles: Ints, shape: tuple[int, int]
) -> tuple[Floats, Ints]:
    """Values (k, rows, columns) of the highest triangle at each sample, and its index or −1.

    `places` (2, vertices) are in columns and rows. `values` (k, vertices) start with heights.
    """
    found = np.zeros((len(values), shape[0] * shape[1]), dtype=np.float32)
    found[0] = -np.inf
    owners = np.full(found.shape[1], -1, dtype=np.intc)
    for start in range(0, len(triangles), CHUNK):
        progress.report(start / len(triangles))
        corners = triangles[start : start + CHUNK].T
        for triangle, sample, first, second in _samples(places.take(corners, axis=1), shape):
            a, b, c = (values.take(each.take(triangle), axis=1) for each in corners)
            blended = (a + (b - a) * first + (c - a) * second).astype(np.float32)
            np.maximum.at(found[0], sample, blended[0])
            top = np.flatnonzero(blended[0] == found[0].take(sample))
            sample = sample.take(top)
            owners[sample] = triangle.take(top) + start
            for row, value in zip(found[1:], blended[1:], strict=True):
                row[sample] = value.take(top)
    return found.reshape(-1, *shape), owners.reshape(shape)


def _samples(
    corners: Floats, shape: tuple[int, int]
) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
    """Lots of triangles, the samples on them, and the weights of their last two corners there.

    `corners` is (2, 3, triangles).
    """
    x, y = corners
    # Each corner's weight is a linear function of the place, measured from the first corner.
    along_x, along_y = np.roll(y, -1, 0) - np.roll(y, 1, 0), np.roll(x, 1, 0) - np.roll(x, -1, 0)
    areas = (along_x * (x - x[0])).sum(axis=0)
    has_area = np.abs(areas) > 1e-12
    along_x, along_y = (each / np.where(has_area, areas, 1) for each in (along_x, along_y))
    slack = np.hypot(along_x, along_y) * _SLACK
    lowest, highest = _whole_range(y.min(axis=0), y.max(axis=0), shape[0])
    leftmost, rightmost = _whole_range(x.min(axis=0), x.max(axis=0), shape[1])
    counts = (highest - lowest + 1) * (has_area & (leftmost <= rightmost))
    for triangle, step in _spread(counts):
        row, slopes = lowest.take(triangle) + step, along_x.take(triangle, axis=1)
        at_zero = along_y.take(triangle, axis=1) * (row - y[0].take(triangle))
        at_zero -= slopes * x[0].take(triangle)
        at_zero[0] += 1
        ends = -(at_zero + slack.take(triangle, axis=1)) / np.where(slopes == 0, 1, slopes)
        left = np.maximum(np.where(slopes > 0, ends, 0).max(axis=0), leftmost.take(triangle))
        right = np.minimum(np.where(slopes < 0, ends, np.inf).min(axis=0), rightmost.take(triangle))
        left = np.ceil(left.clip(max=shape[1])).astype(int)
        for span, column in _spread(np.floor(right.clip(-1)).astype(int) - left + 1):
            column += left.take(span)
            first, second = (at_zero[1:].take(span, 1) + slopes[1:].take(span, 1) * column).clip(0)
            # Beside a wall that is almost upright, the slack would reach far above its top.
            total = np.maximum(first + second, 1)
            sample = row.take(span) * shape[1] + column
            yield triangle.take(span), sample, first / total, second / total


def _whole_range(low: Floats, high: Floats, count: int) -> tuple[Ints, Ints]:
    first, last = np.ceil(low - _SLACK).clip(0), np.floor(high + _SLACK).clip(max=count - 1)
    return first.astype(int), last.astype(int)


def _spread(counts: Ints) -> Iterator[tuple[Ints, Ints]]:
    """A chunk at a time: each index as often as its count, and 0, 1, 2... within each run."""
    counts = counts.clip(0)
    starts = np.cumsum(counts) - counts
    for indices in np.split(np.arange(len(counts)), np.flatnonzero(np.diff(starts // CHUNK)) + 1):
        if len(owners := indices.repeat(counts.take(indices))):
            yield owners, np.arange(len(owners)) + starts[owners[0]] - starts.take(owners)
