"""Draws the scene on one side of a plane into buffers of its own: the pre-pass."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import gpu
import numpy as np
from gpu.types import GPUShader, GPUTexture

from ...core import reflection
from ...core.arrays import Bools, Floats, Ints
from ...core.queues import Queues, build_queues
from ...core.reflection import Rectangle
from ...core.view import View, boxes_inside
from ...gpu_shaders import loader
from ...scene.solid import Texture
from .. import gpu_data, studio
from ..craters import drawing as craters
from ..frame import Frame
from . import look, screen
from .counts import counts
from .model import Model

_EXTENSIONS = {"REPEAT": 0, "EXTEND": 1, "CLIP": 2, "MIRROR": 3}
_LEAST_ALPHA = 0.1


@dataclass(frozen=True)
class Shot:
    """What a picture is to show."""

    # Its view and size, with the viewport's own projection.
    view_matrix: Floats
    size: tuple[int, int]
    part: Rectangle
    plane: Floats
    # What is no farther from the plane than this counts as lying in it, and is not drawn.
    thickness: float
    mask: Bools
    # Whether transparent surfaces should leave their depth too.
    needs_depth: bool = False


class Picture:
    """Premultiplied linear colour, and depth. They are drawn again only if they would differ."""

    def __init__(self, key: Hashable, *, is_reflection: bool) -> None:
        self.key = key
        self.revision = 0
        # Where anything was drawn, or None. The members below are set only if something was.
        self.content: Rectangle | None = None
        self.view: View
        self.colour: GPUTexture
        self.depth: GPUTexture
        self._is_reflection = is_reflection
        self._textures = screen.Textures()
        self._signature: Any = None
        self._lighting: tuple[Any, ...] = ()

    def update(self, frame: Frame, model: Model, shot: Shot) -> None:
        plane = shot.plane - (0, 0, 0, shot.thickness)
        mask = shot.mask & boxes_inside(plane[None], model.low, model.high)
        if not mask.any():
            self.content = self._signature = None
            return
        box = model.low[mask].min(axis=0), model.high[mask].max(axis=0)
        projection = reflection.fitted(shot.view_matrix, frame.view.projection, *box)
        through_mirror = View(shot.view_matrix, reflection.cropped(projection, shot.part))
        queues = build_queues(through_mirror, model.low, model.high, model.queues, mask)
        items = np.concatenate(queues)
        if not len(items if self._is_reflection else queues.transparent):
            self.content = self._signature = None
            return

        view = View(shot.view_matrix, projection, shot.size)
        own = replace(frame, viewport=self.key, view=view, clip_plane=plane)
        lights = studio.uniform_block(own if self._is_reflection else frame)
        shading = frame.space.shading
        drawn = [model.drawables[index] for index in items.tolist()]
        signature = (
            [array.tobytes() for array in (view.view_matrix, frame.view.projection, plane, lights)],
            (shot.size, shot.part, shot.needs_depth, [drawable.serial for drawable in drawn]),
            (shading.light, shading.show_backface_culling, shading.show_specular_highlight),
            look.matcap_path(frame),
            any(drawable.style.texture for drawable in drawn) and model.image_revision,
            self._is_reflection and craters.signature(own),
        )
        if signature == self._signature:
            return
        self._signature = None
        self.view = view
        shown = items if self._is_reflection else queues.transparent
        covered = reflection.boxes_rectangle(view, model.low[shown], model.high[shown])
        content = covered.padded(2, shot.size).intersection(shot.part)
        self.content = None if content.is_empty else content
        if self.content:
            offset = 0 if view.is_perspective else -reflection.near_distance(frame.view.projection)
            self._draw(_Painter(own, model, lights, offset), queues, self.content, shot.needs_depth)
        self._signature = signature
        self.revision += 1

    def _draw(
        self, painter: "_Painter", queues: Queues, part: Rectangle, needs_depth: bool
    ) -> None:
        counts["passes"] += 1
        size = self.view.size
        self.colour = self._textures.get("colour", size)
        self.depth = self._textures.get("depth", size, "DEPTH_COMPONENT32F")
        state = gpu.state
        state.blend_set("NONE")
        state.depth_mask_set(True)
        with screen.drawing_into(self.colour, depth=self.depth, clear=False) as framebuffer:
            framebuffer.clear(color=(0, 0, 0, 0), depth=1.0)
            with _scissors(part, size):
                painter.draw(np.concatenate(queues[:2]), "opaque")
            if self._is_reflection:
                with gpu_data.restored_state():
                    craters.draw(replace(painter.frame, framebuffer=framebuffer))
        if not len(queues.transparent):
            return
        weighted = self._textures.get("weighted", size)
        absorption = self._textures.get("absorption", size, "R16F")
        state.depth_mask_set(False)
        state.blend_set("ADDITIVE_PREMULT")
        with screen.drawing_into(weighted, absorption, depth=self.depth), _scissors(part, size):
            painter.draw(queues.transparent, "transparent")
        state.blend_set("ALPHA_PREMULT")
        with screen.drawing_into(self.colour, depth=self.depth, clear=False):
            screen.cover(part, "layers", weighted=weighted, absorption=absorption)
            if needs_depth:
                state.depth_mask_set(True)
                state.color_mask_set(False, False, False, False)
                with _scissors(part, size):
                    painter.draw(queues.transparent, "opaque")
                state.color_mask_set(True, True, True, True)


@contextmanager
def _scissors(part: Rectangle, size: tuple[int, int]) -> Iterator[None]:
    gpu.state.scissor_set(*part.pixels(size))
    gpu.state.scissor_test_set(True)
    try:
        yield
    finally:
        gpu.state.scissor_set(0, 0, *size)
        gpu.state.scissor_test_set(False)


class _Painter:
    """Draws a model's drawables with the world's origin moved to the eye, for precision."""

    def __init__(self, frame: Frame, model: Model, lights: Floats, depth_offset: float) -> None:
        assert frame.clip_plane is not None
        self.frame, self._model, self._depth_offset = frame, model, depth_offset
        view = frame.view
        self._eye = view.inverse_view[:3, 3]
        turned = view.view_matrix.copy()
        turned[:3, 3] = 0
        self._view = gpu_data.uniform_buffer(
            View(turned, view.projection, view.size).uniform_block()
        )
        self._lights = gpu_data.uniform_buffer(lights)
        self._plane = [*frame.clip_plane[:3], frame.clip_plane @ (*self._eye, 1)]
        self._matcap = look.matcap(frame)
        self._is_mirrored = view.is_mirrored

    def draw(self, items: Ints, fragment: str) -> None:
        state, shading = gpu.state, self.frame.space.shading
        state.depth_test_set("LESS_EQUAL")
        state.face_culling_set("BACK" if shading.show_backface_culling else "NONE")
        kind, shader = None, None
        for index in items.tolist():
            drawable = self._model.drawables[index]
            wanted = drawable.vertex_shader, drawable.style.texture
            if shader is None or wanted != kind:
                kind, shader = wanted, self._bound_shader(*wanted, fragment)
            state.front_facing_set(self._is_mirrored != drawable.is_flipped)
            shader.uniform_float("origin", (drawable.origin - self._eye).tolist())
            drawable.draw(shader)
        counts["draw calls"] += len(items)
        state.face_culling_set("NONE")
        state.front_facing_set(False)

    def _bound_shader(self, vertex: str, texture: Texture | None, fragment: str) -> GPUShader:
        # Making an image's texture can bind another shader, so it comes first.
        image = gpu.texture.from_image(texture.image) if texture else look.blank()
        light = self.frame.space.shading.light
        defines = (light, "TEXTURED") if texture else (light,)
        shader = loader.shader(vertex, f"mirror/{fragment}.frag", *defines)
        shader.bind()
        shader.uniform_block("view", self._view)
        shader.uniform_block("studio", self._lights)
        shader.uniform_float("clip_plane", self._plane)
        shader.uniform_sampler("image", image)
        shader.uniform_sampler("matcap_diffuse", self._matcap[0])
        shader.uniform_sampler("matcap_specular", self._matcap[1])
        if fragment == "transparent":
            shader.uniform_float("depth_offset", self._depth_offset)
        if texture:
            alpha_mode = texture.image.alpha_mode
            cut = _LEAST_ALPHA if alpha_mode in ("STRAIGHT", "PREMUL") else 0
            sampling = (
                _EXTENSIONS[texture.extension],
                texture.is_closest,
                alpha_mode == "PREMUL",
                cut,
            )
            shader.uniform_float("sampling", sampling)
        return shader
