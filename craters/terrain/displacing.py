"""The heights from above of a surface that has moved along its normals.

On a slope, relief moves the ground sideways too. So what lies over a sample has come from another
place, which is found by going back along the move, again and again.
"""

from typing import Any

import numpy as np

from ...common.maths.arrays import Floats
from ...common.maths.chunks import in_chunks

# In pixels.
_NEAR_ENOUGH = 0.02
_MOST_STEPS = 16


def from_above(heights: Floats, moves: Floats, *, is_tiling: bool) -> Floats:
    """`heights` are those after the moves (2, rows, columns), which are in columns and rows."""
    # As complex numbers, both parts of a move are looked up at once.
    shifts = (moves[0] + moves[1] * np.complex64(1j)).astype(np.complex64, copy=False)
    if is_tiling:
        heights, shifts = _with_equal_edges(heights), _with_equal_edges(shifts)
    found = heights.copy()

    def solve(part: slice) -> None:
        moved = part.start + np.flatnonzero(np.abs(shifts.ravel()[part]) > 1e-4)
        rows, columns = np.divmod(moved, heights.shape[1])
        targets = (columns + rows * 1j).astype(np.complex64)
        sources, due = targets - shifts.take(moved), np.arange(len(moved))
        for _ in range(_MOST_STEPS):
            before = sources.take(due)
            sources[due] = after = targets.take(due) - _between(shifts, before, is_tiling)
            due = due[np.abs(after - before) > _NEAR_ENOUGH]
        found.put(moved, _between(heights, sources, is_tiling))

    in_chunks(solve, heights.size)
    return _with_equal_edges(found) if is_tiling else found


def _with_equal_edges(grid: Any) -> Any:
    """Opposite edges of a tile are the same place, though rounding and normals differ a little."""
    grid = grid.copy()
    grid[[0, -1]] = (grid[0] + grid[-1]) / 2
    grid[:, [0, -1]] = (grid[:, :1] + grid[:, -1:]) / 2
    return grid


def _between(grid: Any, places: Any, is_tiling: bool) -> Any:
    height, width = grid.shape
    x, y = (
        part % np.float32(last) if is_tiling else part.clip(0, last)
        for part, last in ((places.real, width - 1), (places.imag, height - 1))
    )
    left, bottom = np.minimum(np.floor(x), width - 2), np.minimum(np.floor(y), height - 2)
    x, y, corner = x - left, y - bottom, bottom.astype(np.intp) * width + left.astype(np.intp)
    a, b, c, d = (grid.take(corner + step) for step in (0, 1, width, width + 1))
    lower = a + (b - a) * x
    return lower + (c + (d - c) * x - lower) * y
