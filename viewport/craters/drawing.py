"""The entry points of the craters pass."""

from collections.abc import Hashable

import gpu
import numpy as np

from ...core.crater_packing import Display
from ...core.screen_bounds import box_rectangles
from .. import gpu_data
from ..frame import Frame
from . import gathering, resources, shading
from .gathering import GroundToDraw
from .resources import Rectangle

_buffers: dict[Hashable, shading.Buffers] = {}


def draw(frame: Frame) -> None:
    """Draw into the frame's buffer, which is bound."""
    grounds = _in_sight(frame, gathering.gather(frame))
    if not grounds:
        _buffers.pop(frame.viewport, None)
        return
    view = frame.view
    buffers = _buffers.get(frame.viewport)
    if buffers is None or buffers.size != view.size:
        buffers = _buffers[frame.viewport] = shading.Buffers(view.size)
    # Blender redraws a still view many times over, to smooth its edges and for every gizmo.
    wanted = view.view_projection.tobytes(), *(ground.signature for ground, _ in grounds)
    if buffers.holds != wanted:
        buffers.holds = None
        shading.shade(frame, grounds, buffers)
        buffers.holds = wanted

    corners = np.array([rectangle for _, rectangle in grounds])
    rectangle = (*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0))
    with gpu_data.restored_state(), gpu_data.bound(frame.framebuffer):
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(False)
        gpu.state.blend_set("MULTIPLY")
        resources.fill(rectangle, "apply", {"factors": buffers.factors}, "FRINGE")
        if any(ground.lighting.display >= Display.N_DOT_L for ground, _ in grounds):
            gpu.state.blend_set("NONE")
            resources.fill(rectangle, "apply", {"factors": buffers.factors}, "GREYS")


def _in_sight(frame: Frame, grounds: list[GroundToDraw]) -> list[tuple[GroundToDraw, Rectangle]]:
    if not grounds:
        return []
    bounds = np.array([ground.mesh.bounds for ground in grounds])
    rectangles = box_rectangles(frame.view, bounds, np.array([g.matrix for g in grounds]))
    return [
        (ground, (left, bottom, right, top))
        for ground, (left, bottom, right, top) in zip(grounds, rectangles.tolist(), strict=True)
        if left < right and bottom < top
    ]


def signature(frame: Frame) -> Hashable:
    """Changes whenever the craters would look different from the same view."""
    return tuple(ground.signature for ground in gathering.gather(frame))


def close_viewport(viewport: Hashable) -> None:
    """Free the buffers of a viewport that is gone."""
    _buffers.pop(viewport, None)
    gathering.close_viewport(viewport)


def forget() -> None:
    """Free everything."""
    _buffers.clear()
    gathering.forget()
    resources.forget()
