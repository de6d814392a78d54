"""The ring that shows a brush's size."""

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

_ANGLES = np.linspace(0, 2 * np.pi, 97)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def draw(centre: tuple[int, int], radius: float) -> None:
    """A light line on a dark one, which shows on any ground. Lengths are in pixels."""
    points = np.zeros((len(_CIRCLE), 3), dtype=np.float32)
    points[:, :2] = _CIRCLE * radius + centre
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    batch = batch_for_shader(shader, "LINE_STRIP", {"pos": points.tolist()})
    gpu.state.blend_set("ALPHA")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    for width, colour in ((3.5, (0, 0, 0, 0.6)), (1.5, (1, 0.55, 0.15, 1))):
        shader.uniform_float("lineWidth", width)
        shader.uniform_float("color", colour)
        batch.draw(shader)
    gpu.state.blend_set("NONE")
