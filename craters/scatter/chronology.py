"""The craters that a lunar surface of a given age carries. Diameters are in metres."""

import math

import numpy as np

from ...common.maths.arrays import Floats
from .sizes import SizeLaw

# Neukum's production function (2001): log10 of N per km² at 1 Ga, in powers of log10(D in km).
_PRODUCTION = (
    *(-3.0768, -3.557528, 0.781027, 1.021521, -0.156012, -0.444058),
    *(0.019977, 0.086850, -0.005874, -0.006809, 8.25e-4, 5.54e-5),
)
_VALID_KILOMETRES = (0.01, 300.0)
_RATE = 8.38e-4  # craters of 1 km or more, per km² and Ga, of late


def kilometre_craters(age: float) -> float:
    """Craters of 1 km or more per km² after this many billion years."""
    return 5.44e-14 * math.expm1(6.93 * age) + _RATE * age


def equilibrium(diameters: Floats) -> Floats:
    """Trask's limit per m², at which each new crater wipes out an old one."""
    return 10**-1.1 / diameters**2


def production(diameters: Floats, age: float) -> Floats:
    """Craters per m² of at least these diameters that have ever formed."""
    kilometres = diameters / 1000
    valid = np.clip(kilometres, *_VALID_KILOMETRES)
    numbers = 10 ** np.polynomial.polynomial.polyval(np.log10(valid), _PRODUCTION)
    # The polynomial runs wild outside its range. A steep power law below it meets equilibrium.
    numbers *= (kilometres / valid) ** np.where(kilometres < valid, -3.0, -2.0)
    return numbers * (kilometre_craters(age) / _RATE / 1e6)


def size_law(age: float, least: float, greatest: float, metres_per_unit: float) -> SizeLaw:
    """The law of a surface of this age, per square unit, for diameters in that unit."""
    diameters = np.geomspace(least, greatest, 512)
    metres = diameters * metres_per_unit
    numbers = np.minimum(production(metres, age), equilibrium(metres)) * metres_per_unit**2
    return SizeLaw(np.log(diameters), np.minimum.accumulate(np.log(numbers)))
