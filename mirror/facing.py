"""The direction, in a mirror's space, that decides between flat parts of one size.

Apply Rotation turns that space under the mesh, so the direction is also tied to one of its faces.
"""

from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ..common.blender import bulk, current
from ..common.maths.arrays import Floats, unit
from .settings import settings_of


def first(obj: Object) -> Floats:
    """For a new mirror: up, and failing that towards the viewer, in the object's space."""
    matrix = np.array(obj.matrix_world)
    towards = np.array((0.0, -1.0, 0.0))
    if region_data := getattr(bpy.context.space_data, "region_3d", None):
        towards = np.array(region_data.view_matrix)[2, :3]
    elif camera := current.scene().camera:
        towards = unit(np.array(camera.matrix_world)[:3, 3] - matrix[:3, 3])
    return unit(unit(matrix[:3, :3].T) @ (towards * 0.3 + (0, 0, 1)))


def of(obj: Object, mesh: Mesh) -> Floats:
    """The recorded direction, taken from its face as long as the face count is the same."""
    settings = settings_of(obj)
    number, count = settings.facing_face
    faces = getattr(_posed(obj, mesh), "polygons", ())
    if number and count == len(faces):
        return np.array(faces[abs(number) - 1].normal) * np.sign(number)
    return np.array(settings.facing)


def keep(obj: Object, mesh: Mesh, normal: Floats) -> None:
    """Record this normal, so that the same flat part is chosen after edits."""
    cosines = bulk.array(_posed(obj, mesh).polygon_normals, "vector", 3) @ normal
    face = 0, 0
    # Modifiers may have made the part, from a face that looks the other way or from none.
    for sign in (-1, 1):
        if len(cosines) and (cosines * sign).max() > 0.9:
            face = sign * (int((cosines * sign).argmax()) + 1), len(cosines)
    settings = settings_of(obj)
    if settings.facing_face[:] != face or not np.allclose(settings.facing, normal, atol=1e-4):
        settings.facing, settings.facing_face = normal.tolist(), face


def _posed(obj: Any, mesh: Mesh) -> Any:
    """The evaluated mesh if it still has the object's own faces, which bones may have turned."""
    return mesh if len(mesh.polygons) == len(getattr(obj.data, "polygons", ())) else obj.data
