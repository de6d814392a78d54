"""What the orbit rig registers and listens to."""

from bpy.props import PointerProperty
from bpy.types import Object

from ..common.blender.part import Part
from . import scene_range, update_handlers
from .settings import Callbacks, OrbitMember, OrbitSettings

Callbacks.changed = update_handlers.changed
Callbacks.retargeted = update_handlers.retargeted
Callbacks.range_chosen = update_handlers.range_chosen

PART = Part(
    classes=(OrbitMember, OrbitSettings),
    properties=((Object, "perilune_orbit", PointerProperty(type=OrbitSettings)),),
    overlays=(scene_range.watch,),
    on_load=update_handlers.on_load,
    on_import=update_handlers.on_import,
    on_edit=update_handlers.on_edit,
    verify=update_handlers.verify,
)
