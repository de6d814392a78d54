"""The toolbar tool that places, paints and erases craters."""

import math
from typing import Annotated, Any

import numpy as np
from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Event, UILayout, WorkSpaceTool

from ... import api
from ...common.blender import state
from ...common.blender.properties import typed
from ...common.gpu import lines
from ...common.maths.arrays import Floats
from ...craters.stroke import Stroke
from ..base import Action
from .sets import ground_obstacle

# A press that moves less than this many pixels is a click.
_CLICK = 5
# The distance between a stroke's dabs, in radii of the ring.
_DAB_SPACING = 0.4

# The ring (centre in the window, radius) of a crater that is being dragged to size.
_sizing: state.Slot[list[tuple[tuple[int, int], float]]] = state.Slot(list)


@typed
class PERILUNE_OT_crater_stroke(Action):
    """Click to place a crater, drag to size it, Shift-drag to paint, Ctrl-drag to erase"""

    bl_idname = "perilune.crater_stroke"
    bl_label = "Crater Stroke"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    mode: Annotated[
        str,
        EnumProperty(
            name="Mode",
            description="What a stroke does",
            items=(
                ("PLACE", "Place", "Click for a crater as large as the ring, or drag to size it"),
                ("PAINT", "Paint", "Drag to scatter small craters within the ring (Shift)"),
                (
                    "ERASE",
                    "Erase",
                    "Drag to remove the craters whose centres are in the ring (Ctrl)",
                ),
            ),
            options={"SKIP_SAVE"},
        ),
    ]
    radius: Annotated[
        int,
        IntProperty(
            name="Radius",
            description="Radius of the ring",
            default=30,
            min=2,
            max=2000,
            soft_max=300,
            subtype="PIXEL",
        ),
    ]
    flow: Annotated[
        int,
        IntProperty(
            name="Flow",
            description="Craters in each dab of paint",
            default=5,
            min=1,
            max=1000,
            soft_max=50,
        ),
    ]

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return ground_obstacle(context) if context.region_data else "Use it in a 3D viewport"

    def run(self, context: Context) -> None:
        raise ValueError("a stroke needs the mouse. From a script, use a set's add and erase")

    def invoke(self, context: Context, event: Event) -> set[Any]:
        assert context.active_object and context.window_manager
        self._mode = "ERASE" if event.ctrl else "PAINT" if event.shift else self.mode
        self._anchor = event.mouse_x, event.mouse_y
        self._last = _pixel(event)
        with self.reporting_refusal():
            self._stroke = Stroke(context.active_object)
            self._first = self._stroke.hits(_view(context), self._last[None])
            if self._mode != "PLACE":
                self._dab(context, self._last[None])
            elif not self._first:
                self.report({"WARNING"}, "Click on the active object's ground")
                return {"CANCELLED"}
            context.window_manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}
        return self._end()

    def modal(self, context: Context, event: Event) -> set[Any]:
        is_release = event.type == "LEFTMOUSE" and event.value == "RELEASE"
        with self.reporting_refusal():
            if event.type == "MOUSEMOVE" or is_release:
                self._drag(context, event)
            if is_release and self._mode == "PLACE":
                self._stroke.place(self._first[0], _sizing()[0][1] if _sizing() else self.radius)
            if not (is_release or event.type in {"ESC", "RIGHTMOUSE", "WINDOW_DEACTIVATE"}):
                return {"RUNNING_MODAL"}
        return self._end()

    def cancel(self, _context: Context) -> None:
        _sizing.drop()

    def _drag(self, context: Context, event: Event) -> None:
        if self._mode == "PLACE":
            radius = math.dist(self._anchor, (event.mouse_x, event.mouse_y))
            if _sizing() or radius >= _CLICK:
                _sizing()[:] = [(self._anchor, max(radius, 1))]
            return
        # Dabs are evenly spaced, however fast the mouse moves.
        step = _pixel(event) - self._last
        dabs = float(np.linalg.norm(step)) / (_DAB_SPACING * self.radius)
        if dabs >= 1:
            pixels = self._last + np.arange(1, int(dabs) + 1)[:, None] * step / dabs
            self._last = pixels[-1]
            self._dab(context, pixels)

    def _dab(self, context: Context, pixels: Floats) -> None:
        hits = self._stroke.hits(_view(context), pixels)
        if hits and self._mode == "ERASE":
            self._stroke.erase(hits, self.radius)
        elif hits:
            self._stroke.paint(hits, self.radius, self.flow)

    def _end(self) -> set[Any]:
        _sizing.drop()
        return {
            "FINISHED" if hasattr(self, "_stroke") and self._stroke.has_changed else "CANCELLED"
        }


class CraterTool(WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = "perilune.crater_tool"
    bl_label = "Craters"
    bl_description = (
        "Click the active mesh to place a crater, and drag to size it.\n"
        "Shift-drag to paint small craters, and Ctrl-drag to erase"
    )
    bl_icon = "ops.sculpt.mask_by_color"
    bl_cursor = "PAINT_CROSS"
    bl_keymap = tuple(
        (PERILUNE_OT_crater_stroke.bl_idname, {"type": "LEFTMOUSE", "value": "PRESS"} | held, None)
        for held in ({}, {"shift": True}, {"ctrl": True})
    )

    @staticmethod
    def draw_settings(_context: Context, layout: UILayout, tool: Any) -> None:
        properties = tool.operator_properties(PERILUNE_OT_crater_stroke.bl_idname)
        layout.row().prop(properties, "mode", expand=True)
        layout.prop(properties, "radius")
        layout.prop(properties, "flow")

    @staticmethod
    def draw_cursor(_context: Context, tool: Any, position: tuple[int, int]) -> None:
        radius = tool.operator_properties(PERILUNE_OT_crater_stroke.bl_idname).radius
        lines.draw_ring(*(_sizing()[0] if _sizing() else (position, radius)))


def _pixel(event: Event) -> Floats:
    return np.array([event.mouse_region_x, event.mouse_region_y]) + 0.5


def _view(context: Context) -> api.View:
    assert context.region and context.region_data
    return api.View.from_region(context.region, context.region_data)
