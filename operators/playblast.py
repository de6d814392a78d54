"""The Playblast button."""

from pathlib import Path
from typing import Annotated, Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    IntProperty,
    IntVectorProperty,
    StringProperty,
)
from bpy.types import Context, Event, OperatorFileListElement

from .. import api
from ..common.blender import current
from ..common.blender.part import Part
from ..common.blender.properties import typed
from ..common.blender.view import render_size
from ..output import movie, offscreen
from ..output.capture import MAX_SIDE
from ..output.labels.labeller import LabelSettings
from ..output.playblast_options import PlayblastOptions, PlayblastSettings, scene_range
from .base import Action

_KEYWORDS = (
    *("start", "end", "step", "sound", "depth_of_field", "anti_aliasing", "burn_in", "note"),
    *("labels", "depth", "min_pixels", "min_visible"),
)


def _camera_names() -> list[str]:
    return sorted(obj.name for obj in current.scene().objects if obj.type == "CAMERA")


@typed
class PERILUNE_OT_playblast(PlayblastOptions, Action):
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
    step: Annotated[
        int,
        IntProperty(
            name="Step",
            description="Draw one frame in this many. A video still runs in real time",
            default=1,
            min=1,
            options={"SKIP_SAVE"},
        ),
    ]
    size: Annotated[
        Any,
        IntVectorProperty(
            name="Size",
            description="The width and height of the picture",
            size=2,
            default=(1920, 1080),
            min=1,
            max=MAX_SIDE,
            subtype="XYZ",
            options={"SKIP_SAVE"},
        ),
    ]
    camera: Annotated[
        str,
        StringProperty(
            name="Camera",
            description="The camera to look through. Leave it empty for the scene's, which markers "
            "may switch",
            options={"SKIP_SAVE"},
        ),
    ]
    # The choices of `camera`. A `search` callback would keep the bpy module of 4.5 from exiting.
    cameras: Annotated[
        Any, CollectionProperty(type=OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    ]
    play: Annotated[
        bool,
        BoolProperty(
            name="Play When Done",
            description="After the dialog, open the result in the preferences' animation player",
            default=True,
        ),
    ]

    _is_interactive = False
    _is_viewport_solid = True

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        has_camera = current.scene().camera or _camera_names()
        return None if has_camera else "The scene needs a camera. Add an orbit"

    def invoke(self, context: Context, event: Event) -> set[Any]:
        self._is_interactive = True
        scene = current.scene()
        defaults = {**scene_range(), "size": render_size(), "burn_in": scene.render.use_stamp}
        for name in _camera_names():
            self.cameras.add().name = name
        if not (scene.camera and any(marker.camera for marker in scene.timeline_markers)):
            defaults["camera"] = scene.camera.name if scene.camera else self.cameras[0].name
        for name, value in defaults.items():
            if not self.properties.is_property_set(name):
                setattr(self, name, value)
        if not self.filepath:
            self.filepath = str(Path(bpy.data.filepath or "playblast").with_suffix(".mp4"))
        self._is_viewport_solid = offscreen.is_viewport_solid()
        current.window_manager().fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """Labels and depth maps go beside images, so choosing them renames a video."""
        needs_images = self._is_video and (self.labels != "NONE" or self.depth)
        if needs_images:
            self.filepath = str(Path(self.filepath).with_suffix(".png"))
        return needs_images

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        if not self._is_viewport_solid:
            layout.label(text="It will be in Solid shading", icon="SHADING_SOLID")
        layout.prop_search(self, "camera", self, "cameras", icon="CAMERA_DATA")
        layout.prop(self, "size")
        column = layout.column(align=True)
        for name in ("start", "end", "step"):
            column.prop(self, name)
        column = layout.column()
        column.prop(self, "anti_aliasing")
        column.prop(self, "depth_of_field")
        self._draw_if(column, "sound", self._is_video)
        column.prop(self, "burn_in")
        self._draw_if(column, "note", self.burn_in)
        column.prop(self, "play")
        layout.separator()
        column = layout.column()
        column.prop(self, "labels")
        for name in ("min_pixels", "min_visible"):
            self._draw_if(column, name, self.labels != "NONE")
        column.prop(self, "depth")

    def execute(self, context: Context) -> set[Any]:
        if not self._is_interactive:
            return super().execute(context)
        with self.reporting_refusal():
            self._job = api.Playblast(self.filepath, **self._keywords())
            self._steps = self._job.steps(stoppable_encoding=True)
            manager = current.window_manager()
            self._timer = manager.event_timer_add(0.001, window=context.window)
            manager.progress_begin(self._job.frames.start, self._job.frames.stop)
            manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}
        return {"CANCELLED"}

    def run(self, context: Context) -> None:
        api.playblast(self.filepath, **self._keywords())

    def modal(self, context: Context, event: Event) -> set[Any]:
        if event.type not in {"ESC", "TIMER"}:
            return {"RUNNING_MODAL"}
        outcome = {"CANCELLED"}
        with self.reporting_refusal():
            if event.type == "ESC":
                self._steps.close()  # this writes the labels so far, which may fail
                self.report({"INFO"}, "Playblast stopped")
            else:
                for frame in self._steps:
                    self._show_progress(context, frame)
                    return {"RUNNING_MODAL"}
                self.report({"INFO"}, f"Wrote {self._job.written[-1]}")
                outcome = {"FINISHED"}
                if self.play:
                    self._job.play()
        self.cancel(context)
        return outcome

    def cancel(self, context: Context) -> None:
        self._steps.close()
        current.window_manager().event_timer_remove(self._timer)
        current.window_manager().progress_end()
        if context.workspace:
            context.workspace.status_text_set(None)

    @property
    def _is_video(self) -> bool:
        return Path(self.filepath).suffix.lower() in movie.VIDEO_FORMATS

    def _draw_if(self, layout: Any, name: str, is_active: bool) -> None:
        row = layout.row()
        row.active = is_active
        row.prop(self, name)

    def _show_progress(self, context: Context, frame: int | None) -> None:
        frames, doing = self._job.frames, "encoding"
        if frame is not None:
            current.window_manager().progress_update(frame)
            doing = f"frame {frames.index(frame) + 1} of {len(frames)}"
        assert context.workspace
        context.workspace.status_text_set(f"Playblast: {doing}. Esc to stop")

    def _keywords(self) -> dict[str, Any]:
        is_set = self.properties.is_property_set
        keywords = {name: getattr(self, name) for name in _KEYWORDS if is_set(name)}
        if is_set("size"):
            keywords["size"] = tuple(self.size)
        if self.camera:
            objects = current.scene().objects
            keywords["camera"] = objects.get(self.camera) or bpy.data.objects.get(self.camera)
            if not keywords["camera"]:
                raise ValueError(f"camera '{self.camera}' is not in the file")
        return keywords


PART = Part(classes=(LabelSettings, PlayblastSettings, PERILUNE_OT_playblast))
