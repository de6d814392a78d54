"""File > Export > Perilune Shot."""

from pathlib import Path
from typing import Annotated, Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Menu

from .. import api
from ..common.blender import current
from ..common.blender.part import Part
from ..common.blender.properties import typed
from ..output.gltf import GltfOptions, GltfSettings
from .base import Action, mode_obstacle


@typed
class PERILUNE_OT_export_gltf(GltfOptions, Action):
    """Export the shot as glTF, with its craters and orbit cameras"""

    bl_idname = "perilune.export_gltf"
    bl_label = "Export glTF"
    bl_options: set[Any] = set()
    is_slow = True

    filepath: Annotated[
        str, StringProperty(name="File Path", description="The file to write", subtype="FILE_PATH")
    ]
    check_existing: Annotated[bool, BoolProperty(default=True, options={"HIDDEN"})]
    filter_glob: Annotated[str, StringProperty(default="*.glb;*.gltf", options={"HIDDEN"})]
    selected_only: Annotated[
        bool,
        BoolProperty(
            name="Selected Only",
            description="Export only the selected objects, and the craters on them",
        ),
    ]

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return mode_obstacle(context)

    def invoke(self, context: Context, event: Event) -> set[Any]:
        self.filepath = self.filepath or f"{Path(bpy.data.filepath).stem or 'untitled'}.glb"
        current.window_manager().fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """Complete the name in the file browser, so that its warning is about the right file."""
        name = bpy.path.basename(self.filepath)
        lacks_suffix = bool(name) and not name.lower().endswith((".glb", ".gltf"))
        if lacks_suffix:
            self.filepath += ".glb"
        return lacks_suffix

    def draw(self, context: Context) -> None:
        layout = self.layout
        assert layout
        layout.use_property_split = True
        layout.use_property_decorate = False
        layout.prop(self, "selected_only")
        layout.prop(self, "craters")
        row = layout.row()
        row.active = self.craters == "BAKED"
        row.prop(self, "size")

    def run(self, context: Context) -> None:
        objects = context.selected_objects if self.selected_only else None
        if objects == []:
            raise ValueError("nothing is selected")
        path = api.export_gltf(self.filepath, objects=objects, craters=self.craters, size=self.size)
        self.report({"INFO"}, f"Exported '{path.name}'")


def _export_menu(menu: Menu, _context: Context) -> None:
    assert menu.layout
    menu.layout.operator(PERILUNE_OT_export_gltf.bl_idname, text="Perilune Shot (.glb/.gltf)")


PART = Part(
    classes=(GltfSettings, PERILUNE_OT_export_gltf),
    menus=(("TOPBAR_MT_file_export", _export_menu),),
)
