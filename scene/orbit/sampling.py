"""Evaluates a few objects over many frames, in a temporary scene of their own.

The user's frame does not move, and nothing is evaluated that those objects do not depend on.
"""

import math
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import bpy
from bpy.types import Depsgraph, Object, Scene

from ..jobs import Steps

Result = TypeVar("Result")
Reader = Callable[[], None]
# Fills the temporary scene, and gives the function to call on each frame.
Setup = Callable[["Stage"], Reader]

_SLICE_SECONDS = 0.05


class Stage:
    """The temporary scene."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.empties: list[Object] = []

    def link(self, objects: Iterable[Object]) -> None:
        linked = set(self.scene.collection.objects)
        for obj in dict.fromkeys(objects):
            if obj not in linked:
                self.scene.collection.objects.link(obj)

    def empty(self) -> Object:
        self.empties.append(bpy.data.objects.new("Perilune Probe", None))
        self.link(self.empties[-1:])
        return self.empties[-1]

    def evaluate(self) -> Depsgraph:
        """The dependency graph, once everything is linked."""
        layer = self.scene.view_layers[0]
        layer.update()
        assert layer.depsgraph
        return layer.depsgraph


@contextmanager
def _stage(like: Scene, frame: float) -> Iterator[Stage]:
    scene = bpy.data.scenes.new("Perilune Sampling")
    stage = Stage(scene)
    try:
        for name in ("fps", "fps_base", "resolution_x", "resolution_y"):
            setattr(scene.render, name, getattr(like.render, name))
        scene.frame_start, scene.frame_end = like.frame_start, like.frame_end
        scene.frame_current = math.floor(frame)
        yield stage
    finally:
        made: Any = [scene, *stage.empties]
        bpy.data.batch_remove(made)


def visit(like: Scene, frames: Sequence[float], setup: Setup, *, at_once: bool) -> Steps:
    """Call the reader on each of the frames in turn.

    The temporary scene never outlasts a step, so that no undo step or saved file can hold it.
    """
    done = 0
    while done < len(frames):
        began = time.perf_counter()
        with _stage(like, frames[done]) as stage:
            read, set_frame = setup(stage), stage.scene.frame_set
            now = time.perf_counter()
            deadline = math.inf if at_once else now + max(_SLICE_SECONDS, 2 * (now - began))
            for frame in frames[done:]:
                set_frame(int(frame // 1), subframe=frame % 1)
                read()
                done += 1
                if time.perf_counter() > deadline:
                    break
        yield


def run(steps: Generator[None, None, Result]) -> Result:
    """Take all the steps now."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value
