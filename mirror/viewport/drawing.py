"""The entry points of the mirror pass."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import reduce
from weakref import WeakValueDictionary

import gpu
import numpy as np
from bpy.types import Object

from ...common.blender import placements, state
from ...common.blender.changes import DirtySet
from ...common.gpu import passes
from ...common.gpu.frame import Frame
from ...common.maths.queues import Queue
from ...common.maths.screen_bounds import Rectangle
from ...common.solid.model import Model, model_key
from ..maths import reflection
from . import finish
from .antialiasing import Seams
from .composite import Coat
from .finish import Finish
from .pre_pass import Picture, Shot
from .sheets import Sheets, Sighting

# Anti-aliasing reads this many pixels past the mirror's edge.
_MARGIN = 5


@dataclass
class _Reflection:
    """The buffers of the mirrors that share a pass."""

    picture: Picture
    # The transparent surfaces between the eye and the mirrors.
    veil: Picture
    finishes: list[Finish] = field(default_factory=list)


@dataclass
class _Viewport:
    """It holds the sheets and the model, which go when no viewport uses them any more."""

    sheets: Sheets | None = None
    model: Model | None = None
    reflections: list[_Reflection] = field(default_factory=list)
    seams: Seams = field(default_factory=Seams)
    # Of the last redraw.
    signature: Hashable = None

    def keep_reflections(self, count: int) -> None:
        for dropped in self.reflections[count:]:
            for draw_pass in passes.in_reflections():
                draw_pass.close_viewport(dropped.picture.key)
        del self.reflections[count:]


_viewports: state.Slot[dict[Hashable, _Viewport]] = state.Slot(dict)
_sheets: state.Slot[WeakValueDictionary[Hashable, Sheets]] = state.Slot(WeakValueDictionary)
_models: state.Slot[WeakValueDictionary[Hashable, Model]] = state.Slot(WeakValueDictionary)


def draw(frame: Frame) -> None:
    """Draw into the frame's buffer, which is bound."""
    shading = frame.space.shading
    mirrors = placements.of("MIRROR", frame.depsgraph, frame.scene)
    if not mirrors:
        close_viewport(frame.viewport)
        return
    # X-ray leaves no depth to tell what is in front of a mirror.
    if shading.type != "SOLID" or (shading.show_xray and shading.xray_alpha < 1):
        return
    viewport = _viewports().setdefault(frame.viewport, _Viewport())
    layer = frame.scene.session_uid, frame.depsgraph.as_pointer()
    viewport.sheets = _sheets()[layer] = _sheets().get(layer) or Sheets(DirtySet(frame.scene))
    groups = _coplanar_groups(viewport.sheets.sightings(frame, mirrors))
    viewport.keep_reflections(len(groups))
    if not groups:
        return
    key = model_key(frame)
    model = viewport.model = _models()[key] = _models().get(key) or Model(frame)
    model.update(frame)
    shown = tuple(mirror.uid for group in groups for mirror in group)
    scene = key, model.revision, shown, shading.show_backface_culling
    before = viewport.signature
    viewport.signature = frame.view.view_projection.tobytes(), frame.view.size, scene
    is_at_rest = viewport.signature == before or frame.is_final

    for index in range(len(viewport.reflections), len(groups)):
        own_key = frame.viewport, "mirror", index
        pictures = Picture(own_key, is_reflection=True), Picture(own_key, is_reflection=False)
        viewport.reflections.append(_Reflection(*pictures))
    coats = [
        coat
        for group, buffers in zip(groups, viewport.reflections, strict=True)
        for coat in _reflect(frame, model, group, buffers)
    ]
    for coat in coats:
        coat.lay_on()
    if is_at_rest:
        viewport.seams.mend(frame, coats, viewport.signature)


def close_viewport(viewport: Hashable) -> None:
    """Free the buffers of a viewport that is gone."""
    if closed := _viewports().pop(viewport, None):
        closed.keep_reflections(0)


def close_all() -> None:
    """Free the GPU's memory, once the scene has nothing left to draw."""
    for slot in (_viewports, _sheets, _models):
        slot.drop()


PASS = passes.Pass("Mirror", draw, close_viewport, close_all)


def undrawn() -> list[str]:
    """The objects that reflections lack, each with the reason."""
    return sorted({name for model in _models().values() for name in model.survey.undrawn()})


def has_lost_its_plane(mirror: Object) -> bool:
    uid = mirror.session_uid
    return any(sheets.by_uid.get(uid, True) is None for sheets in _sheets().values())


def _coplanar_groups(mirrors: list[Sighting]) -> list[list[Sighting]]:
    groups: list[list[Sighting]] = []
    for mirror in mirrors:
        for group in groups:
            if _filters(group[0]) == _filters(mirror) and group[0].is_coplanar(mirror):
                group.append(mirror)
                break
        else:
            groups.append([mirror])
    return groups


def _filters(mirror: Sighting) -> tuple[int | None, ...]:
    collections = mirror.settings.include, mirror.settings.exclude
    return tuple(collection.session_uid if collection else None for collection in collections)


def _reflect(
    frame: Frame, model: Model, mirrors: list[Sighting], buffers: _Reflection
) -> list[Coat]:
    view, plane = frame.view, mirrors[0].plane
    finishes = [(mirror.settings.roughness, mirror.settings.fade_distance) for mirror in mirrors]
    distinct = list(dict.fromkeys(finishes))
    size = _buffer_size(view.size, max(mirror.settings.resolution for mirror in mirrors))
    part = reduce(Rectangle.union, (mirror.part for mirror in mirrors))
    height = reflection.greatest_height(plane, model.low, model.high)
    radius = finish.greatest_radius(view, plane, max(distinct)[0], size, height)
    margin = _MARGIN + 2 * 2 ** finish.blur_levels(radius, size)
    thickness = max(m.thickness + float(np.abs(m.corners @ plane).max()) for m in mirrors)
    include, exclude = _filters(mirrors[0])
    behind = frozenset(mirror.uid for mirror in mirrors if mirror.is_all_behind)

    shot = Shot(
        view.view_matrix @ reflection.reflection_matrix(plane),
        size,
        part.padded(margin, size),
        plane,
        thickness,
        model.mask(include, behind if exclude is None else behind | {exclude}),
        needs_depth=distinct != [(0, 0)],
    )
    buffers.picture.update(frame, model, shot)
    veil = None
    if (model.queues == Queue.TRANSPARENT).any():
        direct = Shot(view.view_matrix, view.size, part, plane, thickness, model.mask(None, behind))
        buffers.veil.update(frame, model, direct)
        veil = buffers.veil.colour if buffers.veil.content else None

    buffers.finishes = (buffers.finishes + [Finish() for _ in distinct])[: len(distinct)]
    for finished, values in zip(buffers.finishes, distinct, strict=True):
        finished.update(buffers.picture, plane, *values)
    return [
        Coat(frame, mirror, buffers.finishes[distinct.index(values)], veil)
        for mirror, values in zip(mirrors, finishes, strict=True)
    ]


def _buffer_size(size: tuple[int, int], resolution: float) -> tuple[int, int]:
    scale = min(resolution, gpu.capabilities.max_texture_size_get() / max(size))
    return max(int(size[0] * scale), 1), max(int(size[1] * scale), 1)
