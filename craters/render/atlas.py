"""The packed image that renders read craters from, and the nodes that read it."""

import zlib
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Image

from ...common.blender import bulk
from ...common.maths.arrays import Floats
from ...common.nodes import owned
from ...common.nodes.graph import Value
from ..model import layers, profile
from ..model.billboard import custom_texture_extent
from ..storage import custom_textures

_TILE = 256
# Eight bits hold these ranges. Zero is stored exactly, or flat ground would show each patch.
_ZERO, _ZERO_PIGMENT = 128 / 255, 64 / 255
_HEIGHT_RANGE, _PIGMENT_RANGE = 0.75, 1.5
# In rim radii from the crest: where to look for the skyline. A worn crest lies outside the rim.
_SKYLINE_STEPS = (0.04, -0.15)
_PENUMBRA = 0.03


@dataclass(frozen=True)
class Maps:
    """The built-in craters, or the user's own images if there is a `checksum` of them."""

    checksum: int | None = None
    # Half the size of the user's images along U and V, in rim radii.
    extent: tuple[float, float] = (1.0, 1.0)

    @property
    def is_own(self) -> bool:
        return self.checksum is not None

    @property
    def image(self) -> Image:
        return owned.find(bpy.data.images, "Atlas", self.checksum)


class Texel(NamedTuple):
    slope: Value  # along U and V
    wipe: Value  # how much of what is older it hides
    pigment: Value  # the logarithm of the albedo, or the user's mask
    shade: Any  # 1 in the shadow of the rim


def maps_of(settings: Any) -> Maps:
    """A set's maps. Their image is in the file once this returns."""
    own = custom_textures.read(settings)
    maps = Maps()
    if own is not None:
        maps = Maps(zlib.crc32(own.tobytes()), custom_texture_extent(settings.aspect))
    if not maps.image:
        pixels = _built_in() / 255 if own is None else _encoded(own[..., :2], 0, own[..., 2])
        owned.claim(packed_image(".Perilune Atlas", pixels), "Atlas", maps.checksum)
    return maps


def packed_image(name: str, pixels: Floats, *, is_float: bool = False) -> Image:
    """An image of data (height, width, 4) that is saved in the file."""
    image = bulk.new_image(name, pixels, alpha=True, is_data=True, float_buffer=is_float)
    image.alpha_mode = "CHANNEL_PACKED"
    image.pack()
    # Until it has been read back from the packed file, Blender converts it as if it were sRGB.
    image.buffers_free()
    return image


def read(maps: Maps, at: Value, tile: Value, relief: Value, sun: Value) -> Texel:
    """A crater at a point in rim radii. `tile` is column, row and reach; `sun` is in U, V, N."""
    graph = at.graph
    if maps.is_own:
        colour = look_up(maps.image, at / (*maps.extent, 1.0) * 0.5 + 0.5)
        return Texel(_slope(colour) * relief, colour["Alpha"], colour["Alpha"], 0.0)
    colour = look_up(maps.image, place_in_atlas(at, tile))
    height = colour.xyz()[2]

    level = sun * (1.0, 1.0, 0.0)
    along, elevation = level.unit(), sun.xyz()[2] / level.length().at_least(1e-6)
    to_middle, beyond_rim = at.dot(along) * -1, at.dot(at) - 1
    chord = graph.math("SQRT", to_middle * to_middle - beyond_rim)
    to_rim = to_middle - chord * graph.math("SIGN", beyond_rim)
    skyline: Any = -1.0
    for step in _SKYLINE_STEPS:
        run = (to_rim + step).at_least(0.08)
        crest = look_up(maps.image, place_in_atlas(at + along * run, tile)).xyz()[2]
        skyline = ((crest - height) * _HEIGHT_RANGE * relief / run).at_least(skyline)
    shade = graph.smoothstep(-_PENUMBRA, _PENUMBRA, skyline - elevation) * (elevation > 0)
    shade = shade * (chord > 0) * (to_rim > 0)
    pigment = (colour["Alpha"] - _ZERO_PIGMENT) * _PIGMENT_RANGE
    return Texel(_slope(colour) * relief, wipe(at), pigment, shade)


def wipe(at: Value) -> Value:
    return 1 - at.graph.smoothstep(layers.WIPE_FULL, layers.WIPE_END, at.length())


def place_in_atlas(at: Value, tile: Value) -> Value:
    within = (at / tile.xyz()[2]).at_least(-0.99).at_most(0.99)
    return (tile + within * 0.5 + 0.5) / (profile.COLUMNS, profile.ROWS, 1.0)


def look_up(image: Image, place: Value, interpolation: str = "Linear") -> Value:
    graph = place.graph
    options = {"extension": "EXTEND", "interpolation": interpolation}
    if graph.is_shader:
        return graph.node("TexImage", place, image=image, **options)
    return graph.node("ImageTexture", image, place, **options)


def _slope(colour: Value) -> Value:
    normal = (colour - _ZERO) * (2.0, 2.0, 0.0)
    return normal / colour.graph.math("SQRT", (1 - normal.dot(normal)).at_least(0.0025)) * -1


def _encoded(slope: Floats, height: Any, alpha: Floats) -> Floats:
    pixels = np.empty((*alpha.shape, 4), dtype=np.float32)
    along_u, along_v = slope[..., 0], slope[..., 1]
    scale = -0.5 / np.sqrt(1 + along_u * along_u + along_v * along_v)
    pixels[..., 0], pixels[..., 1] = along_u * scale + _ZERO, along_v * scale + _ZERO
    pixels[..., 2], pixels[..., 3] = height / _HEIGHT_RANGE + 0.75, alpha
    return pixels.clip(0, 1, out=pixels)


@cache
def _built_in() -> Any:
    made = profile.atlas(_TILE)
    pixels = _encoded(made.slope, made.height, made.albedo / _PIGMENT_RANGE + _ZERO_PIGMENT)
    return np.rint(pixels * 255).astype(np.uint8)
