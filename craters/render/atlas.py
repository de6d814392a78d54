"""The atlas and the detail map as packed images, and the nodes that read them."""

import zlib
from collections.abc import Callable
from concurrent import futures
from functools import cache, partial
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Image

from ...common import png
from ...common.blender.jobs import Steps
from ...common.maths.arrays import Floats
from ...common.maths.chunks import in_chunks
from ...common.maths.generic import Sampler
from ...common.nodes import owned
from ...common.nodes.graph import Value
from ..model import atlas_texture, billboard, detail, profile
from ..settings import CraterSettings
from ..storage import custom_textures

_KIND = "Atlas"
# What one step of the 16-bit file is worth in each channel. Finer steps would only enlarge it.
_STEPS = np.array((2**-7, 2**-7, 2**-7, atlas_texture.HEIGHT_STEP), dtype=np.float32)
_COLOUR_STEPS = np.full(4, 2**-12, dtype=np.float32)
_ZERO = 32768
_WAIT_SECONDS = 0.02


class Atlas(NamedTuple):
    image: Image
    # The detail map; or for the user's own images, the atlas of their colours.
    details: Image
    texels: int  # across a tile
    # Half the size of the user's own images along U and V in rim radii, if the set has any.
    extent: tuple[float, float] | None


def of(settings: CraterSettings) -> Atlas:
    """A set's atlas. Its image is in the file once this returns."""
    images = custom_textures.read(settings)
    if images is None:
        details = _image("Detail", _detail_file)
        return Atlas(_image(None, _built_in_file), details, profile.TILE, None)
    colours = custom_textures.soil(settings, images[..., 2])
    return Atlas(
        _image(
            zlib.crc32(images.tobytes()), lambda: _file(atlas_texture.of_custom_textures(images))
        ),
        _image(
            zlib.crc32(colours.tobytes()),
            lambda: _file(atlas_texture.of_square(colours), _COLOUR_STEPS),
        ),
        len(images) * 4 // 3,
        billboard.custom_texture_extent(settings.aspect),
    )


def prepare_built_in() -> Steps:
    """Encode the built-in atlas on another thread, if `of` would have to. It takes a second."""
    if not (_built_in_file.cache_info().currsize or owned.find(bpy.data.images, _KIND)):
        while futures.wait([_encoding()], _WAIT_SECONDS).not_done:
            yield


@cache
def _encoding() -> futures.Future[bytes]:
    pool = futures.ThreadPoolExecutor(1)
    future = pool.submit(_built_in_file)
    pool.shutdown(wait=False)
    return future


def sampler(image: Value) -> Sampler:
    return partial(_sample, image, _STEPS, "EXTEND")


def colour_sampler(image: Value) -> Sampler:
    return partial(_sample, image, _COLOUR_STEPS, "EXTEND")


def detail_sampler(image: Value) -> Sampler:
    return lambda place: _sample(image, detail.STEPS, "REPEAT", place + 0.5 / detail.SIDE)


def _sample(image: Value, steps: Floats, extension: str, place: Value) -> tuple[Value, Value]:
    texel = image.graph.node("ImageTexture", image, place, extension=extension)
    zero, scales = _ZERO / 65535, (steps * 65535).tolist()
    return (texel - zero) * tuple(scales[:3]), (texel["Alpha"] - zero) * scales[3]


def _image(source: int | str | None, file: Callable[[], bytes]) -> Image:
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


@cache
def _detail_file() -> bytes:
    return _file(detail.texture(), detail.STEPS)


def _file(texture: Floats, steps: Floats = _STEPS) -> bytes:
    samples = np.empty(texture.shape, dtype=">u2")
    texels, stored = texture.reshape(-1, 4), samples.reshape(-1, 4)

    def convert(rows: slice) -> None:
        stored[rows] = (np.rint(texels[rows] / steps) + _ZERO).clip(0, 65535)

    in_chunks(convert, len(texels))
    return png.encode(samples[::-1])
