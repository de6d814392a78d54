"""What mirrors register and listen to."""

from bpy.props import PointerProperty
from bpy.types import Object

from ..common.blender.part import Part
from ..common.blender.reflectors import Reflectors
from . import flat_part
from .settings import MirrorSettings

Reflectors.faces = flat_part.evaluated_faces

PART = Part(
    classes=(MirrorSettings,),
    properties=(
        (
            Object,
            "perilune_mirror",
            PointerProperty(
                name="Mirror", description="Settings of a Perilune mirror", type=MirrorSettings
            ),
        ),
    ),
)
