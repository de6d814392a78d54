"""GPU objects that all crater sets share, and the calls that draw with them."""

from functools import cache

from gpu.types import (
    GPUBatch,
    GPUShader,
    GPUTexture,
)

from ...core import crater_packing
from .. import gpu_data

Inputs = gpu_data.Inputs
# Left, bottom, right and top, from −1 to 1.
Rectangle = tuple[float, ...]
EVERYWHERE = (-1.0, -1.0, 1.0, 1.0)


@cache
def quads(count: int) -> GPUBatch:
    corners, triangles = crater_packing.quads(count)
    return gpu_data.batch({"corner": corners}, triangles)


@cache
def atlas() -> GPUTexture:
    return gpu_data.texture(crater_packing.atlas_texture(), "RGBA16F")


@cache
def grit() -> GPUTexture:
    return gpu_data.texture(crater_packing.grit_texture(), "RGBA16F")


def shader(vertex: str, fragment: str, inputs: Inputs, *defines: str) -> GPUShader:
    """A shader of the craters' folder, bound along with its inputs."""
    return gpu_data.bound_shader(
        f"craters/{vertex}.vert", f"craters/{fragment}.frag", inputs, *defines
    )


def fill(rectangle: Rectangle, fragment: str, inputs: Inputs, *defines: str) -> None:
    """Run a fragment shader over a rectangle."""
    quads(1).draw(shader("rectangle", fragment, {**inputs, "rectangle": rectangle}, *defines))


def forget() -> None:
    quads.cache_clear()
    atlas.cache_clear()
    grit.cache_clear()
