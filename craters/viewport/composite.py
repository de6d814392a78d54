"""Composites the craters: multiplies the scene's colour by the factors from shading.py."""

from typing import Any

import gpu
from gpu.types import Buffer, GPUTexture

from ...common.gpu import gpu_data, screen
from ...common.gpu.frame import Frame
from ...common.gpu.gpu_data import Inputs
from ...common.maths.screen_bounds import Rectangle
from .packing import Display
from .shading import Buffers


def apply(
    frame: Frame, buffers: Buffers, rectangle: Rectangle, displays: set[Display], exact: bool
) -> None:
    """`exact` reads the picture back to correct its anti-aliased edges, which stalls the GPU."""
    inputs: Inputs = {"factors": buffers.factors}
    with gpu_data.restored_state(), gpu_data.bound(frame.framebuffer):
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(False)
        gpu.state.blend_set("MULTIPLY")
        # A reflection is not anti-aliased, and without relighting most factors are 1.
        if frame.clip_plane is not None or Display.RELIT not in displays:
            screen.cover(rectangle, "craters/composite", inputs)
        elif exact:
            surfaces = {"ground_normals": buffers.normals, **_scene_copy(frame, rectangle)}
            defines = ("OUTLINED",) if frame.space.shading.show_object_outline else ()
            screen.cover(
                rectangle, "craters/composite_antialiased", {**inputs, **surfaces}, *defines
            )
        else:
            screen.cover(rectangle, "craters/composite", inputs, "FRINGE")
        if buffers.has_soil:
            gpu.state.blend_set("ADDITIVE")
            screen.cover(rectangle, "craters/composite", {"factors": buffers.soil_light})
        if max(displays) >= Display.N_DOT_L:
            gpu.state.blend_set("NONE")
            screen.cover(rectangle, "craters/composite", inputs, "GREYS")


def _scene_copy(frame: Frame, rectangle: Rectangle) -> Inputs:
    """Python cannot sample the scene's buffer, so a part of it is copied through main memory."""
    left, bottom, width, height = place = rectangle.pixels(frame.view.size)
    colour: Any = Buffer("FLOAT", width * height * 4)
    frame.framebuffer.read_color(left, bottom, width, height, 4, 0, "FLOAT", data=colour)
    return {
        "scene_colour": GPUTexture((width, height), format="RGBA32F", data=colour),
        "scene_depth": gpu_data.copied_depth(frame.framebuffer, *place),
        "scene_origin": (left, bottom),
    }
