"""What the orbit rig registers and listens to."""

from bpy.props import PointerProperty
from bpy.types import Object

from ..common.blender.part import Part
from . import update_handlers
from .settings import Callbacks, OrbitMember, OrbitSettings

Callbacks.changed = update_handlers.changed
Callbacks.retargeted = update_handlers.retargeted

PART = Part(
    classes=(OrbitMember, OrbitSettings),
    properties=((Object, "perilune_orbit", PointerProperty(type=OrbitSettings)),),
    on_edit=update_handlers.on_edit,
    verify=update_handlers.verify,
)
