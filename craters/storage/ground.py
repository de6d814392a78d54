"""A ground's evaluated mesh as arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ...common.blender import bulk, current, roles, scratch, state
from ...common.blender.changes import DirtySet
from ...common.maths.arrays import Bools, Floats, Ints, transform_points
from ..model import billboard
from ..model.triangle_mesh import TriangleMesh
from . import diced
from .finder import Finder


def read_mesh(obj: Object, depsgraph: Depsgraph) -> TriangleMesh:
    """The triangles and shading normals of an object, after its modifiers, in its own space."""
    with bulk.evaluated_mesh(obj, depsgraph) as mesh:
        if not len(mesh.polygons):
            nothing = np.empty((0, 3), dtype=np.intc)
            return TriangleMesh(np.empty((0, 3), dtype=np.float32), nothing.ravel(), nothing)
        attributes: Any = mesh.attributes
        by_corner = mesh.normals_domain == "CORNER"
        normals = mesh.corner_normals if by_corner else mesh.vertex_normals
        return TriangleMesh(
            bulk.positions(mesh),
            bulk.array(attributes[".corner_vert"].data, "value", 1, np.intc),
            bulk.array(mesh.loop_triangles, "loops", 3, np.intc),
            None if mesh.normals_domain == "FACE" else bulk.array(normals, "vector", 3),
            by_corner,
        )


def read_uvs(obj: Object, depsgraph: Depsgraph) -> Floats | None:
    """The active UV map, one row per face corner: index it with `TriangleMesh.corners`."""
    with bulk.evaluated_mesh(obj, depsgraph) as mesh:
        layer = mesh.uv_layers.active
        return bulk.array(layer.uv, "vector", 2) if layer else None


class Ground:
    """A ground's evaluated mesh as it is now. All points are in the ground's own space."""

    def __init__(self, obj: Object, mesh: TriangleMesh, rest_positions: Floats | None) -> None:
        self.rest_positions = rest_positions
        self.obj = obj
        self.mesh = mesh
        self.finder = Finder(mesh)
        self._group_weights: dict[str, Floats] = {}

    @property
    def matrix(self) -> Floats:
        return np.array(self.obj.matrix_world, dtype=np.float64)

    @property
    def scale(self) -> float:
        return billboard.mean_scale(self.matrix)

    @property
    def stretch(self) -> Floats | None:
        """The uneven part of the scale (3, 3), after which craters are round, if there is one."""
        linear = self.matrix[:3, :3] / self.scale
        squares, axes = np.linalg.eigh(linear.T @ linear)
        if np.allclose(squares, 1, atol=1e-4):
            return None
        return (axes * np.sqrt(squares)) @ axes.T

    def to_local(self, points: Floats) -> Floats:
        return transform_points(np.linalg.inv(self.matrix), points)

    def to_world(self, points: Floats) -> Floats:
        return transform_points(self.matrix, points)

    def cast(self, origins: Floats, directions: Floats) -> tuple[Bools, Ints, Floats]:
        """`Finder.cast`, of rays in world space."""
        local = directions @ np.linalg.inv(self.matrix[:3, :3]).T
        return self.finder.cast(self.to_local(origins), local)

    @cached_property
    def uvs(self) -> Floats | None:
        with _undiced(self.obj) as depsgraph:
            return read_uvs(self.obj, depsgraph)

    def group_weights(self, name: str) -> Floats:
        """A vertex group's weight at each vertex."""
        if name not in self.obj.vertex_groups:
            raise ValueError(f"vertex_group '{name}' is not a vertex group of '{self.obj.name}'")
        if name not in self._group_weights:
            with _undiced(self.obj) as depsgraph:
                self._group_weights[name] = _read_group(self.obj.evaluated_get(depsgraph), name)
        return self._group_weights[name]


@dataclass
class _CacheEntry:
    ground: Ground
    dirty_set: DirtySet
    checksum: int | None


# By `session_uid`: the ground last worked on, which a brush or a slider would read again and again,
# and those whose render data or relief needs them, which are slow to read.
_cache: state.Slot[dict[int, _CacheEntry]] = state.Slot(dict)
_being_read: state.Slot[set[int]] = state.Slot(set)


def of(obj: Object) -> Ground:
    """A ground that can carry craters. This evaluates the scene, so it is not for redraws."""
    if not bulk.is_evaluated(obj, bpy.context.evaluated_depsgraph_get()) or obj.hide_viewport:
        raise ValueError(f"ground '{obj.name}' is disabled, or is not in this view layer")
    matrix = np.array(obj.matrix_world)
    if not (np.isfinite(matrix).all() and billboard.mean_scale(matrix) > 0):
        raise ValueError(f"ground '{obj.name}' has a scale of zero")
    uid, scene = obj.session_uid, current.scene()
    cached = _cache().get(uid)
    if cached and cached.dirty_set.scene_uid != scene.session_uid:
        cached = None
    if cached and uid not in cached.dirty_set.take().geometry:
        return cached.ground
    checksum = diced.bare_checksum(obj, bpy.context.evaluated_depsgraph_get())
    _cache().pop(uid, None)
    parents = (each.parent for each in roles.cached("CRATERS", scene))
    modified = {
        parent.session_uid for parent in parents if parent and diced.is_slow_to_read(parent)
    }
    for other in _cache().keys() - modified:
        del _cache()[other]
    if cached and checksum is not None and checksum == cached.checksum:
        ground = Ground(obj, cached.ground.mesh, cached.ground.rest_positions)
    else:
        with _undiced(obj) as depsgraph:
            ground = Ground(obj, read_mesh(obj, depsgraph), _read_rest_positions(obj, depsgraph))
    _refuse_unusable(ground)
    if cached and cached.ground.mesh.shape == ground.mesh.shape:
        ground.finder = cached.ground.finder
    _cache()[uid] = _CacheEntry(ground, DirtySet(scene), checksum)
    return ground


def last_read(obj: Object) -> TriangleMesh | None:
    """The mesh that `of` last gave, if it is still cached. For redraws."""
    cached = _cache().get(obj.session_uid)
    return cached.ground.mesh if cached else None


def is_being_read(obj: Object) -> bool:
    """Whether a change of this ground comes only from reading it."""
    return obj.session_uid in _being_read()


@contextmanager
def _undiced(obj: Object) -> Iterator[Depsgraph]:
    """The scene evaluated without the ground's relief, into which craters would sink."""
    bpy.context.evaluated_depsgraph_get()
    _being_read().add(obj.session_uid)
    try:
        with diced.suspended(obj):
            yield bpy.context.evaluated_depsgraph_get()
    finally:
        bpy.context.evaluated_depsgraph_get()
        _being_read().clear()


def _read_rest_positions(obj: Object, depsgraph: Depsgraph) -> Floats | None:
    if not obj.add_rest_position_attribute:
        return None
    with bulk.evaluated_mesh(obj, depsgraph) as mesh:
        rest: Any = mesh.attributes.get("rest_position")
        return bulk.array(rest.data, "vector", 3) if rest else None


def _refuse_unusable(ground: Ground) -> None:
    name, mesh = ground.obj.name, ground.mesh
    if not len(mesh.corners):
        raise ValueError(f"ground '{name}' has no faces")
    if not np.isfinite(mesh.positions).all():
        raise ValueError(f"ground '{name}' has vertices that are not finite numbers")
    if not mesh.areas.any():
        raise ValueError(f"ground '{name}' has faces, but they have no area")


def _read_group(evaluated: Object, name: str) -> Floats:
    # Python reaches weights only vertex by vertex. A Displace modifier turns them into positions.
    mesh: Any = bpy.data.meshes.new_from_object(evaluated)
    try:
        with scratch.lone_object(mesh) as (probe, layer):
            if name not in probe.vertex_groups:  # a modifier has dropped it
                return np.zeros(len(mesh.vertices), dtype=np.float32)
            zeros = np.zeros(len(mesh.vertices) * 3, dtype=np.float32)
            bulk.write(mesh.attributes["position"].data, "vector", zeros)
            modifier = probe.modifiers.new("Weights", "DISPLACE")
            modifier.direction, modifier.mid_level, modifier.vertex_group = "X", 0, name
            return bulk.positions(scratch.modified_mesh(probe, layer))[:, 0].copy()
    finally:
        bpy.data.meshes.remove(mesh)
