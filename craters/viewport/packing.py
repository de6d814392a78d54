"""Craters, their textures and their settings in the layouts that the shaders read."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...common.maths.arrays import Floats, Ints
from ..model import formulas, layers, profile, regolith, views
from ..model.billboard import custom_texture_extent, mean_scale
from ..model.crater_arrays import CraterArrays
from ..model.regolith import Regolith

# Instances of a single quad would leave most of a GPU idle, so one instance is this many.
QUADS = 512
_TEXTURE_WIDTH = 2048
# Stands for an infinite diameter.
_NEVER = 1e38
# Slopes are summed along and across the light's azimuth, so a sun is tipped just off the zenith.
_OFF_ZENITH = np.array((0.8, 0.5, 0.3)) * 1e-4


class Display(IntEnum):
    """The display modes of light.frag."""

    RELIT = 0
    CRATERS_ONLY = 1
    N_DOT_L = 2
    N_DOT_H = 3


class Look(NamedTuple):
    """The settings of one set."""

    complex_above: float = 15_000
    depth: float = 1
    rays: float = 1
    stain: float = 0
    shadows: bool = True
    aspect: float = 1
    small_depth: float = 1
    soil: float = 0
    soil_colour: tuple[float, ...] = (1, 1, 1)
    # From this diameter up, craters have moved the mesh that is drawn, so they need no parallax.
    raised_above: float = np.inf
    # From this diameter up, their slopes are left to the mesh, and they only give colour.
    colour_only_above: float = np.inf


class Lighting(NamedTuple):
    """The settings of one ground."""

    light: tuple[float, ...]  # in world space: towards a sun with w = 0, a place with w = 1
    colour: tuple[float, ...]
    ambient: float
    specular: float
    display: Display
    # How Blender has drawn it under studio lights: red, green, blue, roughness and metallic.
    studio_paint: tuple[float, ...] | None
    # Whether Blender has drawn the shadows that the ground's mesh casts.
    has_true_shadows: bool = False
    is_lunar: bool = False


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


def per_crater(*columns: Floats | Ints) -> Floats:
    """A texture with one texel for each crater."""
    return in_rows(min(len(columns[0]), _TEXTURE_WIDTH), *columns)


def crater_textures(craters: CraterArrays) -> dict[str, Floats]:
    return {
        "crater_places": per_crater(craters.positions, craters.diameters),
        "crater_colours": per_crater(craters.colours),
        "crater_extras": per_crater(craters.ids % profile.COLUMNS, craters.births),
    }


def regolith_fields(
    matrix: Floats, own: Regolith, *, has_relief: bool = True
) -> dict[str, ArrayLike]:
    """The fields of `RegolithData` in regolith.glsl, for a ground with this matrix."""
    matrices = from_origin(matrix, matrix[:3, 3])[None]
    clod_octave = regolith.clod_octave(own)
    return {
        "to_stretched": views.into_stretched(matrices, views.stretches_of(matrices))[0],
        "periods": own.periods,
        "shifts": [regolith.shift_of(own, axis) for axis in range(3)],
        "strength": np.array((regolith.SLOPE * has_relief, regolith.MOTTLING)) * own.amount,
        "clod_octave": clod_octave,
        "octaves": clod_octave + regolith.CLOD_OCTAVES,
    }


def set_fields(matrix: Floats, look: Look, tiles: Tiles, frame: float) -> dict[str, ArrayLike]:
    """The fields of `SetData` in set_data.glsl."""
    reaches = np.zeros(8)
    reaches[: profile.ROWS] = 1 / formulas.CUSTOM_TEXTURE_FILL if tiles.is_custom else profile.REACH
    return {
        "to_world": matrix,
        "normal_to_world": _normal_matrix(matrix),
        "wear_steps": profile.WEAR_STEPS,
        "reaches": reaches.reshape(2, 4),
        "tiles": (1, 1) if tiles.is_custom else (profile.COLUMNS, profile.ROWS),
        "extent": custom_texture_extent(look.aspect) if tiles.is_custom else (0, 0),
        "texels": tiles.texels,
        "last_level": formulas.LEVELS - 1,
        "scale": mean_scale(matrix),
        "frame": frame,
        "complex_above": look.complex_above,
        "raised_above": min(look.raised_above, _NEVER),
        "colour_only_above": min(look.colour_only_above, _NEVER),
        "parallax": formulas.PARALLAX,
        "depth": look.depth,
        "small_depth": look.small_depth,
        "small_sizes": profile.SMALL_SIZES,
        "rays": look.rays,
        "soil": look.soil,
        "soil_colour": look.soil_colour,
        "stain": look.stain,
        "shadows": look.shadows and not tiles.is_custom,
        "wear_loss": profile.WEAR_LOSS,
        "complex_row": profile.COMPLEX_ROW,
        "complex_wear_step": profile.COMPLEX_WEAR_STEP,
        "complex_exponent": profile.COMPLEX_EXPONENT,
        "least_relief": profile.LEAST_COMPLEX_RELIEF,
        "basin_size": profile.BASIN_SIZE,
        "basin_row": profile.BASIN_ROW,
        "wipe_full": layers.WIPE_FULL,
        "wipe_end": layers.WIPE_END,
        "least_pixels": layers.LEAST_PIXELS,
        "full_pixels": layers.FULL_PIXELS,
    }


def ground_fields(
    matrix: Floats,
    bounds: Floats,
    longest_edge: float,
    lighting: Lighting,
    clip_plane: Floats,
    depth_slack: float,
    widening: float | None = None,
) -> dict[str, ArrayLike]:
    """The fields of `GroundData` in ground_data.glsl. The world's origin moves to the ground's.

    Only a diced ground has a `widening`.
    """
    origin = matrix[:3, 3]
    to_world = from_origin(matrix, origin)
    light = np.array(lighting.light)
    light[:3] += -origin if light[3] else _OFF_ZENITH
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
        "origin_distance": np.linalg.norm(origin),
        "longest_edge": longest_edge * mean_scale(matrix),
        "is_diced": widening is not None,
        "widening": widening or 1,
        "has_true_shadows": lighting.has_true_shadows,
        "is_lunar": lighting.is_lunar and not light[3],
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
