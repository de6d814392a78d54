"""The settings of a crater set's rocks."""

from typing import Annotated

from bpy.props import FloatProperty

from ...common.blender.properties import typed


@typed
class RockSettings:
    """Mixed into the crater set's property group."""

    rocks: Annotated[
        float,
        FloatProperty(
            name="Rocks",
            description="The share of the ground that rocks cover",
            min=0,
            max=0.5,
            options=set(),
        ),
    ]
