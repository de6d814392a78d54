"""Culls craters by frustum and by size on the screen, a grid cell at a time."""

import numpy as np

from ...common.maths.arrays import Bools, Floats, Ints, transform_points
from ...common.maths.view import View
from ..model import layers
from ..model.billboard import mean_scale
from ..model.layers import LEAST_PIXELS
from ..model.profile import REACH

_CRATERS_IN_A_CELL = 512
_CLASSES_IN_AN_OCTAVE = 2
_TINY = 1e-30
# Craters this much smaller or this far outside the view are kept too, so that the result of
# culling can be reused while the view moves.
_SPARE_SIZE, _SPARE_ANGLE = 1.15, 0.1


class Cells:
    """Craters grouped by size and place, in their set's own space."""

    def __init__(self, positions: Floats, diameters: Floats, widening: float = 1) -> None:
        """`widening` is a factor on how far each crater reaches."""
        self._reach = REACH.max() / 2 * widening
        diameters = np.nan_to_num(diameters, nan=_TINY, posinf=_TINY).clip(_TINY)
        self.layer, self.coarsest_wiped = (
            layers.layer_of(diameters),
            layers.coarsest_wiped(diameters),
        )
        classes = np.ceil(np.log2(diameters) * _CLASSES_IN_AN_OCTAVE).astype(np.intp)
        least_class = classes.min()
        classes -= least_class

        # Each size class has its own grid. A ground is a surface, so about side² cells are filled.
        axes = np.nan_to_num(positions.T.copy(), copy=False, posinf=0, neginf=0)
        low, high = axes.min(axis=1), axes.max(axis=1)
        longest = max(float((high - low).max()), _TINY)
        sides = np.sqrt(np.bincount(classes) / _CRATERS_IN_A_CELL).astype(np.intp) + 1
        starts = np.cumsum(sides**3) - sides**3
        side = sides[classes]
        scale = side.astype(np.float32) * np.float32(0.9999)
        keys = np.zeros(len(side), dtype=np.intp)
        for axis, origin in zip(axes, low, strict=True):
            keys *= side
            keys += ((axis - origin) / longest * scale).astype(np.intp)
        keys += starts[classes]

        counts = np.bincount(keys)
        filled = np.flatnonzero(counts)
        self.cell_of: Ints = (np.cumsum(counts > 0, dtype=np.intc) - 1)[keys]
        self.counts: Ints = counts[filled]
        kind = np.searchsorted(starts, filled, side="right") - 1
        key, side = filled - starts[kind], sides[kind]
        width = (longest / 0.9999 / side)[:, None]
        start = low + np.stack((key // side**2, key // side % side, key % side), axis=1) * width
        half = (np.minimum(start + width, high) - start) / 2
        self._middles, self._radii = start + half, np.linalg.norm(half, axis=1)
        self._diameters = 2.0 ** ((kind + least_class) / _CLASSES_IN_AN_OCTAVE)

    def seen(self, view: View, matrix: Floats) -> tuple[Bools, Bools]:
        """The cells that the view needs, and those that it would after a small move."""
        middles = transform_points(matrix, self._middles).T
        diameters = self._diameters * mean_scale(matrix)
        radii = self._radii * np.linalg.norm(matrix[:3, :3], 2) + diameters * self._reach
        sides = view.planes[[0, 1, 3, 4]]
        inside = (sides[:, :3] @ middles + sides[:, 3:]).min(axis=0) + radii
        w_row = view.view_projection[3]
        w = w_row[:3] @ middles + w_row[3]
        nearest_w = np.maximum(w - radii * np.linalg.norm(w_row[:3]), _TINY)
        focal = abs(view.projection[1, 1])
        pixels = diameters * (focal * view.size[1] / 2) / nearest_w
        needed = (inside >= 0) & (pixels > LEAST_PIXELS)
        near = inside >= -_SPARE_ANGLE * 2 / focal * np.abs(w)
        return needed, near & (pixels * _SPARE_SIZE > LEAST_PIXELS)


class VisibleCraters:
    """The craters of some cells, oldest first, as a list for each layer."""

    def __init__(self, cells: Cells, chosen: Bools) -> None:
        self._cells, self._chosen = cells, chosen
        indices = np.flatnonzero(chosen[cells.cell_of])
        self._indices = indices
        self._layer, self._wiped = cells.layer[indices], cells.coarsest_wiped[indices]
        self.layers = layers.present(self._layer)

    def __len__(self) -> int:
        return len(self._indices)

    def can_reuse(self, needed: Bools, spare: Bools) -> bool:
        """Whether this holds every needed cell, and not much more than culling again would."""
        wasteful = len(self) > 1.3 * self._cells.counts[spare].sum() + _CRATERS_IN_A_CELL
        return not wasteful and not (needed & ~self._chosen).any()

    def entries(self, layer: int) -> Floats:
        return layers.listed(layer, self._indices, self._layer, self._wiped)[1]
