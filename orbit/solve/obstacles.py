"""Reads the obstacles over the whole shot, so that rays can be cast at them on any frame."""

import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...common import progress
from ...common.blender import bulk, sampling
from ...common.blender.dependencies import Inputs
from ...common.maths.arrays import Floats, Ints, bounds, transform_points
from ..rig import subject
from ..settings import settings_of
from . import ray_casting
from .ray_casting import RAYS_A_STEP, Layout, Patch

# Still meshes of up to this many triangles are joined, up to a total, since few trees are quicker.
_SMALL, _MOST_JOINED = 2000, 1_000_000
# A deforming mesh is kept for every frame. It is coarsened to this many triangles over the shot,
# but to no fewer than the second number on a frame.
_MOST_DEFORMED, _COARSEST = 2_000_000, 500
_STEP_SECONDS = 0.01


def objects_of(camera: Object, scene: Scene) -> list[Object]:
    """The obstacles. A subject that is in their collection is not in its own way."""
    collection = settings_of(camera).avoid
    if not collection:
        return []
    tracked = set(subject.family(subject.targets(camera), scene))
    return [obj for obj in collection.all_objects if subject.has_shape(obj) and obj not in tracked]


@dataclass(eq=False)
class _Mesh:
    vertices: Floats
    triangles: Ints
    patches: list[Patch] | None = None


Placed = list[tuple[_Mesh, Floats]]


class Obstacles:
    """Those that stand still, and for each frame those that do not, if there are any."""

    def __init__(self, still: Layout, moving: list[Layout]) -> None:
        self._still, self._moving = still, moving
        self._stepped = time.perf_counter()

    def cast(self, rows: Ints, starts: Floats, ends: Floats) -> Generator[None, None, Floats]:
        """The share of each line that is clear on its frame, or infinity if all of it is."""
        shares = np.full(len(rows), np.inf)
        steps = np.arange(0, len(rows), RAYS_A_STEP)
        batches = [(self._still, batch) for batch in _slices(steps)]
        if self._moving:
            firsts = np.union1d(steps, np.flatnonzero(np.diff(rows)) + 1)
            batches += [(self._moving[rows[batch.start]], batch) for batch in _slices(firsts)]
        for layout, batch in batches:
            for _ in layout.cast(starts[batch], ends[batch], shares[batch]):
                if time.perf_counter() - self._stepped > _STEP_SECONDS:
                    yield
                    self._stepped = time.perf_counter()
        return shares


def _slices(firsts: Ints) -> list[slice]:
    return list(map(slice, firsts, [*firsts[1:], None]))


def read(
    scene: Scene, objects: list[Object], frames: Sequence[float], *, at_once: bool
) -> Generator[None, None, Obstacles]:
    moving = set()
    for obj in objects:
        if Inputs([obj], with_shapes=False).changes_with_time:
            moving.add(obj)
        yield
    still = [obj for obj in objects if obj not in moving]
    halfway = 0.2 if moving else 1
    reading = _sample(scene, still, frames[:1], at_once)
    (placed,) = (yield from progress.part_in_steps(0, halfway, reading)) or ([],)
    fixed = yield from _layout((yield from _joined(placed)))
    reading = _sample(scene, [obj for obj in objects if obj in moving], frames, at_once)
    layouts = []
    for placed in (yield from progress.part_in_steps(halfway, 1, reading)):
        layouts.append((yield from _layout(placed)))
        yield
    return Obstacles(fixed, layouts)


def _sample(
    scene: Scene, objects: list[Object], frames: Sequence[float], at_once: bool
) -> Generator[None, None, list[Placed]]:
    found: list[Placed] = []
    reader, wanted = _Reader(len(frames)), set(objects)

    def setup(stage: sampling.Stage) -> sampling.Reader:
        depsgraph = stage.evaluate()
        return lambda: found.append(reader.placed(depsgraph, wanted))

    if objects:
        yield from sampling.visit(scene, objects, frames, setup, at_once=at_once)
    return found


def _joined(placed: Placed) -> Generator[None, None, Placed]:
    kept, vertices, triangles, count, total = [], [], [], 0, 0
    for mesh, matrix in placed:
        if len(mesh.triangles) > _SMALL or total > _MOST_JOINED:
            kept.append((mesh, matrix))
            continue
        vertices.append(transform_points(matrix, mesh.vertices))
        triangles.append(mesh.triangles + count)
        count, total = count + len(mesh.vertices), total + len(mesh.triangles)
        yield
    if vertices:
        kept.append((_Mesh(np.concatenate(vertices), np.concatenate(triangles)), np.eye(4)))
    return kept


def _layout(placed: Placed) -> Generator[None, None, Layout]:
    for mesh, _ in placed:
        if mesh.patches is None:
            mesh.patches = yield from ray_casting.patches(mesh.vertices, mesh.triangles)
    return Layout([(patch, matrix) for mesh, matrix in placed for patch in mesh.patches or ()])


class _Reader:
    """Reads obstacles frame after frame, and shares the meshes that have not changed."""

    def __init__(self, frames: int) -> None:
        self._most = max(_MOST_DEFORMED // frames, _COARSEST)
        self._rigid: dict[int, _Mesh] = {}
        # The vertices that were last read at each place in the order of instances, and their mesh.
        self._last: dict[int, tuple[Floats, _Mesh]] = {}

    def placed(self, depsgraph: Depsgraph, objects: set[Object]) -> Placed:
        found: Placed = []
        shared: dict[int, _Mesh] = {}
        for obj, matrix, rigid, _ in subject.instances(depsgraph, objects):
            if not isinstance(obj.data, bpy.types.Mesh):
                continue
            cache = self._rigid if rigid else shared
            key = subject.geometry_key(obj, rigid)
            if mesh := cache.get(key) or self._mesh(obj, len(found)):
                cache[key] = mesh
                found.append((mesh, matrix))
        return found

    def _mesh(self, obj: Object, place: int) -> _Mesh | None:
        data = subject.mesh_of(obj)
        if not data.polygons:
            return None
        vertices, last = bulk.positions(data), self._last.get(place)
        if last and np.array_equal(last[0], vertices):
            return last[1]
        mesh = _Mesh(vertices, bulk.array(data.loop_triangles, "vertices", 3, np.intc))
        if last and len(mesh.triangles) > self._most:
            mesh = _coarsened(mesh, self._most)
        self._last[place] = vertices, mesh
        return mesh


def _coarsened(mesh: _Mesh, count: int) -> _Mesh:
    """About `count` triangles, by merging the vertices in each cell of a grid."""
    a, b, c = mesh.vertices[mesh.triangles[:: len(mesh.triangles) // count]].swapaxes(0, 1)
    area = np.linalg.norm(np.cross(b - a, c - a), axis=1).mean() / 2 * len(mesh.triangles)
    low, high = bounds(mesh.vertices)
    cell = max((2 * area / count) ** 0.5, 1e-5 * (high - low).max(), 1e-30)
    cells = ((mesh.vertices - low) / cell).astype(np.int64) @ (1, 1 << 20, 1 << 40)
    _, kept, merged = np.unique(cells, return_index=True, return_inverse=True)
    triangles = merged[mesh.triangles].astype(np.intc)
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    return _Mesh(mesh.vertices[kept], triangles) if len(triangles) else mesh
