"""Stops a ground's modifier from reading the frame, except in saved files and renders.

Blender evaluates all of an object's modifiers on each change of frame if one of them reads it, even
one that is off in viewports. Playback would pay for that with each frame.
"""

from collections.abc import Sequence
from typing import Any

from bpy.types import Object

from ...common.blender import changes, dependencies, roles, threads
from ...common.nodes import owned
from ..storage import store
from . import tables, timeline
from .ground_tree import CLOCK, KIND, POSES, SETTINGS, VIEWS

# Custom properties of the tree: whether renders, and the viewport too, differ between frames.
_RENDER_NEEDS, _VIEWPORT_NEEDS = "render_reads_frame", dependencies.IS_TIMED


def keep(tree: Any, sets: Sequence[Object]) -> None:
    is_timed = any(tables.frame_count(tree, name) > 1 for name in (SETTINGS, POSES, VIEWS))
    for_render = is_timed or any(map(store.has_births, sets))
    for_viewport = for_render and (timeline.previews_render(sets) or timeline.changes_shape(sets))
    tree[_RENDER_NEEDS], tree[_VIEWPORT_NEEDS] = for_render, for_viewport
    if for_viewport or not for_render:
        _run(tree, for_viewport)
    elif not tree.nodes[CLOCK].mute:
        changes.on_next_frame(stop)


def start() -> None:
    """Call before a save or a render. The clocks stop again at the next change of frame."""
    for tree in _trees():
        if tree.get(_RENDER_NEEDS) and tree.nodes[CLOCK].mute:
            _run(tree, True)
            changes.on_next_frame(stop)


def stop() -> None:
    if threads.is_busy():
        changes.on_next_frame(stop)
        return
    for tree in _trees():
        if not tree.get(_VIEWPORT_NEEDS) and not tree.nodes[CLOCK].mute:
            _run(tree, False)


def _run(tree: Any, is_running: bool) -> None:
    if tree.nodes[CLOCK].mute == is_running:
        tree.nodes[CLOCK].mute = not is_running


def _trees() -> list[Any]:
    grounds = dict.fromkeys(obj.parent for obj in roles.find("CRATERS") if obj.parent)
    trees = (owned.tree_of(ground, KIND) for ground in grounds)
    return [tree for tree in trees if tree and roles.may_change(tree)]
