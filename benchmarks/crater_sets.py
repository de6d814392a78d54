"""Making and changing crater sets, beside Geometry Nodes. Each ends with the scene evaluated."""

import itertools
import math
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from time import process_time

import bpy
import numpy as np
from bpy.types import Node, Object

import harness
from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import jobs
from bl_ext.user_default.perilune.craters.model.random_numbers import WeightedSampler
from bl_ext.user_default.perilune.craters.storage import ground as grounds
from bl_ext.user_default.perilune.craters.storage.finder import Finder
from bl_ext.user_default.perilune.craters.stroke import Stroke
from harness import Row, seconds, sized
from support import scenes

SIZE = 100.0
VERSION = bpy.app.version_string[:3]


def _terrain(cells: int = 0) -> Object:
    """Smooth hills of 2 × cells² triangles, alone in a new file."""
    scenes.reset()
    cells = cells or sized(500, 30)
    ground = scenes.add("grid", size=SIZE, x_subdivisions=cells, y_subdivisions=cells)
    points = np.empty((len(ground.data.vertices), 3), dtype=np.float32)
    ground.data.vertices.foreach_get("co", points.ravel())
    points[:, 2] = 3 * np.sin(points[:, 0] / 7) * np.cos(points[:, 1] / 9)
    ground.data.vertices.foreach_set("co", points.ravel())
    ground.data.shade_smooth()
    _evaluate()
    return ground


def _evaluate() -> None:
    bpy.context.view_layer.update()


class _Peer:
    """Quads of power-law sizes, turned at random and to the ground, by Geometry Nodes."""

    def __init__(self, ground: Object, count: int, *, realized: bool, apart: float = 0) -> None:
        self._tree = tree = bpy.data.node_groups.new("Peer", "GeometryNodeTree")
        tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
        source = self._node("GeometryNodeObjectInfo", Object=ground)
        self._points = points = tree.nodes.new("GeometryNodeDistributePointsOnFaces")
        tree.links.new(source.outputs["Geometry"], points.inputs["Mesh"])
        if apart:
            points.distribute_method = "POISSON"
            points.inputs["Distance Min"].default_value = apart
        points.inputs["Density Max" if apart else "Density"].default_value = count / SIZE**2
        result = points.outputs["Points"]
        if not apart:
            size = self._node("ShaderNodeMath")
            size.operation, size.inputs[1].default_value = "POWER", -0.5
            tree.links.new(self._random(1), size.inputs[0])
            quad = self._node("GeometryNodeMeshGrid", **{"Vertices X": 2, "Vertices Y": 2})
            placed = self._node(
                "GeometryNodeInstanceOnPoints",
                Points=result,
                Instance=quad.outputs[0],
                Rotation=points.outputs["Rotation"],
                Scale=size.outputs[0],
            )
            spin = self._node("ShaderNodeCombineXYZ", Z=self._random(math.tau)).outputs[0]
            turned = self._node(
                "GeometryNodeRotateInstances", Instances=placed.outputs[0], Rotation=spin
            )
            result = turned.outputs[0]
        if realized:
            result = self._node("GeometryNodeRealizeInstances", Geometry=result).outputs[0]
        tree.links.new(result, self._node("NodeGroupOutput").inputs[0])
        self._object = scenes.link("Peer", bpy.data.meshes.new("Peer"))
        self._object.modifiers.new("Peer", "NODES").node_group = tree
        _evaluate()

    def seconds(self, at_least: float) -> float:
        """The time for a new seed. The peer is then removed."""

        def reseed() -> None:
            self._points.inputs["Seed"].default_value += 1
            _evaluate()

        time = seconds(reseed)
        made = self._object.evaluated_get(bpy.context.view_layer.depsgraph).evaluated_geometry()
        cloud = made.pointcloud or made.instances_pointcloud()
        assert len(cloud.points if cloud else made.mesh.polygons) >= at_least
        bpy.data.objects.remove(self._object)
        return time

    def _node(self, kind: str, **inputs: object) -> Node:
        node = self._tree.nodes.new(kind)
        for name, value in inputs.items():
            if isinstance(value, bpy.types.NodeSocket):
                self._tree.links.new(value, node.inputs[name])
            else:
                node.inputs[name].default_value = value
        return node

    def _random(self, greatest: float) -> bpy.types.NodeSocket:
        node = self._node("FunctionNodeRandomValue", Max=greatest, Seed=round(greatest))
        return node.outputs["Value"]


def _scatter_seconds(ground: Object, *, button: bool = False, **settings: object) -> float:
    def clear() -> None:
        for obj in ground.children:
            api.CraterSet(obj).remove()
        grounds._cache.drop()  # so that each repeat reads the ground again
        _evaluate()

    def work() -> None:
        if button:
            bpy.ops.perilune.scatter(**settings)
        else:
            api.scatter(ground, **settings)
        _evaluate()

    time = seconds(work, before=clear)
    assert len(api.CraterSet(ground.children[0])) > 0.2 * settings["count"]
    clear()
    return time


def scattering() -> Iterator[Row]:
    ground, count = _terrain(), sized(1_000_000, 5000)
    work = f"scattering {count:,} on {2 * len(ground.data.polygons):,} triangles"
    ours = _scatter_seconds(ground, count=count)
    realized = _Peer(ground, count, realized=True).seconds(0.9 * count)
    yield Row(work, ours, "Geometry Nodes, realized", realized, faster=2)
    instanced = _Peer(ground, count, realized=False).seconds(0.9 * count)
    yield Row(work, ours, "Geometry Nodes, instanced", instanced)
    yield Row(f"{work}, by the button", _scatter_seconds(ground, button=True, count=count))
    for other in (count // 2, count * 5):
        yield Row(f"scattering {other:,} on the same", _scatter_seconds(ground, count=other))


def new_seed() -> Iterator[Row]:
    ground = _terrain()
    for count in (sized(10_000, 1000), sized(100_000, 2000)):
        craters = api.scatter(ground, count=count)
        ours = seconds(lambda it=craters.settings: setattr(it, "seed", it.seed + 1), 7)
        craters.remove()
        peer = _Peer(ground, count, realized=True).seconds(0.9 * count)
        yield Row(f"a new seed for {count:,}", ours, "Geometry Nodes, realized", peer, faster=2)


def _processor_seconds(work: Callable[[], object]) -> float:
    """The least of several, which other programs disturb least."""
    return min(timeit.repeat(work, timer=process_time, repeat=5, number=1))


def sampling() -> Iterator[Row]:
    for cells in (sized(50, 5), sized(500, 30)):
        yield _sampling(grounds.of(_terrain(cells)).mesh.areas, sized(1_000_000, 5000))


def _sampling(areas: np.ndarray, count: int) -> Row:
    chances = np.random.default_rng(0).random(count)

    def ours() -> np.ndarray:
        return WeightedSampler(areas).pick(chances)

    def plain() -> np.ndarray:
        ends = np.cumsum(areas)
        return np.searchsorted(ends / ends[-1], chances, side="right")

    assert np.array_equal(ours(), plain())
    work = f"picking {count:,} of {len(areas):,} triangles, in processor time"
    return Row(work, _processor_seconds(ours), "`searchsorted`", _processor_seconds(plain))


def nearest() -> Iterator[Row]:
    mesh, point = grounds.of(_terrain()).mesh, np.array([[1.0, 2.0, 3.0]])
    ours = _processor_seconds(lambda: Finder(mesh).nearest(point))
    # Two points always go to the tree of the whole mesh.
    peer = _processor_seconds(lambda: Finder(mesh).nearest(point.repeat(2, axis=0)))
    work = f"the first nearest point on {len(mesh.triangles):,} triangles, in processor time"
    yield Row(work, ours, "a new `BVHTree`", peer)


def no_overlap() -> Iterator[Row]:
    ground, count = _terrain(), sized(1_000_000, 5000)
    # The peer knows one distance only: the mean diameter of ours.
    least = SIZE * math.sqrt(0.1 / count)
    ours = _scatter_seconds(ground, count=count, diameter=(least, SIZE / 10), no_overlap=True)
    peer = _Peer(ground, count, realized=False, apart=2 * least).seconds(0.2 * count)
    work = f"no-overlap scatter, {count:,} candidates"
    yield Row(work, ours, f"Poisson disk on {VERSION}", peer, faster=2)


def files() -> Iterator[Row]:
    count = sized(1_000_000, 50_000)
    craters = api.scatter(_terrain(), count=1)
    with tempfile.TemporaryDirectory() as folder:
        path, sizes = Path(folder) / "craters.blend", []
        for craters.settings.count in (1, count + 1):
            bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False)
            sizes.append(path.stat().st_size)
        yield Row("a crater in the file", (sizes[1] - sizes[0]) / count, at_most=100, unit="B")

        def reopen() -> None:
            bpy.ops.wm.open_mainfile(filepath=str(path))
            _evaluate()
            jobs.finish()

        yield Row(f"opening a file with {count:,} craters", seconds(reopen))


def editing() -> Iterator[Row]:
    for count, cells in ((sized(10_000, 100), sized(80, 10)), (sized(1_000_000, 5000), 0)):
        yield from _editing(_terrain(cells), count)


def _editing(ground: Object, count: int) -> Iterator[Row]:
    craters, among = api.scatter(ground, count=count), f"among {count:,} craters"
    yield Row(f"`add` of one {among}", seconds(lambda: craters.add([1, 2, 3], 1), 5))
    view = api.View.from_camera(scenes.camera((0, -40, 120)))
    stroke, steps = Stroke(ground), itertools.count(500, 12)

    def hits() -> list:
        found = stroke.hits(view, np.array([[next(steps), 500.0]]))
        assert found
        return found

    yield Row(f"the brush's first touch {among}", seconds(hits, 1))
    yield Row(f"a dab of paint {among}", seconds(lambda: stroke.paint(hits(), 30, 5), 9))
    yield Row(f"a dab of the eraser {among}", seconds(lambda: stroke.erase(hits(), 30), 9))

    def lift() -> None:
        ground.data.vertices[0].co.z += 1
        _evaluate()

    yield Row(f"rebinding {count:,} after a vertex moves", seconds(jobs.finish, before=lift))
    ground.modifiers.new("Triangulate", "TRIANGULATE")
    _evaluate()
    yield Row(f"rebinding {count:,} on new faces", seconds(jobs.finish, 1))


def catalogues() -> Iterator[Row]:
    for count in (1000, sized(1_000_000, 2000)):
        with tempfile.TemporaryDirectory() as folder:
            yield from _catalogues(Path(folder) / "craters.csv", count)


def _catalogues(path: Path, count: int) -> Iterator[Row]:
    rows = np.random.default_rng(1).uniform((-89, 0, 1), (89, 360, 20), (count, 3))
    np.savetxt(path, rows, "%.5f", ",", header="lat,lon,diam_km", comments="")
    time = seconds(lambda: api.import_craters(path), 1, scenes.reset)
    yield Row(f"importing {count:,} craters onto a new sphere", time)
    craters = api.scatter(_terrain(), count=count)
    yield Row(f"exporting {count:,} craters", seconds(lambda: api.export_craters(craters, path), 1))
    time = seconds(lambda: bpy.ops.perilune.import_craters(filepath=str(path), on_active=True), 1)
    yield Row(f"importing {count:,} craters onto terrain, by the button", time)


if __name__ == "__main__":
    harness.main(scattering, new_seed, sampling, nearest, no_overlap, files, editing, catalogues)
