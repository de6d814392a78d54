"""The objects and bones that a rig hangs on."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from bpy.types import Armature, Depsgraph, Object
from mathutils import Matrix, Vector

from ...common.blender import roles
from . import controls

# The settings of the second target have the same names as the target's, after this prefix.
PREFIXES = ("", "second_")


class Anchor(NamedTuple):
    obj: Object
    bone: str
    centre: Sequence[float]
    # Its heading is that of the axis that is level at rest and at this angle from +X.
    heading_axis: float
    is_mirrored: bool

    @property
    def rest(self) -> Matrix:
        """From the frame that the camera follows, upright at rest, to the anchor's own."""
        if not self.bone:
            return Matrix.Identity(3)
        armature: Any = self.obj.data
        return armature.bones[self.bone].matrix_local.to_3x3().transposed()

    def level_axis(self, angle: float) -> Vector:
        side = -1 if self.is_mirrored else 1
        return self.rest @ Vector((side * math.cos(angle), math.sin(angle), 0))

    def matrix(self, depsgraph: Depsgraph) -> Matrix:
        evaluated: Any = self.obj.evaluated_get(depsgraph)
        if self.bone:
            return evaluated.matrix_world @ evaluated.pose.bones[self.bone].matrix
        return evaluated.matrix_world.copy()


def has_bone(obj: Object, bone: str) -> bool:
    return isinstance(obj.data, Armature) and bone in obj.data.bones


def awaits_edit(camera: Object) -> bool:
    """Whether a tracked bone was renamed or deleted in an Edit mode that has yet to end.

    Until then it has its old name in some of Blender's data, and its new one in the rest.
    """
    settings = controls.settings_of(camera)
    tracked = [[getattr(settings, it + name) for name in ("target", "bone")] for it in PREFIXES]
    return any(
        obj and obj.mode == "EDIT" and has_bone(obj, bone) and bone not in obj.data.edit_bones
        for obj, bone in tracked
    )


def moves_with(obj: Object | None, camera: Object) -> bool:
    """Whether tracking this object would have the camera chase itself."""
    seen = set()
    while obj and obj != camera and obj not in seen:
        seen.add(obj)
        obj = controls.settings_of(obj).target if roles.role_of(obj) == "ORBIT" else obj.parent
    return obj == camera


def anchors(camera: Object) -> list[Anchor]:
    """The target and the second target, as far as they are there."""
    settings = controls.settings_of(camera)
    found = []
    for prefix in PREFIXES:
        obj, bone, centre, axis, mirrored = (
            getattr(settings, prefix + name)
            for name in ("target", "bone", "centre", "heading_axis", "is_mirrored")
        )
        if obj is None or moves_with(obj, camera):
            break
        bone = bone if has_bone(obj, bone) else ""
        found.append(Anchor(obj, bone, (0, 0, 0) if bone else tuple(centre), axis, mirrored))
    return found
