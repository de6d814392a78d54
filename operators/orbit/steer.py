"""Orbits, pans and zooms a rig with the mouse, while looking through its camera."""

import math
from typing import Any

import numpy as np
from bpy.types import Context, Event, Header
from mathutils import Vector

from ... import api
from ...common.blender import current, roles
from ...orbit import keying, posing
from .base import RigAction, active_rig

_HINTS: tuple[tuple[tuple[Any, ...], str], ...] = (
    (("MOUSE_MMB_DRAG",), "Orbit"),
    (("EVENT_SHIFT", "MOUSE_MMB_DRAG"), "Pan"),
    (("EVENT_CTRL", "MOUSE_MMB_DRAG"), "Zoom"),
    (("MOUSE_LMB",), "Set Pivot"),
    (("EVENT_RETURN",), "Confirm"),
    (("EVENT_ESC",), "Cancel"),
)
_WIDE_ICONS = {"EVENT_CTRL", "EVENT_ESC"}
_WHEEL = {"WHEELUPMOUSE": 1 / 1.2, "WHEELDOWNMOUSE": 1.2}
_ZOOM_PER_PIXEL = 0.005


def _draw_hints(header: Header, _context: Context) -> None:
    for icons, text in _HINTS:
        assert header.layout
        row = header.layout.row(align=True)
        for icon in icons:
            row.label(icon=icon)
            if icon in _WIDE_ICONS:
                row.separator(factor=1.5)
        row.label(text=text)
        row.separator(factor=2)


class Steer(RigAction):
    bl_idname = "perilune.orbit_steer"
    bl_label = "Steer"
    bl_description = (
        "Look through the camera, and orbit, pan and zoom it as you would the viewport. "
        "Click a surface to put the pivot there"
    )
    bl_options = {"UNDO", "BLOCKING"}

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        in_viewport = context.area and context.area.type == "VIEW_3D"
        return super().obstacle(context) or (None if in_viewport else "Use this in a 3D viewport")

    def run(self, context: Context) -> None:
        raise ValueError("steering needs the mouse. From a script, change the rig's settings")

    def invoke(self, context: Any, event: Event) -> set[Any]:
        self._rig = active_rig(context)
        self._before = keying.pose_of(self._rig.camera)
        self._space = space = context.space_data
        self._region = next(
            region
            for region in context.area.regions
            if region.type == "WINDOW" and region.data == space.region_3d
        )
        self._shown = space.use_local_camera, space.camera, space.region_3d.view_perspective
        if space.camera != self._rig.camera:
            space.use_local_camera, space.camera = True, self._rig.camera
        space.region_3d.view_perspective = "CAMERA"
        self._pressed_at: Vector | None = None
        self._dragged = False
        self._mouse = Vector((event.mouse_x, event.mouse_y))
        context.workspace.status_text_set(_draw_hints)
        context.window.cursor_modal_set("SCROLL_XY")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Event) -> set[Any]:
        if self._rig.camera not in roles.find("ORBIT", context.scene):
            self._leave(context)
            return {"CANCELLED"}
        if event.value == "PRESS" and event.type in {"ESC", "RIGHTMOUSE"}:
            self.cancel(context)
            return {"CANCELLED"}
        if event.value == "PRESS" and event.type in {"RET", "NUMPAD_ENTER", "SPACE"}:
            keying.auto_key(self._rig.camera, current.scene(), self._before)
            self._leave(context)
            return {"FINISHED"}
        before = keying.pose_of(self._rig.camera)
        self._handle(context, event)
        if keying.pose_of(self._rig.camera) != before:
            context.area.tag_redraw()  # Blender does not tell the sidebar of these changes
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        for name, value in self._before.items():
            setattr(self._rig.settings, name, value)
        self._space.region_3d.view_perspective = self._shown[2]
        self._leave(context)

    def _leave(self, context: Any) -> None:
        if self._space.camera != self._shown[1]:
            self._space.camera, self._space.use_local_camera = self._shown[1], self._shown[0]
            self._space.region_3d.view_perspective = self._shown[2]
        context.workspace.status_text_set(None)
        if context.area:
            context.area.tag_redraw()
        context.window.cursor_modal_restore()

    def _handle(self, context: Any, event: Event) -> None:
        inputs = context.preferences.inputs
        mouse = Vector((event.mouse_x, event.mouse_y))
        if event.type in {"LEFTMOUSE", "MIDDLEMOUSE"} and event.value == "PRESS":
            self._pressed_at, self._mouse, self._dragged = mouse, mouse, False
        elif event.type in {"LEFTMOUSE", "MIDDLEMOUSE"} and event.value == "RELEASE":
            if event.type == "LEFTMOUSE" and self._pressed_at and not self._dragged:
                self._pick(context, mouse)
            self._pressed_at = None
        elif event.type == "MOUSEMOVE" and self._pressed_at:
            self._dragged |= (mouse - self._pressed_at).length > inputs.drag_threshold_mouse
            if self._dragged:
                self._drag(context, event, mouse - self._mouse, event.ctrl)
                self._mouse = mouse
        elif event.type in {"TRACKPADPAN", "TRACKPADZOOM"}:
            step = mouse - Vector((event.mouse_prev_x, event.mouse_prev_y))
            pinch = event.type == "TRACKPADZOOM"
            self._drag(context, event, step.yx if pinch else step, event.ctrl or pinch)
        elif event.type in _WHEEL:
            power = -1 if inputs.invert_zoom_wheel else 1
            self._rig.settings.distance *= _WHEEL[event.type] ** power

    def _drag(self, context: Any, event: Event, step: Vector, zooms: bool) -> None:
        settings, inputs = self._rig.settings, context.preferences.inputs
        if zooms:
            sign = 1 if inputs.invert_mouse_zoom else -1
            settings.distance *= math.exp(sign * _ZOOM_PER_PIXEL * step.y)
        elif event.shift:
            self._pan(step)
        else:
            angle = inputs.view_rotate_sensitivity_turntable / context.preferences.system.ui_scale
            upside_down = math.cos(settings.elevation) < 0
            settings.azimuth += angle * step.x * (1 if upside_down else -1)
            settings.elevation -= angle * step.y

    def _view(self) -> api.View:
        return api.View.from_region(self._region, self._space.region_3d)

    def _pan(self, step: Vector) -> None:
        """What lies at the centre's depth stays under the mouse."""
        view = self._view()
        centre = np.array(posing.eye_and_centre(self._rig.camera)[1])
        origins, directions = view.pixel_rays([(0, 0), step[:]])
        reach = ((centre - origins) @ view.forward) / (directions @ view.forward)
        before, after = origins + directions * reach[:, None]
        self._rig.pan_by(before - after)

    def _pick(self, context: Any, mouse: Vector) -> None:
        pixel = mouse.x - self._region.x, mouse.y - self._region.y
        origins, directions = self._view().pixel_rays(pixel)
        depsgraph = context.evaluated_depsgraph_get()
        hit, point, *_ = context.scene.ray_cast(depsgraph, origins[0], directions[0])
        if hit:
            self._rig.set_pivot(point)
