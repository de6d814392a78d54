"""Grids of heights, whose outer samples lie on their edges. NaN marks a gap."""

import math

import numpy as np

from ...common.maths.arrays import Floats, Ints


def fitted_shape(shape: tuple[int, ...], most: int) -> tuple[int, int]:
    """The largest shape of like proportions with at most this many samples."""
    share = min(math.sqrt(most / math.prod(shape)), 1)
    short = max(int(min(shape) * share + 1e-9), 2)
    long = min(int(max(shape) * share + 1e-9), most // short)
    return (short, long) if shape[0] < shape[1] else (long, short)


def shrunk(heights: Floats, shape: tuple[int, int]) -> Floats:
    """Through a tent filter. A sample is a gap if most of what it stands for is."""
    is_known = ~np.isnan(heights)
    sums, weights = (
        _fewer_rows(_fewer_rows(each, shape[0]).T.copy(), shape[1]).T
        for each in (np.where(is_known, heights, 0), is_known)
    )
    return np.divide(sums, weights, out=np.full(shape, np.nan), where=weights > 0.5)


def quads(heights: Floats) -> tuple[Ints, Ints]:
    """The samples that are corners of a cell with no gap, and those cells as rows of them."""
    is_known = ~np.isnan(heights)
    numbers = np.arange(heights.size, dtype=np.intc).reshape(heights.shape)
    is_whole = is_known[:-1, :-1] & is_known[1:, :-1] & is_known[1:, 1:] & is_known[:-1, 1:]
    width = heights.shape[1]
    corners = numbers[:-1, :-1][is_whole][:, None] + np.array((width, width + 1, 1, 0), np.intc)
    is_used = np.zeros(heights.size, dtype=bool)
    is_used[corners] = True
    return np.flatnonzero(is_used), (np.cumsum(is_used, dtype=np.intc) - 1).take(corners)


def _fewer_rows(values: Floats, count: int) -> Floats:
    last = len(values) - 1
    centres = np.linspace(0, last, count)[:, None]
    # The filter narrows towards the edges, where a lopsided one would flatten slopes.
    radii = np.clip(np.minimum(centres, last - centres), 1, last / (count - 1))
    reach = math.ceil(radii.max())
    rows = centres.astype(int) + np.arange(1 - reach, reach + 1)
    weights = (1 - np.abs(rows - centres) / radii).clip(0)
    weights /= weights.sum(axis=1, keepdims=True)
    total = np.zeros((count, values.shape[1]))
    for row, weight in zip(rows.T, weights.T, strict=True):
        total += values.take(row, axis=0, mode="clip") * weight[:, None]
    return total
