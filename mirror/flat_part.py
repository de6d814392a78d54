"""Which faces of a mirror reflect, and in which plane."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ..common.blender import bulk
from ..common.maths.arrays import Bools, Floats
from . import facing
from .maths import flat
from .settings import settings_of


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

    @cached_property
    def unevenness(self) -> float:
        """How far the reflecting triangles lie off the plane."""
        return float(np.abs(self.corners @ self.plane[:3] + self.plane[3]).max())


def evaluated_faces(obj: Object, depsgraph: Depsgraph) -> ReflectingFaces | None:
    """A mirror's reflecting faces after its modifiers, or None while it has no flat part."""
    with bulk.evaluated_mesh(obj, depsgraph) as mesh:
        return _faces_of(obj, mesh)


def _faces_of(obj: Object, mesh: Mesh) -> ReflectingFaces | None:
    settings = settings_of(obj)
    attribute = mesh.attributes.get(settings.face_attribute)
    chosen = None
    if attribute and attribute.domain == "FACE" and attribute.data_type == "BOOLEAN":
        chosen = bulk.array(attribute.data, "value", dtype=bool)
    return find(obj, mesh, facing.of(obj), chosen)


def find(
    obj: Object, mesh: Mesh, towards: Floats, among: Bools | None = None
) -> ReflectingFaces | None:
    """The largest flat part of a mesh, or of some of its faces."""
    positions = bulk.positions(mesh)
    triangles = bulk.array(mesh.loop_triangles, "vertices", 3, np.intc)
    polygons = bulk.array(mesh.loop_triangle_polygons, "value", dtype=np.intc)
    if among is not None and among.any():
        triangles, polygons = triangles[among[polygons]], polygons[among[polygons]]
    corners = positions[triangles]
    part = flat.largest_flat_part(corners, np.array(obj.matrix_world)[:3, :3], towards)
    if part is None or part.share < flat.LEAST_SHARE:
        return None
    faces = np.zeros(len(mesh.polygons), dtype=bool)
    faces[polygons[part.triangles]] = True
    heights = positions @ part.plane[:3] + part.plane[3]
    reach = -float(heights.min()), float(heights.max())
    return ReflectingFaces(part.plane, faces, corners[part.triangles], part.share, reach)
