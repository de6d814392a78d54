"""Keeps undo safe although some of our work is done after an edit's undo step was recorded.

Undo reloads only the data-blocks that differ between two recorded steps. One that we changed in
between would keep that change, and Blender crashes if it points at a block that the undo frees. A
step of our own is no cure: it would cost the user a second Ctrl+Z, and all their redo steps. So
after such a change, the next undo or redo is made to reload everything.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
from bpy.types import Scene

from . import current, state


@dataclass
class _Guard:
    needs_full_reload: bool = False
    updates: int = 0


class _Undo(NamedTuple):
    """What is kept while an undo with a full reload is under way."""

    use_global_undo: bool
    are_preferences_dirty: bool
    # A reload invalidates this reference, which tells that one has happened.
    scene: Scene


_guard = state.Slot(_Guard, outlasts_undo=True)
_under_way: state.Slot[list[_Undo]] = state.Slot(list, outlasts_undo=True)


def count_update() -> None:
    _guard().updates += 1


def require_full_reload() -> None:
    _guard().needs_full_reload = True


@contextmanager
def watching(*, may_evaluate: bool = True) -> Iterator[None]:
    """Notice whether the block changes anything. A depsgraph handler must not evaluate."""
    before = _counts(may_evaluate)
    try:
        yield
    finally:
        if _counts(may_evaluate) != before:
            require_full_reload()


def before_undo() -> None:
    if _guard().needs_full_reload:
        preferences = current.preferences()
        edit = preferences.edit
        _under_way().append(_Undo(edit.use_global_undo, preferences.is_dirty, bpy.data.scenes[0]))
        # This is the one switch that Python has for it: Blender then reuses no data-block.
        edit.use_global_undo = False


def after_undo() -> None:
    while _under_way():
        preferences = current.preferences()
        preferences.edit.use_global_undo, preferences.is_dirty, scene = _under_way().pop()
        if not current.exists(scene):  # an undo within Edit or Sculpt mode reloads nothing
            _guard().needs_full_reload = False


def hand_over() -> None:
    """Record our changes in an undo step, because the extension is about to be disabled."""
    push: Any = bpy.ops.ed.undo_push
    if _guard().needs_full_reload and not bpy.app.background and push.poll():
        push(message="Perilune")


def _counts(may_evaluate: bool) -> tuple[int, ...]:
    """Numbers of which at least one changes when we write to the file's data."""
    if may_evaluate:
        bpy.context.evaluated_depsgraph_get()
    data: Any = bpy.data
    kinds = data.node_groups, data.materials, data.cameras, data.actions
    return _guard().updates, *(len(blocks) for blocks in kinds)
