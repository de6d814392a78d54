"""The viewport's picture as an array."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import cast

import bpy
import gpu
from bpy.types import Area, Object, Region, SpaceView3D
from gpu.types import GPUOffScreen
from mathutils import Matrix

from ..common.blender import arguments, current, jobs
from ..common.blender.overrides import overridden
from ..common.blender.view import View, render_size
from ..common.gpu import gpu_context, gpu_data, passes
from ..common.gpu.frame import Frame
from ..common.maths.arrays import Floats
from ..common.maths.colour import linear_to_display

MAX_SIDE = 8192
_VIEWPORT = "capture"


def capture(*, camera: Object | None = None, size: tuple[int, int] | None = None) -> Floats:
    """Solid shading with mirrors and craters and no overlays, with or without a window.

    Returns float32 (height, width, 4): display colours in 0..1, bottom row first. `camera`
    defaults to the scene's, and `size`, as (width, height), to the render size. The shading
    settings are those of the active 3D viewport, else the first one, else Blender's defaults.
    """
    checked_camera(camera)
    checked_size(size)
    jobs.finish(jobs.Need.VIEW)
    return draw(camera, size)


def draw(camera: Object | None, size: tuple[int, int] | None) -> Floats:
    """`capture`, for a caller that has already finished the waiting work."""
    camera, pixel_size = checked_camera(camera), checked_size(size)
    gpu_context.ensure()
    view = View.from_camera(camera, None if size is None else pixel_size)
    scene, view_layer = current.scene(), current.view_layer()
    offscreen = GPUOffScreen(*pixel_size, format="RGBA16F")
    try:
        with _solid_viewport() as (space, region):
            depsgraph = bpy.context.evaluated_depsgraph_get()
            matrices = Matrix(view.view_matrix.tolist()), Matrix(view.projection.tolist())
            offscreen.draw_view3d(scene, view_layer, space, region, *matrices)
            with gpu_data.bound(offscreen):
                framebuffer = gpu.state.active_framebuffer_get()
                frame = Frame(
                    _VIEWPORT, scene, view_layer, depsgraph, space, view, framebuffer, is_final=True
                )
                for draw_pass in passes.PASSES.values():
                    passes.run(draw_pass, frame)
                pixels = gpu_data.read_colour(framebuffer, pixel_size)
    finally:
        offscreen.free()
    pixels = linear_to_display(pixels)
    pixels[..., 3] = 1
    return pixels


def checked_camera(camera: Object | None) -> Object:
    if camera is None and current.scene().camera is None:
        raise ValueError("camera is needed, because the scene has none")
    chosen = current.scene().camera if camera is None else camera
    return arguments.existing_object("camera", chosen, "CAMERA")


def checked_size(size: Sequence[int] | None) -> tuple[int, int]:
    size = render_size() if size is None else size
    if not hasattr(size, "__len__") or not all(isinstance(side, Integral) for side in size):
        raise TypeError("size must be (width, height) in whole pixels")
    if len(size) != 2 or not all(1 <= side <= MAX_SIDE for side in size):
        raise ValueError(f"size must be (width, height), each from 1 to {MAX_SIDE}, not {size}")
    return int(size[0]), int(size[1])


@contextmanager
def _solid_viewport() -> Iterator[tuple[SpaceView3D, Region]]:
    with _viewport_area() as area:
        space = cast(SpaceView3D, area.spaces.active)
        region = next(region for region in area.regions if region.type == "WINDOW")
        with (
            overridden(space.shading, type="SOLID"),
            overridden(space.overlay, show_overlays=False),
        ):
            yield space, region


@contextmanager
def _viewport_area() -> Iterator[Area]:
    context = bpy.context
    screens = [context.screen, *bpy.data.screens] if context.screen else list(bpy.data.screens)
    areas = [area for screen in screens for area in screen.areas]
    for area in (context.area, *areas):
        if area and area.type == "VIEW_3D":
            yield area
            return
    # Blender draws only through a 3D viewport, so another editor becomes one for the moment.
    with overridden(areas[0], type="VIEW_3D"):
        yield areas[0]
