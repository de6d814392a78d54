"""The shapes of craters, as an atlas of tiles. `formulas.shape_of` gives each crater its tile.

Lengths and heights are in rim radii. Each row of the atlas is one kind of crater, and each column
one irregular variant of it. A tile's +X and +Y are the billboard's U and V.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ...common.maths.arrays import Floats
from ...common.maths.chunks import in_pieces
from ...common.maths.generic import smoothstep

# Pike's fresh simple crater: rim to floor 0.196 D, rim above the ground 0.036 D.
_DEPTH, _RIM = 2 * 0.196, 2 * 0.036
# His complex crater of 20 km. Larger ones are shallower: their depth grows as D ** 0.301.
_COMPLEX_DEPTH, _COMPLEX_RIM = 2 * 1.044 * 20**-0.699, 2 * 0.236 * 20**-0.601
COMPLEX_EXPONENT = -0.699
LEAST_COMPLEX_RELIEF = 0.45
# From this many times the least complex diameter, 200 km on the Moon, craters are ringed basins.
BASIN_SIZE = 200 / 15
_BASIN_DEPTH, _BASIN_RIM = 2 * 0.04, 2 * 0.014
# Stopar's fresh craters deepen from 0.11 D to Pike's value between 30 m and 500 m. These are those
# diameters over the least complex one, and the share of the depth that the smallest have.
SMALL_SIZES = 0.03 / 15, 0.5 / 15
SMALL_DEPTH = 0.11 / 0.196
# The share of its relief that a wholly worn crater has lost, on top of its rounding.
WEAR_LOSS = 0.6


class Kind(NamedTuple):
    reach: float  # from the middle of the tile to its edge
    rounding: float  # the width over which erosion has smoothed the profile
    roughness: float
    glow: float  # how much brighter than the ground its fresh rock is
    is_complex: bool = False
    is_basin: bool = False


KINDS = (
    Kind(3.6, 0.008, 1.0, 0.6),  # with rays
    Kind(2.0, 0.025, 0.8, 0.16),
    Kind(1.7, 0.08, 0.55, 0.04),
    Kind(1.6, 0.17, 0.45, 0.0),
    Kind(2.0, 0.36, 0.3, 0.0),  # worn almost away
    Kind(2.0, 0.008, 1.0, 0.18, is_complex=True),
    Kind(1.7, 0.035, 0.9, 0.0, is_complex=True),
    Kind(2.1, 0.012, 0.55, 0.0, is_complex=True, is_basin=True),
)
REACH = np.array([kind.reach for kind in KINDS])
ROWS, COLUMNS = len(KINDS), 3
# A simple crater's row is the number of these that its wear has reached.
WEAR_STEPS = (0.04, 0.25, 0.6, 0.82)
# A complex crater has this row, or the next one from this wear on.
COMPLEX_ROW, COMPLEX_WEAR_STEP = 5, 0.4
BASIN_ROW = 7
TILE = 384

_ANGLES = 4096
_WAVES = 160


class Atlas(NamedTuple):
    """Arrays of (ROWS × tile, COLUMNS × tile) texels, bottom row first."""

    height: Floats
    slope: Floats  # (..., 2): of the height along U and V. The normal is along (−slope, 1)
    albedo: Floats  # the natural logarithm of a factor on the ground's colour


def atlas(tile: int = TILE) -> Atlas:
    """The same shapes at any size of tile. They fade to nothing before a tile's edge."""
    shape = (ROWS * tile, COLUMNS * tile)
    made = Atlas(*(np.empty(size, np.float32) for size in (shape, (*shape, 2), shape)))

    def fill(rows: slice) -> None:
        for column in range(COLUMNS):
            for whole, part in zip(made, variant(rows.start // tile, column, tile), strict=True):
                whole[rows, column * tile : (column + 1) * tile] = part

    in_pieces(fill, [slice(row * tile, (row + 1) * tile) for row in range(ROWS)])
    return made


def variant(row: int, column: int, tile: int = TILE) -> Atlas:
    """One tile of the atlas."""
    kind = KINDS[row]
    noise = _Noise(row * COLUMNS + column, tile, kind.reach)
    radius = noise.radius * kind.reach
    # Rims are lobed and slumped. Erosion leaves only the broadest lobes.
    lobes = noise.around(2, 28 if kind.rounding < 0.1 else 6, 1.3) * (0.028 + 0.06 * kind.rounding)
    lumps = noise.across(2.5, 2.7)
    rim_radius = radius * (1 + lobes * smoothstep(0.1, 0.8, radius)) + 0.008 * lumps
    if kind.is_complex:  # terraces break off and start again along the wall
        rim_radius += 0.03 * noise.across(9, 2.2) * _bell(radius, 0.78, 0.17)
    radii, heights = _section(kind)
    height = _look_up(heights, rim_radius / radii[-1])

    wall, crest = _bell(rim_radius, 0.8, 0.17), _bell(rim_radius, 1.0, 0.2)
    apron = smoothstep(0.95, 1.15, rim_radius) / np.maximum(radius, 1) ** 2
    rubble = noise.across(9, 1.7)
    streaks = noise.around(9, 130, 0.75, sway=lumps + 0.4 * rubble)
    streaks *= smoothstep(-1.5, 1.5, noise.across(5, 2.5))  # they come and go down the wall
    streaks *= kind.rounding < 0.1  # erosion has buried them
    height += 0.008 * lumps * (crest + 0.4) * (0.3 if kind.is_basin else 1)
    height += (kind.roughness * 0.0017) * (
        rubble * (0.6 + 0.8 * crest + 2 * apron) + kind.roughness * streaks * 0.45 * (wall + apron)
    )
    if kind.is_basin:  # a ring of peaks on the floor, and a lower one outside the rim
        rings = _bell(rim_radius, 0.5, 0.055) + 0.5 * _bell(rim_radius, 1.41, 0.07)
        height += 0.026 * rings * smoothstep(-2.2, 1.2, noise.across(14, 2.0))
    elif kind.is_complex:
        peaks = np.maximum(_bell(radius, 0, 0.17) * (1 + 0.4 * noise.across(12, 2.0)) - 0.12, 0)
        height += peaks * (0.085 * kind.roughness)
    height *= 1 - smoothstep(0.7, 0.97, noise.radius)

    albedo = (0.5 * wall + 0.4 * crest) * (1 + 0.35 * streaks) + 0.6 * apron + 0.1 * rubble
    if row == 0:
        spokes = noise.around(5, 90, 0.55, sway=0.3 * lumps)
        rays = smoothstep(-0.6, 1.6, spokes + 0.45 * rubble + 1.5 - 0.8 * radius)
        albedo += 0.7 * rays * smoothstep(0.9, 1.2, radius)
    albedo *= kind.glow * (1 - smoothstep(0.55, 0.97, noise.radius))
    along_v, along_u = np.gradient(height, 2 * kind.reach / tile)
    return Atlas(height, np.stack((along_u, along_v), axis=-1), np.log1p(albedo))


def _section(kind: Kind) -> tuple[Floats, Floats]:
    """Radii from 0 outwards, and the heights of a round crater there."""
    signed = np.linspace(-6, 6, 2401)
    radii = np.abs(signed)
    if kind.is_complex:
        depth, rim, floor = _COMPLEX_DEPTH, _COMPLEX_RIM, 0.56
        if kind.is_basin:
            depth, rim, floor = _BASIN_DEPTH, _BASIN_RIM, 0.76
        wall = np.clip((radii - floor) / (1 - floor), 0, 1)
        bowl = (wall + 0.04 * np.sin(wall * 6 * np.pi)) ** 1.35
    else:
        depth, rim = _DEPTH, _RIM
        bowl = 1.25 * radii**2 - 0.25 * radii**4 * (radii < 1) + 0.05 * np.sin(np.pi * radii) ** 2
    ejecta = rim / np.maximum(radii, 1) ** 3  # McGetchin
    heights = np.where(radii < 1, rim - depth * (1 - bowl), ejecta)
    kernel = _bell(signed[1000:1401], 0, kind.rounding * 2**0.5)
    heights = np.convolve(heights, kernel / kernel.sum(), mode="same")
    return radii[1200:].astype(np.float32), heights[1200:].astype(np.float32)


def _bell(values: Floats, middle: float, width: float) -> Floats:
    # The limit keeps clear of denormal numbers, which are slow.
    return np.exp(-np.minimum(np.square((values - middle) / width), 30))


def _look_up(table: Floats, places: Floats) -> Floats:
    """A table that spans 0..1, interpolated. It is several times faster than `np.interp`."""
    places = np.clip(places * (len(table) - 1), 0, len(table) - 1.001)
    whole = np.floor(places)
    index = whole.astype(np.intp)
    return table[index] + np.diff(table)[index] * (places - whole)


@cache
def _grid(tile: int) -> tuple[Floats, Floats, Floats]:
    """Of a tile that spans −1..1: the texels' coordinates, radii, and angles in turns."""
    axis = ((np.arange(tile) + 0.5) * 2 / tile - 1).astype(np.float32)
    turns = np.arctan2(axis[:, None], axis) / np.float32(2 * np.pi) + 0.5
    return axis, np.hypot(axis[:, None], axis), turns


@cache
def _waves(tile: int) -> tuple[Floats, Floats]:
    """The frequencies of the noise over a tile, and their cosines and sines at each texel."""
    waves = np.arange(_WAVES // 2) * (0.9 * np.pi)
    phases = np.outer(_grid(tile)[0], waves)
    return waves, np.hstack((np.cos(phases), np.sin(phases))).astype(np.float32)


class _Noise:
    """Sums of waves with a deviation of about 1, which do not depend on the size of the tile."""

    def __init__(self, seed: int, tile: int, reach: float) -> None:
        self._random = np.random.Generator(np.random.PCG64(seed))
        self._axis, self.radius, self._turns = _grid(tile)
        self._reach = reach

    def around(self, least: int, most: int, falloff: float, sway: Floats | None = None) -> Floats:
        """Noise in the angle alone, of `least` to `most` waves in a turn."""
        amplitudes = np.arange(least, most + 1.0) ** -falloff
        amplitudes *= 0.4 + self._random.random(len(amplitudes))
        spectrum = np.zeros(_ANGLES // 2 + 1, dtype=complex)
        phases = np.exp(2j * np.pi * self._random.random(len(amplitudes)))
        spectrum[least : most + 1] = amplitudes * phases
        table = np.fft.irfft(spectrum)
        table = (np.append(table, table[0]) / table.std()).astype(np.float32)
        turns = self._turns if sway is None else self._turns + 0.002 * sway
        return _look_up(table, turns - np.floor(turns))

    def across(self, least: float, falloff: float) -> Floats:
        """Noise over the plane, which weakens above `least` radians in a rim radius."""
        waves, basis = _waves(len(self._axis))
        frequency = np.hypot(waves[:, None], waves) / self._reach
        amplitudes = frequency / (least**2 + frequency**2) ** ((falloff + 1) / 2)
        amplitudes *= 1 - smoothstep(0.7, 1.0, frequency / frequency[0, -1])
        weights = np.tile(amplitudes, (2, 2)) * (self._random.random((_WAVES, _WAVES)) - 0.5)
        weights *= 2 / np.sqrt(np.square(weights).sum())
        # A few rows at a time. For more, BLAS starts threads, which wait far longer than they work.
        strips = basis.reshape(-1, math.gcd(len(basis), 4), _WAVES)
        return (strips @ weights.astype(np.float32) @ basis.T.copy()).reshape(len(basis), -1)
