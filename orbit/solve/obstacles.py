"""How far the camera can back away from the centre before it meets an obstacle."""

from collections.abc import Generator, Sequence

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object, Scene
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...common import progress
from ...common.blender import bulk, sampling
from ...common.blender.dependencies import Inputs
from ...common.maths.arrays import Floats, bounds, transform_points
from ..rig import subject
from ..settings import settings_of

# The search starts this share of the way out, because the centre may lie on a surface.
_START = 0.01
_SAMPLES_PER_STEP = 200
_MOST_TREES_PER_MESH = 64


def objects_of(camera: Object, scene: Scene) -> list[Object]:
    """The obstacles. A subject that is in their collection is not in its own way."""
    collection = settings_of(camera).avoid
    if not collection:
        return []
    tracked = set(subject.parts(subject.targets(camera), scene))
    return [obj for obj in collection.all_objects if subject.has_shape(obj) and obj not in tracked]


class _TriangleMesh:
    """A mesh's triangles, and search trees over them that are built when first needed."""

    def __init__(self, mesh: Mesh, vertices: Floats) -> None:
        self.vertices = vertices
        self.triangles = bulk.array(mesh.loop_triangles, "vertices", 3, np.intc)
        low, high = bounds(vertices)
        self.middle, self.half = (low + high) / 2, (high - low) / 2
        self._trees: dict[bytes, BVHTree] = {}

    def tree(self, stretch: Floats) -> BVHTree:
        # Distances are true only in a tree that has the uneven part of the scale built in.
        key = (stretch.round(4) + 0.0).tobytes()
        if key not in self._trees:
            if len(self._trees) == _MOST_TREES_PER_MESH:
                del self._trees[next(iter(self._trees))]
            points = (self.vertices @ stretch.T).tolist()
            self._trees[key] = BVHTree.FromPolygons(
                points, self.triangles.tolist(), all_triangles=True
            )
        return self._trees[key]


class _Snapshot:
    """Obstacles as they stand at one moment."""

    def __init__(self, shapes: list[_TriangleMesh], matrices: list[Floats]) -> None:
        self._shapes = shapes
        self._matrices = np.array(matrices).reshape(-1, 4, 4)
        linear = self._matrices[:, :3, :3]
        middles = np.array([shape.middle for shape in shapes]).reshape(-1, 3, 1)
        halves = np.array([shape.half for shape in shapes]).reshape(-1, 3, 1)
        self._middles = (linear @ middles)[..., 0] + self._matrices[:, :3, 3]
        self._radii = np.linalg.norm((np.abs(linear) @ halves)[..., 0], axis=1)
        self._spaces: dict[int, tuple[Floats, Floats]] = {}

    def free_share(self, start: Floats, end: Floats, slope: float, share: float) -> float:
        """How much of a cone from `start` to `end` is clear, up to `share`."""
        if not self._shapes:
            return share
        line = end - start
        offsets = self._middles - start
        along = (offsets @ line / max(line @ line, 1e-30)).clip(0, 1)
        gaps = np.linalg.norm(offsets - along[:, None] * line, axis=1) - self._radii
        near = np.flatnonzero(gaps <= slope * np.linalg.norm(line))
        for index in near[np.argsort(along[near])].tolist():
            to_tree, stretch = self._space(index)
            a, b = map(Vector, transform_points(to_tree, np.array((start, end))).tolist())
            share = _sphere_trace(self._shapes[index].tree(stretch), a, b - a, slope, share)
        return share

    def _space(self, index: int) -> tuple[Floats, Floats]:
        if index not in self._spaces:
            matrix = self._matrices[index]
            turn, stretch = np.linalg.qr(matrix[:3, :3])
            signs = np.where(np.diag(stretch) < 0, -1, 1)
            turn, stretch = turn * signs, stretch * signs[:, None]
            scale = np.abs(stretch).max()
            to_tree = np.eye(4)
            to_tree[:3, :3] = turn.T / scale
            to_tree[:3, 3] = -to_tree[:3, :3] @ matrix[:3, 3]
            self._spaces[index] = to_tree, stretch / scale
        return self._spaces[index]


def _sphere_trace(tree: BVHTree, start: Vector, line: Vector, slope: float, limit: float) -> float:
    """Step along the cone, each time by the distance to the nearest surface."""
    length, share = line.length, _START
    while share < limit and length:
        clear = tree.find_nearest(start + line * share, length * (limit - share + slope))[3]
        if clear is None:
            break
        spare = clear / length - slope * share
        if spare < 0.2 * slope * share:
            return share
        share += spare / (1 + slope)
    return limit


class _ObstacleReader:
    """Reads obstacles frame after frame, and reuses the trees of meshes that have not changed."""

    def __init__(self) -> None:
        self._rigid: dict[int, _TriangleMesh] = {}
        self._last: list[_TriangleMesh] = []

    def snapshot(self, depsgraph: Depsgraph, objects: set[Object]) -> _Snapshot:
        shapes: list[_TriangleMesh] = []
        matrices = []
        shared: dict[int, _TriangleMesh] = {}
        for obj, matrix, rigid in subject.instances(depsgraph, objects):
            if not isinstance(obj.data, bpy.types.Mesh) or not matrix[:3, :3].any():
                continue
            cache = self._rigid if rigid else shared
            key = subject.geometry_key(obj, rigid)
            if shape := cache.get(key) or self._shape(obj, len(shapes)):
                cache[key] = shape
                shapes.append(shape)
                matrices.append(matrix)
        self._last = shapes
        return _Snapshot(shapes, matrices)

    def _shape(self, obj: Object, place: int) -> _TriangleMesh | None:
        mesh = subject.mesh_of(obj)
        if not mesh.polygons:
            return None
        vertices = bulk.positions(mesh)
        if place < len(self._last) and np.array_equal(self._last[place].vertices, vertices):
            return self._last[place]
        return _TriangleMesh(mesh, vertices)


def free_shares(
    scene: Scene,
    objects: list[Object],
    frames: Sequence[float],
    lines: tuple[Floats, Floats],
    slopes: Floats,
    *,
    at_once: bool,
) -> Generator[None, None, Floats]:
    """For each frame, the share of the line from centre to eye that has a clear cone around it."""
    starts, ends = lines
    moving = {obj for obj in objects if Inputs([obj], with_shapes=False).changes_with_time}
    static = set(objects) - moving
    shares = np.ones(len(frames))
    halfway = (0.3 if moving else 1) if static else 0

    def search(snapshot: _Snapshot, row: int) -> None:
        shares[row] = snapshot.free_share(starts[row], ends[row], slopes[row], shares[row])

    if static:
        found: list[_Snapshot] = []

        def read_once(stage: sampling.Stage) -> sampling.Reader:
            depsgraph = stage.evaluate()
            return lambda: found.append(_ObstacleReader().snapshot(depsgraph, static))

        reading = sampling.visit(scene, static, frames[:1], read_once, at_once=at_once)
        yield from progress.part_in_steps(0, 0, reading)
        for row in range(len(frames)):
            search(found[0], row)
            if row % _SAMPLES_PER_STEP == 0:
                progress.report(halfway * row / len(frames))
                yield
    if moving:
        reader, rows = _ObstacleReader(), iter(range(len(frames)))

        def read_each(stage: sampling.Stage) -> sampling.Reader:
            depsgraph = stage.evaluate()
            return lambda: search(reader.snapshot(depsgraph, moving), next(rows))

        reading = sampling.visit(scene, moving, frames, read_each, at_once=at_once)
        yield from progress.part_in_steps(halfway, 1, reading)
    return shares
