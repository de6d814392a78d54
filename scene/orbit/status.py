"""Which rig the interface shows, and what it has to say about it."""

from bpy.types import Context, Object

from .. import roles
from . import controls, subject


def active_rig(context: Context) -> Object | None:
    """The active object if it is a rig, else a rig that tracks it, the scene's camera first."""
    active, scene = context.active_object, context.scene
    if active is None or scene is None:
        return None
    if roles.role_of(active) == "ORBIT":
        return active
    family = [active]
    while family[-1].parent:
        family.append(family[-1].parent)
    rigs = sorted(roles.cached("ORBIT", scene), key=lambda camera: camera != scene.camera)
    return next((camera for camera in rigs if _tracks(camera, family)), None)


def _tracks(camera: Object, objects: list[Object]) -> bool:
    settings = controls.settings_of(camera)
    return (
        settings.target in objects
        or settings.second_target in objects
        or objects[0] in subject.companions(camera)
    )
