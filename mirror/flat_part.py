"""Which faces of a mirror reflect, and in which plane."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ..common.blender import bulk
from ..common.maths.arrays import Bools, Floats
from . import facing
from .maths import flat


@dataclass(frozen=True)
class Surface:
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


def evaluated_surface(obj: Object, depsgraph: Depsgraph) -> Surface | None:
    """A mirror's surface after its modifiers, or None while it has no flat part."""
    with bulk.evaluated_mesh(obj, depsgraph) as mesh:
        return _surface_of(obj, mesh)


def _surface_of(obj: Object, mesh: Mesh) -> Surface | None:
    settings = cast(Any, obj).perilune_mirror
    marks: Any = mesh.attributes.get(settings.face_attribute)
    chosen = None
    if marks and marks.domain == "FACE" and marks.data_type == "BOOLEAN":
        chosen = bulk.array(marks.data, "value", dtype=bool)
    return find(obj, mesh, facing.of(obj), chosen)


def find(obj: Object, mesh: Mesh, towards: Floats, among: Bools | None = None) -> Surface | None:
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
    return Surface(part.plane, faces, corners[part.triangles], part.share, reach)
