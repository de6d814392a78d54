"""Which faces of a mirror reflect, and in which plane."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ..common.blender import bulk, current
from ..common.maths.arrays import Bools, Floats
from . import facing
from .maths import flat
from .settings import settings_of

_DEFORMING = {"ARMATURE", "CURVE", "HOOK", "LATTICE", "MESH_CACHE", "MESH_DEFORM", "SURFACE_DEFORM"}


@dataclass(frozen=True)
class ReflectingFaces:
    """The reflecting part of a mesh, in its object's space."""

    # (normal, offset) with a unit normal: normal · point + offset is 0 on the plane.
    plane: Floats
    # One flag for each polygon of the mesh that was read.
    faces: Bools
    # The reflecting triangles, (n, 3, 3).
    corners: Floats
    # Their share of the area that was searched.
    share: float
    # How far the whole mesh reaches behind the plane and in front of it.
    reach: tuple[float, float]
    # Where it curves into a sweep, the reflection fades out. See `flat.sweep_borders`.
    borders: Floats

    @cached_property
    def unevenness(self) -> float:
        """How far the reflecting triangles lie off the plane."""
        return float(np.abs(self.corners @ self.plane[:3] + self.plane[3]).max())


def depsgraph_for(obj: Object) -> Depsgraph | None:
    """An evaluated depsgraph, or None if that would tell nothing new of the object or the camera.

    Blender builds it anew after each new mirror, which takes longer the more there are.
    """
    placed = filter(None, (obj, current.scene().camera))
    is_bare = not (obj.modifiers or may_deform(obj) or obj.mode == "EDIT")
    is_placed = all(
        it.matrix_world == it.matrix_basis and not (it.parent or it.constraints) for it in placed
    )
    if is_bare and is_placed:
        return None
    return bpy.context.evaluated_depsgraph_get()


def mesh_of(obj: Any, depsgraph: Depsgraph | None) -> AbstractContextManager[Mesh]:
    """The mesh after its modifiers. `depsgraph` is from `depsgraph_for`."""
    return bulk.evaluated_mesh(obj, depsgraph) if depsgraph else nullcontext(obj.data)


def evaluated_faces(obj: Object, depsgraph: Depsgraph) -> ReflectingFaces | None:
    """A mirror's reflecting faces after its modifiers, or None while it has no flat part."""
    with bulk.evaluated_mesh(obj, depsgraph) as mesh:
        return faces_of(obj, mesh)


def faces_of(obj: Object, mesh: Mesh) -> ReflectingFaces | None:
    """The reflecting faces of a mirror's mesh, be it before or after its modifiers."""
    settings = settings_of(obj)
    attribute = mesh.attributes.get(settings.face_attribute)
    chosen = None
    if attribute and attribute.domain == "FACE" and attribute.data_type == "BOOLEAN":
        chosen = bulk.array(attribute.data, "value", dtype=bool)
    return find(obj, mesh, facing.of(obj, mesh), chosen)


def find(
    obj: Object, mesh: Mesh, towards: Floats, among: Bools | None = None
) -> ReflectingFaces | None:
    """The largest flat part of a mesh, or of some of its faces."""
    if has_ocean(obj):
        return None
    positions = bulk.positions(mesh)
    triangles = every = bulk.array(mesh.loop_triangles, "vertices", 3, np.intc)
    polygons = owners = bulk.array(mesh.loop_triangle_polygons, "value", dtype=np.intc)
    if among is not None and among.any():
        triangles, polygons = triangles[among[polygons]], polygons[among[polygons]]
    corners, linear = positions[triangles], np.array(obj.matrix_world)[:3, :3]
    part = flat.largest_flat_part(corners, linear, towards)
    if part is None or part.share < flat.LEAST_SHARE:
        return None
    faces = np.zeros(len(mesh.polygons), dtype=bool)
    faces[polygons[part.triangles]] = True
    heights = positions @ part.plane[:3] + part.plane[3]
    reach = -float(heights.min()), float(heights.max())
    borders: Floats = np.empty((0, 4))
    if not (faces.all() or may_deform(obj)):
        # A floor curves upwards, even if its normals point down.
        is_upside_down = flat.transform_plane(np.array(obj.matrix_world), part.plane)[2] < -0.7
        front = -part.plane if is_upside_down else part.plane
        borders = flat.sweep_borders(positions, every, faces[owners], front)
    return ReflectingFaces(part.plane, faces, corners[part.triangles], part.share, reach, borders)


def may_deform(obj: Object) -> bool:
    """Whether bones, shape keys or their like can move the flat part within its object."""
    has_keys = bool(getattr(obj.data, "shape_keys", None))
    return has_keys or any(modifier.type in _DEFORMING for modifier in obj.modifiers)


def has_ocean(obj: Object) -> bool:
    return any(modifier.type == "OCEAN" and modifier.show_viewport for modifier in obj.modifiers)
