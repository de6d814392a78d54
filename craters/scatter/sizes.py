"""How many craters there are of each size."""

import math
from dataclasses import dataclass

import numpy as np

from ...common.maths.arrays import Floats


@dataclass(frozen=True)
class SizeLaw:
    """N, the number of craters at least as large as a diameter: a power law between each knot."""

    log_diameters: Floats  # rising, from the least to the greatest
    log_numbers: Floats  # falling

    @classmethod
    def power(cls, least: float, greatest: float, exponent: float) -> "SizeLaw":
        return cls(np.log([least, greatest]), np.array([0, exponent * math.log(least / greatest)]))

    @property
    def least(self) -> float:
        return math.exp(self.log_diameters[0])

    @property
    def total(self) -> float:
        """The number between the least and the greatest diameter."""
        return math.exp(self.log_numbers[0]) - math.exp(self.log_numbers[-1])

    def share_above(self, diameters: Floats) -> Floats:
        """The share of the craters that are at least this large."""
        if not self.total:
            return (diameters <= self.least).astype(float)
        numbers = np.exp(np.interp(np.log(diameters), self.log_diameters, self.log_numbers))
        return np.maximum(numbers - np.exp(self.log_numbers[-1]), 0) / self.total

    def diameters(self, shares: Floats) -> Floats:
        """The inverse of `share_above`, for shares above 0."""
        if not self.total:
            return np.full(len(shares), self.least)
        logs = np.log(shares.astype(float) * self.total + math.exp(self.log_numbers[-1]))
        if len(self.log_numbers) > 2:
            return np.exp(np.interp(logs, self.log_numbers[::-1], self.log_diameters[::-1]))
        slope = np.diff(self.log_diameters) / np.diff(self.log_numbers)
        return np.exp((logs - self.log_numbers[0]) * slope + self.log_diameters[0])
