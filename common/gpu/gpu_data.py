"""Moves arrays and shader inputs to and from the GPU."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, cast

import gpu
import numpy as np
from gpu.types import (
    Buffer,
    GPUBatch,
    GPUFrameBuffer,
    GPUIndexBuf,
    GPUOffScreen,
    GPUShader,
    GPUTexture,
    GPUUniformBuf,
    GPUVertBuf,
    GPUVertFormat,
)
from numpy.typing import ArrayLike

from ...gpu_shaders import loader, uniform_blocks
from ..blender import state
from ..maths.arrays import Floats, Ints

Inputs = Mapping[str, GPUTexture | GPUUniformBuf | Sequence[float] | float]

# By their files and defines. Compiling again after every undo would make the viewport stutter.
compiled_shaders: state.Slot[dict[tuple[str, ...], GPUShader]] = state.Slot(
    dict, outlasts_undo=True
)


def bound(target: GPUFrameBuffer | GPUOffScreen) -> AbstractContextManager[None]:
    """Draw into the target for the length of a `with` block. The stubs mistype `bind`."""
    return cast(Any, target).bind()


def bound_shader(vertex: str, fragment: str, inputs: Inputs, *defines: str) -> GPUShader:
    """The shader made of two files, bound along with its inputs."""
    shaders, key = compiled_shaders(), (vertex, fragment, *defines)
    if key not in shaders:
        shaders[key] = loader.shader(vertex, fragment, *defines)
    made = shaders[key]
    made.bind()
    for name, value in inputs.items():
        if isinstance(value, GPUTexture):
            made.uniform_sampler(name, value)
        elif isinstance(value, GPUUniformBuf):
            made.uniform_block(name, value)
        else:
            made.uniform_float(name, value)
    return made


def batch(attributes: Mapping[str, Floats], triangles: Ints | None = None) -> GPUBatch:
    """Triangles over float32 attributes of shape (vertices, components)."""
    layout: Any = GPUVertFormat()
    for name, values in attributes.items():
        layout.attr_add(id=name, comp_type="F32", len=values.shape[1], fetch_mode="FLOAT")
    vertices: Any = GPUVertBuf(layout, len(next(iter(attributes.values()))))
    for name, values in attributes.items():
        vertices.attr_fill(name, values)
    if triangles is None:
        return GPUBatch(type="TRIS", buf=vertices)
    indices: Any = triangles
    return GPUBatch(type="TRIS", buf=vertices, elem=GPUIndexBuf(type="TRIS", seq=indices))


def uniform_buffer(file: str, fields: Mapping[str, ArrayLike]) -> GPUUniformBuf:
    """The uniform block that a GLSL file declares, with a value for each of its fields."""
    data: Any = uniform_blocks.pack(file, fields)
    return GPUUniformBuf(data)


def texture(pixels: Floats, texture_format: Any = "RGBA32F") -> GPUTexture:
    """A texture of pixels (height, width[, channels]), bottom row first."""
    flat: Any = np.ascontiguousarray(pixels, dtype=np.float32).ravel()
    height, width = pixels.shape[:2]
    return GPUTexture((width, height), format=texture_format, data=Buffer("FLOAT", flat.size, flat))


def read_colour(framebuffer: GPUFrameBuffer, size: tuple[int, int], slot: int = 0) -> Floats:
    """A colour attachment as float32 (height, width, 4), bottom row first."""
    width, height = size
    pixels: Any = np.empty(height * width * 4, dtype=np.float32)
    # A flat buffer, because 4.5 reports the strides of any other in reverse.
    target = Buffer("FLOAT", pixels.size, pixels)
    with bound(framebuffer):
        framebuffer.read_color(0, 0, width, height, 4, slot, "FLOAT", data=target)
    return pixels.reshape(height, width, 4)


def copied_depth(source: GPUFrameBuffer, x: int, y: int, width: int, height: int) -> GPUTexture:
    """Python cannot sample the scene's depth, so it is copied through main memory."""
    depths = Buffer("FLOAT", width * height)
    source.read_depth(x, y, width, height, data=depths)
    return GPUTexture((width, height), format="R32F", data=depths)


@contextmanager
def restored_state() -> Iterator[None]:
    """Leave the GPU's state as it was found, even after a fault."""
    gpu_state: Any = gpu.state
    blend, depth_test, depth_mask = (
        gpu_state.blend_get(),
        gpu_state.depth_test_get(),
        gpu_state.depth_mask_get(),
    )
    try:
        yield
    finally:
        gpu_state.blend_set(blend)
        gpu_state.depth_test_set(depth_test)
        gpu_state.depth_mask_set(depth_mask)
        # These cannot be read, and Blender leaves them at their defaults.
        gpu_state.face_culling_set("NONE")
        gpu_state.front_facing_set(False)
        gpu_state.clip_distances_set(0)
        gpu_state.color_mask_set(True, True, True, True)
        # Blender binds the last shader again after some of its own work, even if it is freed.
        gpu.shader.unbind()
