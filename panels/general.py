"""What belongs to no one tool: notices, the Output panel and the Add menu."""

from bpy.types import Context, Menu

from ..common.blender import current, faults, roles
from ..common.blender.part import Part
from .base import SidebarPanel, paragraph


def _notices() -> list[str]:
    newer = [obj.name for obj in roles.marked(current.scene()) if roles.is_newer(obj)]
    return faults.messages() + [roles.newer_message(name) for name in newer]


class PERILUNE_PT_notices(SidebarPanel):
    bl_label = "Notices"
    bl_options = {"HIDE_HEADER"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(_notices())

    def draw(self, context: Context) -> None:
        for notice in _notices():
            paragraph(self.settings_layout(), context, notice, "ERROR")


class PERILUNE_PT_output(SidebarPanel):
    bl_label = "Output"

    def draw(self, context: Context) -> None:
        column = self.settings_layout().column()
        column.operator("perilune.playblast", text="Playblast…", icon="RENDER_ANIMATION")
        column.operator("perilune.export_gltf", text="Export glTF…", icon="EXPORT")


class PERILUNE_MT_add(Menu):
    """Add an orbit camera, a mirror or craters to the active object"""

    bl_label = "Perilune"

    def draw(self, context: Context | None) -> None:
        assert self.layout
        self.layout.operator("perilune.orbit", icon="CON_CAMERASOLVER")
        self.layout.operator("perilune.mirror", icon="MOD_MIRROR")
        self.layout.operator("perilune.scatter", icon="OUTLINER_OB_POINTCLOUD")


def _add_menu_entry(menu: Menu, _context: Context) -> None:
    assert menu.layout
    menu.layout.separator()
    menu.layout.menu("PERILUNE_MT_add", icon="WORLD")


PART = Part(
    classes=(PERILUNE_PT_notices, PERILUNE_PT_output, PERILUNE_MT_add),
    menus=(("VIEW3D_MT_add", _add_menu_entry),),
)
