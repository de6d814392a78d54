"""Regolith: the roughness and the mottling between craters, at every scale.

It is the octaves of the detail map, projected along whichever of the ground's axes face the
surface. Places are in the ground's stretched space. regolith.glsl has the same formulas.
"""

import math
from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Floats
from ...common.maths.generic import Field, Sampler, smoothstep, unit, vector
from . import detail

# The RMS slope and mottling of one octave, along one axis.
SLOPE, MOTTLING = 0.032, 0.0075
# Soil is made of clods, which are this many times as rough as the ground at larger scales.
_CLOD_ROUGHNESS = 4.2
# Clods begin where a texel is this many metres. On a small ground, which may be a model of a
# large one, they wait for this octave.
_CLOD_TEXEL, _LEAST_CLOD_OCTAVE = 0.012, 4.5
# The octaves go on for this many more, to a tenth of a millimetre.
CLOD_OCTAVES = 4.5


class Regolith(NamedTuple):
    amount: Field
    # The lengths after which it repeats along X and Y; and the side of the first octave's map.
    periods: Field
    seed: Field
    metre: Field  # in Blender units


def texel_of(regolith: Regolith) -> Field:
    """The length of a texel of the first octave."""
    _, _, side = regolith.periods
    return side / detail.SIDE


def clod_octave(regolith: Regolith) -> Field:
    octaves = np.log(texel_of(regolith) / (regolith.metre * _CLOD_TEXEL)) / math.log(detail.RATIO)
    return np.maximum(octaves, _LEAST_CLOD_OCTAVE)


def octave_count(regolith: Regolith, footprint: Field) -> Field:
    """How many octaves show, where a pixel covers this length."""
    shown = np.log(texel_of(regolith) * detail.GONE / footprint) / math.log(detail.RATIO)
    return np.ceil(np.minimum(shown, clod_octave(regolith) + CLOD_OCTAVES))


def weights_of(normal: Field) -> Field:
    """Of the projections along X, Y and Z. Ground that slopes by less than 30° has only one."""
    return unit(vector(*(smoothstep(0.5, 0.66, part) for part in np.abs(normal))))


def shift_of(regolith: Regolith, axis: int) -> Field:
    """It is a multiple of 1/1024, which single precision holds exactly."""
    shift = (regolith.seed * 633 + axis * 297) / 1024
    return shift - np.floor(shift)


def projected(regolith: Regolith, point: Field, axis: int) -> Field:
    """A point's place in the first octave, seen along an axis."""
    parts = tuple(point / regolith.periods)
    return vector(parts[(axis + 1) % 3], parts[(axis + 2) % 3], shift_of(regolith, axis))


def octave(
    regolith: Regolith, sample: Sampler, at: Field, number: Field, footprint: Field
) -> tuple[Field, Field]:
    """The two slopes and the log albedo as a vector; and the height."""
    texel, past = texel_of(regolith), number - clod_octave(regolith)
    values, height = detail.octave(sample, at, number, footprint / texel)
    gain = (smoothstep(-2.0, 1.5, past) * (_CLOD_ROUGHNESS - 1) + 1) * regolith.amount
    # Upside down, the map's hollows are clods.
    slope = gain * SLOPE * (1 - (past > -0.5) * 2)
    return values * vector(slope, slope, gain * MOTTLING), height * (slope * texel)


def gradient(regolith: Regolith, values: Field, axis: int, normal: Field) -> Field:
    """The slopes of one projection, as a vector along the ground."""
    along_u, along_v, _ = values
    parts = [along_u * 0, along_u, along_v]
    _, _, side = regolith.periods
    slope = vector(*(parts[(each - axis) % 3] for each in range(3))) * (side / regolith.periods)
    x, y, z = slope * normal
    return slope - normal * (x + y + z)


def greatest_height(regolith: Regolith) -> Field:
    return texel_of(regolith) * regolith.amount * (SLOPE * 30)


def finest_height(regolith: Regolith) -> float:
    """The footprint below which octaves move the ground by no more than a grain of sand."""
    return float(texel_of(regolith) * detail.GONE / detail.RATIO ** (clod_octave(regolith) + 1.5))


def sums_at(
    regolith: Regolith, sample: Sampler, points: Floats, normals: Floats, footprint: float
) -> Floats:
    """(5, n): the height, its gradient and the log albedo, at points (n, 3) with unit normals."""
    regolith = regolith._replace(periods=np.reshape(regolith.periods, (3, 1)))
    sums = np.zeros((5, len(points)))
    for axis, weights in enumerate(weights_of(normals.T)):
        rows = np.flatnonzero(weights)
        at, own = projected(regolith, points[rows].T, axis), np.zeros((4, len(rows)))
        for number in range(int(octave_count(regolith, footprint)[0])):
            values, height = octave(regolith, sample, at, number, footprint)
            own[:3] += values
            own[3] += height
        slope = gradient(regolith, own[:3], axis, normals[rows].T)
        sums[:, rows] += np.vstack((own[3], slope, own[2])) * weights[rows]
    return sums
