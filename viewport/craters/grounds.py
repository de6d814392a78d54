"""A ground's mesh on the GPU."""

from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...scene.craters import ground as reading
from . import resources


class UploadedGround:
    def __init__(self, obj: Object, depsgraph: Depsgraph) -> None:
        surface = reading.read_surface(obj, depsgraph)
        positions, normals, triangles = surface.positions, surface.normals, surface.corners
        self.batch = None
        self.bounds = np.zeros((2, 3))
        if not len(triangles):
            return
        axes = positions.T.copy()
        self.bounds[:] = axes.min(axis=1), axes.max(axis=1)
        if normals is None:
            # Those of the faces, as Blender shades them: a bent quad's triangles have others.
            with reading.evaluated_mesh(obj, depsgraph) as mesh:
                flat: Any = np.empty((len(mesh.loops), 3), dtype=np.float32)
                mesh.corner_normals.foreach_get("vector", flat.ravel())
            normals = flat
        if surface.normals is None or surface.normals_by_corner:
            positions = positions.take(surface.corner_vertices, axis=0)
        else:
            triangles = surface.triangles
        self.batch = resources.batch({"position": positions, "normal": normals}, triangles)
