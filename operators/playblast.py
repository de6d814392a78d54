"""The Playblast button."""

from pathlib import Path
from typing import Annotated, Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Context, Event

from .. import api
from ..common.blender import current
from ..common.blender.part import Part
from ..common.blender.properties import typed
from .base import Action


@typed
class PERILUNE_OT_playblast(Action):
    """Write the shot as Solid shading shows it, with mirrors and craters, as a video or images"""

    bl_idname = "perilune.playblast"
    bl_label = "Playblast"
    bl_options = {"REGISTER"}

    filepath: Annotated[
        str,
        StringProperty(
            name="File Path",
            description="A video (.mp4, .mov, .mkv, .webm) or numbered images (.png, .jpg)",
            subtype="FILE_PATH",
        ),
    ]
    check_existing: Annotated[bool, BoolProperty(default=True, options={"HIDDEN"})]
    start: Annotated[
        int, IntProperty(name="Start", description="The first frame", options={"SKIP_SAVE"})
    ]
    end: Annotated[
        int, IntProperty(name="End", description="The last frame", options={"SKIP_SAVE"})
    ]

    _is_interactive = False

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return None if current.scene().camera else "The scene needs a camera. Add an orbit"

    def invoke(self, context: Context, event: Event) -> set[Any]:
        self._is_interactive = True
        if not self.properties.is_property_set("start"):
            self.start, self.end = current.scene().frame_start, current.scene().frame_end
        if not self.filepath:
            self.filepath = str(Path(bpy.data.filepath or "playblast").with_suffix(".mp4"))
        current.window_manager().fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[Any]:
        if not self._is_interactive:
            return super().execute(context)
        with self.reporting_refusal():
            self._job = api.Playblast(self.filepath, **self._range())
            self._steps = self._job.steps()
            manager = current.window_manager()
            self._timer = manager.event_timer_add(0.001, window=context.window)
            manager.progress_begin(self._job.frames.start, self._job.frames.stop)
            manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}
        return {"CANCELLED"}

    def run(self, context: Context) -> None:
        api.playblast(self.filepath, **self._range())

    def modal(self, context: Context, event: Event) -> set[Any]:
        if event.type not in {"ESC", "TIMER"}:
            return {"RUNNING_MODAL"}
        outcome = {"CANCELLED"}
        with self.reporting_refusal():
            if event.type == "ESC":
                self.report({"INFO"}, "Playblast stopped")
            elif (frame := next(self._steps, None)) is None:
                self.report({"INFO"}, f"Wrote {self._job.written[-1]}")
                outcome = {"FINISHED"}
            else:
                self._show_progress(context, frame)
                return {"RUNNING_MODAL"}
        self.cancel(context)
        return outcome

    def cancel(self, context: Context) -> None:
        self._steps.close()
        current.window_manager().event_timer_remove(self._timer)
        current.window_manager().progress_end()
        if context.workspace:
            context.workspace.status_text_set(None)

    def _show_progress(self, context: Context, frame: int) -> None:
        frames = self._job.frames
        current.window_manager().progress_update(frame)
        assert context.workspace
        context.workspace.status_text_set(
            f"Playblast: frame {frames.index(frame) + 1} of {len(frames)}. Esc to stop"
        )

    def _range(self) -> dict[str, Any]:
        names = (name for name in ("start", "end") if self.properties.is_property_set(name))
        return {name: getattr(self, name) for name in names}


PART = Part(classes=(PERILUNE_OT_playblast,))
