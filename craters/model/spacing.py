"""Which spheres of many sizes overlap.

Space is cut into rows along X. Each sphere is entered in every row that it reaches, and one sort
of the entries puts those that may overlap next to each other.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...common import progress
from ...common.maths.arrays import Bools, Floats, Ints
from ...common.maths.chunks import CHUNK, in_chunks, in_pieces

# An entry is one int64: its row, the start of its span along X, and its sphere.
_ROW_BITS, _X_BITS, _SPHERE_BITS = 20, 20, 23
_SPHERE_MASK = (1 << _SPHERE_BITS) - 1
_PAIRS_AT_A_TIME = 2 * CHUNK
_LONGEST_BATCH = 1_000_000
# So many spheres show how crowded all of them are.
_FAIR_SAMPLE = 5000


def spheres(centres: Floats, radii: Floats | float) -> Floats:
    """Rows (n, 4) of x, y, z and radius."""
    rows = np.empty((len(centres), 4), dtype=np.float32)
    rows[:, :3], rows[:, 3] = centres, radii
    return rows


def touching(these: Floats, others: Floats) -> Bools:
    """Which of these spheres overlap any of the others."""
    touches = np.zeros(len(these), dtype=bool)
    if len(these) and len(others):
        rows = _Rows(these, others)
        first, second = rows.enter(these), rows.enter(others)
        _overlaps(first, second, lambda pairs: touches.put(pairs[0], True))
        _overlaps(second, first, lambda pairs: touches.put(pairs[1], True))
    return touches


def overlapping(these: Floats, others: Floats) -> Ints:
    """The pairs (2, n) of one of these and one of the others that overlap. Some may be repeated."""
    pairs = [np.empty((2, 0), dtype=np.intp)]
    if len(these) and len(others):
        rows = _Rows(these, others)
        first, second = rows.enter(these), rows.enter(others)
        pairs += _overlaps(first, second, lambda found: found)
        pairs += _overlaps(second, first, lambda found: found[::-1])
    return np.concatenate(pairs, axis=1)


def first_come(candidates: Floats) -> Ints:
    """The spheres that are kept if each in turn is kept unless it overlaps one kept before it."""
    kept = np.empty(0, dtype=np.intp)
    start, stop = 0, 256
    # In growing batches, so that crowded ground turns most away before they are paired up.
    while start < len(candidates):
        progress.report(start / len(candidates))
        # Overlaps grow with the square of the count. If they will be few, one sort finds them all.
        is_roomy = (start - len(kept)) * len(candidates) < start**2 and start >= _FAIR_SAMPLE
        if is_roomy and len(candidates) <= _LONGEST_BATCH:
            rest = np.concatenate([kept, np.arange(start, len(candidates))])
            return rest[_first_come(candidates.take(rest, axis=0))]
        batch = candidates[start:stop]
        free = np.flatnonzero(~touching(batch, candidates.take(kept, axis=0)))
        kept = np.concatenate([kept, start + free[_first_come(batch.take(free, axis=0))]])
        start, stop = stop, min(stop * 6, stop + _LONGEST_BATCH)
    return kept


def _first_come(candidates: Floats) -> Bools:
    kept = np.ones(len(candidates), dtype=bool)
    if len(candidates) < 2:
        return kept
    entries = _Rows(candidates).enter(candidates)
    lots = _overlaps(entries, entries, lambda pairs: pairs[:, pairs[0] != pairs[1]])
    pairs = np.concatenate([np.empty((2, 0), dtype=np.intp), *lots], axis=1)
    earlier, later = pairs.min(axis=0), pairs.max(axis=0)
    while len(later):
        waiting = np.zeros(len(candidates), dtype=bool)
        waiting[later] = True
        kept[later[~waiting[earlier]]] = False
        undecided = kept[earlier] & kept[later]
        earlier, later = earlier[undecided], later[undecided]
    return kept


class _Entries(NamedTuple):
    starts: Ints  # sorted
    ends: Ints
    indices: Ints
    spheres: Floats


class _Rows:
    def __init__(self, *groups: Floats) -> None:
        self._low = np.array([min(group[:, axis].min() for group in groups) for axis in range(3)])
        high = np.array([max(group[:, axis].max() for group in groups) for axis in range(3)])
        radius = max(np.sqrt(np.square(group[:, 3], dtype=float).mean()) for group in groups)
        extent = max(float((high - self._low).max()), float(radius), 1e-30)
        self._width = max(5 * float(radius), extent / 2**_X_BITS)
        self._step = extent / (2**_X_BITS - 1)
        self._across = int(extent / self._width) + 1
        self._last = ((high - self._low) / self._width).astype(int)

    def enter(self, group: Floats) -> _Entries:
        parts = in_chunks(lambda rows: self._keys(group[rows], rows.start), len(group))
        starts = np.concatenate(parts)
        starts.sort()
        indices = starts & _SPHERE_MASK
        ordered = group.take(indices, axis=0)
        ends = starts >> _X_BITS + _SPHERE_BITS << _X_BITS
        ends += self._cells(ordered[:, 0] + ordered[:, 3], 0)
        return _Entries(starts >> _SPHERE_BITS, ends, indices, ordered)

    def _cells(self, values: Floats, axis: int) -> Any:
        size, last = (self._width, self._last[axis]) if axis else (self._step, 2**_X_BITS - 1)
        return np.clip((values - self._low[axis]) / size, 0, int(last)).astype(np.int64)

    def _keys(self, group: Floats, first_index: int) -> Ints:
        x, y, z, radii = group.T.copy()
        low_y, low_z = self._cells(y - radii, 1), self._cells(z - radii, 2)
        wide = self._cells(y + radii, 1) - low_y + 1
        owners, steps = _spread(wide * (self._cells(z + radii, 2) - low_z + 1))
        up, along = np.divmod(steps.astype(np.intc), wide.astype(np.intc).take(owners))
        rows = (low_z * self._across + low_y).take(owners) + up * np.int64(self._across) + along
        # Rows that come to share a number only cost a few more pairs to test.
        rows &= (1 << _ROW_BITS) - 1
        tails = self._cells(x - radii, 0) << _SPHERE_BITS | np.arange(len(group)) + first_index
        return rows << _X_BITS + _SPHERE_BITS | tails.take(owners)


def _spread(counts: Ints) -> tuple[Ints, Ints]:
    """Each index as often as its count, and 0, 1, 2... within each run."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts).take(owners)


def _overlaps(first: _Entries, second: _Entries, reduce: Callable[[Ints], Any]) -> list[Any]:
    """`reduce` of each lot of overlapping pairs (2, n) whose second starts in the first's span."""
    is_self = first is second
    lows = np.arange(len(first.ends)) + 1 if is_self else second.starts.searchsorted(first.starts)
    counts = second.starts.searchsorted(first.ends, side="right") - lows
    totals = np.cumsum(counts)
    cuts = totals.searchsorted(np.arange(0, totals[-1], _PAIRS_AT_A_TIME), side="right").tolist()

    def test(entries: slice) -> Any:
        ours, steps = _spread(counts[entries])
        ours += entries.start
        theirs = lows.take(ours) + steps
        a, b = first.spheres.take(ours, axis=0), second.spheres.take(theirs, axis=0)
        reach = np.square(a[:, 3] + b[:, 3])
        a -= b
        a *= a
        hits = np.flatnonzero(a[:, 0] + a[:, 1] + a[:, 2] < reach)
        return reduce(np.array([first.indices.take(ours[hits]), second.indices.take(theirs[hits])]))

    return in_pieces(test, [slice(*ends) for ends in pairwise([*cuts, len(counts)])])
