"""What the orbit rig registers and listens to."""

from bpy.props import PointerProperty
from bpy.types import Object

from ..part import Part
from . import upkeep
from .settings import OrbitMember, OrbitSettings

PART = Part(
    classes=(OrbitMember, OrbitSettings),
    properties=((Object, "perilune_orbit", PointerProperty(type=OrbitSettings)),),
    on_edit=upkeep.on_edit,
    verify=upkeep.verify,
    forget=upkeep.forget,
)
