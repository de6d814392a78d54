"""Making and removing mirrors."""

from typing import Annotated

from bpy.props import EnumProperty
from bpy.types import Context

from .. import api
from ..common.blender.part import Part
from ..common.blender.properties import typed
from ..mirror.settings import PRESET_ITEMS
from .base import Action, active_object, unless_role


@typed
class PERILUNE_OT_mirror(Action):
    """Make the active mesh's selected faces, or its largest flat part, reflect the scene"""

    bl_idname = "perilune.mirror"
    bl_label = "Make Mirror"

    faces: Annotated[
        str,
        EnumProperty(
            name="Faces",
            description="Which faces reflect",
            items=(
                (
                    "AUTO",
                    "Automatic",
                    "The selected faces if they are flat, else the largest flat part",
                ),
                ("SELECTED", "Selected", "The faces that are selected in Edit mode"),
                ("LARGEST", "Largest Flat Part", "The largest flat part, whatever is selected"),
            ),
            options={"SKIP_SAVE"},
        ),
    ]
    preset: Annotated[
        str,
        EnumProperty(
            name="Preset",
            description="The finish to start from",
            items=(
                ("KEEP", "Automatic", "What suits the surface. An existing mirror keeps its own"),
                *(item[:3] for item in PRESET_ITEMS if item[0] != "CUSTOM"),
            ),
            options={"SKIP_SAVE"},
        ),
    ]

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        obj = context.active_object
        return None if obj and obj.type == "MESH" else "Select a mesh with a flat part"

    def run(self, context: Context) -> None:
        preset = None if self.preset == "KEEP" else self.preset
        for note in api.mirror(active_object(context), faces=self.faces, preset=preset).notes:
            self.report({"INFO"}, note)


class PERILUNE_OT_mirror_remove(Action):
    """Stop the active object from reflecting, and leave it as it was before"""

    bl_idname = "perilune.mirror_remove"
    bl_label = "Remove Mirror"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return unless_role(context, "MIRROR", "Select a mirror")

    def run(self, context: Context) -> None:
        api.Mirror(active_object(context)).remove()


PART = Part(classes=(PERILUNE_OT_mirror, PERILUNE_OT_mirror_remove))
