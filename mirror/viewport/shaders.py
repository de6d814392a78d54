"""The shaders of the mirror's folder."""

from typing import Any

import gpu
from gpu.types import GPUShader

from ...common.gpu import gpu_data, screen
from ...common.maths.screen_bounds import Rectangle
from ...common.solid.counts import counts


def bound(vertex: str, fragment: str, *defines: str, **inputs: Any) -> GPUShader:
    files = f"mirror/{vertex}.vert", f"mirror/{fragment}.frag"
    return gpu_data.bound_shader(*files, inputs, *defines)


def cover(rectangle: Rectangle, fragment: str, *defines: str, **inputs: Any) -> None:
    """`screen.cover` with no depth test."""
    gpu.state.depth_test_set("NONE")
    counts()["draw calls"] += 1
    screen.cover(rectangle, f"mirror/{fragment}", inputs, *defines)
