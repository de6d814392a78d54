"""Craters, their maps and their settings in the layouts that the shaders read."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from . import layers, profile
from .arrays import Floats, Ints
from .billboard import mean_scale
from .crater_arrays import CraterArrays
from .crater_cells import FULL_PIXELS, LEAST_PIXELS

# Instances of a single quad would leave most of a GPU idle, so one instance is this many.
QUADS = 512
LEVELS = 7
# The user's images fill this share of their tile, which leaves room to blur into.
MARK_SHARE = 3 / 4
_TEXTURE_WIDTH = 2048


class Display(IntEnum):
    """What light.frag makes of the ground."""

    RELIT = 0
    CRATERS_ONLY = 1
    N_DOT_L = 2
    N_DOT_H = 3


class Look(NamedTuple):
    """The settings of one set."""

    complex_above: float = 15_000
    carve_above: float = 0
    depth: float = 1
    rays: float = 1
    stain: float = 0
    shadows: bool = True
    aspect: float = 1


class Lighting(NamedTuple):
    """The settings of one ground."""

    light: tuple[float, ...]  # in world space: towards a sun with w = 0, a place with w = 1
    colour: tuple[float, ...]
    ambient: float
    specular: float
    display: Display
    # How Blender has drawn it under studio lights: red, green, blue, roughness and metallic.
    studio_paint: tuple[float, ...] | None


@dataclass(frozen=True)
class Tiles:
    """How a texture of maps is divided."""

    texels: int = profile.TILE
    is_own: bool = False


def quads(count: int = QUADS) -> tuple[Floats, Ints]:
    """The `corner` attribute and the triangles of a batch of quads."""
    corners = np.empty((count, 4, 3), dtype=np.float32)
    corners[..., :2] = (-1, -1), (1, -1), (1, 1), (-1, 1)
    corners[..., 2] = np.arange(count)[:, None]
    triangles = np.arange(count)[:, None, None] * 4 + np.array(((0, 1, 2), (0, 2, 3)))
    return corners.reshape(-1, 3), triangles.reshape(-1, 3).astype(np.int32)


def in_rows(width: int, *columns: Floats | Ints) -> Floats:
    """Arrays of n items side by side, as the channels of a texture that is padded with zeros."""
    count = len(columns[0])
    channels = [column.reshape(count, -1) for column in columns]
    texels = np.zeros((-(-count // width) * width, sum(c.shape[1] for c in channels)), np.float32)
    np.concatenate(channels, axis=1, out=texels[:count], casting="same_kind")
    return texels.reshape(-1, width, texels.shape[1])


def crater_textures(craters: CraterArrays) -> dict[str, Floats]:
    width = min(len(craters), _TEXTURE_WIDTH)
    return {
        "crater_places": in_rows(width, craters.positions, craters.diameters),
        "crater_colours": in_rows(width, craters.colours),
        "crater_extras": in_rows(width, craters.ids % profile.COLUMNS, craters.births),
    }


@cache
def atlas_texture() -> Floats:
    """Kept, because every undo drops what is on the GPU."""
    return _with_levels(_texels(profile.atlas())).astype(np.float16)


def grit_texture() -> Floats:
    return np.pad(_texels(profile.grit()), ((0, 1), (0, 1), (0, 0)), mode="wrap")


def _texels(maps: profile.Atlas) -> Floats:
    return np.dstack((maps.slope, maps.albedo, maps.height))


def mark_texture(mark: Floats) -> tuple[Floats, Tiles]:
    """A square of slopes and mask, whose side is 3 × a power of two, in the atlas's layout."""
    side = round(len(mark) / MARK_SHARE)
    tile = np.zeros((side, side, 4), dtype=np.float32)
    inner = tile[side // 8 : -side // 8, side // 8 : -side // 8]
    inner[..., :2], inner[..., 3] = mark[..., :2] * mark[..., 2:], mark[..., 2]
    return _with_levels(tile), Tiles(side, is_own=True)


def _with_levels(level: Floats) -> Floats:
    height, width = level.shape[:2]
    texture = np.zeros((height, width * 3 // 2, 4), dtype=np.float32)
    texture[:, :width] = level
    bottom = 0
    for _ in range(1, LEVELS):
        level = level[::2] + level[1::2]
        level = (level[:, ::2] + level[:, 1::2]) * np.float32(0.25)
        texture[bottom : bottom + len(level), width : width + level.shape[1]] = level
        bottom += len(level)
    return texture


def mark_extent(aspect: float) -> tuple[float, float]:
    """Half the width and height of the user's images, in rim radii."""
    return min(aspect, 1), min(1 / aspect, 1)


def set_block(matrix: Floats, look: Look, tiles: Tiles, frame: float) -> Floats:
    """`SetData` in set_data.glsl."""
    carve_above = 1e38 if tiles.is_own or not look.carve_above else look.carve_above
    reaches = np.zeros(8)
    reaches[: profile.ROWS] = 1 / MARK_SHARE if tiles.is_own else profile.REACH
    numbers = (
        *profile.WEAR_STEPS,
        profile.COMPLEX_WEAR_STEP,
        *reaches,
        *((1, 1) if tiles.is_own else (profile.COLUMNS, profile.ROWS)),
        *(mark_extent(look.aspect) if tiles.is_own else (0, 0)),
        *(tiles.texels, LEVELS - 1, mean_scale(matrix), frame),
        *(look.complex_above, carve_above, look.depth, look.rays),
        *(look.stain, look.shadows and not tiles.is_own, profile.WEAR_LOSS, profile.COMPLEX_ROW),
        *(profile.COMPLEX_EXPONENT, profile.LEAST_COMPLEX_RELIEF),
        *(layers.WIPE_FULL, layers.WIPE_END, LEAST_PIXELS, FULL_PIXELS, 0, 0),
    )
    return np.concatenate((*_matrices(matrix), numbers), dtype=np.float32)


def ground_block(
    matrix: Floats, bounds: Floats, lighting: Lighting, clip_plane: Floats, depth_slack: float
) -> Floats:
    """`GroundData` in ground_data.glsl, from world space. The origin moves to the ground's."""
    origin = matrix[:3, 3]
    light = np.array(lighting.light)
    light[:3] -= origin * light[3]
    low, high = bounds
    paint = lighting.studio_paint or (0,) * 5
    numbers = (
        *((low + high) / 2),
        1,
        *((high - low) / 2),
        0,
        *clip_plane[:3],
        clip_plane[3] + clip_plane[:3] @ origin,
        *light,
        *(*lighting.colour, lighting.studio_paint is not None),
        *(*paint[:3], 1, *paint[3:], 0, 0),
        *(lighting.ambient, lighting.specular, lighting.display, depth_slack),
    )
    return np.concatenate((*_matrices(from_origin(matrix, origin)), numbers), dtype=np.float32)


def from_origin(matrix: Floats, origin: Floats) -> Floats:
    """A matrix into the world moved to `origin`, where single precision is enough."""
    moved = matrix.copy()
    moved[:3, 3] -= origin
    return moved


def _matrices(matrix: Floats) -> tuple[Floats, Floats]:
    """A matrix and its inverse transpose, column by column."""
    inverse = np.eye(4)
    inverse[:3, :3] = np.linalg.inv(matrix[:3, :3]) * mean_scale(matrix)
    return matrix.T.ravel(), inverse.ravel()
