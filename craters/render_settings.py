"""The settings that concern renders alone."""

from typing import Annotated

from bpy.props import BoolProperty, FloatProperty

from ..common.blender import arguments
from ..common.blender.properties import typed
from . import signals

_sync = arguments.on_update(signals.appearance_changed)


@typed
class CraterRenderSettings:
    """Mixed into the crater set's property group."""

    render_in_viewport: Annotated[
        bool,
        BoolProperty(
            name="Show in Viewport",
            description=(
                "In Rendered shading, show the geometry that a render uses. "
                "It takes the scene's full lighting, but is slower to update"
            ),
            options=set(),
            update=_sync,
        ),
    ]
    carve_above: Annotated[
        float,
        FloatProperty(
            name="Carve Above",
            description=(
                "Craters of at least this diameter become real relief, with true shadows and "
                "silhouettes, through a modifier on the ground. Zero carves none"
            ),
            min=0,
            subtype="DISTANCE",
            options=set(),
            update=_sync,
        ),
    ]
