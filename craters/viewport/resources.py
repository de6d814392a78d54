"""GPU objects that all crater sets share, and the calls that draw with them."""

from gpu.types import (
    GPUBatch,
    GPUShader,
    GPUTexture,
)

from ...common.blender import state
from ...common.gpu import gpu_data
from ...common.gpu.gpu_data import Inputs
from ..model import atlas_texture, detail
from . import packing


@state.cached
def quads() -> GPUBatch:
    corners, triangles = packing.quads()
    return gpu_data.batch({"corner": corners}, triangles)


@state.Slot
def atlas() -> GPUTexture:
    return gpu_data.texture(atlas_texture.built_in(), "RGBA16F")


@state.cached
def detail_map() -> GPUTexture:
    return gpu_data.texture(detail.padded(), "RGBA16F")


def shader(vertex: str, fragment: str, inputs: Inputs, *defines: str) -> GPUShader:
    """A shader of the craters' folder, bound along with its inputs."""
    return gpu_data.bound_shader(
        f"craters/{vertex}.vert", f"craters/{fragment}.frag", inputs, *defines
    )
