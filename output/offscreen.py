"""Has Blender draw the scene in Solid shading, into a buffer of ours."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import bpy
import gpu
import numpy as np
from bpy.types import Area, Region, SpaceView3D
from gpu.types import Buffer, GPUOffScreen
from mathutils import Matrix

from ..common.blender import current
from ..common.blender.overrides import overridden
from ..common.gpu import gpu_context, gpu_data
from ..common.gpu.frame import Frame
from ..common.maths.arrays import Floats
from ..common.maths.view import View

_VIEWPORT = "capture"


@contextmanager
def scene_drawn(
    view: View,
    *,
    is_transparent: bool = False,
    needs_depth: bool = False,
    anti_aliasing: bool = True,
) -> Iterator[Frame]:
    """A frame that our passes have yet to draw into. Its buffer is bound for the block."""
    gpu_context.ensure()
    scene, view_layer = current.scene(), current.view_layer()
    offscreen: Any = GPUOffScreen(*view.size, format="RGBA16F")
    try:
        with _solid_viewport(needs_depth) as (space, region), _anti_aliasing(anti_aliasing):
            depsgraph = bpy.context.evaluated_depsgraph_get()
            matrices = Matrix(view.view_matrix.tolist()), Matrix(view.projection.tolist())
            offscreen.draw_view3d(
                scene, view_layer, space, region, *matrices, draw_background=not is_transparent
            )
            with gpu_data.bound(offscreen):
                framebuffer = gpu.state.active_framebuffer_get()
                yield Frame(
                    _VIEWPORT, scene, view_layer, depsgraph, space, view, framebuffer, is_final=True
                )
    finally:
        offscreen.free()


def read_depth_buffer(frame: Frame) -> Floats:
    """(height, width) in 0..1, bottom row first. The values are those at the pixels' centres."""
    width, height = frame.view.size
    values: Any = np.empty(height * width, dtype=np.float32)
    frame.framebuffer.read_depth(0, 0, width, height, data=Buffer("FLOAT", values.size, values))
    return values.reshape(height, width)


def linear_depths(view: View, values: Floats) -> Floats:
    """Values of a depth buffer as distances along the view axis. The background is at infinity."""
    (slope, offset), (w_slope, w_offset) = view.projection[2:, 2:]
    clip = values.astype(np.float64) * 2 - 1
    depths = np.full(values.shape, np.inf)
    return np.divide(offset - clip * w_offset, slope - clip * w_slope, out=depths, where=values < 1)


@contextmanager
def _solid_viewport(needs_depth: bool) -> Iterator[tuple[SpaceView3D, Region]]:
    with _viewport_area() as area:
        space = cast(SpaceView3D, area.spaces.active)
        region = next(region for region in area.regions if region.type == "WINDOW")
        # Blender's own depth of field is that of the camera which the viewport looks through, if
        # any, and would leave craters and reflections sharp. X-ray leaves no depth.
        is_see_through = space.shading.show_xray and not needs_depth
        with (
            overridden(space.shading, type="SOLID", use_dof=False, show_xray=is_see_through),
            overridden(space.overlay, show_overlays=False),
        ):
            yield space, region


@contextmanager
def _anti_aliasing(is_on: bool) -> Iterator[None]:
    """Solid shading takes its number of samples from the preferences, and from nowhere else."""
    preferences = current.preferences()
    was_dirty, system = preferences.is_dirty, preferences.system
    try:
        with overridden(system, viewport_aa=system.viewport_aa if is_on else "OFF"):
            yield
    finally:
        preferences.is_dirty = was_dirty


def _first_viewport() -> Area | None:
    context = bpy.context
    screens = [context.screen, *bpy.data.screens] if context.screen else list(bpy.data.screens)
    areas = (context.area, *(area for screen in screens for area in screen.areas))
    return next((area for area in areas if area and area.type == "VIEW_3D"), None)


def is_viewport_solid() -> bool:
    """Whether the viewport that lends its settings shows Solid shading itself."""
    area = _first_viewport()
    return area is None or cast(SpaceView3D, area.spaces.active).shading.type == "SOLID"


@contextmanager
def _viewport_area() -> Iterator[Area]:
    if area := _first_viewport():
        yield area
        return
    # Blender draws only through a 3D viewport, so another editor becomes one for the moment.
    other = (bpy.context.screen or bpy.data.screens[0]).areas[0]
    with overridden(other, type="VIEW_3D"):
        yield other
