"""Keeps the maps that preview a mirror's material, and has them baked when they are out of date.

One map covers the whole mirror. Each viewport may have finer ones around what is nearest to it.
Until a bake is done, the older maps are drawn.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene
from gpu.types import GPUTexture

from ...common.blender import current, faults, jobs, roles, state, threads
from ...common.gpu import gpu_data
from ...common.gpu.frame import Frame
from ...common.maths.arrays import Floats
from ...common.maths.screen_bounds import Rectangle
from ...common.solid.counts import counts
from ..maths import detail
from . import material_bake
from .material_source import MaterialSource
from .visibility import PlacedMirror, VisibleMirror

_LABEL = "Mirror's material"
# The sides that a map may have, and that of one with the same values all over.
_SIZES = (256, 512, 768)
_PLAIN_SIZE = 2
# Texels that reflect less than this edge-on have no say in the range of roughness.
_LEAST_WEIGHT = 0.02


class Map:
    """The bake of one window. It goes to the GPU when it is first drawn."""

    def __init__(self, window: Rectangle, pixels: Floats, signature: object) -> None:
        self.window, self.size, self.signature = window, len(pixels), signature
        finish = pixels[::2, self.size :: 2].reshape(-1, 4)
        finish = finish[finish[:, 3] > _LEAST_WEIGHT]
        roughness = finish[:, 2] / finish[:, 3] if len(finish) else np.zeros(1)
        self.roughness: list[float] = np.percentile(roughness, (0.1, 99.9)).round(2).tolist()
        self._pixels = [pixels]

    @cached_property
    def texture(self) -> GPUTexture:
        return gpu_data.texture(self._pixels.pop(), "RGBA16F")


class _Wanted(NamedTuple):
    source: MaterialSource
    signature: object
    size: int
    windows: list[detail.Window]


@dataclass
class _Preview:
    whole: Map | None = None
    # By viewport, from large to small.
    details: dict[Hashable, list[Map]] = field(default_factory=dict)

    def missing(self, viewport: Hashable, wanted: _Wanted) -> list[Rectangle]:
        """The windows to bake."""
        whole = [] if _is_fresh(self.whole, wanted) else [wanted.source.mesh.rectangle]
        return whole + [it.padded for it in wanted.windows if not self._for(it, viewport, wanted)]

    def store(self, viewport: Hashable, wanted: _Wanted, made: Map) -> None:
        if made.window == wanted.source.mesh.rectangle:
            if self.whole and self.whole.signature != made.signature:
                self.details.clear()
            self.whole = made
        else:
            self.details.setdefault(viewport, []).append(made)
            self.trim(viewport, wanted)

    def trim(self, viewport: Hashable, wanted: _Wanted) -> None:
        found = (self._for(window, viewport, wanted) for window in wanted.windows)
        self.details[viewport] = list(dict.fromkeys(filter(None, found)))

    def _for(self, window: detail.Window, viewport: Hashable, wanted: _Wanted) -> Map | None:
        fresh = (it for it in self.details.get(viewport, ()) if _is_fresh(it, wanted))
        return next((it for it in fresh if window.is_served_by(it.window)), None)


# By the mirror's `session_uid`. Baking again after each undo would make the surface flicker.
_previews: state.Slot[dict[int, _Preview]] = state.Slot(dict, outlasts_undo=True)
# What each job was last asked for. Asking again would restart it, or repeat one that has failed.
_requests: state.Slot[dict[Hashable, object]] = state.Slot(dict)


def refresh(frame: Frame, placed: list[PlacedMirror], visible: list[VisibleMirror]) -> None:
    """Bake what a viewport lacks: at once for a final picture, and else when the user pauses.

    A mirror that is out of sight may show in another, so it too gets the map of its whole.
    """
    # Of the instances of one mirror, the largest in the picture has the finer maps.
    in_sight = {it.placed.uid: it for it in sorted(visible, key=lambda it: detail.area(it.part))}
    for uid, mirror in {each.uid: each for each in placed}.items():
        _refresh(frame, mirror, in_sight.get(uid))


def _refresh(frame: Frame, mirror: PlacedMirror, seen: VisibleMirror | None) -> None:
    source, uid, viewport = mirror.source, mirror.uid, frame.viewport
    if not source.is_needed:
        _previews().pop(uid, None)
        return
    if uid not in _previews():
        for gone in _previews().keys() - {obj.session_uid for obj in roles.find("MIRROR")}:
            del _previews()[gone]
    preview, wanted = _previews().setdefault(uid, _Preview()), _wanted(frame, mirror, seen)
    missing, key = preview.missing(viewport, wanted), (_LABEL, uid, viewport)
    if not missing:
        preview.trim(viewport, wanted)
        _requests().pop(key, None)
        jobs.cancel(key)
    elif frame.is_final:
        if not threads.is_busy():
            with faults.recorded(_LABEL):
                for window in missing:
                    _bake(mirror.obj, frame.depsgraph, viewport, wanted, window)
    elif _requests().get(key) != (wanted.signature, missing[-1]) and not _is_playing():
        _requests()[key] = wanted.signature, missing[-1]
        layer = frame.scene, frame.view_layer.name
        jobs.request(key, _LABEL, partial(_bake_missing, *layer, uid, viewport, wanted))


def shown(viewport: Hashable, mirror: VisibleMirror) -> list[Map]:
    """The maps to draw with, from large to small. Empty if there is nothing to preview yet."""
    source, preview = mirror.placed.source, _previews().get(mirror.placed.uid)
    if not (source.is_needed and preview and preview.whole):
        return []
    signature: Any = preview.whole.signature
    is_same_kind = signature[0] == source.is_own_finish
    return [preview.whole, *preview.details.get(viewport, ())] if is_same_kind else []


def close_viewport(viewport: Hashable) -> None:
    for uid, preview in _previews().items():
        preview.details.pop(viewport, None)
        jobs.cancel((_LABEL, uid, viewport))
        _requests().pop((_LABEL, uid, viewport), None)


def close_all() -> None:
    _previews.drop()
    _requests.drop()


def _wanted(frame: Frame, placed: PlacedMirror, seen: VisibleMirror | None) -> _Wanted:
    source = placed.source
    signature = (
        source.is_own_finish,
        source.signature(placed.obj, frame.depsgraph),
        placed.paintings,
    )
    if not source.varies:
        return _Wanted(source, signature, _PLAIN_SIZE, [])
    size = next((size for size in _SIZES if size >= max(frame.view.size) * 0.75), _SIZES[-1])
    windows = detail.windows(source.mesh.rectangle, *seen.in_sight()) if seen else []
    return _Wanted(source, signature, size, windows)


def _is_fresh(found: Map | None, wanted: _Wanted) -> bool:
    return found is not None and found.signature == wanted.signature and found.size >= wanted.size


def _bake_missing(
    scene: Scene, layer_name: str, uid: int, viewport: Hashable, wanted: _Wanted
) -> jobs.Steps:
    """It gives up if an edit has come between, because the next redraw then asks anew."""
    while (preview := _previews().get(uid)) and (missing := preview.missing(viewport, wanted)):
        obj = next((it for it in roles.find("MIRROR") if it.session_uid == uid), None)
        if not (obj and current.exists(scene) and layer_name in scene.view_layers):
            return
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[layer_name]):
            depsgraph = bpy.context.evaluated_depsgraph_get()
            if not wanted.source.fits(obj, depsgraph):
                return
            _bake(obj, depsgraph, viewport, wanted, missing[0])
        yield
    _requests().pop((_LABEL, uid, viewport), None)


def _bake(
    obj: Object, depsgraph: Depsgraph, viewport: Hashable, wanted: _Wanted, window: Rectangle
) -> None:
    counts()["bakes"] += 1
    pixels = material_bake.bake(obj, depsgraph, wanted.source, window, wanted.size)
    _previews()[obj.session_uid].store(viewport, wanted, Map(window, pixels, wanted.signature))


def _is_playing() -> bool:
    return any(window.screen.is_animation_playing for window in current.window_manager().windows)
