"""The settings that concern renders alone."""

from bpy.props import BoolProperty, FloatProperty

from ..common.blender import arguments
from .render import modifier

_sync = arguments.on_update(modifier.sync)


class CraterRenderSettings:
    """Mixed into the crater set's property group."""

    render_in_viewport: BoolProperty(
        name="Show in Viewport",
        description=(
            "In Rendered shading, show the geometry that a render uses. "
            "It takes the scene's full lighting, but is slower to update"
        ),
        options=set(),
        update=_sync,
    )
    carve_above: FloatProperty(
        name="Carve Above",
        description=(
            "Craters of at least this diameter become real relief, with true shadows and "
            "silhouettes, through a modifier on the ground. Zero carves none"
        ),
        min=0,
        subtype="DISTANCE",
        options=set(),
        update=_sync,
    )
