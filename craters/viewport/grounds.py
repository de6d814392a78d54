"""A ground's mesh on the GPU."""

from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...common.blender import bulk
from ...common.gpu import gpu_data
from ...common.maths.arrays import Floats, transform_points
from ..model import billboard, triangle_tree
from ..model.triangle_mesh import TriangleMesh
from ..storage import diced
from ..storage import ground as reading

# A lamp nearer to a ground than this share of its size leaves most of it in the dark.
_LIGHT_CLEARANCE = 0.2


class Carving:
    """How carving displaced a ground. Craters are stored on the undisplaced ground."""

    def __init__(self, surface: TriangleMesh, offsets: Floats) -> None:
        distances = np.abs(offsets).sum(axis=1)
        triangles = surface.triangles[distances[surface.triangles].sum(axis=1) > 0]
        self._offsets = offsets[triangles]
        self._corners = surface.positions[triangles] - self._offsets

    def moved(self, points: Floats) -> Floats:
        # A bent quad is not quite where its triangles were, once it is subdivided.
        edges = np.linalg.norm(self._corners[:, 1] - self._corners[:, 0], axis=1)
        tolerance = float(np.median(edges)) / 2
        return points + triangle_tree.values_at(self._corners, self._offsets, points, tolerance)


class UploadedGround:
    def __init__(self, obj: Object, depsgraph: Depsgraph) -> None:
        surface = reading.read_mesh(obj, depsgraph)
        positions, normals, triangles = surface.positions, surface.normals, surface.corners
        self.batch = None
        self.carving: Carving | None = None
        self.bounds = np.zeros((2, 3))
        if not len(triangles):
            return
        self.bounds[:] = surface.bounds
        with bulk.evaluated_mesh(obj, depsgraph) as mesh:
            if normals is None:
                # Blender shades a bent quad with one normal, not with those of its triangles.
                normals = bulk.array(mesh.corner_normals, "vector", 3)
            carved: Any = mesh.attributes.get(diced.OFFSET)
            if carved and (offsets := bulk.array(carved.data, "vector", 3)).any():
                self.carving = Carving(surface, offsets)
        if surface.normals is None or surface.normals_by_corner:
            positions = positions.take(surface.corner_vertices, axis=0)
        else:
            triangles = surface.triangles
        self.batch = gpu_data.batch({"position": positions, "normal": normals}, triangles)
        self._mean_normal = normals[:: len(normals) // 997 + 1].mean(axis=0)

    def is_lit_from(self, matrix: Floats, lamp: Floats) -> bool:
        """Whether a lamp is well clear of the ground, and in front of it if it has a front."""
        local = transform_points(np.linalg.inv(matrix), lamp)
        gap = lamp - transform_points(matrix, local.clip(*self.bounds))
        clearance = float(np.linalg.norm(gap))
        if np.linalg.norm(self._mean_normal) > 0.5:
            clearance = float(gap @ billboard.transform_normals(matrix, self._mean_normal))
        diagonal = matrix[:3, :3] @ (self.bounds[1] - self.bounds[0])
        return bool(clearance > _LIGHT_CLEARANCE * np.linalg.norm(diagonal))
