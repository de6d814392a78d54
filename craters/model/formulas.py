"""What one crater does to one point of the ground. Arrays and node sockets go through alike.

Renders, `CraterSet.surface` and glTF quads all use these formulas. The viewport and bakes have them
in GLSL, which tests hold equal by value.
"""

import math
from typing import NamedTuple

import numpy as np

from ...common.maths.generic import (
    Field,
    Sampler,
    clamp,
    dot,
    length,
    mix,
    smoothstep,
    unit,
    vector,
)
from . import detail, layers, profile

# Python's textures have no mipmaps, so an atlas has its smaller levels in a column at its right.
LEVELS = 7
# The user's own images fill this share of their tile, which leaves room to blur into.
CUSTOM_TEXTURE_FILL = 3 / 4
BUILT_IN_TILES = profile.COLUMNS, profile.ROWS
# The shapes have faded out at this share of their tiles' reach.
FADED = 0.97
# A flat bowl that is seen at a slant shows more of its far wall, by this share of the true shift.
PARALLAX = 0.6
# In rim radii, of simple and of complex craters.
_BOWL_DEPTHS = 0.32, 0.15
# A crater leaves this share of older relief at least, so that the share has a logarithm.
LEAST_LEFT = 1e-6
# The darkest that a stain or a shadow makes the ground, as a factor.
DARKEST = 0.004
# The ragged edge of soil reads this much of the detail map's side in a rim radius.
_SOIL_SCALE = 0.025


class Shape(NamedTuple):
    tile: Field  # the atlas's column and row, and the tile's reach in rim radii
    relief: Field  # the factor on its heights and slopes


class Texel(NamedTuple):
    slope: Field  # along U and V
    albedo: Field  # the logarithm of a factor on the ground's colour
    alpha: Field  # the height in rim radii, or the mask of the user's own images


class Crater(NamedTuple):
    centre: Field
    u: Field
    v: Field
    normal: Field
    radius: Field
    tile: Field
    relief: Field
    shown: Field  # below 1 as it fades into the distance
    # For a crater that is only shading: the direction of the eye along U and V.
    slant: Field = None


class Maps(NamedTuple):
    """A set's atlas."""

    sample: Sampler
    texels: Field  # across a tile
    colouring: Field  # Rays, or Stain for the user's own images
    extent: Field = None  # half the size of those images along U and V, in rim radii


class Share(NamedTuple):
    """What a crater adds to a point, before younger ones wipe it out."""

    height: Field
    slope: Field  # the gradient of the height along the ground
    albedo: Field
    wipe: Field  # the share of older relief that is gone
    shown: Field
    # Where the point lies in the tile, the atlas's level, and the height there in rim radii.
    at: Field
    level: Field
    tile_height: Field


def frame_of(red: Field, green: Field, blue: Field) -> tuple[Field, Field]:
    """A crater's U axis and normal, from its vertex colour."""
    azimuth, tilt, turn = green * math.tau, blue * math.pi, (red - green) * math.tau
    outwards = vector(np.cos(azimuth), np.sin(azimuth))
    x, y, _ = outwards
    cos_tilt, sin_tilt = np.cos(tilt), np.sin(tilt)
    downhill = outwards * cos_tilt + vector(0, 0, -sin_tilt)
    normal = outwards * sin_tilt + vector(0, 0, cos_tilt)
    return downhill * np.cos(turn) + vector(-y, x) * np.sin(turn), normal


def shape_of(column: Field, wear: Field, relative_size: Field, small_depth: Field = 1.0) -> Shape:
    """`relative_size` is 1 where craters turn complex. `small_depth` scales the smallest."""
    wear, is_basin = clamp(wear, 0, 1), (relative_size >= profile.BASIN_SIZE) * 1.0
    simple_row = sum((wear >= step) * 1.0 for step in profile.WEAR_STEPS)
    complex_row = (wear >= profile.COMPLEX_WEAR_STEP) * 1.0 + profile.COMPLEX_ROW
    row = mix(mix(simple_row, complex_row, relative_size >= 1), profile.BASIN_ROW, is_basin)
    reach = sum((np.abs(row - at) < 0.5) * kind.reach for at, kind in enumerate(profile.KINDS))
    beyond = np.maximum(relative_size / mix(1, profile.BASIN_SIZE, is_basin), 1)
    large = np.maximum(np.power(beyond, profile.COMPLEX_EXPONENT), profile.LEAST_COMPLEX_RELIEF)
    low, high = profile.SMALL_SIZES
    grown = clamp(np.log(np.maximum(relative_size, low) / low) / math.log(high / low), 0, 1)
    relief = (1 - wear * profile.WEAR_LOSS) * large * mix(small_depth, 1, grown)
    return Shape(vector(column, row, reach), relief)


def freshness(wear: Field) -> Field:
    """How much of its soil a crater still shows."""
    return 1 - smoothstep(0.3, 0.8, wear)


def place_in_tile(crater: Crater, point: Field) -> Field:
    """A crater is a ball around its centre, so that it is not drawn out over a ridge."""
    offset = (point - crater.centre) / crater.radius
    return unit(vector(dot(offset, crater.u), dot(offset, crater.v))) * length(offset)


def level_of(footprint: Field, reach: Field, texels: Field) -> Field:
    """The atlas level whose texels are `footprint` rim radii wide."""
    return clamp(np.log2(footprint * texels / (reach * 2)), 0, LEVELS - 1)


def place_in_atlas(at: Field, tile: Field, tiles: tuple[int, int]) -> Field:
    """From 0 to 1 over the atlas's first level. `tiles` are its columns and rows."""
    _, _, reach = tile
    x, y, _ = tile + clamp(at / reach, -1, 1) * 0.5 + 0.5
    return vector(x / tiles[0], y / tiles[1])


def texel_at(sample: Sampler, place: Field, level: Field) -> Texel:
    """At a whole level."""
    size, is_small = np.power(0.5, level), (level > 0.5) * 1.0
    x, y, _ = place * size + vector(1, 1 - size * 2) * is_small
    (along_u, along_v, albedo), alpha = sample(vector(x * (2 / 3), y))
    return Texel(vector(along_u, along_v), albedo, alpha)


def filtered_texel(sample: Sampler, place: Field, level: Field) -> Texel:
    """Between two levels, so that nothing pops as the camera moves."""
    finer = np.floor(level)
    first, second = (texel_at(sample, place, each) for each in (finer, np.ceil(level)))
    share = level - finer
    return Texel(*(mix(a, b, share) for a, b in zip(first, second, strict=True)))


def turned(tangent: Field, normal: Field, other_normal: Field) -> Field:
    """A vector that is square to `normal`, turned along with it onto `other_normal`."""
    between = normal + other_normal
    cosine = np.maximum(dot(between, normal), 0.1)
    return tangent - between * (dot(tangent, other_normal) / cosine)


def share_of(
    crater: Crater,
    maps: Maps,
    point: Field,
    ground_normal: Field,
    footprint: Field,
    rubble: Field = None,
) -> Share:
    """`footprint` is the length of ground that the point stands for. See `detail.rubble`."""
    at = place_in_tile(crater, point)
    _, row, reach = crater.tile
    radii = length(at)
    if crater.slant is not None:
        depth = mix(*_BOWL_DEPTHS, row > profile.COMPLEX_ROW - 0.5) * np.minimum(crater.relief, 1.5)
        at = at - crater.slant * (np.maximum(1 - radii * radii, 0) * depth * PARALLAX)
    level = level_of(footprint / crater.radius, reach, maps.texels)
    if maps.extent is None:
        place = place_in_atlas(at, crater.tile, BUILT_IN_TILES)
    else:
        place = place_in_atlas(at / maps.extent, crater.tile, (1, 1))
    texel = filtered_texel(maps.sample, place, level)
    # The far side of a thin wall is inside the ball too.
    shown = crater.shown * smoothstep(-0.5, -0.1, dot(crater.normal, ground_normal))
    slope, albedo = texel.slope * crater.relief, texel.albedo * maps.colouring
    if rubble is not None:
        _, _, tone = rubble
        slope, albedo = slope + rubble, albedo + tone * np.minimum(maps.colouring, 1)
    along_u, along_v, _ = slope * shown
    slope = turned(crater.u * along_u + crater.v * along_v, crater.normal, ground_normal)
    if maps.extent is None:
        height = texel.alpha * crater.relief * crater.radius * shown
        wipe = layers.wipe(radii)
    else:
        height, wipe = shown * 0, texel.alpha
        albedo = np.log(np.maximum(1 - maps.colouring * texel.alpha, DARKEST))
    return Share(height, slope, albedo * shown, wipe * shown, shown, at, level, texel.alpha)


def soil_of(
    crater: Crater, maps: Maps, sample: Sampler, point: Field, footprint: Field
) -> tuple[Field, Field]:
    """White soil's colour times its cover, and that cover.

    `sample` reads the detail map, or for the user's own images the atlas of their colours.
    """
    at, footprint = place_in_tile(crater, point), footprint / crater.radius
    if maps.extent is not None:
        _, _, reach = crater.tile
        place = place_in_atlas(at / maps.extent, crater.tile, (1, 1))
        texel = filtered_texel(sample, place, level_of(footprint, reach, maps.texels))
        red, green, _ = texel.slope
        return vector(red, green, texel.albedo), texel.alpha
    place, texels = at * _SOIL_SCALE + crater.tile * 0.3, footprint * (_SOIL_SCALE * detail.SIDE)
    (_, _, coarse), (_, _, fine) = (detail.octave(sample, place, n, texels)[0] for n in (0, 1))
    radii = length(at)
    at_edge = smoothstep(0.8, 1.2, radii) * (1 - smoothstep(1.4, 1.6, radii))
    cover = 1 - smoothstep(1.05, 1.55, radii + (coarse + fine * 0.6) * at_edge * 0.11)
    return vector(cover, cover, cover), cover


def wipe_gradient(crater: Crater, point: Field) -> Field:
    """Of the logarithm of what a crater leaves of older ones: 1 − `Share.wipe`.

    Where a rim cuts through an older bowl, this is the slope of the cut. Geometry has it, and
    shading that only blends slopes does not.
    """
    offset, width = point - crater.centre, layers.WIPE_END - layers.WIPE_FULL
    t = clamp((length(offset) / crater.radius - layers.WIPE_FULL) / width, 0, 1)
    left = np.maximum(1 - (1 - t * t * (3 - 2 * t)) * crater.shown, LEAST_LEFT)
    return unit(offset) * (6 * t * (1 - t) * crater.shown / (left * width * crater.radius))


def wipes(number: Field, wiped_layer: Field, other_number: Field, other_layer: Field) -> Field:
    """Whether a crater wipes out another, where they overlap. A higher number is younger."""
    return (number > other_number) * (wiped_layer > other_layer - 0.5)
