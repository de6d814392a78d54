"""Keeps our writes apart from the work that Blender does on other threads.

Timers and handlers go on firing during a render, a bake, an import or an export. A write to the
data that such a thread is reading crashes Blender.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import bpy

from . import current, state

# Bakes that run on a thread. Some never lock the interface, and some only once they have begun.
_THREADED_OPERATORS = {
    "OBJECT_OT_bake_image",
    "OBJECT_OT_geometry_node_bake_single",
    "OBJECT_OT_lightprobe_cache_bake",
    "OBJECT_OT_simulation_nodes_cache_bake",
}
# The main thread may itself be waiting for the render, as when Blender quits.
_TIMEOUT_SECONDS = 30


@dataclass
class _Gate:
    """Where a render's thread waits for the main thread."""

    waiting: list[threading.Event] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)
    is_serving: bool = False

    def release(self) -> None:
        while self.waiting:
            self.waiting.pop().set()


_gate = state.Slot(_Gate, close=_Gate.release)


def is_main() -> bool:
    return threading.current_thread() is threading.main_thread()


def is_busy() -> bool:
    """Whether another thread may be using Blender's data, so that we must not write."""
    if not is_main():
        return True
    if _gate().is_serving:
        return False
    manager = current.window_manager()
    return (
        manager.is_interface_locked  # physics bakes, Alembic and USD
        or bpy.app.is_job_running("RENDER")
        or bpy.app.is_job_running("OBJECT_BAKE")
        or any(
            operator.bl_idname in _THREADED_OPERATORS
            for window in manager.windows
            for operator in window.modal_operators
        )
    )


def refuse_while_busy() -> None:
    if is_busy():
        raise ValueError("Blender is rendering, baking or exporting. Try again when it is done")


def hold_render() -> None:
    """Stop a render's thread, before it has read anything, until `serve_render` has run."""
    gate, served = _gate(), threading.Event()
    gate.waiting.append(served)
    if not served.wait(_TIMEOUT_SECONDS):
        with gate.lock:  # work that has begun is waited for, however long it takes
            gate.release()


def serve_render(work: Callable[[], None]) -> None:
    """If a render is held, do this work on the main thread and then let the render go."""
    gate = _gate()
    with gate.lock:
        if gate.waiting:
            gate.is_serving = True
            try:
                work()
            finally:
                gate.is_serving = False
                gate.release()
