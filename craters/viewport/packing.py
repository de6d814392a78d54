"""Craters, their textures and their settings in the layouts that the shaders read."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...common.maths.arrays import Floats, Ints
from ..model import layers, profile
from ..model.billboard import custom_texture_extent, mean_scale
from ..model.crater_arrays import CraterArrays
from .culling import FULL_PIXELS, LEAST_PIXELS

# Instances of a single quad would leave most of a GPU idle, so one instance is this many.
QUADS = 512
LEVELS = 7
# Custom textures fill this share of their tile, which leaves room to blur into.
CUSTOM_TEXTURE_FILL = 3 / 4
_TEXTURE_WIDTH = 2048


class Display(IntEnum):
    """The display modes of light.frag."""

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
    """How an atlas is divided. A custom texture is an atlas of one tile."""

    texels: int = profile.TILE
    is_custom: bool = False


def quads(count: int = QUADS) -> tuple[Floats, Ints]:
    """The `corner` attribute and the triangles of a batch of quads."""
    corners = np.empty((count, 4, 3), dtype=np.float32)
    corners[..., :2] = (-1, -1), (1, -1), (1, 1), (-1, 1)
    corners[..., 2] = np.arange(count)[:, None]
    triangles = np.arange(count)[:, None, None] * 4 + np.array(((0, 1, 2), (0, 2, 3)))
    return corners.reshape(-1, 3), triangles.reshape(-1, 3).astype(np.intc)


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
    """The built-in atlas. It is slow to compute, and is uploaded again after every undo."""
    return _with_mipmaps(_texels(profile.atlas())).astype(np.float16)


def detail_texture() -> Floats:
    return np.pad(_texels(profile.detail_map()), ((0, 1), (0, 1), (0, 0)), mode="wrap")


def _texels(atlas: profile.Atlas) -> Floats:
    return np.dstack((atlas.slope, atlas.albedo, atlas.height))


def custom_texture(pixels: Floats) -> tuple[Floats, Tiles]:
    """A square of slopes and mask, whose side is 3 × a power of two, in the atlas's layout."""
    side = round(len(pixels) / CUSTOM_TEXTURE_FILL)
    tile = np.zeros((side, side, 4), dtype=np.float32)
    inner = tile[side // 8 : -side // 8, side // 8 : -side // 8]
    inner[..., :2], inner[..., 3] = pixels[..., :2] * pixels[..., 2:], pixels[..., 2]
    return _with_mipmaps(tile), Tiles(side, is_custom=True)


def _with_mipmaps(level: Floats) -> Floats:
    """Add mipmaps in a column to the right, because Python's textures cannot have real ones."""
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


def set_fields(matrix: Floats, look: Look, tiles: Tiles, frame: float) -> dict[str, ArrayLike]:
    """The fields of `SetData` in set_data.glsl."""
    reaches = np.zeros(8)
    reaches[: profile.ROWS] = 1 / CUSTOM_TEXTURE_FILL if tiles.is_custom else profile.REACH
    return {
        "to_world": matrix,
        "normal_to_world": _normal_matrix(matrix),
        "wear_steps": profile.WEAR_STEPS,
        "reaches": reaches.reshape(2, 4),
        "tiles": (1, 1) if tiles.is_custom else (profile.COLUMNS, profile.ROWS),
        "extent": custom_texture_extent(look.aspect) if tiles.is_custom else (0, 0),
        "texels": tiles.texels,
        "last_level": LEVELS - 1,
        "scale": mean_scale(matrix),
        "frame": frame,
        "complex_above": look.complex_above,
        "carve_above": 1e38 if tiles.is_custom or not look.carve_above else look.carve_above,
        "depth": look.depth,
        "rays": look.rays,
        "stain": look.stain,
        "shadows": look.shadows and not tiles.is_custom,
        "wear_loss": profile.WEAR_LOSS,
        "complex_row": profile.COMPLEX_ROW,
        "complex_wear_step": profile.COMPLEX_WEAR_STEP,
        "complex_exponent": profile.COMPLEX_EXPONENT,
        "least_relief": profile.LEAST_COMPLEX_RELIEF,
        "wipe_full": layers.WIPE_FULL,
        "wipe_end": layers.WIPE_END,
        "least_pixels": LEAST_PIXELS,
        "full_pixels": FULL_PIXELS,
    }


def ground_fields(
    matrix: Floats, bounds: Floats, lighting: Lighting, clip_plane: Floats, depth_slack: float
) -> dict[str, ArrayLike]:
    """The fields of `GroundData` in ground_data.glsl. The world's origin moves to the ground's."""
    origin = matrix[:3, 3]
    to_world = from_origin(matrix, origin)
    light = np.array(lighting.light)
    light[:3] -= origin * light[3]
    low, high = bounds
    *base_colour, roughness, metallic = lighting.studio_paint or (0,) * 5
    return {
        "to_world": to_world,
        "normal_to_world": _normal_matrix(to_world),
        "box_middle": (low + high) / 2,
        "box_half": (high - low) / 2,
        "light_colour": lighting.colour,
        "base_colour": base_colour,
        "light": light,
        "clip_plane": (*clip_plane[:3], clip_plane[3] + clip_plane[:3] @ origin),
        "is_studio_lit": lighting.studio_paint is not None,
        "roughness": roughness,
        "metallic": metallic,
        "ambient": lighting.ambient,
        "specular": lighting.specular,
        "display": lighting.display,
        "depth_slack": depth_slack,
    }


def from_origin(matrix: Floats, origin: Floats) -> Floats:
    """A matrix into the world moved to `origin`, where single precision is enough."""
    moved = matrix.copy()
    moved[:3, 3] -= origin
    return moved


def _normal_matrix(matrix: Floats) -> Floats:
    """The inverse transpose, scaled to keep normals near unit length."""
    inverse = np.eye(4)
    inverse[:3, :3] = np.linalg.inv(matrix[:3, :3]) * mean_scale(matrix)
    return inverse.T
