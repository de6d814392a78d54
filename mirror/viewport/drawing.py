"""The entry points of the mirror pass."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import reduce
from weakref import WeakValueDictionary

import gpu
import numpy as np
from bpy.types import Collection, Object

from ...common.blender import placements, roles, state
from ...common.blender.changes import DirtySet
from ...common.gpu import passes
from ...common.gpu.frame import Frame
from ...common.maths.queues import Queue
from ...common.maths.screen_bounds import Rectangle
from ...common.solid.batched_scene import BatchedScene, sharing_key
from ..maths import reflection
from ..settings import settings_of
from . import finish
from .antialiasing import EdgeAntialiasing
from .composite import Composite
from .finish import Finish
from .pre_pass import PassParameters, RenderTarget
from .visibility import MirrorMeshes, VisibleMirror

# Anti-aliasing reads this many pixels past the mirror's edge.
_MARGIN = 5


@dataclass
class _Reflection:
    """The buffers of the mirrors that share a pass."""

    target: RenderTarget
    # The transparent surfaces between the eye and the mirrors.
    foreground: RenderTarget
    finishes: list[Finish] = field(default_factory=list)


@dataclass
class _Viewport:
    """The state of one viewport. Shared meshes and batches live while some viewport holds them."""

    meshes: MirrorMeshes | None = None
    batched: BatchedScene | None = None
    reflections: list[_Reflection] = field(default_factory=list)
    antialiasing: EdgeAntialiasing = field(default_factory=EdgeAntialiasing)
    # What the last redraw showed, to tell when the view is at rest.
    signature: Hashable = None

    def keep_reflections(self, count: int) -> None:
        for dropped in self.reflections[count:]:
            for draw_pass in passes.in_reflections():
                draw_pass.close_viewport(dropped.target.key)
        del self.reflections[count:]


_viewports: state.Slot[dict[Hashable, _Viewport]] = state.Slot(dict)
_meshes: state.Slot[WeakValueDictionary[Hashable, MirrorMeshes]] = state.Slot(WeakValueDictionary)
_batched_scenes: state.Slot[WeakValueDictionary[Hashable, BatchedScene]] = state.Slot(
    WeakValueDictionary
)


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
    viewport.meshes = _meshes()[layer] = _meshes().get(layer) or MirrorMeshes(DirtySet(frame.scene))
    groups = _coplanar_groups(viewport.meshes.visible(frame, mirrors))
    viewport.keep_reflections(len(groups))
    if not groups:
        return
    key = sharing_key(frame)
    batched = viewport.batched = _batched_scenes()[key] = _batched_scenes().get(
        key
    ) or BatchedScene(frame)
    batched.update(frame, _maskable(frame))
    shown = tuple(mirror.uid for group in groups for mirror in group)
    scene = key, batched.revision, shown, shading.show_backface_culling
    before = viewport.signature
    viewport.signature = frame.view.view_projection.tobytes(), frame.view.size, scene
    is_at_rest = viewport.signature == before or frame.is_final

    for index in range(len(viewport.reflections), len(groups)):
        own_key = frame.viewport, "mirror", index
        targets = (
            RenderTarget(own_key, is_reflection=True),
            RenderTarget(own_key, is_reflection=False),
        )
        viewport.reflections.append(_Reflection(*targets))
    composites = [
        composite
        for group, buffers in zip(groups, viewport.reflections, strict=True)
        for composite in _reflect(frame, batched, group, buffers)
    ]
    for composite in composites:
        composite.draw()
    if is_at_rest:
        viewport.antialiasing.apply(frame, composites, viewport.signature)


def close_viewport(viewport: Hashable) -> None:
    """Free the buffers of a viewport that is gone."""
    if closed := _viewports().pop(viewport, None):
        closed.keep_reflections(0)


def close_all() -> None:
    """Free the GPU's memory, once the scene has nothing left to draw."""
    for slot in (_viewports, _meshes, _batched_scenes):
        slot.drop()


PASS = passes.Pass("Mirror", draw, close_viewport, close_all)


def undrawn() -> list[str]:
    """The objects that reflections lack, each with the reason."""
    return sorted(
        {name for batched in _batched_scenes().values() for name in batched.scene_cache.undrawn()}
    )


def has_lost_its_plane(mirror: Object) -> bool:
    uid = mirror.session_uid
    return any(meshes.by_uid.get(uid, True) is None for meshes in _meshes().values())


def _maskable(frame: Frame) -> list[Object | Collection]:
    """What a reflection may be limited to or leave out: the mirrors, and their collections."""
    mirrors = [obj for obj in roles.marked(frame.scene) if roles.role_of(obj) == "MIRROR"]
    settings = map(settings_of, mirrors)
    return [*mirrors, *(c for each in settings for c in (each.include, each.exclude) if c)]


def _coplanar_groups(mirrors: list[VisibleMirror]) -> list[list[VisibleMirror]]:
    groups: list[list[VisibleMirror]] = []
    for mirror in mirrors:
        for group in groups:
            if _filters(group[0]) == _filters(mirror) and group[0].is_coplanar(mirror):
                group.append(mirror)
                break
        else:
            groups.append([mirror])
    return groups


def _filters(mirror: VisibleMirror) -> tuple[int | None, ...]:
    collections = mirror.settings.include, mirror.settings.exclude
    return tuple(collection.session_uid if collection else None for collection in collections)


def _reflect(
    frame: Frame, batched: BatchedScene, mirrors: list[VisibleMirror], buffers: _Reflection
) -> list[Composite]:
    view, plane = frame.view, mirrors[0].plane
    finishes = [(mirror.settings.roughness, mirror.settings.fade_distance) for mirror in mirrors]
    distinct = list(dict.fromkeys(finishes))
    size = _buffer_size(view.size, max(mirror.settings.resolution for mirror in mirrors))
    part = reduce(Rectangle.union, (mirror.part for mirror in mirrors))
    height = reflection.greatest_height(plane, batched.low, batched.high)
    radius = finish.greatest_radius(view, plane, max(distinct)[0], size, height)
    margin = _MARGIN + 2 * 2 ** finish.blur_levels(radius, size)
    thickness = max(m.thickness + float(np.abs(m.corners @ plane).max()) for m in mirrors)
    include, exclude = _filters(mirrors[0])
    behind = frozenset(mirror.uid for mirror in mirrors if mirror.is_all_behind)

    parameters = PassParameters(
        view.view_matrix @ reflection.reflection_matrix(plane),
        size,
        part.padded(margin, size),
        plane,
        thickness,
        batched.mask(include, behind if exclude is None else behind | {exclude}),
        needs_depth=distinct != [(0, 0)],
    )
    buffers.target.update(frame, batched, parameters)
    foreground = None
    if (batched.queues == Queue.TRANSPARENT).any():
        direct = PassParameters(
            view.view_matrix, view.size, part, plane, thickness, batched.mask(None, behind)
        )
        buffers.foreground.update(frame, batched, direct)
        foreground = buffers.foreground.colour if buffers.foreground.content else None

    buffers.finishes = (buffers.finishes + [Finish() for _ in distinct])[: len(distinct)]
    for finished, values in zip(buffers.finishes, distinct, strict=True):
        finished.update(buffers.target, plane, *values)
    return [
        Composite(frame, mirror, buffers.finishes[distinct.index(values)], foreground)
        for mirror, values in zip(mirrors, finishes, strict=True)
    ]


def _buffer_size(size: tuple[int, int], resolution: float) -> tuple[int, int]:
    scale = min(resolution, gpu.capabilities.max_texture_size_get() / max(size))
    return max(int(size[0] * scale), 1), max(int(size[1] * scale), 1)
