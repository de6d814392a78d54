"""Keeps undo sound although some of our work is done after an edit's undo step was recorded.

Undo reloads only the data-blocks that differ between two recorded steps. One that we changed in
between would keep that change, and Blender crashes if it points at a block that the undo frees. A
step of our own is no cure: it would cost the user a second Ctrl+Z, and all their redo steps. So
after such a change, the next undo or redo is made to reload everything.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy


@dataclass
class _State:
    has_unrecorded_change: bool = False
    updates: int = 0
    # While an undo is under way: the preferences as they were, and a block that a reload replaces.
    borrowed: tuple[bool, bool, Any] | None = None


_state = _State()


def count_update() -> None:
    _state.updates += 1


@contextmanager
def watching(*, may_evaluate: bool = True) -> Iterator[None]:
    """Notice whether the block changes anything. A handler of updates may not evaluate."""
    before = _traces(may_evaluate)
    try:
        yield
    finally:
        if _traces(may_evaluate) != before:
            _state.has_unrecorded_change = True


def before_undo() -> None:
    if _state.has_unrecorded_change:
        preferences: Any = bpy.context.preferences
        _state.borrowed = preferences.edit.use_global_undo, preferences.is_dirty, bpy.data.scenes[0]
        # This is the one switch that Python has for it: Blender then reuses no data-block.
        preferences.edit.use_global_undo = False


def after_undo() -> None:
    if _state.borrowed:
        preferences: Any = bpy.context.preferences
        preferences.edit.use_global_undo, preferences.is_dirty, witness = _state.borrowed
        _state.borrowed = None
        try:
            witness.name  # noqa: B018 (an undo within Edit or Sculpt mode has reloaded nothing)
        except ReferenceError:
            _state.has_unrecorded_change = False


def hand_over() -> None:
    """Record our changes in a step, for when we shall not be there to guard the next undo."""
    push: Any = bpy.ops.ed.undo_push
    if _state.has_unrecorded_change and not bpy.app.background and push.poll():
        push(message="Perilune")


def _traces(may_evaluate: bool) -> tuple[int, ...]:
    if may_evaluate:
        bpy.context.evaluated_depsgraph_get()
    data: Any = bpy.data
    return _state.updates, *map(len, (data.node_groups, data.materials, data.cameras, data.actions))
