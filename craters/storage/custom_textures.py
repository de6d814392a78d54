"""The user's own normal map, mask and colour map, as squares of slopes, coverage and colour."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from bpy.types import Image

from ...common.blender import bulk
from ...common.maths.arrays import Floats
from ...common.maths.colour import display_to_linear, linear_to_display
from ...common.maths.resampling import resampled
from ..model import profile
from ..settings import CraterSettings

# The settings that hold them.
IMAGES = "normal_map", "mask", "colour_map"

_SIDES = (96, 192, 384, 768)
# Keeps the slope of a normal that lies flat on its side finite.
_LEAST_NORMAL_Z = 0.05


def images_of(settings: CraterSettings) -> list[Any]:
    return [image for name in IMAGES if (image := getattr(settings, name))]


def read(settings: CraterSettings) -> Floats | None:
    """(side, side, 3): the slope along U and V, and the mask. None for the built-in craters.

    A mask alone shows a built-in crater through it.
    """
    normal_map, mask, colours = found = [_pixels(getattr(settings, name)) for name in IMAGES]
    sizes = [max(pixels.shape[:2]) for pixels in found if pixels is not None]
    if not sizes:
        return None
    side = next((side for side in _SIDES if side >= max(sizes)), _SIDES[-1])
    if normal_map is not None:
        normals = resampled(normal_map, side)[..., :3] * 2 - 1
        slope = -normals[..., :2] / np.maximum(normals[..., 2:], _LEAST_NORMAL_Z)
        if settings.convention == "DIRECTX":
            slope[..., 1] *= -1
    elif colours is None:
        tile = round(side * profile.REACH[1])
        start = (tile - side) // 2
        slope = profile.variant(1, 0, tile).slope[start : start + side, start : start + side]
    else:
        slope = np.zeros((side, side, 2), dtype=np.float32)
    if mask is not None:
        return np.dstack((slope, resampled(_coverage(mask), side)))
    alphas = [resampled(it[..., 3:], side) for it in (normal_map, colours) if it is not None]
    return np.dstack((slope, np.min(alphas, axis=0).clip(0, 1)))


def soil(settings: CraterSettings, mask: Floats) -> Floats:
    """(side, side, 4): linear colours times their cover, and that. White without a colour map."""
    source: Any = settings.colour_map
    pixels = _pixels(source)
    if pixels is None:
        return mask[..., None].repeat(4, axis=2)
    # Only an 8-bit file is not linear once it is loaded, and not multiplied by its alpha.
    if source.is_float:
        pixels[..., :3] = np.nan_to_num(bulk.pixels(source))[..., :3]
    else:
        pixels[..., :3] = display_to_linear(pixels[..., :3]) * pixels[..., 3:]
    pixels = resampled(pixels, len(mask)).clip(0, 1)
    return pixels * np.minimum(mask / pixels[..., 3].clip(1e-6), 1)[..., None]


def missing(settings: CraterSettings) -> str | None:
    """Says which of the images, if any, has no pixels."""
    return next(filter(None, map(lacks_pixels, images_of(settings))), None)


def lacks_pixels(image: Any) -> str | None:
    if image and 0 in image.size[:]:
        return f"The image '{image.name}' has no pixels. Is its file missing?"
    return None


def signature(settings: CraterSettings) -> Hashable:
    """Changes whenever the result of `read` would, unless only pixels were edited."""
    images = (getattr(settings, name) for name in IMAGES)
    return settings.convention, *(
        image and (image.session_uid, image.filepath, *image.size) for image in images
    )


def _coverage(mask: Floats) -> Floats:
    """A mask is either white on black, or any one colour on a transparent background."""
    grey, alpha = mask[..., :3].mean(axis=2, keepdims=True), mask[..., 3:]
    is_cut_out = alpha.min() < 1 and not (grey * alpha).any()
    return (alpha if is_cut_out else grey * alpha).clip(0, 1)


def _pixels(image: Image | None) -> Floats | None:
    """The numbers in the image's file, whichever colour space it is labelled with."""
    source: Any = image
    if source is None or 0 in source.size[:]:
        return None
    width, height = source.size
    rgba = np.ones((height, width, 4), dtype=np.float32)
    rgba[..., : max(source.channels, 3)] = np.nan_to_num(bulk.pixels(source))
    # Blender makes a 16-bit file linear as it loads it, and leaves an 8-bit one as it is.
    if source.is_float and source.colorspace_settings.name == "sRGB":
        rgba[..., :3] = linear_to_display(rgba[..., :3])
    return rgba
