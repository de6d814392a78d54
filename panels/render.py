"""The craters' sub-panel about EEVEE and Cycles."""

from typing import Any

import bpy
from bpy.types import UILayout

from ..common.blender.part import Part
from ..craters.render import carve
from .base import paragraph
from .craters import SetPanel


class PERILUNE_PT_crater_render(SetPanel):
    bl_label = "Render"

    def draw_settings(self, layout: UILayout, settings: Any) -> None:
        layout.column(heading="Geometry").prop(
            settings, "render_in_viewport", text="In Rendered View"
        )
        has_own_images = bool(settings.normal_map or settings.mask)
        row = layout.row()
        row.active = not has_own_images
        row.prop(settings, "carve_above")
        if settings.carve_above:
            note = f"At most the {carve.MOST_CARVED:,} largest are carved"
            paragraph(
                layout, bpy.context, "Your own images are not carved" if has_own_images else note
            )


PART = Part(classes=(PERILUNE_PT_crater_render,))
