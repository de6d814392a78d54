"""The objects and bones that a rig tracks."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from bpy.types import Armature, Depsgraph, Object
from mathutils import Matrix, Vector

from ..settings import moves_with, settings_of

# The settings of the second target have the same names as the target's, after this prefix.
PREFIXES = ("", "second_")


class Anchor(NamedTuple):
    """A tracked object or bone, with the centre in its own space."""

    obj: Object
    bone: str
    centre: Sequence[float]
    # The heading is read from the axis that is horizontal at rest, at this angle from +X.
    heading_axis: float
    is_mirrored: bool

    @property
    def rest(self) -> Matrix:
        """From the frame that the camera follows, upright at rest, to the anchor's own."""
        if not self.bone:
            return Matrix.Identity(3)
        armature = cast(Armature, self.obj.data)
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
    return any(
        obj
        and obj.mode == "EDIT"
        and has_bone(obj, bone)
        and bone not in cast(Armature, obj.data).edit_bones
        for obj, bone in settings_of(camera).tracked()
    )


def anchors(camera: Object) -> list[Anchor]:
    """The target and the second target, up to the first that is missing or unusable."""
    settings = settings_of(camera)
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
