"""The Bake to Ground button."""

from typing import Any

from bpy.types import Context, Event

from ... import api
from ...common.blender import current
from ...craters.bake.settings import BakeOptions
from ...craters.storage import store
from ..base import Action, mode_obstacle


class PERILUNE_OT_bake(BakeOptions, Action):
    """Bake the ground's craters into normal, color and height maps"""

    bl_idname = "perilune.bake"
    bl_label = "Bake to Ground"
    # No redo panel, which would bake again at every step of a slider.
    bl_options = {"UNDO"}
    is_slow = True

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        obj = store.set_for(context.active_object)
        if obj is None or store.ground_of(obj) is None:
            return "Select a ground that has craters"
        return mode_obstacle(context)

    def invoke(self, context: Context, event: Event) -> set[Any]:
        return current.window_manager().invoke_props_dialog(self, confirm_text="Bake")

    def draw(self, context: Context) -> None:
        layout = self.layout
        assert layout
        layout.use_property_split = True
        layout.use_property_decorate = False
        layout.prop(self, "size")
        layout.prop(self, "margin")
        maps = layout.column(heading="Maps")
        for name in ("colour", "normal", "height"):
            maps.prop(self, name)
        layout.prop(self, "convention")
        layout.prop(self, "use_in_material")

    def run(self, context: Context) -> None:
        obj = store.set_for(context.active_object)
        assert obj and obj.parent
        options = {name: getattr(self, name) for name in BakeOptions.__annotations__}
        baked = api.bake(obj.parent, **options)
        names = ", ".join(f"'{image.name}'" for image in baked.images.values())
        hidden = ". The crater sets are now hidden" if self.use_in_material else ""
        heights = ""
        if baked.height_range:
            low, high = baked.height_range
            heights = f". Black is a height of {low:.5g}, and white of {high:.5g}"
        self.report({"INFO"}, f"Baked {names} in UV map '{baked.uv_map}'{heights}{hidden}")
