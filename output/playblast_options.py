"""The options that the playblast's keywords and its dialog share."""

from typing import Annotated

from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import PropertyGroup

from ..common.blender import current
from ..common.blender.properties import typed
from .labels.labeller import LabelOptions


@typed
class PlayblastOptions(LabelOptions):
    sound: Annotated[
        bool,
        BoolProperty(
            name="Sound",
            description="Give a video the scene's sound strips and speakers",
            default=True,
        ),
    ]
    depth_of_field: Annotated[
        bool,
        BoolProperty(
            name="Depth of Field",
            description="Blur the picture if the camera has depth of field",
            default=True,
        ),
    ]
    anti_aliasing: Annotated[
        bool,
        BoolProperty(
            name="Anti-Aliasing",
            description="Smooth the outlines of objects, as the viewport does. Without it, frames "
            "come sooner, and craters are as smooth as ever",
            default=True,
        ),
    ]
    burn_in: Annotated[
        bool,
        BoolProperty(
            name="Burn-In",
            description="Write the file, note, camera, lens and frame over the picture. If the "
            "scene burns its metadata into images, its own choice of fields counts",
            options={"SKIP_SAVE"},
        ),
    ]
    note: Annotated[
        str,
        StringProperty(name="Note", description="A note for the burn-in, in place of the scene's"),
    ]
    labels: Annotated[
        str,
        EnumProperty(
            name="Labels",
            description="Write each crater's rim beside the images, with the camera and the sun",
            items=(
                ("NONE", "None", "No labels"),
                ("COCO", "COCO", "One JSON file with boxes, outlines and ellipses"),
                ("YOLO", "YOLO", "A text file of boxes for each image"),
                ("CSV", "CSV", "One table of ellipses, as in NASA's crater detection challenge"),
            ),
        ),
    ]
    depth: Annotated[
        bool,
        BoolProperty(
            name="Depth Maps", description="Write each image's depths beside it, as a NumPy array"
        ),
    ]


class PlayblastSettings(PlayblastOptions, PropertyGroup):
    """Registered only so that keywords can be checked against it."""


def scene_range() -> dict[str, int]:
    """The `start`, `end` and `step` that a playblast takes from the scene."""
    scene = current.scene()
    start, end = scene.frame_start, scene.frame_end
    if scene.use_preview_range:
        start, end = scene.frame_preview_start, scene.frame_preview_end
    return {"start": start, "end": end, "step": max(scene.frame_step, 1)}
