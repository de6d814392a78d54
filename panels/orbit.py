"""Panels: orbit."""

from bpy.types import Context

from ..scene.orbit import controls, status
from ..scene.part import Part
from .base import SidebarPanel


class OrbitPanel(SidebarPanel):
    bl_idname = "PERILUNE_PT_orbit"
    bl_label = "Orbit"

    def draw(self, context: Context) -> None:
        layout = self.settings_layout()
        layout.operator("perilune.orbit", icon="CON_CAMERASOLVER")
        if camera := status.active_rig(context):
            settings = controls.settings_of(camera)
            layout.prop(settings, "target")
            layout.prop(settings, "follow")
            for name in ("distance", "azimuth", "elevation"):
                layout.prop(camera, controls.path(name), text=controls.CONTROLS[name].label)
            layout.prop(settings, "turns")


PART = Part(classes=(OrbitPanel,))
