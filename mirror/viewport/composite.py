"""Composites a blurred and faded reflection onto a mirror."""

from typing import Any

import gpu
import numpy as np
from gpu.types import GPUTexture
from numpy.typing import ArrayLike

from ...common.gpu import gpu_data
from ...common.gpu.frame import Frame
from ...common.solid import environment
from ...common.solid.counts import counts
from ..maths import reflection
from . import shaders
from .finish import Finish
from .visibility import ROUNDING, VisibleMirror


class Composite:
    """One mirror's reflection in one redraw.

    `foreground` holds the transparent surfaces between the eye and the mirror.
    """

    def __init__(
        self, frame: Frame, mirror: VisibleMirror, finish: Finish, foreground: GPUTexture | None
    ) -> None:
        self.mirror = mirror
        self.defines = ("ROUGH",) if finish.is_rough else ()
        self.inputs: dict[str, Any] = {
            "finish": gpu_data.uniform_buffer("mirror/finish.glsl", _fields(frame, mirror, finish)),
            "colour": finish.colour,
            "depth": finish.depth,
            "blurred": finish.blurred,
            "foreground": foreground or environment.blank(),
        }
        self._has_foreground = foreground is not None
        self._is_culled = frame.space.shading.show_backface_culling
        self._is_flipped = self._is_culled and bool(
            np.linalg.det(frame.view.view_matrix @ mirror.matrix) < 0
        )

    def draw(self) -> None:
        """Blend it into the bound buffer, wherever the mirror shows."""
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_mask_set(False)
        gpu.state.depth_test_set("LESS_EQUAL")
        if not self._has_foreground:
            self.draw_faces("mirror", *self.defines, **self.inputs)
            return
        self.draw_faces("mirror", *self.defines, "BESIDE_FOREGROUND", **self.inputs)
        # Blender may or may not have put a transparent surface's depth in the buffer.
        gpu.state.depth_test_set("NONE")
        self.draw_faces("mirror", *self.defines, "BEHIND_FOREGROUND", **self.inputs)

    def draw_faces(self, fragment: str, *defines: str, **inputs: Any) -> None:
        gpu.state.face_culling_set("BACK" if self._is_culled else "NONE")
        gpu.state.front_facing_set(self._is_flipped)
        self.mirror.mesh.batch.draw(shaders.bound("mirror", fragment, *defines, **inputs))
        counts()["draw calls"] += 1
        gpu.state.face_culling_set("NONE")
        gpu.state.front_facing_set(False)


def _fields(frame: Frame, mirror: VisibleMirror, finish: Finish) -> dict[str, ArrayLike]:
    view, settings = frame.view, mirror.settings
    # Blender draws in single precision, which far from the origin misplaces the whole plane.
    lift = ROUNDING * float(np.abs(view.eye).max() + np.abs(mirror.matrix[:3, 3]).max())
    to_ray = np.zeros((4, 4))
    if view.is_perspective:
        lift = min(lift, reflection.eye_side(view, mirror.plane) / 2)
        to_ray[:3, [0, 1, 3]] = np.linalg.inv(view.view_projection[[0, 1, 3], :3])
    else:
        to_ray[:3, 3] = view.forward
    lifted = mirror.matrix.copy()
    lifted[:3, 3] += mirror.plane[:3] * lift
    strength = settings.strength
    background = environment.background(frame)
    content = [(edge + 1) / 2 for edge in finish.content] if finish.content else (2, 2, 2, 2)
    return {
        "to_clip": view.view_projection @ lifted,
        "to_ray": to_ray,
        "normal": mirror.plane[:3],
        "tint": settings.tint[:],
        "background_low": background.low,
        "background_high": background.high,
        "content": content,
        "height_row": finish.rows[0],
        "climb_row": finish.rows[2],
        "viewport_pixel": (1 / view.size[0], 1 / view.size[1]),
        "reflection_texel": (1 / finish.colour.width, 1 / finish.colour.height),
        "background_gradient": background.gradient,
        "depth_bias": reflection.depth_bias(view, mirror.plane),
        "strength": strength,
        "fresnel_gain": (min(1, 10 * strength) - strength) * settings.fresnel,
    }
