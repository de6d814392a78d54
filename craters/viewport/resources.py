"""GPU objects that all crater sets share, and the calls that draw with them."""

from functools import cache

from gpu.types import (
    GPUBatch,
    GPUShader,
    GPUTexture,
)

from ...common.gpu import gpu_data
from ...common.gpu.gpu_data import Inputs
from . import packing


@cache
def quads() -> GPUBatch:
    corners, triangles = packing.quads()
    return gpu_data.batch({"corner": corners}, triangles)


@cache
def atlas() -> GPUTexture:
    return gpu_data.texture(packing.atlas_texture(), "RGBA16F")


@cache
def grit() -> GPUTexture:
    return gpu_data.texture(packing.grit_texture(), "RGBA16F")


def shader(vertex: str, fragment: str, inputs: Inputs, *defines: str) -> GPUShader:
    """A shader of the craters' folder, bound along with its inputs."""
    return gpu_data.bound_shader(
        f"craters/{vertex}.vert", f"craters/{fragment}.frag", inputs, *defines
    )


def forget() -> None:
    quads.cache_clear()
    atlas.cache_clear()
    grit.cache_clear()
