"""The reflections that one view shows, and those that show in them in turn."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import gpu
import numpy as np

from ...common.gpu import passes
from ...common.gpu.frame import Frame
from ...common.maths.queues import Queue
from ...common.maths.screen_bounds import Rectangle
from ...common.solid.batched_scene import BatchedScene
from ...common.solid.batches import NOT_GLOSSY
from ..maths import reflection
from . import finish, material_maps
from .composite import Composite, Look
from .finish import Finish
from .pre_pass import PassParameters, RenderTarget
from .visibility import PlacedMirror, VisibleMirror

# Anti-aliasing reads this many pixels past the mirror's edge.
_MARGIN = 5
# A bumped surface shows what is reflected beside it, up to this share of the picture's height away.
_BUMP_MARGIN = 0.25
# Among many mirrors the passes would multiply with each bounce. Each reflection hands on what is
# left of this many to the mirrors that it shows, in equal shares.
_MOST_PASSES = 64


class Stage(NamedTuple):
    """What all the passes of one redraw draw from."""

    viewport: Hashable
    batched: BatchedScene
    mirrors: list[PlacedMirror]


@dataclass
class _Buffers:
    """Those of the mirrors that share a pass."""

    target: RenderTarget
    # The transparent surfaces between the eye and the mirrors.
    foreground: RenderTarget
    inner: "Reflections"
    finishes: list[Finish] = field(default_factory=list)


class Reflections:
    def __init__(self) -> None:
        self._buffers: list[_Buffers] = []

    def update(
        self,
        frame: Frame,
        stage: Stage,
        mirrors: list[VisibleMirror],
        bounces: int | None = None,
        most_passes: int = _MOST_PASSES,
    ) -> list[Composite]:
        """Draw what these mirrors reflect. In a reflection, `bounces` says how many are left."""
        groups = _coplanar_groups(mirrors)
        if bounces is not None:
            groups = groups[:most_passes]
            most_passes //= max(len(groups), 1)
        self.keep(len(groups))
        for index in range(len(self._buffers), len(groups)):
            key = frame.viewport, "mirror", index
            targets = RenderTarget(key, is_reflection=True), RenderTarget(key, is_reflection=False)
            self._buffers.append(_Buffers(*targets, Reflections()))
        return [
            composite
            for group, buffers in zip(groups, self._buffers, strict=True)
            for composite in _reflect(frame, stage, group, buffers, bounces, most_passes)
        ]

    def keep(self, count: int) -> None:
        """Free the buffers of all but so many planes."""
        for dropped in self._buffers[count:]:
            dropped.inner.keep(0)
            for draw_pass in passes.in_reflections():
                draw_pass.close_viewport(dropped.target.key)
        del self._buffers[count:]


def _coplanar_groups(mirrors: list[VisibleMirror]) -> list[list[VisibleMirror]]:
    groups: list[list[VisibleMirror]] = []
    for mirror in mirrors:
        for group in groups:
            if group[0].is_coplanar(mirror):
                group.append(mirror)
                break
        else:
            groups.append([mirror])
    return groups


def _reflect(
    frame: Frame,
    stage: Stage,
    mirrors: list[VisibleMirror],
    buffers: _Buffers,
    bounces: int | None,
    most_passes: int,
) -> list[Composite]:
    view, plane, batched = frame.view, mirrors[0].plane, stage.batched
    settings = [mirror.placed.settings for mirror in mirrors]
    looks = [Look.of(mirror, material_maps.shown(stage.viewport, mirror)) for mirror in mirrors]
    distinct = list(dict.fromkeys(values for look in looks for values in look.finishes))
    is_direct = bounces is None
    size = _buffer_size(view.size, max(it.resolution for it in settings) if is_direct else 1)
    part = reduce(Rectangle.union, (mirror.part for mirror in mirrors))
    height = reflection.greatest_height(plane, batched.low, batched.high)
    radius = finish.greatest_radius(view, plane, max(distinct)[0], size, height)
    is_bumped = any(look.is_bumped for look in looks)
    margin = (
        _MARGIN + 2 * 2 ** finish.blur_levels(radius, size) + is_bumped * _BUMP_MARGIN * size[1]
    )
    thickness = max(m.thickness + float(np.abs(m.corners @ plane).max()) for m in mirrors)
    behind = frozenset(mirror.placed.uid for mirror in mirrors if mirror.is_all_behind)
    parameters = PassParameters(
        view.view_matrix @ reflection.reflection_matrix(plane),
        size,
        part.padded(margin, size),
        plane,
        thickness,
        batched.mask(behind | {NOT_GLOSSY}),
        needs_depth=is_bumped or distinct != [(0, 0)],
    )
    left = (max(each.bounces for each in settings) if bounces is None else bounces) - 1
    others = [
        it for it in stage.mirrors if it.is_glossy and all(it is not m.placed for m in mirrors)
    ]

    within = parameters.part if is_bumped else part

    def inner(through: Frame) -> list[Composite]:
        seen = (other.seen_in(through, within) for other in others if left)
        return buffers.inner.update(through, stage, list(filter(None, seen)), left, most_passes - 1)

    buffers.target.update(frame, batched, parameters, inner)
    foreground = None
    # In a reflection, transparent surfaces are drawn after the mirrors that are behind them.
    if is_direct and (batched.queues == Queue.TRANSPARENT).any():
        direct = PassParameters(
            view.view_matrix, view.size, part, plane, thickness, batched.mask(behind)
        )
        buffers.foreground.update(frame, batched, direct)
        foreground = buffers.foreground.colour if buffers.foreground.content else None

    buffers.finishes = (buffers.finishes + [Finish() for _ in distinct])[: len(distinct)]
    finished = dict(zip(distinct, buffers.finishes, strict=True))
    for values, each in finished.items():
        each.update(buffers.target, plane, *values)
    return [
        Composite(
            frame, mirror, look, buffers.target, [finished[it] for it in look.finishes], foreground
        )
        for mirror, look in zip(mirrors, looks, strict=True)
    ]


def _buffer_size(size: tuple[int, int], resolution: float) -> tuple[int, int]:
    scale = min(resolution, gpu.capabilities.max_texture_size_get() / max(size))
    return max(int(size[0] * scale), 1), max(int(size[1] * scale), 1)
