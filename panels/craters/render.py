"""A crater set's sub-panel about EEVEE and Cycles."""

import bpy
from bpy.types import UILayout

from ...craters.render import carve
from ...craters.settings import CraterSettings
from ..base import paragraph
from .sets import SetPanel


class PERILUNE_PT_crater_render(SetPanel):
    bl_label = "Render"

    def draw_settings(self, layout: UILayout, settings: CraterSettings) -> None:
        layout.column(heading="Geometry").prop(
            settings, "render_in_viewport", text="In Rendered View"
        )
        has_custom_textures = bool(settings.normal_map or settings.mask)
        row = layout.row()
        row.active = not has_custom_textures
        row.prop(settings, "carve_above")
        if settings.carve_above:
            note = f"At most the {carve.MOST_CARVED:,} largest are carved"
            paragraph(layout, bpy.context, "Decals are not carved" if has_custom_textures else note)
