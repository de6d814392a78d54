"""How many rocks there are of each size."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ...common.maths.arrays import Floats

# Rocks are scattered an octave of sizes at a time, from 2 mm to 64 m.
_OCTAVES = range(-9, 7)
_STEPS_IN_OCTAVE = 64
# A ground that is fewer metres wide gets smaller rocks. A few would make up all of its cover.
_NARROWEST = 16.0


class RockLaw:
    """Rocks at least D metres across cover k · exp(−qD), with q = 0.5648 + 0.01285 / k.

    `metre` is the length that stands for one of the law's metres, and `width` that of the ground.
    """

    def __init__(self, cover: float, metre: float, width: float, scale: float = 1) -> None:
        metre = min(metre, width / _NARROWEST) * scale
        rate = (0.5648 + 0.01285 / cover) / metre
        steps = (len(_OCTAVES) - 1) * _STEPS_IN_OCTAVE + 1
        sizes = metre * 2 ** np.linspace(_OCTAVES[0], _OCTAVES[-1], steps)
        # Rocks that fall at random overlap, so it takes a little more to cover as much.
        areas = -np.log1p(-cover * np.exp(-rate * sizes))
        counts = -np.diff(areas) / (math.pi / 4 * sizes[1:] * sizes[:-1])
        above = np.append(np.cumsum(counts[::-1])[::-1], 0)
        self._log_sizes, self._log_counts = np.log(sizes), np.log(above.clip(1e-300))
        edges = sizes[::-_STEPS_IN_OCTAVE].tolist()
        # The least and the greatest diameter of each octave, the largest first.
        self.octaves: list[tuple[float, float]] = list(zip(edges[1:], edges[:-1], strict=True))

    def count_above(self, diameters: ArrayLike) -> Floats:
        """How many rocks on a unit of area are at least this large."""
        return np.exp(np.interp(np.log(diameters), self._log_sizes, self._log_counts))

    def diameters(self, counts: Floats) -> Floats:
        """The inverse of `count_above`."""
        return np.exp(np.interp(-np.log(counts), -self._log_counts, self._log_sizes))

    def density(self, least: float, greatest: float) -> float:
        return float(self.count_above(least) - self.count_above(greatest))
