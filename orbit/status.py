"""Which rig the interface shows, and what it has to say about it."""

from bpy.types import Context, Object

from ..common.blender import roles
from .rig import anchoring, subject
from .settings import moves_with, settings_of
from .solve import solver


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


def problems(camera: Object) -> list[str]:
    """What keeps the rig from doing what its settings say."""
    settings = settings_of(camera)
    if not roles.may_change(camera):
        return ["This rig comes from another file, and is solved there"]
    found = []
    for role, (obj, bone) in zip(("target", "second target"), settings.tracked(), strict=True):
        if obj is None:
            found += (
                [] if role != "target" else ["The target was deleted or cleared. Choose another"]
            )
        elif not obj.users_collection:
            found.append(f"The {role} '{obj.name}' was deleted. Choose another")
        elif moves_with(obj, camera):
            found.append(f"The {role} '{obj.name}' moves with this camera. Choose another")
        elif bone and obj.type == "ARMATURE" and not anchoring.has_bone(obj, bone):
            found.append(f"'{obj.name}' has no bone '{bone}', so its middle is tracked")
    if solver.is_too_long(camera):
        found.append(f"Not solved: the shot is longer than {solver.MOST_FRAMES:,} frames")
    if frames := settings.blocked_ranges:
        word = "frame" if frames.lstrip("-").isdigit() else "frames"
        found.append(f"No clear view of the whole subject on {word} {frames}")
    return found


def _tracks(camera: Object, objects: list[Object]) -> bool:
    settings = settings_of(camera)
    return (
        settings.target in objects
        or settings.second_target in objects
        or objects[0] in subject.group_members(camera)
    )
