"""The atlas as one texture with its smaller levels. The viewport, renders and scripts all read it.

Its channels are the slope along U and V, the logarithm of the albedo, and the height. For the
user's own images the last is their mask.
"""

from functools import cache

import numpy as np

from ...common.maths.arrays import Floats
from ...common.maths.generic import Sampler
from . import detail, profile
from .formulas import CUSTOM_TEXTURE_FILL, LEVELS

# Heights are multiples of this, so that a 16-bit file holds them exactly. On a crater of 10 km,
# any rounding would part a render from a script by more than a footstep.
HEIGHT_STEP = 2**-15


@cache
def built_in() -> Floats:
    """Kept for good, because it is slow to make and never changes."""
    texture = _with_levels(_texels_of(profile.atlas()))
    texture[..., 3] = np.rint(texture[..., 3] / HEIGHT_STEP) * HEIGHT_STEP
    return texture.astype(np.float16)


def _texels_of(maps: profile.Atlas) -> Floats:
    return np.dstack((maps.slope, maps.albedo, maps.height))


def of_custom_textures(images: Floats) -> Floats:
    """From a square of slopes and mask, whose side is 3 × a power of two."""
    slopes, mask = images[..., :2], images[..., 2:]
    return of_square(np.dstack((slopes * mask, np.zeros_like(mask), mask)))


def of_square(texels: Floats) -> Floats:
    """An atlas of one tile, from four channels that are multiplied by their alpha."""
    margin = round(len(texels) * (1 / CUSTOM_TEXTURE_FILL - 1) / 2)
    return _with_levels(np.pad(texels.astype(np.float32), ((margin,) * 2, (margin,) * 2, (0, 0))))


@cache
def detail_sampler() -> Sampler:
    """The detail map's first texel lies at 0, and again at 1."""
    padded = sampler(detail.padded())
    return lambda place: padded((place * detail.SIDE + 0.5) / (detail.SIDE + 1))


def sampler(texture: Floats) -> Sampler:
    """Reads a texture between its texels, as a GPU does."""
    height, width = texture.shape[:2]
    texels = texture.reshape(-1, 4)

    def sample(place: Floats) -> tuple[Floats, Floats]:
        x = np.clip(place[0] * width - 0.5, 0, width - 1.001)
        y = np.clip(place[1] * height - 0.5, 0, height - 1.001)
        first = y.astype(np.intp) * width + x.astype(np.intp)
        x, y = x % 1, y % 1
        a, b, c, d = (texels.take(first + step, axis=0).T for step in (0, 1, width, width + 1))
        values = (a * (1 - x) + b * x) * (1 - y) + (c * (1 - x) + d * x) * y
        return values[:3], values[3]

    return sample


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
