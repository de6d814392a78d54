"""A ground's mesh on the GPU."""

from typing import Any

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...common.blender import bulk
from ...common.gpu import gpu_data
from ...common.maths.arrays import Floats, Ints, bounds, transform_points, unit
from ..model import billboard
from ..model.triangle_mesh import TriangleMesh, triangle_areas
from ..storage import diced
from ..storage import ground as reading
from . import riding
from .lifts import Lifts

# A lamp nearer to a ground than this share of its size leaves most of it in the dark.
_LIGHT_CLEARANCE = 0.2
# A terrain may have this share of its area overhang. On a round one, that is all of it whose
# normal has a lesser cosine with the radius.
_OVERHANGS, _ROUND = 0.002, 0.75


class UploadedGround:
    def __init__(self, obj: Object, depsgraph: Depsgraph) -> None:
        surface = reading.read_mesh(obj, depsgraph)
        self.batch = None
        # Only a diced ground has these.
        self.lifts: Lifts | None = None
        # The mesh that craters are bound to, as it is now, if that is known.
        self.undiced: TriangleMesh | None = surface
        self.bounds = np.zeros((2, 3))
        # A terrain has one height at each place. It is level, and has an `up`, or else round.
        self.is_terrain = False
        self.up: Floats | None = None
        # Of a sample of its faces. 0 on a diced ground, whose faces are small near the camera.
        self.longest_edge = 0.0
        if not len(surface.corners):
            return
        self.bounds[:] = self._bare_bounds = surface.bounds
        by_vertex, by_corner = {"position": surface.positions}, {}
        with bulk.evaluated_mesh(obj, depsgraph) as mesh:
            if surface.normals is None:
                # Blender shades a bent quad with one normal, not with those of its triangles.
                by_corner["normal"] = bulk.array(mesh.corner_normals, "vector", 3)
            else:
                (by_corner if surface.normals_by_corner else by_vertex)["normal"] = surface.normals
            offsets, bare = _vectors(mesh, diced.OFFSET), _vectors(mesh, diced.BARE_NORMAL)
            if offsets is not None and bare is not None:
                by_vertex["offset"] = offsets
                is_smooth = mesh.attributes[diced.BARE_NORMAL].domain == "POINT"
                (by_vertex if is_smooth else by_corner)["bare_normal"] = bare
                positions = surface.positions - offsets
                self.lifts = Lifts(positions, offsets, surface.triangles)
                self._bare_bounds = bounds(positions)
                deformed = _vectors(mesh, diced.BARE_POSITION)
                self.undiced = None if deformed is None else riding.undiced(obj, deformed)
        if by_corner:
            spread = {name: it.take(surface.corner_vertices, 0) for name, it in by_vertex.items()}
            attributes, triangles = spread | by_corner, surface.corners
        else:
            attributes, triangles = by_vertex, surface.triangles
        self.batch = gpu_data.batch(attributes, triangles)
        sample = triangles[:: len(triangles) // 4999 + 1]
        self._classify(
            attributes["position"], attributes.get("bare_normal", attributes["normal"]), sample
        )
        if not self.lifts:
            corners = attributes["position"][sample]
            edges = corners - np.roll(corners, 1, axis=1)
            self.longest_edge = float(np.nan_to_num(np.linalg.norm(edges, axis=2)).max())

    def _classify(self, positions: Floats, normals: Floats, sample: Ints) -> None:
        """By the areas of some triangles, because dicing crowds the faces near the camera."""
        shares = triangle_areas(positions, sample)
        shares = shares / max(shares.sum(), 1e-30)
        positions, normals = positions[sample[:, 0]], normals[sample[:, 0]]
        self._mean_normal = shares @ normals
        if np.linalg.norm(self._mean_normal) > 0.5:
            for up in (np.eye(3)[2], unit(self._mean_normal.astype(np.float64))):
                if up @ self._mean_normal > 0.5 and shares @ (normals @ up < -0.05) < _OVERHANGS:
                    self.is_terrain, self.up = True, up
                    return
        radii = positions - self._bare_bounds.mean(axis=0)
        is_steep = np.einsum("ij,ij->i", radii, normals) < _ROUND * np.linalg.norm(radii, axis=1)
        self.is_terrain = bool(shares @ is_steep < _OVERHANGS)

    def is_lit_from(self, matrix: Floats, lamp: Floats) -> bool:
        """Whether a lamp is well clear of the ground, and in front of it if it has a front."""
        local = transform_points(np.linalg.inv(matrix), lamp)
        gap = lamp - transform_points(matrix, local.clip(*self._bare_bounds))
        clearance = float(np.linalg.norm(gap))
        if np.linalg.norm(self._mean_normal) > 0.5:
            clearance = float(gap @ billboard.transform_normals(matrix, self._mean_normal))
        diagonal = matrix[:3, :3] @ np.ptp(self._bare_bounds, axis=0)
        return bool(clearance > _LIGHT_CLEARANCE * np.linalg.norm(diagonal))


def _vectors(mesh: Mesh, name: str) -> Floats | None:
    found: Any = mesh.attributes.get(name)
    return bulk.array(found.data, "vector", 3) if found else None
