"""Mirrors in a real window, beside Solid shading alone and EEVEE with a plane probe."""

import importlib
import math
import statistics
import time
import types
from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import Object

import harness
from bl_ext.user_default.perilune import api
from harness import Row, seconds, sized
from support import mirrors, scenes
from support.window import Window

SIDE = 20.0
PACKAGE = "bl_ext.user_default.perilune"


def _window() -> Window:
    return Window(size=(sized(1600, 640), sized(900, 480)))


def _stage() -> Object:
    scenes.reset()
    floor = scenes.add("plane", (0.8, 0.8, 0.8), size=1.5 * SIDE)
    scenes.sun((1, -2, 0.5))
    scenes.look((SIDE * 0.5, -SIDE * 1.1, SIDE * 0.45))
    return floor


def _balls(count: int, segments: int) -> None:
    """Objects with a mesh each, of segments × (segments − 2) triangles."""
    _stage()
    across = math.ceil(math.sqrt(count))
    radius = 0.35 * SIDE / across
    shape = {"segments": segments, "ring_count": segments // 2, "radius": radius}
    source = scenes.add("uv_sphere", (0.8, 0.3, 0.1), **shape)
    source.data.shade_smooth()
    for index in range(count):
        ball = scenes.link("Ball", source.data.copy())
        ball.location = (*((np.array(divmod(index, across)) + 0.5) / across - 0.5) * SIDE, radius)
    bpy.data.objects.remove(source)
    bpy.context.scene.objects[-count // 2 - across // 2].name = "Mover"


def _instances(count: int) -> None:
    _stage()
    cells = round(math.sqrt(count)) - 1
    grid = scenes.add("grid", size=SIDE, x_subdivisions=cells, y_subdivisions=cells)
    grid.location.z = SIDE / cells
    mirrors.instances_on(grid, radius=0.35 * SIDE / cells, subdivisions=1)
    scenes.add("cube", location=(0, 0, 3)).name = "Mover"


def _character(triangles: int) -> None:
    """A tall smooth body that an armature bends to and fro."""
    _stage()
    segments = round(math.sqrt(triangles))
    body = scenes.add("uv_sphere", (0.8, 0.3, 0.1), segments=segments, ring_count=segments // 2 + 1)
    body.data.shade_smooth()
    body.scale, body.location.z = (1.5, 1.5, 3), 3.2
    group = body.vertex_groups.new(name="Bone")
    for vertex in body.data.vertices:
        group.add([vertex.index], (vertex.co.z + 1) / 2, "REPLACE")
    bpy.ops.object.armature_add()
    rig = body.modifiers.new("Armature", "ARMATURE").object = bpy.context.view_layer.objects.active
    bone = rig.pose.bones["Bone"]
    for frame, lean in ((1, -0.3), (100, 0.3)):
        bone.rotation_quaternion = 1, lean, 0, 0
        bone.keyframe_insert("rotation_quaternion", frame=frame)


def _make_mirror() -> None:
    api.mirror(bpy.data.objects["Plane"])


def _to_eevee() -> None:
    floor = bpy.data.objects["Plane"]
    api.get(floor).remove()
    shader = floor.active_material.node_tree.nodes["Principled BSDF"].inputs
    shader["Metallic"].default_value, shader["Roughness"].default_value = 1, 0.1
    probe = scenes.link("Probe", bpy.data.lightprobes.new("Probe", "PLANE"))
    probe.scale, probe.location.z = (SIDE, SIDE, 1), 0.02
    bpy.context.scene.eevee.use_raytracing = True
    scenes.viewport()[2].shading.type = "RENDERED"


def _first_frame_seconds() -> float:
    """From the click until the picture, with Solid shading's own data already drawn."""
    harness.redraw()
    start = time.perf_counter()
    _make_mirror()
    harness.redraw()
    return time.perf_counter() - start


def _first_eevee_frame_seconds(window: Window) -> float:
    """Until the end of the first redraw that leaves no shader to compile."""
    start = time.perf_counter()
    window.run(_to_eevee)
    quiet: list[float] = []
    while len(quiet) < 3:  # between two shaders, nothing is compiling for a moment
        quiet = [] if window.run(harness.is_compiling) else [*quiet, time.perf_counter()]
    return quiet[0] - start


def _playback_seconds() -> float:
    def step() -> None:
        bpy.context.scene.frame_set(bpy.context.scene.frame_current + 1)
        harness.redraw()

    seconds(step, 2)
    return seconds(step, 9)


def _python_cost(is_moving: bool) -> tuple[float, int]:
    """The main thread's time in the pass, and its draw calls, for a redraw.

    A software renderer shades vertices inside the call that draws them, so the scene's batches are
    swapped for ones that draw nothing. Every other call to the driver is made and timed.
    """
    passes = importlib.import_module(f"{PACKAGE}.common.gpu.passes").PASSES
    counts = importlib.import_module(f"{PACKAGE}.common.solid.counts").counts()
    mesh_type = importlib.import_module(f"{PACKAGE}.common.solid.meshes").UploadedMesh
    mirror_pass, batch, times = passes["Mirror"], mesh_type.batch, []
    idle = types.SimpleNamespace(draw_instanced=lambda shader, instance_count: None)

    def timed(frame: object) -> None:
        counts.clear()
        start = time.thread_time()
        mirror_pass.draw(frame)
        times.append(time.thread_time() - start)

    passes["Mirror"] = mirror_pass._replace(draw=timed)
    mesh_type.batch = lambda mesh: batch(mesh) and idle
    try:
        for _ in range(7):
            if is_moving:
                bpy.data.objects["Mover"].location.z += 0.05
                bpy.context.view_layer.update()
            scenes.viewport()[2].region_3d.view_distance *= 1.001
            harness.redraw()
    finally:
        passes["Mirror"], mesh_type.batch = mirror_pass, batch
    return statistics.median(times), counts["draw calls"]


def _require_reflection(window: Window) -> None:
    """The balls are orange and the floor is grey, so a reflection adds orange."""

    def hide_floor(hidden: bool) -> None:
        bpy.data.objects["Plane"].hide_set(hidden)

    oranges = []
    for hidden in (True, False):
        window.run(hide_floor, hidden)
        picture = window.screenshot()
        oranges.append(picture[..., 0] > picture[..., 2] + 0.08)
    assert (oranges[1] & ~mirrors.grown(oranges[0])).sum() > 50, "nothing is reflected"


def orbiting() -> Iterator[Row]:
    for count, segments in ((sized(100, 4), sized(64, 12)), (sized(2500, 9), sized(32, 12))):
        work = f"{count:,} objects, {count * segments * (segments - 2):,} triangles"
        with _window() as window:
            window.run(_balls, count, segments)
            solid = window.run(harness.orbiting_frame_seconds)
            first = window.run(_first_frame_seconds)
            polished = window.run(harness.orbiting_frame_seconds)
            _require_reflection(window)
            eevee_first = _first_eevee_frame_seconds(window)
            eevee = window.run(harness.orbiting_frame_seconds, 5)
            _require_reflection(window)
        yield Row(f"orbit over a mirror, {work}", polished, "EEVEE", eevee, faster=4)
        yield Row("the same", polished, "Solid alone", solid, within=1.2)
        yield Row(f"first mirror frame, {work}", first, "EEVEE", eevee_first, faster=5)


def many_objects() -> Iterator[Row]:
    objects, instances = sized(10_000, 100), sized(100_000, 400)
    cases = (
        (f"{objects:,} distinct objects", _balls, (objects, 8)),
        (f"{instances:,} instances", _instances, (instances,)),
    )
    with _window() as window:
        for name, build, arguments in cases:
            window.run(build, *arguments)
            yield Row(f"first mirror frame, {name}", window.run(_first_frame_seconds))
            python, calls = window.run(_python_cost, False)
            yield Row(f"mirror's draw calls a redraw, {name}", calls, at_most=50, unit="calls")
            yield Row(f"mirror's Python a redraw, {name}", python, at_most=0.002)
            yield Row(
                "the same, one object moving", window.run(_python_cost, True)[0], at_most=0.004
            )


def playback() -> Iterator[Row]:
    triangles = sized(100_000, 400)
    with _window() as window:
        window.run(_character, triangles)
        solid = window.run(_playback_seconds)
        window.run(_make_mirror)
        ours = window.run(_playback_seconds)
        _require_reflection(window)
    work = f"playback over a mirror, {triangles:,} deforming triangles"
    yield Row(work, ours, "Solid alone", solid, within=1.5)


def _ripple() -> None:
    floor = bpy.data.objects["Plane"]
    mirrors.add_puddles(floor)
    mirrors.add_ripples(floor)
    api.mirror(floor, preset="MATERIAL")


def _bake_seconds() -> float:
    """The job that follows an edit of the material."""
    mirrors.principled(bpy.data.objects["Plane"])["IOR"].default_value = 1.33
    bpy.context.view_layer.update()
    harness.redraw()
    start = time.perf_counter()
    api.update()
    return time.perf_counter() - start


def own_finish() -> Iterator[Row]:
    with _window() as window:
        window.run(_balls, sized(100, 4), sized(64, 12))
        solid = window.run(harness.orbiting_frame_seconds)
        window.run(_ripple)
        yield Row("preview a rippled, puddled material after an edit", window.run(_bake_seconds))
        ours = window.run(harness.orbiting_frame_seconds)
    yield Row("orbit over that material", ours, "Solid alone", solid)


def making() -> Iterator[Row]:
    ways = {
        "button": lambda: bpy.ops.perilune.mirror(),
        "api": lambda: api.mirror(bpy.context.object),
    }
    for cells in (1, sized(500, 20)):
        for name, make in ways.items():

            def fresh_floor(cells: int = cells) -> None:
                scenes.reset()
                scenes.add("grid", x_subdivisions=cells, y_subdivisions=cells)

            work = f"make a mirror of {2 * cells**2:,} triangles ({name})"
            yield Row(work, seconds(make, before=fresh_floor))


if __name__ == "__main__":
    harness.main(orbiting, many_objects, playback, own_finish, making)
