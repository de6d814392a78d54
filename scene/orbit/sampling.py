"""Evaluates a few objects over many frames, in a temporary scene of their own.

The user's frame does not move, and nothing is evaluated that those objects do not depend on.
"""

import math
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core import progress
from ...core.arrays import Floats
from .. import current, playhead
from ..jobs import Steps
from .inputs import Inputs

Result = TypeVar("Result")
Reader = Callable[[], None]
# Prepares the scene, and gives the function to call on each frame.
Setup = Callable[["Stage"], Reader]

_SLICE_SECONDS = 0.05


class Stage:
    """The scene that is sampled."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.empties: list[Object] = []

    def empty(self) -> Object:
        self.empties.append(bpy.data.objects.new("Perilune Probe", None))
        self.scene.collection.objects.link(self.empties[-1])
        return self.empties[-1]

    def evaluate(self) -> Depsgraph:
        """The dependency graph, once the empties are wired."""
        # Unlike an update of the view layer, this tells no handler that something was edited.
        self.scene.frame_set(self.scene.frame_current)
        is_shown = self.scene == current.scene()
        layer = current.view_layer() if is_shown else self.scene.view_layers[0]
        assert layer.depsgraph
        return layer.depsgraph


@contextmanager
def _temporary(like: Scene, objects: list[Object], frame: float) -> Iterator[Stage]:
    scene = bpy.data.scenes.new("Perilune Sampling")
    stage = Stage(scene)
    try:
        scene.render.fps, scene.render.fps_base = like.render.fps, like.render.fps_base
        scene.frame_start, scene.frame_end = like.frame_start, like.frame_end
        scene.frame_current = math.floor(frame)
        for obj in objects:
            scene.collection.objects.link(obj)
            if obj.hide_viewport:  # it is evaluated only if something depends on it
                kind: Any = "SHRINKWRAP" if obj.type == "MESH" else "COPY_LOCATION"
                need: Any = stage.empty().constraints.new(kind)
                need.target, need.influence = obj, 0
        yield stage
    finally:
        made: Any = [scene, *stage.empties]
        bpy.data.batch_remove(made)


@contextmanager
def _in_place(scene: Scene) -> Iterator[Stage]:
    """The user's own scene, for only there do rigid bodies move."""
    stage, frame = Stage(scene), scene.frame_current
    with playhead.borrowed(scene):
        try:
            yield stage
        finally:
            made: Any = stage.empties
            bpy.data.batch_remove(made)
            _simulate(scene, frame)


def _simulate(scene: Any, last: float) -> None:
    """Fill the rigid bodies' cache, after which frames can be visited in any order."""
    cache = scene.rigidbody_world.point_cache
    if not cache.is_baked:
        for frame in range(cache.frame_start, min(math.ceil(last), cache.frame_end) + 1):
            scene.frame_set(frame)


def visit(
    like: Scene, objects: Iterable[Object], frames: Sequence[float], setup: Setup, *, at_once: bool
) -> Steps:
    """Call the reader on each of the frames in turn, with these objects evaluated.

    The temporary scene never outlasts a step, so that no undo step or saved file can hold it.
    """
    linked = list(dict.fromkeys(objects))
    physics = bool(like.rigidbody_world) and Inputs(linked, with_shapes=False).has_rigid_bodies
    done, stride = 0, len(frames) // 200 + 1
    while done < len(frames):
        began = time.perf_counter()
        staged = _in_place(like) if physics else _temporary(like, linked, frames[done])
        with staged as stage:
            read, set_frame = setup(stage), stage.scene.frame_set
            if physics:
                _simulate(like, frames[-1])
            now = time.perf_counter()
            budget = math.inf if at_once or physics else max(_SLICE_SECONDS, 2 * (now - began))
            for frame in frames[done:]:
                set_frame(int(frame // 1), subframe=frame % 1)
                read()
                done += 1
                if done % stride == 0:
                    progress.report(done / len(frames))
                if time.perf_counter() - now > budget:
                    break
        yield


def spread(first: int, last: int, most: int) -> list[float]:
    """Every frame from first to last, or `most` of them evenly spread."""
    return np.linspace(first, last, min(last + 1 - first, most)).round().tolist()


class Poses:
    """Collects an evaluated object's world matrix, without making a Python object each time."""

    def __init__(self, count: int) -> None:
        self._columns = np.empty((count, 16), dtype=np.float32)
        self._rows = iter(self._columns)

    def reader(self, evaluated: Object) -> Reader:
        matrix: Any = evaluated.path_resolve("matrix_world", False)
        copy_to, rows = matrix.foreach_get, self._rows
        return lambda: copy_to(next(rows))

    def matrices(self) -> Floats:
        return self._columns.reshape(-1, 4, 4).transpose(0, 2, 1).astype(np.float64)


def run(steps: Generator[None, None, Result]) -> Result:
    """Take all the steps now."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value
