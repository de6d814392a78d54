"""A ground's evaluated mesh as arrays, and the points on it that are nearest or under a ray."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object
from mathutils.bvhtree import BVHTree

from ...core.arrays import Bools, Floats, Ints
from ...core.surface import Surface
from .. import current
from ..changes import Inbox


@contextmanager
def evaluated_mesh(obj: Object, depsgraph: Depsgraph) -> Iterator[Mesh]:
    evaluated = obj.evaluated_get(depsgraph)
    try:
        yield evaluated.to_mesh()
    finally:
        evaluated.to_mesh_clear()


def read_surface(obj: Object, depsgraph: Depsgraph) -> Surface:
    """The triangles and shading normals of an object, after its modifiers, in its own space."""
    with evaluated_mesh(obj, depsgraph) as mesh:
        if not len(mesh.polygons):
            nothing = np.empty((0, 3), dtype=np.int32)
            return Surface(np.empty((0, 3), dtype=np.float32), nothing.ravel(), nothing)
        attributes: Any = mesh.attributes
        by_corner = mesh.normals_domain == "CORNER"
        normals = mesh.corner_normals if by_corner else mesh.vertex_normals
        return Surface(
            _array(attributes["position"].data, "vector", 3, np.float32),
            _array(attributes[".corner_vert"].data, "value", 1, np.int32).ravel(),
            _array(mesh.loop_triangles, "loops", 3, np.int32),
            None if mesh.normals_domain == "FACE" else _array(normals, "vector", 3, np.float32),
            by_corner,
        )


def read_uvs(obj: Object, depsgraph: Depsgraph) -> Floats | None:
    """The active UV map, one row per face corner: index it with `Surface.corners`."""
    with evaluated_mesh(obj, depsgraph) as mesh:
        layer = mesh.uv_layers.active
        return _array(layer.uv, "vector", 2, np.float32) if layer else None


class Ground:
    """A ground's surface as it is now. All points are in the ground's own space."""

    def __init__(self, obj: Object, depsgraph: Depsgraph) -> None:
        self.surface = read_surface(obj, depsgraph)
        self._uid = obj.session_uid
        self._inbox = Inbox(current.scene())

    def is_current(self, obj: Object) -> bool:
        return (
            self._uid == obj.session_uid
            and self._inbox.scene_uid == current.scene().session_uid
            and self._uid not in self._inbox.take().geometry
        )

    def nearest(self, points: Floats) -> tuple[Ints, Floats]:
        """The triangles and weights of the nearest points on the surface."""
        _, triangles, weights = self._seats(map(self._tree.find_nearest, points.tolist()))
        return triangles, weights

    def cast(self, origins: Floats, directions: Floats) -> tuple[Bools, Ints, Floats]:
        """Which rays hit the surface, and the triangles and weights where those do."""
        return self._seats(map(self._tree.ray_cast, origins.tolist(), directions.tolist()))

    @cached_property
    def _tree(self) -> Any:
        positions, triangles = self.surface.positions.tolist(), self.surface.triangles.tolist()
        return BVHTree.FromPolygons(positions, triangles, all_triangles=True)

    def _seats(self, answers: Iterator[Any]) -> tuple[Bools, Ints, Floats]:
        # Blender's tree takes one question at a time.
        rows = np.fromiter(
            ((*point, index) if point else (0, 0, 0, -1) for point, _, index, _ in answers),
            dtype=(np.float64, 4),
        )
        hit = rows[:, 3] >= 0
        triangles = rows[hit, 3].astype(np.int32)
        return hit, triangles, self.surface.weights_of(triangles, rows[hit, :3])


_latest: list[Ground] = []


def of(obj: Object) -> Ground:
    """A ground, read afresh only if it has changed. This evaluates the scene: not for redraws."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    if not (_latest and _latest[0].is_current(obj)):
        _latest[:] = [Ground(obj, depsgraph)]
    return _latest[0]


def forget() -> None:
    _latest.clear()


def _array(collection: Any, name: str, width: int, dtype: type) -> Any:
    array: Any = np.empty((len(collection), width), dtype=dtype)
    collection.foreach_get(name, array.ravel())
    return array
