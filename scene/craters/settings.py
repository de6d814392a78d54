"""The settings of a crater set."""

from bpy.props import FloatProperty, FloatVectorProperty, IntProperty
from bpy.types import PropertyGroup

from ...core.crater_arrays import MAX_CRATERS
from ..arguments import on_update
from ..crater_look.settings import LookSettings
from ..render.settings import CraterRenderSettings
from . import scattering

_rescatter = on_update(scattering.rescatter)


class CraterSettings(LookSettings, CraterRenderSettings, PropertyGroup):
    count: IntProperty(name="Count", min=0, max=MAX_CRATERS, update=_rescatter)
    diameter: FloatVectorProperty(
        name="Diameter", size=2, min=1e-9, default=(0.01, 0.3), update=_rescatter
    )
    exponent: FloatProperty(name="Exponent", min=0.01, max=10, default=2, update=_rescatter)
    seed: IntProperty(name="Seed", min=0, update=_rescatter)
