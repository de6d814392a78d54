"""Where fresh craters have thrown rocks."""

from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Bools, Floats
from ..model import spacing
from ..model.crater_arrays import ALWAYS

# Craters have lost their rocks at this wear.
FRESH_BELOW = 0.3
# A crater throws no rock that is more than this share of its diameter across.
_LARGEST_BLOCK = 1 / 8
# The weight falls by e over this many radii outside the rim. Inside, it is this share of the rim's.
_FALLOFF, _INSIDE = 0.7, 0.05


class FreshCraters(NamedTuple):
    centres: Floats
    diameters: Floats
    wear: Floats
    births: Floats

    def only(self, chosen: Bools) -> "FreshCraters":
        return FreshCraters(*(column[chosen] for column in self))

    def throwing(self, diameter: float) -> "FreshCraters":
        """Those that are large enough for rocks of this size."""
        return self.only(self.diameters * _LARGEST_BLOCK >= diameter)

    @property
    def blankets(self) -> Floats:
        """The spheres that hold their rocks, which reach two radii from the centre."""
        return spacing.spheres(self.centres, self.diameters)

    def weights_at(self, points: Floats) -> tuple[Floats, Floats]:
        """The greatest weight at each point, which is 1 on a new rim, and its crater's birth."""
        point, crater = spacing.overlapping(spacing.spheres(points, 0), self.blankets)
        gaps = np.linalg.norm(points[point] - self.centres[crater], axis=1)
        outside = gaps / (self.diameters[crater] / 2) - 1
        found = np.where(outside < 0, _INSIDE, np.exp(-outside / _FALLOFF))
        found *= 1 - self.wear[crater].clip(0) / FRESH_BELOW
        weights, births = np.zeros(len(points)), np.full(len(points), ALWAYS)
        np.maximum.at(weights, point, found)
        is_greatest = found == weights[point]
        births[point[is_greatest]] = self.births[crater[is_greatest]]
        return weights, births
