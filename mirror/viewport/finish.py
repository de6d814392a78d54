"""Fades and blurs a reflection."""

import math
from typing import Any

import gpu
import numpy as np

from ...common.gpu import screen
from ...common.maths.arrays import Floats
from ...common.maths.screen_bounds import Rectangle
from ...common.maths.view import View
from ...common.solid import environment
from ..maths import reflection
from . import shaders
from .pre_pass import RenderTarget

_MOST_LEVELS = 7
# The blur's radius as an angle, over the square of the roughness. It matches GGX's width.
_SPREAD = 1.6


def blur_radius(view: View, roughness: float, size: tuple[int, int]) -> float:
    """In pixels, for each unit of distance behind the mirror over clip w."""
    return _SPREAD * roughness**2 * abs(float(view.projection[1, 1])) * size[1] / 2


def blur_levels(radius: float, size: tuple[int, int]) -> int:
    """How many times an image must be halved for a blur of this many pixels."""
    most = min(_MOST_LEVELS, max(min(size).bit_length() - 2, 1))
    return math.ceil(min(math.log2(1 + radius), most))


def greatest_radius(
    view: View, plane: Floats, roughness: float, size: tuple[int, int], height: float
) -> float:
    """The blur, in pixels, of what is no more than `height` over the plane."""
    radius = blur_radius(view, roughness, size) * height
    side = abs(reflection.eye_side(view, plane))
    if view.is_perspective:
        side = (side + height) * abs(float(view.projection[3, 2]))
    return radius / max(side, 1e-30)


class Finish:
    """A reflection, blurred and faded for one roughness and one fade distance."""

    def __init__(self) -> None:
        self.colour = self.blurred = self.depth = environment.blank()
        self.rows: Floats = np.zeros((3, 4))
        # The `blur_radius` that it was blurred with, or 0.
        self.radius = 0.0
        self.content: Rectangle | None = None
        self._textures = screen.Textures()
        self._signature: object = None

    @property
    def is_rough(self) -> bool:
        return self.radius > 0

    def update(self, target: RenderTarget, plane: Floats, roughness: float, fade: float) -> None:
        signature = target.content and (target.revision, roughness, fade)
        if signature == self._signature:
            return
        self._signature, self.content, self.radius = signature, target.content, 0
        self.blurred = environment.blank()
        if target.content is None:
            return
        view = target.view
        self.colour, self.depth = target.colour, target.depth
        radius = greatest_radius(view, plane, roughness, view.size, target.height)
        levels = blur_levels(radius, view.size)
        self.rows = reflection.depth_rows(view, plane)
        gpu.state.blend_set("NONE")
        if fade:
            self.colour = self._textures.get("faded", view.size)
            rows = {"height": self.rows[0] / fade, "inverse_w": self.rows[1]}
            with screen.drawing_into(self.colour):
                shaders.cover(
                    target.content, "fade", colour=target.colour, depth=self.depth, **rows
                )
        if levels:
            self.radius = blur_radius(view, roughness, view.size)
            self.content = target.content.padded(2 ** (levels + 2), view.size)
            self._blur(view, plane, levels, self.content)

    def _blur(self, view: View, plane: Floats, levels: int, part: Rectangle) -> None:
        x, y, _ = view.view_matrix[:3, :3] @ plane[:3]
        angle = math.atan2(y, x)
        stretch = {"climb": self.rows[2], "along": (math.cos(angle), math.sin(angle))}
        size = view.size
        down: list[dict[str, Any]] = []
        for level in range(1, levels + 1):
            size = (size[0] + 1) // 2, (size[1] + 1) // 2
            colours = self._textures.get(f"colours {level}", size)
            level_weights = self._textures.get(f"level_weights {level}", size, "RG16F")
            with screen.drawing_into(colours, level_weights):
                if down:
                    shaders.cover(part, "blur_down", **down[-1])
                else:
                    rows = {"height": self.rows[0] * self.radius, "climb": self.rows[2]}
                    shaders.cover(part, "blur_start", colour=self.colour, depth=self.depth, **rows)
            down.append(
                {
                    "colours": colours,
                    "level_weights": level_weights,
                    "pyramid_level": level,
                    **stretch,
                }
            )
        coarser = environment.blank()
        for inputs in reversed(down):
            size = inputs["colours"].width, inputs["colours"].height
            result = self._textures.get(f"result {inputs['pyramid_level']}", size)
            if inputs is down[-1]:
                inputs["pyramid_level"] = 1000  # the coarsest level keeps all that reached it
            with screen.drawing_into(result):
                shaders.cover(part, "blur_up", coarser=coarser, **inputs)
            coarser = result
        self.blurred = coarser
