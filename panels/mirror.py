"""The Mirror panel."""

from typing import Any, ClassVar

from bpy.types import Context

from ..common.blender import current, roles
from ..common.blender.part import Part
from ..mirror.settings import settings_of
from ..mirror.viewport import drawing
from .base import SidebarPanel, paragraph

_MOST_NAMES = 5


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
        column = layout.column()
        for name in ("strength", "roughness", "tint"):
            column.prop(settings, name)

        shading: Any = getattr(context.space_data, "shading", None)
        if drawing.has_lost_its_plane(obj):
            paragraph(layout, context, "The mesh has no flat part any more.", "ERROR")
        elif shading.type == "SOLID" and shading.show_xray:
            paragraph(layout, context, "X-ray hides the reflection.")
        if names := drawing.undrawn():
            more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
            paragraph(layout, context, f"Not reflected: {', '.join(names[:_MOST_NAMES])}{more}.")


class _MirrorPanel(SidebarPanel):
    bl_parent_id = "PERILUNE_PT_mirror"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return roles.role_of(context.active_object) == "MIRROR"


class _Details(_MirrorPanel):
    names: ClassVar[tuple[str, ...]]

    def draw(self, context: Context) -> None:
        assert context.active_object
        column = self.settings_layout().column()
        for name in self.names:
            column.prop(settings_of(context.active_object), name)


class PERILUNE_PT_mirror_finish(_Details):
    bl_label = "Finish"
    names = ("fresnel", "fade_distance", "resolution")


class PERILUNE_PT_mirror_collections(_Details):
    bl_label = "Collections"
    names = ("include", "exclude")


class PERILUNE_PT_mirror_render(_MirrorPanel):
    bl_label = "Render"

    def draw(self, context: Context) -> None:
        layout, eevee = self.settings_layout(), current.scene().eevee
        assert eevee
        layout.column(heading="EEVEE").prop(eevee, "use_raytracing", text="Raytracing")
        if not eevee.use_raytracing:
            paragraph(layout, context, "EEVEE shows no reflection without it", "ERROR")
        paragraph(layout, context, "Renders ignore Fade, Only and Leave Out")


PART = Part(
    classes=(
        PERILUNE_PT_mirror,
        PERILUNE_PT_mirror_finish,
        PERILUNE_PT_mirror_collections,
        PERILUNE_PT_mirror_render,
    )
)
