"""Panels: craters."""

from bpy.types import Context

from ..scene.part import Part
from .base import SidebarPanel


class PERILUNE_PT_craters(SidebarPanel):
    bl_label = "Craters"

    def draw(self, context: Context) -> None:
        self.settings_layout().operator("perilune.scatter")


PART = Part(classes=(PERILUNE_PT_craters,))
