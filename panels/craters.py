"""The Craters panel, and the sub-panels that decide where craters lie."""

from typing import Any

from bpy.types import Context, Object, UILayout

from ..scene.craters import records, store
from ..scene.part import Part
from .base import SidebarPanel, paragraph


class PERILUNE_PT_craters(SidebarPanel):
    bl_label = "Craters"

    def draw(self, context: Context) -> None:
        layout = self.settings_layout()
        layout.operator("perilune.scatter", icon="OUTLINER_OB_POINTCLOUD")
        obj = store.set_for(context.active_object)
        if not obj:
            return
        row = layout.row(align=True)
        row.label(text=f"{obj.name}: {store.count(obj):,}", translate=False)
        row.operator_menu_enum("perilune.craters_preset", "preset", text="", icon="PRESET")
        row.operator("perilune.craters_rescatter", text="", icon="FILE_REFRESH")
        row.operator("perilune.craters_remove", text="", icon="X")
        if not store.ground_of(obj):
            paragraph(layout, context, "It has lost its ground. Parent it to a mesh", "ERROR")
            return
        for note in records.notes(obj):
            paragraph(layout, context, note)
        _draw_scatter(layout, store.settings_of(obj))


def _draw_scatter(layout: UILayout, settings: Any) -> None:
    column = layout.column()
    column.prop(settings, "amount")
    column.prop(settings, settings.amount.lower())
    _draw_range(layout, settings, "diameter", "Diameter")
    column = layout.column()
    if settings.amount != "AGE":
        column.prop(settings, "exponent")
    column.prop(settings, "wear")
    row = column.row(align=True)
    row.prop(settings, "seed")
    row.operator("perilune.craters_new_seed", text="", icon="MOD_NOISE")


def _draw_range(layout: UILayout, settings: Any, name: str, label: str) -> None:
    column = layout.column(align=True)
    column.prop(settings, name, index=0, text=label)
    column.prop(settings, name, index=1, text="To")


class SetPanel(SidebarPanel):
    """A closed sub-panel with settings of the active crater set."""

    bl_parent_id = "PERILUNE_PT_craters"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return store.set_for(context.active_object) is not None

    def draw(self, context: Context) -> None:
        obj = store.set_for(context.active_object)
        assert obj
        self.draw_settings(self.settings_layout(), store.settings_of(obj))

    def draw_settings(self, layout: UILayout, settings: Any) -> None:
        raise NotImplementedError


class PERILUNE_PT_crater_where(SetPanel):
    bl_label = "Distribution"

    def draw_settings(self, layout: UILayout, settings: Any) -> None:
        column = layout.column()
        column.prop(settings, "no_overlap")
        row = column.row()
        row.active = settings.no_overlap
        row.prop(settings, "spacing")
        ground: Object | None = store.ground_of(settings.id_data)
        if ground:
            row = layout.row(align=True)
            row.prop_search(settings, "vertex_group", ground, "vertex_groups", text="Group")
            row.prop(settings, "invert_group", text="", icon="ARROW_LEFTRIGHT")
        layout.prop(settings, "density_map")
        _draw_range(layout, settings, "slope", "Slope")
        column = layout.column()
        column.prop(settings, "camera", text="Fly-over")
        row = column.row()
        row.active = settings.camera is not None
        row.prop(settings, "detail")


class PERILUNE_PT_crater_adding(SidebarPanel):
    bl_label = "Add and Erase"
    bl_parent_id = "PERILUNE_PT_craters"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        column = self.settings_layout().column()
        tool: Any = column.operator("wm.tool_set_by_id", text="Crater Brush", icon="BRUSH_DATA")
        tool.name = "perilune.crater_tool"
        column.operator("perilune.craters_from_impacts", text="From Impacts", icon="RIGID_BODY")
        column.operator("perilune.import_craters", text="From Catalogue", icon="IMPORT")
        obj = store.set_for(context.active_object)
        if obj and len(records.get(obj, "erased", ())):
            column.operator("perilune.craters_restore", icon="LOOP_BACK")


PART = Part(classes=(PERILUNE_PT_craters, PERILUNE_PT_crater_where, PERILUNE_PT_crater_adding))
