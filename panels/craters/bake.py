"""The sub-panel with the Bake to Ground button."""

from bpy.types import Context

from .sets import SetPanel


class PERILUNE_PT_crater_bake(SetPanel):
    bl_label = "Bake"

    def draw(self, context: Context) -> None:
        self.settings_layout().operator("perilune.bake", text="Bake to Ground…", icon="TEXTURE")
