"""Every application handler and timer. They pass Blender's events on to the parts."""

import math
import threading
import time
from collections.abc import Callable, Container, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import bpy
from bpy.app import handlers, timers
from bpy.types import ID, BlendImportContext, Depsgraph, Scene

from .common.blender import (
    changes,
    current,
    cursor,
    faults,
    jobs,
    roles,
    state,
    threads,
    undo_guard,
)
from .common.blender.part import Part

# An edit has ended when nothing was requested for this long and no drag is under way.
_QUIET_SECONDS = 0.15
_SLICE_SECONDS = 0.02
_PROGRESS_SECONDS = 0.25
# How often the timer, with no work to do, looks for a render that is about to start.
_IDLE_SECONDS = 0.1
_DRAGS = ("TRANSFORM_OT", "GIZMOGROUP_OT", "SCULPT_OT", "PAINT_OT", "PERILUNE_OT", "GRAPH_OT")


@dataclass
class _Timing:
    """What the job timer keeps from one call to the next."""

    last_request: float = 0.0
    progress_shown: float = 0.0
    # Kept here because a render's thread may not ask Blender about its timers.
    has_timer: bool = False
    had_file_dialog: bool = False


_timing = state.Slot(_Timing)
# It outlasts undo so that the parts are told when an undo removes the last of our objects.
_scenes_with_ours: state.Slot[set[int]] = state.Slot(set, outlasts_undo=True)
# By scene, the edits that were made while another thread was at work.
_held_edits: state.Slot[dict[int, changes.Changes]] = state.Slot(dict)


class Lifecycle:
    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        # Blender tells handlers and timers apart by identity, which a bound method lacks.
        self._timer = lambda: self._work()
        self._frame_handler = _persistent(self._frame_changed)

    def install(self, undo: ExitStack) -> None:
        events: tuple[tuple[Any, Callable[..., None]], ...] = (
            (handlers.depsgraph_update_post, _persistent(self._edited)),
            (handlers.load_pre, _persistent(self._reset)),
            (handlers.undo_pre, _persistent(self._before_undo)),
            (handlers.redo_pre, _persistent(self._before_undo)),
            (handlers.load_post, _persistent(self._loaded)),
            (handlers.load_post_fail, _persistent(self._load_failed)),
            (handlers.blend_import_post, _persistent(self._imported)),
            (handlers.undo_post, _persistent(self._after_undo)),
            (handlers.redo_post, _persistent(self._after_undo)),
            (handlers.save_pre, _persistent(self._before_save)),
            (handlers.render_init, _persistent(self._before_render)),
            (changes.on_new_dirty_set, self._follow_frames),
            (jobs.on_finish, self._verify),
            (jobs.on_request, self._wake),
        )
        for listeners, listener in events:
            listeners.append(listener)
            undo.callback(listeners.remove, listener)
        undo.callback(self._reset)
        undo.callback(undo_guard.hand_over)
        undo.callback(self._finish_unless_quitting)

    def _edited(self, scene: Scene, depsgraph: Depsgraph) -> None:
        if depsgraph.mode != "VIEWPORT":
            return
        undo_guard.count_update()
        if depsgraph.id_type_updated("COLLECTION"):
            roles.forget()
        has_ours = self._holds_ours(scene)
        dirty_sets = changes.dirty_sets(scene)
        if not (dirty_sets or has_ours):
            return
        edits = changes.read(depsgraph)
        for dirty_set in dirty_sets:
            dirty_set.put(edits)
        if not (has_ours and threads.is_main()):  # a bake or an export makes no edits
            return
        if threads.is_busy():
            uid = scene.session_uid
            _held_edits().setdefault(uid, changes.Changes()).merge(edits)
            jobs.request("held edits", "Update", self._pass_on_held_edits, jobs.Need.ALL)
        else:
            self._pass_on(scene, depsgraph, edits)

    def _pass_on(self, scene: Scene, depsgraph: Depsgraph, edits: changes.Changes) -> None:
        with undo_guard.watching(may_evaluate=False):
            for part in self._parts:
                if part.on_edit:
                    with faults.recorded("Update"):
                        part.on_edit(scene, depsgraph, edits)

    def _pass_on_held_edits(self) -> None:
        for scene in bpy.data.scenes:
            if edits := _held_edits().pop(scene.session_uid, None):
                self._pass_on(scene, current.depsgraph_of(scene), edits)

    def _holds_ours(self, scene: Scene) -> bool:
        """True once more after the last of our objects has gone, so that the parts clear up."""
        held = scene.session_uid in _scenes_with_ours()
        if roles.marked(scene):
            _scenes_with_ours().add(scene.session_uid)
            return True
        _scenes_with_ours().discard(scene.session_uid)
        return held

    def _follow_frames(self) -> None:
        if self._frame_handler not in handlers.frame_change_post:
            handlers.frame_change_post.append(self._frame_handler)

    def _frame_changed(self, scene: Scene, depsgraph: Depsgraph) -> None:
        # A render calls this from its own thread, where nothing may be touched.
        if depsgraph.mode != "VIEWPORT":
            return
        if dirty_sets := changes.dirty_sets(scene):
            moved = changes.read(depsgraph, frame_changed=True)
            for dirty_set in dirty_sets:
                dirty_set.put(moved)
        with faults.recorded("Update"):
            changes.tell_of_frame()

    def _reset(self, *_: object, for_undo: bool = False) -> None:
        state.reset(for_undo=for_undo)
        if self._frame_handler in handlers.frame_change_post:
            handlers.frame_change_post.remove(self._frame_handler)
        if timers.is_registered(self._timer):
            timers.unregister(self._timer)

    def _before_undo(self, *_: object) -> None:
        self._reset(for_undo=True)
        undo_guard.before_undo()

    def _after_undo(self, *_: object) -> None:
        undo_guard.after_undo()
        self._data_replaced()

    def _loaded(self, *_: object) -> None:
        self._notify([part.on_load for part in self._parts])
        self._data_replaced()

    def _load_failed(self, *_: object) -> None:
        """The old file and its undo steps are still there, but our state has been dropped."""
        undo_guard.require_full_reload()
        self._data_replaced()

    def _imported(self, context: BlendImportContext, *_: object) -> None:
        imported = {item.id for item in context.import_items if item.id}
        if threads.is_busy():
            later = partial(self._pass_on_import, imported)
            jobs.request(later, "Update", later, jobs.Need.ALL)
        else:
            self._pass_on_import(imported)

    def _pass_on_import(self, imported: set[ID]) -> None:
        imported = set(filter(current.exists, imported))
        for part in self._parts:
            if part.on_import:
                with faults.recorded("Update"):
                    part.on_import(imported)

    def _data_replaced(self) -> None:
        self._reset(for_undo=True)  # an evaluation on the way may have filled the caches again
        with undo_guard.watching(may_evaluate=False):
            self._verify()

    def _verify(self) -> None:
        self._notify([part.verify for part in self._parts])

    def _notify(self, listeners: Sequence[Callable[[Scene], None] | None]) -> None:
        roles.forget()
        for scene in [scene for scene in bpy.data.scenes if self._holds_ours(scene)]:
            for listener in filter(None, listeners):
                with faults.recorded("Update"):
                    listener(scene)

    def _before_save(self, *_: object) -> None:
        if not threads.is_busy():
            jobs.finish()
            self._before_output()

    def _before_render(self, *_: object) -> None:
        # With a window, a render runs on another thread, however it was started.
        if not threads.is_main():
            if _timing().has_timer:
                threads.hold_render()
        elif not threads.is_busy():  # a script's render blocks, so the timer never gets to run
            self._finish_for_render()

    def _finish_for_render(self) -> None:
        # For all scenes: strips, the compositor and background sets bring in others.
        with faults.recorded("Update"), cursor.progress_shown():
            jobs.finish(jobs.Need.RENDER)
        self._before_output()

    def _finish_unless_quitting(self) -> None:
        if threading.main_thread().is_alive():
            jobs.advance(math.inf)
            self._before_output()

    def _before_output(self) -> None:
        for part in self._parts:
            if part.before_output:
                with faults.recorded("Update"):
                    part.before_output()

    def _wake(self) -> None:
        _timing().last_request = time.monotonic()
        if threads.is_main() and not timers.is_registered(self._timer):
            timers.register(self._timer, first_interval=_IDLE_SECONDS)
            _timing().has_timer = True

    def _work(self) -> float:
        threads.serve_render(self._finish_for_render)
        if not jobs.any_pending():
            return _IDLE_SECONDS
        dialog = _file_dialog()
        if _timing().had_file_dialog and not dialog:
            # An import or an export locks the interface only once its thread is running.
            _timing().last_request = time.monotonic()
        _timing().had_file_dialog = bool(dialog)
        is_editing = time.monotonic() - _timing().last_request < _QUIET_SECONDS
        if is_editing or threads.is_busy() or _is_dragging():
            return _QUIET_SECONDS / 2
        # Work that was left for after an export would be missing from its file.
        is_unfinished = jobs.advance(math.inf if "export" in dialog.lower() else _SLICE_SECONDS)
        if not is_unfinished:
            _redraw(("UI", "WINDOW"))
        elif time.monotonic() > _timing().progress_shown + _PROGRESS_SECONDS:
            _timing().progress_shown = time.monotonic()
            _redraw(("UI",))
        return 0.0 if is_unfinished else _IDLE_SECONDS


def _redraw(region_types: Container[str]) -> None:
    for window in current.window_manager().windows:
        for area in window.screen.areas:
            for region in area.regions if area.type == "VIEW_3D" else ():
                if region.type in region_types:
                    region.tag_redraw()


def _persistent(method: Callable[..., None]) -> Callable[..., None]:
    return handlers.persistent(lambda first, second: method(first, second))


def _file_dialog() -> str:
    """The name of the operator that is asking for a file, if one is."""
    for window in current.window_manager().windows:
        for area in window.screen.areas:
            if operator := getattr(area.spaces.active, "active_operator", None):
                return operator.bl_idname
    return ""


def _is_dragging() -> bool:
    return any(
        operator.bl_idname.startswith(_DRAGS)
        for window in current.window_manager().windows
        for operator in window.modal_operators
    )
