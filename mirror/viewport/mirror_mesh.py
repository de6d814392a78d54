"""A mirror's reflecting triangles, in its own space."""

import hashlib
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object
from gpu.types import GPUBatch

from ...common.blender import bulk
from ...common.gpu import gpu_data
from ...common.maths.arrays import Floats, Ints, bounds, unit
from ...common.maths.screen_bounds import Rectangle
from .. import flat_part
from ..flat_part import ReflectingFaces
from ..maths import flat

# The relative error of a coordinate in single precision.
ROUNDING = 2 * float(np.finfo(np.float32).eps)
# The member and the width of each type of attribute that a material can read.
_READABLE = {
    "FLOAT": ("value", 1),
    "FLOAT2": ("vector", 2),
    "FLOAT_VECTOR": ("vector", 3),
    "FLOAT_COLOR": ("color", 4),
    "BYTE_COLOR": ("color", 4),
}


class MirrorMesh:
    def __init__(self, found: ReflectingFaces, slots: Ints) -> None:
        """`slots` holds the material of each face of the whole mesh."""
        self.plane, self.reach, self.unevenness = found.plane, found.reach, found.unevenness
        self.faces, self.slots, self.borders = found.faces, slots, found.borders
        self._points = found.corners.reshape(-1, 3)
        normal = self.plane[:3]
        across = unit(np.cross(normal, np.identity(3)[np.argmin(np.abs(normal))]))
        # Two that lie in the plane, and its normal.
        self.axes = np.array((across, np.cross(normal, across), normal))
        low, high = bounds(self._points @ self.axes[:2].T).tolist()
        self.rectangle = Rectangle(*low, *high)
        # From (u, v, 1) along those axes to a point of the object's space.
        self.from_plane = np.zeros((4, 3))
        self.from_plane[:3], self.from_plane[3, 2] = self.axes.T * (1, 1, -self.plane[3]), 1
        self.outline = np.array([(*low, 1), (high[0], low[1], 1), (*high, 1), (low[0], high[1], 1)])
        self._placed: dict[bytes, tuple[Floats, Floats, float, float]] = {}
        self._digest: bytes | None = None

    @classmethod
    def read(cls, obj: Object, depsgraph: Depsgraph) -> "MirrorMesh | None":
        """None while the mesh has no flat part."""
        with bulk.evaluated_mesh(obj, depsgraph) as mesh:
            found = flat_part.faces_of(obj, mesh)
            return cls(found, _slots(mesh)) if found else None

    def placed(self, matrix: Floats) -> tuple[Floats, Floats, float, float]:
        """In the world: its outline, its plane, the scale along its normal, and its thickness."""
        key = matrix.tobytes()
        if key not in self._placed:
            corners = self.outline @ (matrix @ self.from_plane).T
            plane = flat.transform_plane(matrix, self.plane)
            stretch = abs(float(plane[:3] @ matrix[:3, :3] @ self.plane[:3]))
            magnitude = float((np.abs(corners[:, :3]) @ np.abs(plane[:3])).max())
            thickness = self.unevenness * stretch + ROUNDING * magnitude
            self._placed = {key: (corners, plane, stretch, thickness)}
        return self._placed[key]

    def world_axes(self, matrix: Floats) -> Floats:
        """Its axes in the world, as rows, made square again."""
        across, normal = unit(matrix[:3, :3] @ self.axes[0]), self.placed(matrix)[1][:3]
        return np.array((across, np.cross(normal, across), normal))

    def digest(self, obj: Object, depsgraph: Depsgraph) -> bytes:
        """Of all in the mesh that a material can read."""
        if self._digest is None:
            digest = hashlib.blake2b(self.faces.tobytes() + self.slots.tobytes())
            with bulk.evaluated_mesh(obj, depsgraph) as mesh:
                for attribute in sorted(mesh.attributes, key=lambda each: each.name):
                    if attribute.data_type in _READABLE and not attribute.is_internal:
                        data: Any = attribute
                        digest.update(bulk.array(data.data, *_READABLE[attribute.data_type]))
            self._digest = digest.digest()
        return self._digest

    @cached_property
    def batch(self) -> GPUBatch:
        return gpu_data.batch({"position": self._points})


def _slots(mesh: Any) -> Ints:
    slots = mesh.attributes.get("material_index")
    if slots is None or (slots.domain, slots.data_type) != ("FACE", "INT"):
        return np.zeros(len(mesh.polygons), dtype=np.intc)
    return bulk.array(slots.data, "value", dtype=np.intc).clip(0)
