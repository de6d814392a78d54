"""GPU objects that all crater sets share, and the calls that draw with them."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from gpu.types import (
    GPUBatch,
    GPUIndexBuf,
    GPUShader,
    GPUTexture,
    GPUUniformBuf,
    GPUVertBuf,
    GPUVertFormat,
)

from ...core import crater_packing
from ...core.arrays import Floats, Ints
from ...gpu_shaders import loader
from .. import gpu_data

Inputs = Mapping[str, GPUTexture | GPUUniformBuf | Sequence[float] | float]
# Left, bottom, right and top, from −1 to 1.
Rectangle = tuple[float, ...]
EVERYWHERE = (-1.0, -1.0, 1.0, 1.0)


def batch(attributes: Mapping[str, Floats], triangles: Ints) -> GPUBatch:
    """Triangles over float32 attributes of shape (vertices, components)."""
    layout: Any = GPUVertFormat()
    for name, values in attributes.items():
        layout.attr_add(id=name, comp_type="F32", len=values.shape[1], fetch_mode="FLOAT")
    vertices: Any = GPUVertBuf(layout, len(next(iter(attributes.values()))))
    for name, values in attributes.items():
        vertices.attr_fill(name, values)
    indices: Any = triangles
    return GPUBatch(type="TRIS", buf=vertices, elem=GPUIndexBuf(type="TRIS", seq=indices))


@cache
def quads(count: int) -> GPUBatch:
    corners, triangles = crater_packing.quads(count)
    return batch({"corner": corners}, triangles)


@cache
def atlas() -> GPUTexture:
    return gpu_data.texture(crater_packing.atlas_texture(), "RGBA16F")


@cache
def grit() -> GPUTexture:
    return gpu_data.texture(crater_packing.grit_texture(), "RGBA16F")


def shader(vertex: str, fragment: str, inputs: Inputs, *defines: str) -> GPUShader:
    """A shader of the craters' folder, bound along with its inputs."""
    made = loader.shader(f"craters/{vertex}.vert", f"craters/{fragment}.frag", *defines)
    made.bind()
    for name, value in inputs.items():
        if isinstance(value, GPUTexture):
            made.uniform_sampler(name, value)
        elif isinstance(value, GPUUniformBuf):
            made.uniform_block(name, value)
        else:
            made.uniform_float(name, value)
    return made


def fill(rectangle: Rectangle, fragment: str, inputs: Inputs, *defines: str) -> None:
    """Run a fragment shader over a rectangle."""
    quads(1).draw(shader("rectangle", fragment, {**inputs, "rectangle": rectangle}, *defines))


def forget() -> None:
    quads.cache_clear()
    atlas.cache_clear()
    grit.cache_clear()
