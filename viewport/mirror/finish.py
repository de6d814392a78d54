"""Fades and blurs a reflection, and lays it on a mirror."""

import math
from typing import Any

import gpu
import numpy as np
from gpu.types import GPUTexture

from ...core import reflection
from ...core.arrays import Floats
from ...core.reflection import Rectangle
from ...core.view import View
from ...gpu_shaders import loader
from .. import gpu_data
from ..frame import Frame
from . import look, screen
from .counts import counts
from .picture import Picture
from .sheets import Sighting

_MOST_LEVELS = 7
# The blur's radius as an angle, over the square of the roughness. It matches GGX's width.
_SPREAD = 1.6
_ROUNDING = 2 * float(np.finfo(np.float32).eps)


def blur_radius(view: View, roughness: float, size: tuple[int, int]) -> float:
    """In pixels, for each unit of distance behind the mirror over clip w."""
    return _SPREAD * roughness**2 * abs(float(view.projection[1, 1])) * size[1] / 2


def blur_levels(view: View, roughness: float, size: tuple[int, int]) -> int:
    radius = blur_radius(view, roughness, size)
    if radius == 0:
        return 0
    # In plain perspective, distance over w stays below 1. In other views it has no bound.
    most = min(_MOST_LEVELS, max(min(size).bit_length() - 2, 1))
    return min(math.ceil(math.log2(1 + radius)), most) if view.projection[3, 3] == 0 else most


class Finish:
    """A picture after one roughness and one fade."""

    def __init__(self) -> None:
        self.colour = self.blurred = self.depth = look.blank()
        self.rows: Floats = np.zeros((3, 4))
        self.content: Rectangle | None = None
        self.is_rough = False
        self._textures = screen.Textures()
        self._signature: Any = None

    def update(self, picture: Picture, plane: Floats, roughness: float, fade: float) -> None:
        signature = picture.content and (picture.revision, roughness, fade)
        if signature == self._signature:
            return
        self._signature, self.content, self.is_rough = signature, picture.content, False
        if picture.content is None:
            return
        view = picture.view
        self.colour, self.depth = picture.colour, picture.depth
        levels = blur_levels(view, roughness, view.size)
        if not (levels or fade):
            return
        self.rows = reflection.depth_rows(view, plane)
        gpu.state.blend_set("NONE")
        if fade:
            self.colour = self._textures.get("faded", view.size)
            rows = {"height": self.rows[0] / fade, "inverse_w": self.rows[1]}
            with screen.drawing_into(self.colour):
                screen.cover(
                    picture.content, "fade", colour=picture.colour, depth=self.depth, **rows
                )
        if levels:
            self.rows[2] /= blur_radius(view, roughness, view.size)
            self.content = picture.content.padded(2 ** (levels + 1), view.size)
            self._blur(view.size, levels, self.content)
            self.is_rough = True

    def _blur(self, size: tuple[int, int], levels: int, part: Rectangle) -> None:
        down: list[dict[str, Any]] = []
        for level in range(1, levels + 1):
            size = (size[0] + 1) // 2, (size[1] + 1) // 2
            colours = self._textures.get(f"colours {level}", size)
            tallies = self._textures.get(f"tallies {level}", size, "RG16F")
            with screen.drawing_into(colours, tallies):
                if down:
                    screen.cover(part, "blur_down", **down[-1])
                else:
                    rows = {"height": self.rows[0], "climb": self.rows[2]}
                    screen.cover(part, "blur_start", colour=self.colour, depth=self.depth, **rows)
            down.append({"colours": colours, "tallies": tallies, "level": level})
        coarser = look.blank()
        for inputs in reversed(down):
            size = inputs["colours"].width, inputs["colours"].height
            result = self._textures.get(f"result {inputs['level']}", size)
            if inputs is down[-1]:
                inputs["level"] = 1000  # the coarsest level keeps all that reached it
            with screen.drawing_into(result):
                screen.cover(part, "blur_up", coarser=coarser, **inputs)
            coarser = result
        self.blurred = coarser


def lay_on(frame: Frame, mirror: Sighting, finish: Finish, veil: GPUTexture | None) -> None:
    """Blend the reflection into the bound buffer, wherever the mirror shows."""
    block = gpu_data.uniform_buffer(_uniform_block(frame, mirror, finish))
    state = gpu.state
    state.blend_set("ALPHA")
    state.depth_mask_set(False)
    state.face_culling_set("BACK" if frame.space.shading.show_backface_culling else "NONE")
    state.front_facing_set(bool(np.linalg.det(mirror.matrix) < 0) != frame.view.is_mirrored)
    rough = ("ROUGH",) if finish.is_rough else ()
    # Blender may or may not have put a transparent surface's depth in the buffer.
    rounds = [("LESS_EQUAL", "BESIDE_VEIL"), ("NONE", "BEHIND_VEIL")] if veil else [("LESS_EQUAL",)]
    for depth_test, *defines in rounds:
        shader = loader.shader("mirror/mirror.vert", "mirror/mirror.frag", *rough, *defines)
        shader.bind()
        shader.uniform_block("finish", block)
        shader.uniform_sampler("colour", finish.colour)
        shader.uniform_sampler("depth", finish.depth)
        shader.uniform_sampler("blurred", finish.blurred)
        shader.uniform_sampler("veil", veil or look.blank())
        state.depth_test_set(depth_test)
        mirror.sheet.batch.draw(shader)
        counts["draw calls"] += 1
    state.face_culling_set("NONE")
    state.front_facing_set(False)


def _uniform_block(frame: Frame, mirror: Sighting, finish: Finish) -> Floats:
    view, settings = frame.view, mirror.settings
    # Blender draws in single precision, which far from the origin misplaces the whole plane.
    lift = _ROUNDING * float(np.abs(view.eye).max() + np.abs(mirror.matrix[:3, 3]).max())
    if view.is_perspective:
        lift = min(lift, reflection.eye_side(view, mirror.plane) / 2)
    lifted = mirror.matrix.copy()
    lifted[:3, 3] += mirror.plane[:3] * lift
    to_ray = mirror.matrix.copy() if view.is_perspective else np.zeros((4, 4))
    to_ray[:3, 3] += -view.eye if view.is_perspective else view.forward
    strength = settings.strength
    sky = look.sky(frame)
    sky[1, 3] = (min(1, 10 * strength) - strength) * settings.fresnel
    content = [(edge + 1) / 2 for edge in finish.content] if finish.content else (2, 2, 2, 2)
    vectors = (
        (*mirror.plane[:3], reflection.depth_bias(view, mirror.plane)),
        (*settings.tint, strength),
        content,
        finish.rows[0],
        finish.rows[2],
        *sky,
        (1 / view.size[0], 1 / view.size[1], 1 / finish.colour.width, 1 / finish.colour.height),
    )
    return np.concatenate(((view.view_projection @ lifted).T, to_ray.T, vectors))
