"""Keeps craters on a ground that has moved since they were bound to it. Nothing is written."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object

from ...common.blender import bulk
from ...common.maths.arrays import Floats
from ..model.crater_arrays import CraterArrays
from ..model.triangle_mesh import TriangleMesh
from ..storage import ground as grounds
from ..storage import records


def undiced(ground: Object, positions: Floats) -> TriangleMesh | None:
    """A diced ground's mesh before the dicing, from `diced.BARE_POSITION`."""
    mesh = grounds.last_read(ground) or _unmodified(ground.data)
    if mesh is None or len(mesh.positions) > len(positions):
        return None
    positions = positions[: len(mesh.positions)].copy()
    if np.array_equal(positions, mesh.positions):
        return mesh
    moved = replace(mesh, positions=positions, normals=None, normals_by_corner=False)
    is_smooth = mesh.normals is not None and not mesh.normals_by_corner
    return replace(moved, normals=moved.ups(np.eye(3))) if is_smooth else moved


def has_to_ride(obj: Object, mesh: TriangleMesh) -> bool:
    """Whether the mesh has the faces that a set was bound to, in another shape."""
    if records.get(obj, "topology") != mesh.topology or records.get(obj, "shape") == mesh.shape:
        return False
    # After Apply Transform on the ground, the set's own matrix makes up for the new shape.
    return np.allclose(np.array(obj.matrix_parent_inverse @ obj.matrix_basis), np.eye(4), atol=1e-6)


def ridden(craters: CraterArrays, shifts: Floats | None, mesh: TriangleMesh) -> CraterArrays:
    """Each at its place on its triangle, with its spin. See `store.Drawn` for `shifts`."""
    is_bound = (craters.triangles >= 0) & (craters.triangles < len(mesh.corners))
    bound = craters[is_bound]
    bound.bind(mesh, bound.spins)
    positions, colours = craters.positions.copy(), craters.colours.copy()
    positions[is_bound], colours[is_bound] = bound.positions, bound.colours
    if shifts is not None:
        positions[is_bound] += shifts[is_bound]
    return replace(craters, positions=positions, colours=colours)


def _unmodified(mesh: Any) -> TriangleMesh | None:
    """For a file that has just been opened. It serves if the modifiers only move vertices."""
    if mesh.is_editmode or not len(mesh.polygons):
        return None
    is_smooth = mesh.normals_domain == "POINT"
    return TriangleMesh(
        bulk.positions(mesh),
        bulk.array(mesh.attributes[".corner_vert"].data, "value", 1, np.intc),
        bulk.array(mesh.loop_triangles, "loops", 3, np.intc),
        bulk.array(mesh.vertex_normals, "vector", 3) if is_smooth else None,
    )
