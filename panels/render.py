"""The sub-panels about EEVEE and Cycles."""

from typing import Any

import bpy
from bpy.types import Context, UILayout

from ..common.blender import current, roles
from ..common.blender.part import Part
from ..craters.render import carve
from .base import SidebarPanel, paragraph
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


class PERILUNE_PT_mirror_render(SidebarPanel):
    bl_label = "Render"
    bl_parent_id = "PERILUNE_PT_mirror"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return roles.role_of(context.active_object) == "MIRROR"

    def draw(self, context: Context) -> None:
        layout, eevee = self.settings_layout(), current.scene().eevee
        assert eevee
        layout.column(heading="EEVEE").prop(eevee, "use_raytracing", text="Raytracing")
        if not eevee.use_raytracing:
            paragraph(layout, context, "EEVEE shows no reflection without it", "ERROR")
        paragraph(layout, context, "Renders ignore Fade, Only and Leave Out")


PART = Part(classes=(PERILUNE_PT_mirror_render, PERILUNE_PT_crater_render))
