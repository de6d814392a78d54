"""The detail map: a square of hollows and lumps that repeats, and is read at many scales.

Regolith and the rubble of large craters are both sums of its octaves. Each octave holds so narrow
a band of sizes that it can fade out whole, and so the map needs no mipmaps. detail.glsl has the
same formulas.
"""

import math
from functools import cache

import numpy as np

from ...common.maths.arrays import Floats
from ...common.maths.generic import Field, Sampler, length, smoothstep, vector

SIDE = 512
# Each octave is this much finer than the last, and is turned by 45°. That step takes whole numbers
# to whole numbers, so the sum repeats exactly where the first octave does.
RATIO = math.sqrt(8)
# An octave fades out as a pixel grows from the one to the other of these many texels.
SHARP, GONE = 1.5, 2.9
# What a step of the 16-bit file is worth. The map holds whole steps, so the file is exact.
STEPS = np.array((2**-4, 2**-4, 2**-4, 2**-6), dtype=np.float32)
# A slow sway of the finer octaves hides their repeats. Both are in sides of the map.
_SWAY, _SWAY_LENGTH = 0.04, 8 / 3
# The rubble's coarsest octave has this many texels in a rim radius.
RUBBLE_TEXELS = 150.0
_RUBBLE_OCTAVES = 3
_RUBBLE_SLOPE, _RUBBLE_TONE = 0.045, 0.018


@cache
def texture() -> Floats:
    """Slope along U and V, and mottling, each with a deviation of 1; and the height in texels."""
    random = np.random.Generator(np.random.PCG64(0))
    along_u, along_v = np.fft.rfftfreq(SIDE), np.fft.fftfreq(SIDE)[:, None]
    frequency = np.hypot(along_u, along_v)

    def spots(count: int, radius: float, tail: float) -> Floats:
        """The spectrum of round mounds in shallow moats. A few are far higher than the rest."""
        impulses = np.zeros(SIDE * SIDE)
        impulses[random.integers(SIDE * SIDE, size=count)] = random.random(count) ** tail
        size = (np.pi * radius * frequency) ** 2
        return np.fft.rfft2(impulses.reshape(SIDE, SIDE)) * radius**3 * size**0.6 * np.exp(-size)

    def scaled(spectrum: Floats, measure: Floats) -> Floats:
        return spectrum / np.fft.irfft2(measure).std()

    to_slope = 2j * np.pi * along_u
    hollows = spots(3400, 2.3, 5) + spots(1500, 3.3, 5) + spots(600, 4.8, 4)
    lumps = spots(40_000, 2.3, 1) + spots(20_000, 4.2, 1)
    height = 0.6 * scaled(lumps, lumps * to_slope) - scaled(hollows, hollows * to_slope)
    height = scaled(height, height * to_slope)
    mottling = spots(30_000, 3.5, 2) + spots(800, 3.0, 4) * 3
    spectra = height * to_slope, height * 2j * np.pi * along_v, scaled(mottling, mottling), height
    texels = np.dstack([np.fft.irfft2(each) for each in spectra])
    return (np.rint(texels / STEPS) * STEPS).astype(np.float32)


def padded() -> Floats:
    """With its first row and column again at the end, for a sampler that does not repeat."""
    return np.pad(texture(), ((0, 1), (0, 1), (0, 0)), mode="wrap")


def octave(sample: Sampler, at: Field, number: Field, footprint: Field) -> tuple[Field, Field]:
    """The two slopes and the mottling as a vector; and the height, in texels of octave 0.

    `at` is in sides of octave 0, and `footprint` in its texels. The Z of `at` shifts each octave,
    which picks another pattern and, unlike a shift of X, costs no precision.
    """
    scale, turn = np.power(RATIO, number), number * (math.pi / 4)
    cosine, sine = np.cos(turn), np.sin(turn)
    x, y, shift = at
    u, v = x * (cosine * scale) - y * (sine * scale), x * (sine * scale) + y * (cosine * scale)
    sway = np.sin(vector(v, u) * (math.tau / _SWAY_LENGTH)) * ((number > 1.5) * _SWAY)
    place = vector(u, v) + sway + (shift + number * 0.37)
    (along_u, along_v, mottling), height = sample(place - np.floor(place))
    shown = 1 - smoothstep(SHARP, GONE, footprint * scale)
    turned_back = along_u * cosine + along_v * sine, along_v * cosine - along_u * sine
    return vector(*turned_back, mottling) * shown, height * (shown / scale)


def rubble(sample: Sampler, at: Field, tile: Field, relief: Field, footprint: Field) -> Field:
    """Slopes and log albedo that are finer than the atlas, for a crater that fills the screen.

    `at` and `footprint` are in rim radii.
    """
    place, radii = (at * (RUBBLE_TEXELS / SIDE) + tile * 0.3), length(at)
    octaves = (octave(sample, place, n, footprint * RUBBLE_TEXELS) for n in range(_RUBBLE_OCTAVES))
    _, _, reach = tile
    amount = (smoothstep(0.3, 0.9, radii) * 0.55 + 0.45) * np.minimum(relief * 1.5, 1)
    amount = amount * (1 - smoothstep(1.0, np.minimum(reach * 0.95, 2.4), radii))
    along_u, along_v, albedo = sum(values for values, _ in octaves) * amount
    # Upside down, the map's hollows are boulders.
    return vector(along_u * -_RUBBLE_SLOPE, along_v * -_RUBBLE_SLOPE, albedo * _RUBBLE_TONE)
