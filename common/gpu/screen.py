"""Offscreen textures, and full-screen shader passes limited to a rectangle."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from gpu.types import (
    GPUBatch,
    GPUFrameBuffer,
    GPUTexture,
)

from ..blender import state
from ..maths.screen_bounds import Rectangle
from . import gpu_data

NOTHING = (0.0, 0.0, 0.0, 0.0)


class Textures:
    """Textures by name, made on first use and again when their size changes."""

    def __init__(self) -> None:
        self._textures: dict[str, tuple[tuple[int, int], GPUTexture]] = {}

    def get(self, name: str, size: tuple[int, int], texture_format: Any = "RGBA16F") -> GPUTexture:
        found = self._textures.get(name)
        if found is None or found[0] != size:
            found = self._textures[name] = size, GPUTexture(size, format=texture_format)
        return found[1]


@contextmanager
def drawing_into(
    *colours: GPUTexture, depth: GPUTexture | None = None, clear: bool = True
) -> Iterator[GPUFrameBuffer]:
    """Bind textures, and clear the colours.

    The framebuffer is not kept, because it would belong to one window's GPU context.
    """
    framebuffer = GPUFrameBuffer(depth_slot=depth, color_slots=colours)
    with gpu_data.bound(framebuffer):
        if clear:
            framebuffer.clear(color=NOTHING)
        yield framebuffer


def cover(rectangle: Rectangle, fragment: str, inputs: gpu_data.Inputs, *defines: str) -> None:
    """Run a fragment shader over a part of the bound buffer."""
    inputs = {**inputs, "rectangle": rectangle}
    _square().draw(gpu_data.bound_shader("screen.vert", f"{fragment}.frag", inputs, *defines))


@state.cached
def _square() -> GPUBatch:
    return gpu_data.batch(
        {"corner": np.array(((0, 0), (1, 0), (0, 1), (0, 1), (1, 0), (1, 1)), np.float32)}
    )
