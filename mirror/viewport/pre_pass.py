"""Draws the scene on one side of a plane into buffers of its own: the pre-pass."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Protocol

import gpu
import numpy as np
from gpu.types import GPUTexture

from ...common.gpu import gpu_data, passes, screen
from ...common.gpu.frame import Frame
from ...common.maths.arrays import Bools, Floats
from ...common.maths.queues import Queues, build_queues
from ...common.maths.screen_bounds import Rectangle, box_rectangles
from ...common.maths.view import View, boxes_inside
from ...common.solid import environment, studio
from ...common.solid.batched_scene import BatchedScene
from ...common.solid.counts import counts
from ...common.solid.renderer import SolidRenderer
from ..maths import reflection
from . import shaders


@dataclass(frozen=True)
class PassParameters:
    """What a render target is to show."""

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


class InnerReflection(Protocol):
    """What another mirror shows, where a reflection shows that mirror."""

    def signature(self) -> object: ...
    def draw(self) -> None: ...


class RenderTarget:
    """Premultiplied linear colour, and depth. They are drawn again only if they would differ."""

    def __init__(self, key: Hashable, *, is_reflection: bool) -> None:
        self.key = key
        # A token that is replaced whenever the picture is.
        self.revision = object()
        # Where anything was drawn, or None. The members below are set only if something was.
        self.content: Rectangle | None = None
        self.view: View
        # How far the highest thing drawn is above the plane.
        self.height = 0.0
        self.colour: GPUTexture
        self.depth: GPUTexture
        self._is_reflection = is_reflection
        self._textures = screen.Textures()
        self._signature: object = None

    def update(
        self,
        frame: Frame,
        batched: BatchedScene,
        parameters: PassParameters,
        inner: Callable[[Frame], Sequence[InnerReflection]] = lambda _: (),
    ) -> None:
        """`inner` gives the reflections to draw into this one, for its frame."""
        plane = parameters.plane - (0, 0, 0, parameters.thickness)
        mask = parameters.mask & boxes_inside(plane[None], batched.low, batched.high)
        if not mask.any():
            self.content = self._signature = None
            return
        box = batched.low[mask].min(axis=0), batched.high[mask].max(axis=0)
        projection = reflection.fitted(parameters.view_matrix, frame.view.projection, *box)
        through_mirror = View(
            parameters.view_matrix, reflection.cropped(projection, parameters.part)
        )
        queues = build_queues(through_mirror, batched.low, batched.high, batched.queues, mask)
        items = np.concatenate(queues)
        if not len(items if self._is_reflection else queues.transparent):
            self.content = self._signature = None
            return

        view = View(parameters.view_matrix, projection, parameters.size)
        mirrors = (*frame.mirror_planes, parameters.plane) if self._is_reflection else ()
        own = replace(frame, viewport=self.key, view=view, clip_plane=plane, mirror_planes=mirrors)
        lights = studio.lights(own if self._is_reflection else frame)
        shading = frame.space.shading
        drawn = [batched.drawables[index] for index in items.tolist()]
        images = [
            drawable.batch_key.texture.image for drawable in drawn if drawable.batch_key.texture
        ]
        reflections = inner(own)
        signature = (
            [each.signature() for each in reflections],
            [array.tobytes() for array in (view.view_matrix, frame.view.projection, plane)],
            frame.clipping_region.tobytes(),
            lights.signature(),
            (
                parameters.size,
                parameters.part,
                parameters.needs_depth,
                [drawable.serial for drawable in drawn],
            ),
            (shading.light, shading.show_backface_culling, shading.show_specular_highlight),
            environment.matcap_path(frame),
            bool(images) and batched.image_revision,
            # Blender reports no change to an image that is being painted.
            any(image.is_dirty for image in images) and object(),
            self._is_reflection and passes.reflection_signature(own),
        )
        if signature == self._signature:
            return
        self._signature = None
        self.view = view
        shown = items if self._is_reflection else queues.transparent
        boxes = np.stack((batched.low[shown], batched.high[shown]), axis=1)
        self.height = reflection.greatest_height(parameters.plane, boxes[:, 0], boxes[:, 1])
        content = Rectangle.around(box_rectangles(view, boxes, np.identity(4))).intersection(
            parameters.part
        )
        self.content = None if content.is_empty else content
        if self.content:
            offset = 0 if view.is_perspective else -reflection.near_distance(frame.view.projection)
            renderer = SolidRenderer(own, batched, lights, offset)
            if self._is_reflection and shading.show_backface_culling:
                renderer.close_cuts(parameters.thickness)
            self._draw(renderer, queues, reflections, self.content, parameters.needs_depth)
        self._signature = signature
        self.revision = object()

    def _draw(
        self,
        renderer: SolidRenderer,
        queues: Queues,
        reflections: Sequence[InnerReflection],
        part: Rectangle,
        needs_depth: bool,
    ) -> None:
        counts()["passes"] += 1
        size = self.view.size
        self.colour = self._textures.get("colour", size)
        self.depth = self._textures.get("depth", size, "DEPTH_COMPONENT32F")
        state = gpu.state
        state.blend_set("NONE")
        state.depth_mask_set(True)
        with screen.drawing_into(self.colour, depth=self.depth, clear=False) as framebuffer:
            framebuffer.clear(color=(0, 0, 0, 0), depth=1.0)
            with _scissors(part, size):
                renderer.draw(np.concatenate(queues[:2]), "opaque")
            if self._is_reflection:
                for draw_pass in passes.in_reflections():
                    with gpu_data.restored_state():
                        draw_pass.draw(replace(renderer.frame, framebuffer=framebuffer))
            for each in reflections:
                each.draw()
        if not len(queues.transparent):
            return
        weighted = self._textures.get("weighted", size)
        absorption = self._textures.get("absorption", size, "R16F")
        state.depth_mask_set(False)
        state.blend_set("ADDITIVE_PREMULT")
        with screen.drawing_into(weighted, absorption, depth=self.depth), _scissors(part, size):
            renderer.draw(queues.transparent, "transparent")
        state.blend_set("ALPHA_PREMULT")
        with screen.drawing_into(self.colour, depth=self.depth, clear=False):
            shaders.cover(part, "resolve_transparency", weighted=weighted, absorption=absorption)
            if needs_depth:
                state.depth_mask_set(True)
                state.color_mask_set(False, False, False, False)
                with _scissors(part, size):
                    renderer.draw(queues.transparent, "opaque")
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
