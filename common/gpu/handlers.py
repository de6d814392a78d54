"""Runs the passes in every redraw of a 3D viewport."""

import atexit
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import bpy
import gpu
from bpy.types import SpaceView3D
from gpu.types import GPUFrameBuffer

from ..blender import current, faults, roles, state
from ..blender.view import View
from . import gpu_data, passes
from .frame import Frame


class _Viewports:
    def __init__(self) -> None:
        self._scene_buffer: GPUFrameBuffer | None = None
        self._drawn: set[int] = set()

    def before_scene(self) -> None:
        # Only now is the scene's own buffer bound. By POST_VIEW it is the overlays' buffer, where
        # a surface would hide outlines, the grid and Edit-mode edges.
        roles.recount(current.scene())
        if roles.marked(current.scene()):
            self._scene_buffer = gpu.state.active_framebuffer_get()
        elif self._drawn:
            self._close_all()

    def after_scene(self) -> None:
        framebuffer, self._scene_buffer = self._scene_buffer, None
        if framebuffer is None:
            return
        context: Any = bpy.context
        viewport = context.region.as_pointer()
        self._close_vanished()
        self._drawn.add(viewport)
        with faults.recorded("Viewport"):
            frame = Frame(
                viewport,
                context.scene,
                context.view_layer,
                context.evaluated_depsgraph_get(),
                context.space_data,
                View.from_region(context.region, context.region_data),
                framebuffer,
                region_data=context.region_data,
            )
            for name, draw_pass in passes.PASSES.items():
                with faults.recorded(name):
                    passes.run(draw_pass, frame)

    def _close_vanished(self) -> None:
        if len(self._drawn) < 2:
            return
        shown = {
            region.as_pointer()
            for window in current.window_manager().windows
            for area in window.screen.areas
            if area.type == "VIEW_3D"
            for region in area.regions
        }
        for viewport in self._drawn - shown:
            for draw_pass in passes.PASSES.values():
                draw_pass.close_viewport(viewport)
        self._drawn &= shown

    def _close_all(self) -> None:
        self._drawn.clear()
        for draw_pass in passes.PASSES.values():
            draw_pass.close_all()


_viewports = state.Slot(_Viewports)


def install(overlays: Sequence[Callable[[], None]], undo: ExitStack) -> None:
    def draw_overlays() -> None:
        if roles.marked(current.scene()):
            for draw in overlays:
                with faults.recorded("Overlay"), gpu_data.restored_state():
                    draw()

    stages: tuple[tuple[Callable[[], None], Any], ...] = (
        (lambda: _viewports().before_scene(), "PRE_VIEW"),
        (lambda: _viewports().after_scene(), "POST_VIEW"),
        (draw_overlays, "POST_VIEW"),
    )
    for callback, stage in stages:
        handle = SpaceView3D.draw_handler_add(callback, (), "WINDOW", stage)
        undo.callback(SpaceView3D.draw_handler_remove, handle, "WINDOW")
    # Blender crashes on exit if a GPU object outlives its context.
    atexit.register(state.reset)
    undo.callback(atexit.unregister, state.reset)
