"""The user's choice of faces: reading the selection, and keeping it in a face attribute."""

from typing import Any

import bmesh
import numpy as np
from bpy.types import Object

from ..common.blender import bulk, roles
from ..common.maths.arrays import Bools
from .settings import settings_of

_NAME = "perilune_mirror"


def selected(obj: Object) -> Bools:
    mesh: Any = obj.data
    if obj.mode == "EDIT":
        obj.update_from_editmode()
    return bulk.array(mesh.polygons, "select", dtype=bool)


def mark(obj: Object, faces: Bools) -> None:
    mesh: Any = obj.data
    attribute = mesh.attributes.new(_NAME, "BOOLEAN", "FACE")
    # Another mirror on the same mesh may have the plain name.
    name = settings_of(obj).face_attribute = attribute.name
    if mesh.is_editmode:
        edited: Any = bmesh.from_edit_mesh(mesh)
        layer = edited.faces.layers.bool[name]
        edited.faces.ensure_lookup_table()
        for index in np.flatnonzero(faces).tolist():
            edited.faces[index][layer] = True
        bmesh.update_edit_mesh(mesh)
    else:
        bulk.write(attribute.data, "value", faces)
        mesh.update()


def unmark(obj: Object) -> None:
    mesh: Any = obj.data
    name = settings_of(obj).face_attribute
    if not name:
        return
    settings_of(obj).face_attribute = ""
    is_shared = any(
        other.data == mesh and settings_of(other).face_attribute == name
        for other in roles.find("MIRROR")
    )
    if obj.type == "MESH" and name in mesh.attributes and mesh.is_editable and not is_shared:
        mesh.attributes.remove(mesh.attributes[name])
