"""Works out, for each pixel of a view, the factor by which craters and their light change it."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any

import gpu
import numpy as np
from gpu.types import GPUFrameBuffer, GPUTexture

from ...common.gpu import gpu_data, screen
from ...common.gpu.frame import Frame
from ...common.gpu.gpu_data import Inputs
from ...common.maths.arrays import Floats
from ...common.maths.screen_bounds import Rectangle
from ...common.maths.view import View
from ...common.solid import studio
from ..model.layers import limit_of
from . import packing, resources, shadows
from .draw_list import GroundToDraw
from .layering import clear, sum_layers
from .object_lighting import LitObjects
from .shadow_casters import Casters

# Depth bias in pixels, without and with the jitter of Blender's anti-aliasing.
_SLACK, _JITTER_SLACK = 0.25, 1.0


class Buffers:
    """One viewport's render targets."""

    def __init__(self, size: tuple[int, int]) -> None:
        def texture(texture_format: Any) -> GPUTexture:
            return GPUTexture(size, format=texture_format)

        self.size = size
        # The signature of what `factors` holds, and the scene's edit count at the last redraw.
        self.signature: Hashable = None
        self.edits = 0
        self.positions, self.normals = texture("RGBA32F"), texture("RGBA16F")
        self.layer, self.shares = texture("RGBA16F"), texture("RGBA16F")
        self.factors = texture("RGBA32F")
        self.depth = texture("DEPTH_COMPONENT32F")
        self.shadows = shadows.Shadows()

    @cached_property
    def diced(self) -> dict[str, GPUTexture]:
        """What diced_ground.frag writes besides. Most scenes never need these."""
        return {
            "ground_offsets": GPUTexture(self.size, format="RGBA32F"),
            "drawn_normals": GPUTexture(self.size, format="RGBA16F"),
        }

    def target(self, *textures: GPUTexture) -> GPUFrameBuffer:
        # Made afresh, because a framebuffer belongs to the GPU context of one window.
        return GPUFrameBuffer(depth_slot=self.depth, color_slots=textures)


def shade(
    frame: Frame,
    grounds: list[tuple[GroundToDraw, Rectangle]],
    buffers: Buffers,
    casters: Casters | None,
    objects: LitObjects | None,
) -> None:
    """Fill `buffers.factors`. The grounds share one depth buffer, so the nearest wins."""
    with gpu_data.bound(target := buffers.target(buffers.factors)):
        gpu.state.depth_mask_set(True)
        target.clear(color=screen.NOTHING, depth=1.0)
        gpu.state.depth_mask_set(False)
    lights = studio.lights(frame).uniform_buffer()
    buffers.shadows.keep(ground for ground, _ in grounds)
    for ground, rectangle in grounds:
        view = _from_origin(frame.view, ground)
        inputs = _uniform_blocks(frame, view, ground)
        with gpu_data.bound(buffers.target(buffers.positions)):
            clear(rectangle)
        surface = {"ground_positions": buffers.positions, "ground_normals": buffers.normals}
        if ground.mesh.lifts:
            surface |= buffers.diced
        _draw_ground(frame, ground, inputs, buffers.target(*surface.values()))
        # Every sampler has to be bound, even one that is not read.
        drawn_normals = surface.pop("drawn_normals", buffers.normals)
        surface.setdefault("ground_offsets", buffers.positions)
        layers = _layers(frame, ground, {**inputs, **surface}, buffers)
        sum_layers(
            layers, ("billboard",), (buffers.shares, buffers.layer), rectangle, buffers.depth
        )
        lit = objects if objects and objects.ground is ground else None
        if lit:
            # They take the ground's place in the buffers, so that both are shadowed at once.
            lit.draw(buffers.target(buffers.positions, buffers.normals, buffers.layer))
        if casters and ground.has_shadows:
            seen = buffers.shadows.visibilities(
                ground,
                casters,
                view,
                rectangle,
                {**inputs, **surface},
                drawn_normals,
                frame.scene.frame_float,
            )
            shadows.darken(buffers.shares, seen, rectangle)
        with gpu_data.bound(buffers.target(buffers.factors)):
            others: Inputs = {
                "shares": buffers.shares,
                "studio": lights,
                "drawn_normals": drawn_normals,
            }
            screen.cover(rectangle, "craters/light", {**inputs, **surface, **others})
            if lit:
                lit.light({**inputs, **surface, "visibilities": seen, "unlighting": buffers.layer})


def _from_origin(view: View, ground: GroundToDraw) -> View:
    shift = np.eye(4)
    shift[:3, 3] = ground.matrix[:3, 3]
    return View(view.view_matrix @ shift, view.projection, view.size)


def _uniform_blocks(frame: Frame, view: View, ground: GroundToDraw) -> Inputs:
    fields = packing.ground_fields(
        ground.matrix,
        ground.mesh.bounds,
        ground.lighting,
        np.zeros(4) if frame.clip_plane is None else frame.clip_plane,
        _JITTER_SLACK if _is_jittered(frame) else _SLACK,
        ground.mesh.lifts.widening if ground.mesh.lifts else None,
    )
    return {
        "view": gpu_data.uniform_buffer("view.glsl", view.uniform_fields()),
        "ground": gpu_data.uniform_buffer("craters/ground_data.glsl", fields),
    }


def _is_jittered(frame: Frame) -> bool:
    """Whether the scene's depth is from a jittered sample. Solid with overlays keeps the first."""
    return frame.space.shading.type != "SOLID" or not frame.space.overlay.show_overlays


def _draw_ground(
    frame: Frame, ground: GroundToDraw, inputs: Inputs, target: GPUFrameBuffer
) -> None:
    assert ground.mesh.batch
    with gpu_data.restored_state(), gpu_data.bound(target):
        gpu.state.blend_set("NONE")
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(True)
        # The back of a ground has no craters, and the scene's own depth hides what lies behind it.
        gpu.state.front_facing_set(frame.view.is_mirrored != _is_flipped(ground.matrix))
        gpu.state.face_culling_set("BACK")
        defines = () if frame.clip_plane is None else ("CLIPPED",)
        name = "diced_ground" if ground.mesh.lifts else "ground"
        ground.mesh.batch.draw(resources.shader(name, name, inputs, *defines))


def _is_flipped(matrix: Floats) -> bool:
    return bool(np.linalg.det(matrix) < 0)


def _layers(
    frame: Frame, ground: GroundToDraw, inputs: Inputs, buffers: Buffers
) -> Iterator[list[Inputs]]:
    # The first layer is drawn straight into the sum, so it cannot read that too.
    beneath: Inputs = {"coarser": buffers.layer, "is_first_layer": 1.0}
    for each in ground.sets:
        shifted = packing.from_origin(each.matrix, ground.matrix[:3, 3])
        own = each.inputs(shifted, frame.scene.frame_float)
        shared = {**inputs, **own, "detail_map": resources.detail_map()}
        for layer, draws in each.layers(frame.viewport, frame.view, each.matrix):
            yield [{**shared, **beneath, **draw, "layer_limit": limit_of(layer)} for draw in draws]
            beneath = {"coarser": buffers.shares, "is_first_layer": 0.0}
