"""Draws craters by the rule of craters/model/layers.py, for a view or for a bake."""

from collections.abc import Iterable, Sequence

import gpu
from gpu.types import GPUFrameBuffer, GPUTexture

from ...common.gpu import gpu_data, screen
from ...common.gpu.gpu_data import Inputs
from ...common.maths.screen_bounds import Rectangle
from . import resources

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
) -> None:
    """Add up layers in the first of `targets`; the second is scratch.

    Each layer, from the coarsest on, is the inputs of its draw calls, oldest craters first.
    `shader` is the name of both stages' files, followed by the names to define.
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
                bound = resources.shader(name, name, inputs, *defines)
                resources.quads().draw_instanced(bound, instance_count=entries.height)
        if number:
            with gpu_data.bound(total):
                gpu.state.blend_set("ADDITIVE_PREMULT")
                gpu.state.depth_test_set("NONE")
                screen.cover(rectangle, "craters/add", {"layer": targets[1]})
    gpu.state.blend_set("NONE")
    gpu.state.depth_test_set("NONE")
