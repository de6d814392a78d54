"""The entry points of the craters pass."""

from collections.abc import Hashable

import numpy as np

from ...common.gpu.frame import Frame
from ...common.maths.screen_bounds import Rectangle, box_rectangles
from ...common.solid import studio
from . import applying, gathering, occluders, resources, shading
from .gathering import GroundToDraw

_buffers: dict[Hashable, shading.Buffers] = {}


def draw(frame: Frame) -> None:
    """Draw into the frame's buffer, which is bound."""
    grounds = _in_sight(frame, gathering.gather(frame))
    if not grounds:
        _buffers.pop(frame.viewport, None)
        occluders.close_viewport(frame.viewport)
        return
    view = frame.view
    buffers = _buffers.get(frame.viewport)
    if buffers is None or buffers.size != view.size:
        buffers = _buffers[frame.viewport] = shading.Buffers(view.size)
    # Blender redraws a still view many times over, to smooth its edges and for every gizmo.
    seen = view.view_projection.tobytes(), studio.lights(frame).signature()
    wanted = *seen, *(ground.signature for ground, _ in grounds)
    edits = gathering.edit_count(frame)
    is_at_rest = (buffers.holds, buffers.edits) == (wanted, edits)
    if buffers.holds != wanted:
        buffers.holds = None
        shading.shade(frame, grounds, buffers)
    buffers.holds, buffers.edits = wanted, edits

    rectangle = Rectangle.around(np.array([rectangle for _, rectangle in grounds]))
    displays = {ground.lighting.display for ground, _ in grounds}
    occluders.ensure_depth(frame)
    applying.apply(frame, buffers, rectangle, displays, exact=is_at_rest or frame.is_final)


def _in_sight(frame: Frame, grounds: list[GroundToDraw]) -> list[tuple[GroundToDraw, Rectangle]]:
    if not grounds:
        return []
    bounds = np.array([ground.mesh.bounds for ground in grounds])
    rectangles = box_rectangles(frame.view, bounds, np.array([g.matrix for g in grounds]))
    placed = zip(grounds, map(Rectangle._make, rectangles.tolist()), strict=True)
    return [(ground, rectangle) for ground, rectangle in placed if not rectangle.is_empty]


def signature(frame: Frame) -> Hashable:
    """Changes whenever the craters would look different from the same view."""
    return tuple(ground.signature for ground in gathering.gather(frame))


def close_viewport(viewport: Hashable) -> None:
    """Free the buffers of a viewport that is gone."""
    _buffers.pop(viewport, None)
    gathering.close_viewport(viewport)
    occluders.close_viewport(viewport)


def forget() -> None:
    """Free everything."""
    _buffers.clear()
    gathering.forget()
    occluders.forget()
    resources.forget()
