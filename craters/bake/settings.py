"""The options of a bake, for `api` to check and for the button to show."""

from typing import Annotated

from bpy.props import BoolProperty, EnumProperty, IntProperty
from bpy.types import PropertyGroup

from ...common.blender.properties import typed
from ..look_settings import CONVENTIONS

MAX_SIZE = 8192


@typed
class BakeOptions:
    size: Annotated[
        int,
        IntProperty(
            name="Size",
            description="Width and height of the maps",
            default=2048,
            min=16,
            max=MAX_SIZE,
            subtype="PIXEL",
        ),
    ]
    normal: Annotated[
        bool,
        BoolProperty(
            name="Normal",
            description="Bake a tangent-space normal map, combined with the ground's own",
            default=True,
        ),
    ]
    colour: Annotated[
        bool,
        BoolProperty(
            name="Color",
            description="Bake the ground's color with the craters' rays and stains",
            default=True,
        ),
    ]
    height: Annotated[
        bool,
        BoolProperty(
            name="Height",
            description="Bake a 32-bit map of the craters' height, in which the ground is mid-grey",
            default=True,
        ),
    ]
    convention: Annotated[
        str,
        EnumProperty(
            name="Convention",
            description="Which way the normal map's green points",
            items=CONVENTIONS,
        ),
    ]
    margin: Annotated[
        int,
        IntProperty(
            name="Margin",
            description="How far the maps are extended beyond each UV island",
            default=16,
            min=0,
            max=256,
            soft_max=64,
            subtype="PIXEL",
        ),
    ]
    use_in_material: Annotated[
        bool,
        BoolProperty(
            name="Use in Material",
            description=(
                "Give the ground a copy of its material with the maps wired in, "
                "and hide its crater sets so that they do not show twice"
            ),
        ),
    ]


class BakeSettings(BakeOptions, PropertyGroup):
    """Registered only so that keywords can be checked against it."""
