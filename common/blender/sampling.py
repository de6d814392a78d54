"""Evaluates a few objects over many frames.

Where it gives the same motion, that is done in a temporary scene of their own, so that nothing is
evaluated that they do not depend on. Otherwise the user's scene is run through, and put back.
"""

import math
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from .. import progress
from ..maths.arrays import Floats
from . import current, playhead, simulations, threads
from .dependencies import Inputs
from .jobs import Steps
from .overrides import overridden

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
        """The dependency graph, once the empties have their constraints."""
        # Unlike an update of the view layer, this tells no handler that something was edited.
        self.scene.frame_set(self.scene.frame_current)
        layer = current.view_layer_of(self.scene)
        assert layer.depsgraph
        return layer.depsgraph

    def evaluate_disabled(self, objects: Iterable[Object]) -> None:
        """An object that is disabled in viewports is evaluated only if something depends on it."""
        for obj in objects:
            if obj.hide_viewport:
                self.depend_on(obj, "SHRINKWRAP" if obj.type == "MESH" else "COPY_LOCATION")

    def depend_on(self, obj: Object, constraint: Any) -> None:
        need: Any = self.empty().constraints.new(constraint)
        need.target, need.influence = obj, 0

    def remove_empties(self) -> None:
        made: Any = self.empties
        bpy.data.batch_remove(made)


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
        stage.evaluate_disabled(objects)
        yield stage
    finally:
        made: Any = [scene, *stage.empties]
        bpy.data.batch_remove(made)


@contextmanager
def _in_place(scene: Scene, objects: list[Object], simulated_from: int | None) -> Iterator[Stage]:
    current.depsgraph_of(scene)  # a change of frame would evaluate the last edits unannounced
    stage, layer = Stage(scene), current.view_layer_of(scene)
    with playhead.borrowed(scene), ExitStack() as undo:
        if simulated_from is not None:
            undo.callback(simulations.run, scene, simulated_from, scene.frame_current)
            for obj in simulations.uncached(scene):
                undo.enter_context(overridden(obj, use_simulation_cache=True))
        undo.callback(stage.remove_empties)
        stage.evaluate_disabled(objects)
        # What is hidden, or in a hidden or excluded collection, counts as in a temporary scene.
        for obj in objects:
            if not (obj.hide_viewport or obj.visible_get(view_layer=layer)):
                if scene.collection not in obj.users_collection:
                    scene.collection.objects.link(obj)
                    undo.callback(scene.collection.objects.unlink, obj)
                if obj.hide_get(view_layer=layer):
                    obj.hide_set(False, view_layer=layer)
                    undo.callback(obj.hide_set, True, view_layer=layer)
        yield stage


def is_in_place(scene: Scene, objects: Iterable[Object], posed: Iterable[Object] = ()) -> bool:
    """Whether the objects would move differently, or not at all, outside their own scene."""
    return Inputs(objects, scene=scene, with_shapes=False, posed=posed).needs_own_scene


def visit(
    like: Scene,
    objects: Iterable[Object],
    frames: Sequence[float],
    setup: Setup,
    *,
    at_once: bool,
    posed: Sequence[Object] = (),
) -> Steps:
    """Call the reader on each of the frames in turn, with these objects evaluated.

    Of the `posed` objects only the transforms are.

    The temporary scene never outlasts a step, so that no undo step or saved file can hold it.
    """
    linked = list(dict.fromkeys(objects))
    in_place = is_in_place(like, linked, posed)
    # Every simulation in the scene counts, because a jump or a subframe would spoil its cache.
    simulated_from = simulations.first_frame(like) if in_place else None
    # `frames` are in keyframe time, which differs from the scene's under Time Stretching.
    stretch = like.render.frame_map_new / like.render.frame_map_old if in_place else 1
    done, stride = 0, len(frames) // 200 + 1
    while done < len(frames):
        threads.refuse_while_busy()
        began = time.perf_counter()
        with (
            _in_place(like, linked, simulated_from)
            if in_place
            else _temporary(like, linked, frames[done])
        ) as stage:
            for obj in posed:
                stage.depend_on(obj, "COPY_LOCATION")
            read, set_frame = setup(stage), stage.scene.frame_set
            if simulated_from is not None:
                simulations.run(like, simulated_from, frames[-1] * stretch)
            now = time.perf_counter()
            is_whole = at_once or simulated_from is not None
            budget = math.inf if is_whole else max(_SLICE_SECONDS, 2 * (now - began))
            for frame in frames[done:]:
                set_frame(int(frame * stretch // 1), subframe=frame * stretch % 1)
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
