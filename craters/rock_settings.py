"""The settings of a crater set's rocks."""

from typing import Annotated, Any

from bpy.props import FloatProperty, IntProperty, PointerProperty
from bpy.types import Collection

from ..common.blender import arguments
from ..common.blender.properties import typed
from . import signals

_NOT_KEYED: dict[str, Any] = {
    "update": arguments.on_update(signals.appearance_changed),
    "options": set(),
}


@typed
class RockSettings:
    """Mixed into the crater set's property group."""

    rocks: Annotated[
        float,
        FloatProperty(
            name="Rocks",
            description="The share of the ground that rocks cover. On the Moon it is about 0.05",
            min=0,
            max=0.5,
            soft_max=0.2,
            step=0.5,
            precision=3,
            **_NOT_KEYED,
        ),
    ]
    rock_scale: Annotated[
        float,
        FloatProperty(
            name="Scale",
            description="A factor on the size of all rocks. They cover as much of the ground",
            default=1,
            min=1e-3,
            max=1e6,
            soft_min=0.05,
            soft_max=20,
            **_NOT_KEYED,
        ),
    ]
    rock_collection: Annotated[
        Collection | None,
        PointerProperty(
            name="Collection",
            description="Meshes to use as rocks, with their own materials, at any size",
            type=Collection,
            **_NOT_KEYED,
        ),
    ]
    max_rocks: Annotated[
        int,
        IntProperty(
            name="Max Rocks",
            description="The budget. Rocks that look smallest from the camera are left out",
            default=200_000,
            min=1,
            max=2_000_000,
            **_NOT_KEYED,
        ),
    ]
    viewport_rocks: Annotated[
        int,
        IntProperty(
            name="Viewport Rocks",
            description="How many of the rocks the viewport shows: those that look largest",
            default=25_000,
            min=0,
            max=2_000_000,
            **_NOT_KEYED,
        ),
    ]
