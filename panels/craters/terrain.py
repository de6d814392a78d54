"""The sub-panel with the buttons for elevation models and height maps."""

from bpy.types import Context

from ...common.blender.part import Part
from ..base import SidebarPanel


class PERILUNE_PT_crater_terrain(SidebarPanel):
    bl_label = "Terrain"
    bl_parent_id = "PERILUNE_PT_craters"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        column = self.settings_layout().column()
        column.operator("perilune.import_terrain", text="Import Terrain…", icon="IMPORT")
        column.operator("perilune.export_heightmap", text="Export Height Map…", icon="EXPORT")


PART = Part(classes=(PERILUNE_PT_crater_terrain,))
