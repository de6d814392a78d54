"""How the cost of crater sets grows with the scene, and what jobs add to saving and to undo."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import bpy
from bpy.types import Object

import harness
from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import jobs
from harness import Row, seconds, sized
from support import scenes

_GREY = (0.5, 0.5, 0.5)


def _planes(count: int, *, is_shared: bool = False) -> list[Object]:
    """All of one material, in a new file. They have meshes of their own, or share one."""
    scenes.reset()
    objects = [scenes.add("plane", _GREY)]
    mesh = objects[0].data
    for index in range(1, count):
        objects.append(scenes.link(f"Copy {index}", mesh if is_shared else mesh.copy()))
        objects[-1].location = 3 * (index % 100), 3 * (index // 100), 0
    bpy.context.view_layer.update()
    return objects


def _making_seconds(grounds: list[Object]) -> float:
    """The first set is off the clock, because it builds what all the others share."""

    def work(batch: list[Object]) -> None:
        for ground in batch:
            api.scatter(ground, count=100)
        api.update()

    work(grounds[:1])
    return seconds(lambda: work(grounds[1:]), 1)


def making() -> Iterator[Row]:
    few = sized(10, 1)
    short, long = (_making_seconds(_planes(count + 1)) for count in (few, 10 * few))
    yield Row(f"making {10 * few} sets, ready to render", long, f"making {few}", short, within=12)


def among_objects() -> Iterator[Row]:
    few = sized(1000, 10)
    short, long = (_making_seconds(_planes(n, is_shared=True)[:3]) for n in (few, 10 * few))
    yield Row(f"making 2 sets among {10 * few:,} objects", long, f"among {few:,}", short, within=10)


def _saving_seconds(edit: Callable[[], object]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "scene.blend")
        return seconds(lambda: bpy.ops.wm.save_as_mainfile(filepath=path, copy=True), 5, edit)


def _tweak(obj: Object) -> None:
    socket = obj.active_material.node_tree.nodes["Principled BSDF"].inputs["Roughness"]
    socket.default_value = (socket.default_value + 0.07) % 1
    bpy.context.view_layer.update()


def saving_sets() -> Iterator[Row]:
    grounds = _planes(sized(30, 2))
    for ground in grounds:
        api.scatter(ground, count=100)
    api.update()
    plain, tweaked = _saving_seconds(lambda: None), _saving_seconds(lambda: _tweak(grounds[0]))
    work = f"saving after a tweak of the material under {len(grounds)} sets"
    yield Row(work, tweaked, "no tweak", plain, within=2)


def _shot() -> tuple[Object, Object]:
    """A ground and a subject that crosses it, among heavy scenery."""
    scenes.reset()
    cuts = sized(200, 10)
    for index in range(10):
        scenes.add("grid", x_subdivisions=cuts, y_subdivisions=cuts, location=(3 * index, 20, 0))
    ground = scenes.add("grid", _GREY, size=20, x_subdivisions=cuts, y_subdivisions=cuts)
    ground.name = "Ground"
    subject = scenes.add("monkey", _GREY)
    for frame in (1, 250):
        subject.location = frame / 25 - 5, 0, 1
        subject.keyframe_insert("location", frame=frame)
    return ground, subject


def _undo_seconds(edit: Callable[[], object]) -> float:
    """The edit's step is recorded before the jobs run, as it is in a window."""

    def before() -> None:
        api.update()
        bpy.ops.ed.undo_push()
        edit()
        bpy.ops.ed.undo_push()
        api.update()

    def undo() -> None:
        bpy.ops.ed.undo()
        bpy.context.view_layer.update()

    return seconds(undo, 5, before)


def undoing() -> Iterator[Row]:
    def move_key() -> None:
        subject = bpy.data.objects["Suzanne"]
        subject.location.y += 1
        subject.keyframe_insert("location", frame=1)
        bpy.context.view_layer.update()

    def tweak() -> None:
        _tweak(bpy.data.objects["Ground"])

    for name, edit in (("the ground's material", tweak), ("the subject", move_key)):
        _shot()
        plain = _undo_seconds(edit)
        api.scatter(bpy.data.objects["Ground"], count=sized(10_000, 100))
        api.orbit(bpy.data.objects["Suzanne"], damping=0.5)
        work = f"undoing an edit of {name}"
        yield Row(work, _undo_seconds(edit), "no craters or rig", plain, within=1.3)


def slices() -> Iterator[Row]:
    ground, subject = _shot()
    api.scatter(ground, count=sized(100_000, 100))
    api.orbit(subject, damping=0.5)
    api.mirror(scenes.add("plane", _GREY))
    times = []
    while jobs.any_pending():
        times.append(seconds(lambda: jobs.advance(0.02), 1))
    yield Row("the longest slice of the jobs that follow all three tools", max(times), at_most=0.05)


if __name__ == "__main__":
    harness.main(making, among_objects, saving_sets, undoing, slices)
