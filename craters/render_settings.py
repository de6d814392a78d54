"""The settings of relief, and of how a ground is diced for it and for renders."""

from typing import Annotated, Any

from bpy.props import BoolProperty, FloatProperty, IntProperty

from ..common.blender import arguments
from ..common.blender.properties import typed
from . import signals

_NOT_KEYED: dict[str, Any] = {
    "update": arguments.on_update(signals.appearance_changed),
    "options": set(),
}


@typed
class CraterRenderSettings:
    """Mixed into the crater set's property group."""

    relief: Annotated[
        bool,
        BoolProperty(
            name="Relief",
            description=(
                "Make the craters the ground's real shape, with true silhouettes and shadows, in "
                "renders and in the viewport. Otherwise they are shading, and nothing moves"
            ),
            **_NOT_KEYED,
        ),
    ]
    carve_above: Annotated[
        float,
        FloatProperty(
            name="Only Above",
            description=(
                "Only craters of at least this diameter become relief, whether or not Relief is "
                "on. Zero leaves it to Relief"
            ),
            min=0,
            subtype="DISTANCE",
            **_NOT_KEYED,
        ),
    ]
    dicing: Annotated[
        float,
        FloatProperty(
            name="Dicing",
            description="A render's level of detail: the size of the ground's faces, in pixels",
            default=1,
            min=0.25,
            max=64,
            soft_max=8,
            subtype="PIXEL",
            **_NOT_KEYED,
        ),
    ]
    max_faces: Annotated[
        int,
        IntProperty(
            name="Max Faces",
            description="A render dices more coarsely if it would add more faces to the ground",
            default=6_000_000,
            min=1000,
            max=100_000_000,
            **_NOT_KEYED,
        ),
    ]
    viewport_faces: Annotated[
        int,
        IntProperty(
            name="Viewport Faces",
            description="The viewport's budget of faces for relief, spent near the camera's path",
            default=500_000,
            min=1000,
            max=20_000_000,
            **_NOT_KEYED,
        ),
    ]
    render_in_viewport: Annotated[
        bool,
        BoolProperty(
            name="Show Render's Dicing",
            description=(
                "Show the ground in the viewport as a render dices it. Material Preview and "
                "Rendered shading then use all the scene's lights. It is slow to update"
            ),
            **_NOT_KEYED,
        ),
    ]
