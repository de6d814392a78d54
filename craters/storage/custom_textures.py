"""The user's own normal map and mask, as one square of slopes and coverage."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from bpy.types import Image

from ...common.blender import bulk
from ...common.maths.arrays import Floats
from ...common.maths.colour import linear_to_display
from ...common.maths.resampling import resampled
from ..model import profile
from ..settings import CraterSettings

_SIDES = (96, 192, 384, 768)
# Keeps the slope of a normal that lies flat on its side finite.
_LEAST_NORMAL_Z = 0.05


def read(settings: CraterSettings) -> Floats | None:
    """(side, side, 3): the slope along U and V, and the mask. None for the built-in craters.

    A mask without a normal map shows a built-in crater through it.
    """
    normal_map, mask = _pixels(settings.normal_map), _pixels(settings.mask)
    sizes = [max(pixels.shape[:2]) for pixels in (normal_map, mask) if pixels is not None]
    if not sizes:
        return None
    side = next((side for side in _SIDES if side >= max(sizes)), _SIDES[-1])
    if normal_map is None:
        tile = round(side * profile.REACH[1])
        start = (tile - side) // 2
        slope = profile.variant(1, 0, tile).slope[start : start + side, start : start + side]
    else:
        normal_map = resampled(normal_map, side)
        normals = normal_map[..., :3] * 2 - 1
        slope = -normals[..., :2] / np.maximum(normals[..., 2:], _LEAST_NORMAL_Z)
        if settings.convention == "DIRECTX":
            slope[..., 1] *= -1
    if mask is None:
        assert normal_map is not None
        return np.dstack((slope, normal_map[..., 3].clip(0, 1)))
    return np.dstack((slope, resampled(_coverage(mask), side)))


def missing(settings: CraterSettings) -> str | None:
    """Says which of the images, if any, has no pixels."""
    return lacks_pixels(settings.normal_map) or lacks_pixels(settings.mask)


def lacks_pixels(image: Any) -> str | None:
    if image and 0 in image.size[:]:
        return f"The image '{image.name}' has no pixels. Is its file missing?"
    return None


def signature(settings: CraterSettings) -> Hashable:
    """Changes whenever the result of `read` would, unless only pixels were edited."""
    images: tuple[Any, Any] = (settings.normal_map, settings.mask)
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
