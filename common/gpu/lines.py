"""Lines of some width, for overlays and the cursor."""

from collections.abc import Sequence
from typing import Any

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..maths.arrays import Floats
from . import gpu_data

_ANGLES = np.linspace(0, 2 * np.pi, 97)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros_like(_ANGLES)])


def draw(points: Floats, width: float, colour: Sequence[float], depth_test: Any = "NONE") -> None:
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    positions: Any = np.ascontiguousarray(points, dtype=np.float32)
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width)
    shader.uniform_float("color", colour)
    with gpu_data.restored_state():
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_mask_set(False)
        gpu.state.depth_test_set(depth_test)
        batch_for_shader(shader, "LINE_STRIP", {"pos": positions}).draw(shader)


def draw_ring(centre: tuple[int, int], radius: float) -> None:
    """A brush's size in pixels: a light line on a dark one, which shows on any ground."""
    points = _CIRCLE * radius + (*centre, 0)
    draw(points, 3.5, (0, 0, 0, 0.6))
    draw(points, 1.5, (1, 0.55, 0.15, 1))
