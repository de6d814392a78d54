"""All that can cast a shadow on a ground or stand in one: the scene's objects, and its grounds."""

from collections.abc import Hashable
from dataclasses import replace
from weakref import WeakValueDictionary

import gpu
import numpy as np

from ...common.blender import state
from ...common.gpu import gpu_data
from ...common.gpu.frame import Frame
from ...common.maths.arrays import Bools, Floats, Ints, bounds, transform_points
from ...common.maths.queues import Queue
from ...common.maths.view import View
from ...common.solid import studio
from ...common.solid.batched_scene import BatchedScene, sharing_key
from ...common.solid.paints import Style
from ...common.solid.renderer import SolidRenderer
from . import packing
from .draw_list import GroundToDraw
from .shadow_cascades import box_corners

_NO_CLIPPING = np.array((0, 0, 0, 1e20))

# Viewports that show the same objects share their batches, for as long as one of them is open.
_shared: state.Slot[WeakValueDictionary[Hashable, BatchedScene]] = state.Slot(WeakValueDictionary)
_held: state.Slot[dict[Hashable, BatchedScene]] = state.Slot(dict)


class Casters:
    """The casters of one frame. The first are the scene's batches, and the rest its grounds."""

    def __init__(self, frame: Frame, grounds: list[GroundToDraw]) -> None:
        self._frame, self._grounds = frame, grounds
        # The grounds are on the GPU already, and may have millions of faces.
        without = frozenset(ground.obj.session_uid for ground in grounds)
        shared_by = sharing_key(frame), without
        batched = _shared().get(shared_by) or BatchedScene(frame, without)
        self._batched = _shared()[shared_by] = _held()[frame.viewport] = batched
        batched.update(frame)
        self._count = len(batched.drawables)
        keys = [drawable.batch_key for drawable in batched.drawables]
        # What is transparent, or is drawn as lines, has no one surface to light.
        self._is_object = np.array(
            [key.queue != Queue.TRANSPARENT and key.style == Style.SURFACE for key in keys], bool
        )
        boxes = [bounds(transform_points(g.matrix, box_corners(*g.mesh.bounds))) for g in grounds]
        self.low = np.vstack((batched.low, *(box[0] for box in boxes)))
        self.high = np.vstack((batched.high, *(box[1] for box in boxes)))
        casts = [
            key.casts_shadow and key.queue != Queue.TRANSPARENT and key.style != Style.UNLIT
            for key in keys
        ]
        self._casts = np.array([*casts, *(ground.casts_shadow for ground in grounds)], bool)
        self._index = {ground.key: self._count + number for number, ground in enumerate(grounds)}
        self._serials: list[Hashable] = [drawable.serial for drawable in batched.drawables]
        self._serials += [(ground.mesh, ground.matrix.tobytes()) for ground in grounds]

    def signature(self) -> Hashable:
        """Changes whenever a caster or an object does."""
        return self._casts.tobytes(), *self._serials

    def signature_of(self, items: Ints) -> Hashable:
        return tuple(self._serials[index] for index in items.tolist())

    def on(self, ground: GroundToDraw) -> Ints:
        """What goes into a ground's shadow maps. A terrain has its height maps for itself."""
        items = np.flatnonzero(self._casts)
        return items[items != self._index[ground.key]] if ground.mesh.is_terrain else items

    def has_ground(self, items: Ints) -> bool:
        return bool((items >= self._count).any())

    def objects_near(self, ground: GroundToDraw, distance: float) -> Ints:
        index = self._index[ground.key]
        low, high = self.low[index] - distance, self.high[index] + distance
        is_near: Bools = ((self.high >= low) & (self.low <= high)).all(axis=1)[: self._count]
        return np.flatnonzero(self._is_object & is_near)

    def draw_distances(self, view: View, items: Ints) -> None:
        """Draw into a shadow map, which is bound."""
        frame = replace(self._frame, view=view, clip_plane=_NO_CLIPPING)
        objects = items[items < self._count]
        if len(objects):
            SolidRenderer(frame, self._batched, studio.lights(frame), 0).draw(objects, "caster")
        if not self.has_ground(items):
            return
        eye: Floats = view.inverse_view[:3, 3]
        turned = view.view_matrix.copy()
        turned[:3, 3] = 0
        block = gpu_data.uniform_buffer("view.glsl", View(turned, view.projection).uniform_fields())
        gpu.state.depth_test_set("LESS_EQUAL")
        for index in items[items >= self._count].tolist():
            ground = self._grounds[index - self._count]
            assert ground.mesh.batch
            matrix = packing.from_origin(ground.matrix, eye).T.ravel().tolist()
            files = "shadows/ground_caster.vert", "shadows/ground_caster.frag"
            ground.mesh.batch.draw(
                gpu_data.bound_shader(*files, {"view": block, "from_mesh": matrix})
            )

    def draw_receivers(self, items: Ints) -> None:
        """Draw objects into the view's buffers, which are bound."""
        frame = self._frame
        lights = studio.lights(frame)
        if frame.clip_plane is None:
            frame = replace(frame, clip_plane=_NO_CLIPPING)
        SolidRenderer(frame, self._batched, lights, 0).draw(items, "receiver")


def of(frame: Frame, grounds: list[GroundToDraw]) -> Casters | None:
    """None if no ground has shadows."""
    if any(ground.has_shadows for ground in grounds):
        return Casters(frame, grounds)
    close_viewport(frame.viewport)
    return None


def close_viewport(viewport: Hashable) -> None:
    _held().pop(viewport, None)


def close_all() -> None:
    _held.drop()
