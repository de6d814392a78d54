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
from . import packing, resources, shadow_heights, shadows
from .draw_list import GroundToDraw, SetToDraw
from .layering import SOIL_SUMS, add_regolith, clear, sum_layers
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
        # Whether `soil_light` holds anything to add to the picture.
        self.has_soil = False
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

    @cached_property
    def soil(self) -> dict[str, GPUTexture]:
        """The sums of the soil's colours and of its cover."""
        return {name: GPUTexture(self.size, format="RGBA16F") for name in SOIL_SUMS}

    @cached_property
    def soil_light(self) -> GPUTexture:
        return GPUTexture(self.size, format="RGBA32F")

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
    buffers.has_soil = any(_soiled(ground) for ground, _ in grounds)
    if buffers.has_soil:
        with screen.drawing_into(buffers.soil_light):
            pass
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
        soil = _sum_surface(frame, ground, {**inputs, **surface}, buffers, rectangle)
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
        sums = {"shares": buffers.shares, **dict.fromkeys(SOIL_SUMS, buffers.shares), **soil}
        all_inputs = {**inputs, **surface, **sums, "studio": lights, "drawn_normals": drawn_normals}
        if soil:
            with gpu_data.bound(buffers.target(buffers.soil_light)):
                screen.cover(rectangle, "craters/light", all_inputs, "SOIL_LIGHT")
        with gpu_data.bound(buffers.target(buffers.factors)):
            screen.cover(rectangle, "craters/light", all_inputs, *("SOIL",) * bool(soil))
            if lit:
                others = {"visibilities": seen, "unlighting": buffers.layer}
                lit.light({**inputs, **surface, **others}, buffers.factors, buffers.shares)


def _from_origin(view: View, ground: GroundToDraw) -> View:
    shift = np.eye(4)
    shift[:3, 3] = ground.matrix[:3, 3]
    return View(view.view_matrix @ shift, view.projection, view.size)


def _uniform_blocks(frame: Frame, view: View, ground: GroundToDraw) -> Inputs:
    fields = packing.ground_fields(
        ground.matrix,
        ground.mesh.bounds,
        ground.mesh.longest_edge,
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


def _soiled(ground: GroundToDraw) -> list[SetToDraw]:
    is_lit = ground.lighting.display < packing.Display.N_DOT_L
    return [each for each in ground.sets if each.look.soil and is_lit]


def _sum_surface(
    frame: Frame, ground: GroundToDraw, inputs: Inputs, buffers: Buffers, rectangle: Rectangle
) -> dict[str, GPUTexture]:
    """Sum the craters and the regolith in `buffers.shares`. Give the soil's sums, if it has any."""

    def layers(sets: list[SetToDraw], first: Inputs, later: Inputs) -> Iterator[list[Inputs]]:
        more = first
        for each in sets:
            shifted = packing.from_origin(each.matrix, ground.matrix[:3, 3])
            shared = {
                **inputs,
                **each.inputs(shifted, frame.scene.frame_float),
                **each.atlas.textures,
            }
            for layer, draws in each.layers(frame.viewport, frame.view, each.matrix):
                yield [{**shared, **more, **it, "layer_limit": limit_of(layer)} for it in draws]
                more = later

    rims: Inputs = {"mapped_above": shadow_heights.least_pixels(ground, frame.view)}
    # The first layer is drawn straight into the sum, so it cannot read that too.
    first: Inputs = {**rims, "coarser": buffers.layer, "is_first_layer": 1.0}
    draws = layers(ground.sets, first, {**rims, "coarser": buffers.shares, "is_first_layer": 0.0})
    is_built_in = not any(each.atlas.tiles.is_custom for each in ground.sets)
    shader = "billboard", *("BUILT_IN_ATLAS",) * is_built_in
    sum_layers(draws, shader, (buffers.shares, buffers.layer), rectangle, buffers.depth)
    if ground.regolith:
        fields = packing.regolith_fields(ground.matrix, ground.regolith)
        surface = {name: value for name, value in inputs.items() if name != "view"}
        add_regolith("regolith", fields, buffers.shares, rectangle, surface)
    soil = buffers.soil if _soiled(ground) else {}
    for sums_cover, total in enumerate(soil.values()):
        draws = layers(_soiled(ground), *[{"sums_cover": float(sums_cover)}] * 2)
        sum_layers(draws, ("billboard",), (total, buffers.layer), rectangle, buffers.depth, "soil")
    return soil
