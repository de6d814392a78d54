"""The public names. They do all that the buttons do; docs/scripting.md describes them."""

from bpy.types import Object

from .common.blender import arguments, jobs, roles
from .common.blender.view import View as View
from .craters.bake.baking import *
from .craters.public import *
from .mirror.public import *
from .orbit.public import *
from .output.public import *


def get(obj: Object) -> Rig | Mirror | CraterSet | None:
    """The rig, mirror or crater set that an object is, or else the first crater set on it."""
    roles.refuse_newer(arguments.existing_object("obj", obj))
    match roles.role_of(obj):
        case "ORBIT":
            return Rig(obj)
        case "MIRROR":
            return Mirror(obj)
        case "CRATERS":
            return CraterSet(obj)
    return next((CraterSet(on) for on in roles.find("CRATERS") if on.parent == obj), None)


def update() -> None:
    """Do now the work that follows an edit: solves, surface binding and render data."""
    jobs.finish()
