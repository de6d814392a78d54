"""The Craters panel, and the sub-panels that decide where craters lie."""

from typing import Any

from bpy.types import Context, Object, UILayout

from ...craters.settings import CraterSettings, owner_of
from ...craters.storage import records, relief, store
from ..base import SidebarPanel, paragraph


class PERILUNE_PT_craters(SidebarPanel):
    bl_label = "Craters"

    def draw(self, context: Context) -> None:
        layout = self.settings_layout()
        layout.operator("perilune.scatter", icon="OUTLINER_OB_POINTCLOUD")
        obj = store.set_for(context.active_object)
        if not obj:
            return
        rows = layout.box().column(align=True)
        for listed in store.sets_beside(obj):
            _draw_row(rows.row(align=True), listed, is_chosen=listed == obj)
        if not store.ground_of(obj):
            paragraph(layout, context, "It has lost its ground. Choose a mesh", "ERROR")
            layout.prop(obj, "parent", text="Ground")
            return
        row = layout.row(align=True)
        row.label(text=f"Craters: {store.count(obj):,}", translate=False)
        row.operator_menu_enum("perilune.craters_preset", "preset", text="", icon="PRESET")
        row.operator("perilune.craters_rescatter", text="", icon="FILE_REFRESH")
        for note in records.notes(obj):
            paragraph(layout, context, note)
        _draw_relief(layout, obj)
        _draw_scatter(layout, store.settings_of(obj))


def _draw_row(row: Any, obj: Object, *, is_chosen: bool) -> None:
    row.use_property_split = False
    name = row.row(align=True)
    name.active = obj.visible_get()
    name.operator(
        "perilune.craters_choose",
        text=obj.name,
        translate=False,
        emboss=is_chosen,
        depress=is_chosen,
    ).name = obj.name_full
    row.prop(obj, "hide_viewport", text="", emboss=False)
    row.prop(obj, "hide_render", text="", emboss=False)
    row.operator("perilune.craters_remove", text="", icon="X", emboss=False).name = obj.name_full


def _draw_relief(layout: UILayout, obj: Object) -> None:
    column, settings = layout.column(), store.settings_of(obj)
    column.active = not relief.has_custom_textures(obj)
    column.prop(settings, "relief")
    if settings.relief or settings.carve_above:
        column.prop(settings, "carve_above")


def _draw_scatter(layout: UILayout, settings: CraterSettings) -> None:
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
    column = layout.column()
    column.prop(settings, "camera", text="Fly-over", placeholder="Camera")
    if settings.camera:
        column.prop(settings, "detail")


def _draw_range(layout: UILayout, settings: CraterSettings, name: str, label: str) -> None:
    column = layout.column(align=True)
    column.prop(settings, name, index=0, text=label)
    column.prop(settings, name, index=1, text="To")


class SetPanel(SidebarPanel):
    """A closed sub-panel with settings of the chosen crater set."""

    bl_parent_id = "PERILUNE_PT_craters"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return store.set_for(context.active_object) is not None

    def draw(self, context: Context) -> None:
        obj = store.set_for(context.active_object)
        assert obj
        self.draw_settings(self.settings_layout(), store.settings_of(obj))

    def draw_settings(self, layout: UILayout, settings: CraterSettings) -> None:
        raise NotImplementedError


class PERILUNE_PT_crater_where(SetPanel):
    bl_label = "Distribution"

    def draw_settings(self, layout: UILayout, settings: CraterSettings) -> None:
        column = layout.column()
        column.prop(settings, "no_overlap")
        row = column.row()
        row.active = settings.no_overlap
        row.prop(settings, "spacing")
        layout.prop(settings, "wrap")
        ground = store.ground_of(owner_of(settings))
        layout.prop(owner_of(settings), "parent", text="Ground")
        if ground:
            row = layout.row(align=True)
            row.prop_search(settings, "vertex_group", ground, "vertex_groups", text="Group")
            row.prop(settings, "invert_group", text="", icon="ARROW_LEFTRIGHT")
        layout.prop(settings, "density_map")
        _draw_range(layout, settings, "slope", "Slope")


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
