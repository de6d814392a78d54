"""A crater set's sub-panel about the level of detail of renders and relief."""

from bpy.types import UILayout

from ...craters.settings import CraterSettings
from .sets import SetPanel


class PERILUNE_PT_crater_render(SetPanel):
    bl_label = "Dicing"

    def draw_settings(self, layout: UILayout, settings: CraterSettings) -> None:
        column = layout.column()
        column.prop(settings, "dicing", text="Render")
        column.prop(settings, "max_faces")
        column = layout.column()
        column.prop(settings, "viewport_faces")
        column.prop(settings, "render_in_viewport", text="Show Render's")
