"""A crater set's sub-panel about its rocks."""

from bpy.types import UILayout

from ...craters.rocks import updates
from ...craters.settings import CraterSettings, owner_of
from .sets import SetPanel


class PERILUNE_PT_crater_rocks(SetPanel):
    bl_label = "Rocks"

    def draw_settings(self, layout: UILayout, settings: CraterSettings) -> None:
        layout.prop(settings, "rocks", text="Cover")
        column = layout.column()
        column.active = settings.rocks > 0
        column.prop(settings, "rock_scale")
        column.prop(settings, "rock_collection")
        if settings.rock_collection and not updates.shapes_of(owner_of(settings)):
            column.label(text="It has no meshes to use", icon="ERROR")
        column.separator()
        column.prop(settings, "max_rocks")
        column.prop(settings, "viewport_rocks", text="In Viewport")
