"""The atlas as a packed image, and the nodes that read it."""

import zlib
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Image

from ...common import png
from ...common.maths.arrays import Floats
from ...common.nodes import owned
from ...common.nodes.graph import Value
from ..model import atlas_texture, billboard, profile
from ..model.formulas import Sampler
from ..settings import CraterSettings
from ..storage import custom_textures

_KIND = "Atlas"
# What one step of the 16-bit file is worth in each channel. Finer steps would only enlarge it.
_STEPS = np.array((2**-7, 2**-7, 2**-7, atlas_texture.HEIGHT_STEP), dtype=np.float32)
_ZERO = 32768


class Atlas(NamedTuple):
    image: Image
    texels: int  # across a tile
    # Half the size of the user's own images along U and V in rim radii, if the set has any.
    extent: tuple[float, float] | None


def of(settings: CraterSettings) -> Atlas:
    """A set's atlas. Its image is in the file once this returns."""
    images = custom_textures.read(settings)
    if images is None:
        return Atlas(_image(None, _built_in_file), profile.TILE, None)
    image = _image(
        zlib.crc32(images.tobytes()), lambda: _file(atlas_texture.of_custom_textures(images))
    )
    return Atlas(image, len(images) * 4 // 3, billboard.custom_texture_extent(settings.aspect))


def sampler(image: Value) -> Sampler:
    scales = (_STEPS * 65535).tolist()

    def sample(place: Value) -> tuple[Value, Value]:
        texel = image.graph.node("ImageTexture", image, place, extension="EXTEND")
        zero = _ZERO / 65535
        return (texel - zero) * tuple(scales[:3]), (texel["Alpha"] - zero) * scales[3]

    return sample


def _image(source: int | None, file: Callable[[], bytes]) -> Image:
    image = owned.find(bpy.data.images, _KIND, source)
    if not image:
        image, data = bpy.data.images.new(".Perilune Atlas", 1, 1, is_data=True), file()
        image.pack(data=data, data_len=len(data))
        image.source, image.alpha_mode = "FILE", "CHANNEL_PACKED"
        owned.claim(image, _KIND, source)
    return image


@cache
def _built_in_file() -> bytes:
    return _file(atlas_texture.built_in())


def _file(texture: Floats) -> bytes:
    return png.encode((np.rint(texture / _STEPS) + _ZERO).clip(0, 65535).astype(np.uint16)[::-1])
