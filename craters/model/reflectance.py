"""Lunar reflectance, as a factor on a matte surface's colour. reflectance.glsl has it too."""

import math

import numpy as np

from ...common.maths.generic import Field, clamp, dot

# Keeps the factor finite where both the sun and the eye graze the ground.
_LEAST_COSINES = 0.12


def lunar_factor(normal: Field, sun: Field, eye: Field) -> Field:
    """McEwen's Lunar-Lambert law over Lambert's. It is 1 in the middle of a full Moon.

    The phase curve is fitted to the brightness of the whole Moon (Krisciunas and Schaefer).
    """
    phase = np.arccos(clamp(dot(sun, eye), -1, 1)) * (180 / math.pi)
    lunar = np.maximum(1 + phase * (-0.019 + phase * (0.000242 - phase * 1.46e-6)), 0)
    cosines = np.maximum(np.abs(dot(normal, sun)) + np.maximum(dot(normal, eye), 0), _LEAST_COSINES)
    return (np.exp(phase / -42) * 0.7 + 0.3) * (lunar * 2 / cosines + 1 - lunar)
