"""Draws craters by the rule of craters/model/layers.py, for a view or for a bake."""

from collections.abc import Iterable, Mapping, Sequence

import gpu
from gpu.types import GPUFrameBuffer, GPUTexture
from numpy.typing import ArrayLike

from ...common.gpu import gpu_data, screen
from ...common.gpu.gpu_data import Inputs
from ...common.maths.screen_bounds import Rectangle
from . import resources

# The samplers of the two sums that soil.glsl makes, in the order of its `sums_cover`.
SOIL_SUMS = "soil_colours", "soil_covers"
# Above this area in clip space, where the whole buffer is 4, clearing all of it is faster.
_FULL_CLEAR_AREA = 0.5


def clear(rectangle: Rectangle) -> None:
    """Clear part of the bound buffer. A full clear for each of many small grounds is slow."""
    gpu.state.blend_set("NONE")
    gpu.state.depth_test_set("NONE")
    left, bottom, right, top = rectangle
    if (right - left) * (top - bottom) > _FULL_CLEAR_AREA:
        gpu.state.active_framebuffer_get().clear(color=screen.NOTHING)
    else:
        screen.cover(rectangle, "craters/clear", {})


def sum_layers(
    layers: Iterable[Sequence[Inputs]],
    shader: tuple[str, ...],
    targets: tuple[GPUTexture, GPUTexture],
    rectangle: Rectangle,
    depth: GPUTexture | None = None,
    fragment: str = "",
) -> None:
    """Add up layers in the first of `targets`; the second is scratch.

    Each layer, from the coarsest on, is the inputs of its draw calls, oldest craters first.
    `shader` is the name of both stages' files, followed by the names to define. `fragment` is
    another file for that stage.
    """
    name, *defines = shader
    total, scratch = (GPUFrameBuffer(depth_slot=depth, color_slots=[each]) for each in targets)
    gpu.state.depth_mask_set(False)
    with gpu_data.bound(total):
        clear(rectangle)
    for number, draws in enumerate(layers):
        with gpu_data.bound(scratch if number else total):
            if number:
                clear(rectangle)
            gpu.state.blend_set("ALPHA_PREMULT")
            gpu.state.depth_test_set("LESS_EQUAL" if depth else "NONE")
            for inputs in draws:
                entries = inputs["crater_list"]
                assert isinstance(entries, GPUTexture)
                bound = resources.shader(name, fragment or name, inputs, *defines)
                resources.quads().draw_instanced(bound, instance_count=entries.height)
        if number:
            with gpu_data.bound(total):
                gpu.state.blend_set("ADDITIVE_PREMULT")
                gpu.state.depth_test_set("NONE")
                screen.cover(rectangle, "craters/add", {"layer": targets[1]})
    gpu.state.blend_set("NONE")
    gpu.state.depth_test_set("NONE")


def add_regolith(
    fragment: str,
    fields: Mapping[str, ArrayLike],
    total: GPUTexture,
    rectangle: Rectangle,
    inputs: Inputs,
    *defines: str,
) -> None:
    """Add to what `sum_layers` has summed. `fields` are from `packing.regolith_fields`."""
    block = gpu_data.uniform_buffer("craters/regolith.glsl", fields)
    inputs = {**inputs, "regolith": block, "detail_map": resources.detail_map()}
    with gpu_data.bound(GPUFrameBuffer(color_slots=[total])):
        gpu.state.blend_set("ADDITIVE_PREMULT")
        screen.cover(rectangle, f"craters/{fragment}", inputs, *defines)
    gpu.state.blend_set("NONE")
