"""The Mirror panel."""

from collections.abc import Sequence
from typing import Any

from bpy.types import Context

from ..common.blender import current, roles
from ..common.blender.part import Part
from ..mirror.render import finish, ray_visibility
from ..mirror.settings import settings_of
from ..mirror.viewport import drawing
from .base import SidebarPanel, paragraph

_MOST_NAMES = 5


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


class PERILUNE_PT_mirror(SidebarPanel):
    bl_label = "Mirror"

    def draw(self, context: Context) -> None:
        layout = self.settings_layout()
        obj = context.active_object
        if obj is None or roles.role_of(obj) != "MIRROR":
            layout.operator("perilune.mirror", icon="MOD_MIRROR")
            return
        row = layout.row(align=True)
        if obj.mode == "EDIT":
            row.operator("perilune.mirror", text="Use Selected", icon="FACESEL")
        row.operator("perilune.mirror_remove", text="Remove", icon="X")
        settings = settings_of(obj)
        layout.prop(settings, "preset")
        if not settings.use_material:
            column = layout.column()
            for name in ("strength", "roughness", "tint", "fresnel"):
                column.prop(settings, name)
            if finish.CAN_FADE:
                column.prop(settings, "fade_distance")

        shading: Any = getattr(context.space_data, "shading", None)
        if drawing.has_lost_its_plane(obj):
            paragraph(layout, context, "The mesh has no flat part any more.", "ERROR")
        elif shading.type == "SOLID" and shading.show_xray:
            paragraph(layout, context, "X-ray hides the reflection.")
        if names := drawing.undrawn():
            paragraph(layout, context, f"Not reflected: {_listed(names)}.")


class _MirrorPanel(SidebarPanel):
    bl_parent_id = "PERILUNE_PT_mirror"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return roles.role_of(context.active_object) == "MIRROR"


class PERILUNE_PT_mirror_collections(_MirrorPanel):
    bl_label = "What Is Reflected"

    def draw(self, context: Context) -> None:
        assert context.active_object
        layout, obj = self.settings_layout(), context.active_object
        column = layout.column()
        for name in ("include", "exclude"):
            column.prop(settings_of(obj), name)
        text = "What is left out is gone from every mirror and every glossy surface."
        paragraph(layout, context, text)
        if names := ray_visibility.out_of_reach():
            paragraph(
                layout, context, f"Linked, so it may still be reflected: {_listed(names)}.", "ERROR"
            )


class PERILUNE_PT_mirror_viewport(_MirrorPanel):
    bl_label = "Viewport Only"

    def draw(self, context: Context) -> None:
        assert context.active_object
        column, settings = self.settings_layout().column(), settings_of(context.active_object)
        if not (finish.CAN_FADE or settings.use_material):
            column.prop(settings, "fade_distance")
        for name in ("bounces", "resolution"):
            column.prop(settings, name)


class PERILUNE_PT_mirror_render(_MirrorPanel):
    bl_label = "Render"

    def draw(self, context: Context) -> None:
        layout, eevee = self.settings_layout(), current.scene().eevee
        assert eevee
        layout.column(heading="EEVEE").prop(eevee, "use_raytracing", text="Raytracing")
        if eevee.use_raytracing:
            layout.prop(eevee.ray_tracing_options, "resolution_scale")
        else:
            paragraph(layout, context, "EEVEE shows no reflection without it", "ERROR")


PART = Part(
    classes=(
        PERILUNE_PT_mirror,
        PERILUNE_PT_mirror_collections,
        PERILUNE_PT_mirror_viewport,
        PERILUNE_PT_mirror_render,
    )
)
