"""The entry points of the craters pass."""

from collections.abc import Hashable

import numpy as np

from ...common.blender import state
from ...common.gpu.frame import Frame
from ...common.gpu.passes import Pass
from ...common.maths.screen_bounds import Rectangle, box_rectangles
from ...common.solid import studio
from . import composite, draw_list, object_lighting, resources, scene_depth, shading, shadow_casters
from .draw_list import GroundToDraw
from .object_lighting import LitObjects

_buffers: state.Slot[dict[Hashable, shading.Buffers]] = state.Slot(dict)


def draw(frame: Frame) -> None:
    """Draw into the frame's buffer, which is bound."""
    gathered = draw_list.gather(frame)
    casters = shadow_casters.of(frame, gathered)
    objects = object_lighting.in_sight(frame, gathered, casters)
    grounds = _on_screen(frame, gathered, objects)
    if not grounds:
        _buffers().pop(frame.viewport, None)
        scene_depth.close_viewport(frame.viewport)
        return
    view = frame.view
    buffers = _buffers().get(frame.viewport)
    if buffers is None or buffers.size != view.size:
        buffers = _buffers()[frame.viewport] = shading.Buffers(view.size)
    # Blender redraws a still view many times over, to smooth its edges and for every gizmo.
    seen = view.view_projection.tobytes(), studio.lights(frame).signature()
    wanted = *seen, casters and casters.signature(), *(ground.signature for ground, _ in grounds)
    edits = draw_list.edit_count(frame)
    is_at_rest = (buffers.signature, buffers.edits) == (wanted, edits)
    if buffers.signature != wanted:
        buffers.signature = None
        shading.shade(frame, grounds, buffers, casters, objects)
    buffers.signature, buffers.edits = wanted, edits

    rectangle = Rectangle.around(np.array([rectangle for _, rectangle in grounds]))
    displays = {ground.lighting.display for ground, _ in grounds}
    scene_depth.ensure_depth(frame)
    composite.apply(frame, buffers, rectangle, displays, exact=is_at_rest or frame.is_final)


def _on_screen(
    frame: Frame, grounds: list[GroundToDraw], objects: LitObjects | None
) -> list[tuple[GroundToDraw, Rectangle]]:
    """Each ground with the part of the view that it, or an object that it lights, can cover."""
    if not grounds:
        return []
    bounds = np.array([ground.mesh.bounds for ground in grounds])
    rectangles = box_rectangles(frame.view, bounds, np.array([g.matrix for g in grounds]))
    placed = []
    for ground, own in zip(grounds, map(Rectangle._make, rectangles.tolist()), strict=True):
        if objects and objects.ground is ground:
            placed.append(
                (ground, objects.rectangle if own.is_empty else own.union(objects.rectangle))
            )
        elif not own.is_empty:
            placed.append((ground, own))
    return placed


def signature(frame: Frame) -> Hashable:
    """Changes whenever the craters would look different from the same view."""
    grounds = draw_list.gather(frame)
    casters = shadow_casters.of(frame, grounds)
    return casters and casters.signature(), *(ground.signature for ground in grounds)


def close_viewport(viewport: Hashable) -> None:
    """Free the buffers of a viewport that is gone."""
    _buffers().pop(viewport, None)
    draw_list.close_viewport(viewport)
    shadow_casters.close_viewport(viewport)
    scene_depth.close_viewport(viewport)


def close_all() -> None:
    """Free the GPU's memory, once the scene has nothing left to draw."""
    _buffers.drop()
    draw_list.free_uploads()
    shadow_casters.close_all()
    scene_depth.free_models()
    resources.atlas.drop()


PASS = Pass("Craters", draw, close_viewport, close_all, reflection_signature=signature)
