"""What it costs to carry craters and mirrors into renders and glTF."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import bpy
import numpy as np

import harness
import scratch_profile
from bl_ext.user_default.perilune import api
from harness import Row, seconds, sized
from support import pictures, rendering, scenes


def _size() -> tuple[int, int]:
    return sized(960, 48), sized(540, 27)


def _cratered(count: int) -> api.CraterSet:
    scenes.reset()
    ground = rendering.hills(size=100, cuts=sized(200, 16))
    rendering.matte(ground)
    rendering.from_above(100)
    return api.scatter(ground, count=count, diameter=(30 / count**0.5, 15))


def node_building() -> Iterator[Row]:
    _cratered(1000)
    yield Row("building the craters' render nodes, first in a process", seconds(api.update, 1))
    yield Row("the same in a further file", seconds(api.update, before=lambda: _cratered(1000)))
    craters = _cratered(sized(1_000_000, 1000))
    api.update()
    touch = craters.object.update_tag
    yield Row(f"checking them, {len(craters):,} craters", seconds(api.update, before=touch))


def _moon(count: int) -> api.CraterSet:
    scenes.reset()
    ground = scenes.add("ico_sphere", subdivisions=sized(7, 3), radius=28)
    ground.data.shade_smooth()
    rendering.matte(ground)
    scenes.camera((0, -95, 0))
    scenes.sun((1, -1, 0.3), 4)
    return api.scatter(ground, count=count, diameter=(30 / count**0.5, 15))


def _frames(
    name: str, craters: api.CraterSet, engine: str, size: tuple[int, int], within: float | None
) -> Iterator[Row]:
    """Bare, flat and raised in turn, so that a slow spell of the machine falls on all alike."""
    times: dict[str, list[float]] = {"bare": [], "flat": [], "relief": []}
    craters.settings.viewport_faces = 1000  # they take no part in a render
    for _ in range(sized(3 if within else 1, 1)):
        for kind, taken in times.items():
            craters.object.hide_render, craters.settings.relief = kind == "bare", kind == "relief"
            if engine != "CYCLES":  # it compiles its shaders once
                pictures.render(engine, (16, 16), samples=1)
            rendering.resolution(*size)
            api.update()
            samples = sized(16 if engine == "CYCLES" else 4, 1)
            taken.append(seconds(partial(pictures.render, engine, size, samples), 1))
    bare = statistics.median(times.pop("bare"))
    for kind, taken in times.items():
        work = f"{name}, {len(craters):,} craters, {kind}"
        yield Row(work, statistics.median(taken), "bare ground", bare, within=within)


def cycles_frames() -> Iterator[Row]:
    for name, make in (("hills", _cratered), ("sphere", _moon)):
        for count in (sized(10_000, 100), sized(100_000, 200), sized(1_000_000, 300)):
            yield from _frames(f"Cycles, {name}", make(count), "CYCLES", _size(), 2)


def other_frames() -> Iterator[Row]:
    count, full = sized(100_000, 200), (sized(1920, 48), sized(1080, 27))
    yield from _frames("Cycles, 1920 × 1080", _cratered(count), "CYCLES", full, None)
    yield from _frames("EEVEE, 4 samples", _cratered(count), pictures.EEVEE, _size(), None)


def _render_alone(path: Path) -> tuple[float, float]:
    """The seconds and the peak megabytes of a render in a Blender of its own."""
    script = (
        "import bpy, sys, time; bpy.ops.wm.open_mainfile(filepath=sys.argv[1]);"
        "start = time.perf_counter(); bpy.ops.render.render();"
        "taken = time.perf_counter() - start;"
        "print('=', taken, open('/proc/self/status').read().split('VmHWM:')[1])"
    )
    command, clean = [sys.executable, "-c", script, path], scratch_profile.CLEAN_ENVIRONMENT
    output = subprocess.run(command, env=clean, capture_output=True, text=True, check=True).stdout
    taken, kilobytes = output.rpartition("=")[2].split()[:2]
    return float(taken), float(kilobytes) / 1024


def evenly_displaced() -> Iterator[Row]:
    """Beside a grid that is as fine everywhere as the picture needs it at its nearest."""
    size = _size()
    for name, eye in (("from above", None), ("at a slant", (0, -60, 45))):
        craters = _cratered(sized(100_000, 200))
        craters.settings.relief, craters.settings.viewport_faces = True, 1000
        ground, pixel = craters.ground, 100 / size[0]
        if eye:
            camera = scenes.camera(eye, (0, 0, 0))
            hit = ground.ray_cast(eye, api.View.from_camera(camera, size).rays([(0.5, 0)])[1][0])[1]
            pixel = (hit - camera.location).length * 36 / 50 / size[0]
        pictures.render("CYCLES", (16, 16), samples=sized(16, 1))
        rendering.resolution(*size)
        with tempfile.TemporaryDirectory() as folder:
            paths = Path(folder) / "diced.blend", Path(folder) / "even.blend"
            bpy.ops.wm.save_as_mainfile(filepath=str(paths[0]), copy=True)
            side = round(100 / pixel)
            even = rendering.hills(size=100, cuts=side)
            points = craters.surface(rendering.points_of(even.data))
            even.data.vertices.foreach_set("co", points.astype("f").ravel())
            rendering.matte(even)
            craters.remove()
            bpy.data.objects.remove(ground)
            bpy.ops.wm.save_as_mainfile(filepath=str(paths[1]), copy=True)
            (ours, our_memory), (theirs, their_memory) = map(_render_alone, paths)
        peer = f"a ready {side:,}² grid"
        yield Row(f"Cycles, relief {name}", ours, peer, theirs)
        yield Row("its peak memory", our_memory, peer, their_memory, unit="MB")


def raising() -> Iterator[Row]:
    for count in (sized(10_000, 100), sized(1_000_000, 300)):
        craters = _cratered(count)
        api.update()

        def switch_on(craters: api.CraterSet = craters) -> None:
            craters.settings.relief = True
            api.update()

        yield Row(f"turning Relief on, {count:,} craters", seconds(switch_on, 1))
        points = np.random.default_rng(0).uniform(-50, 50, (sized(100_000, 100), 3)) * (1, 1, 0)
        asked = partial(craters.surface, points)
        yield Row(f"`surface` of {len(points):,} points, {count:,} craters", seconds(asked, 1))


def mirror_nodes() -> Iterator[Row]:
    floor = scenes.add("plane", (0.5, 0.5, 0.5))
    api.mirror(floor)

    def edit() -> None:
        floor.active_material.roughness *= 0.9
        api.update()

    yield Row("following an edit of a mirror's material", seconds(edit))


def gltf() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path, size = Path(folder) / "shot.glb", sized(2048, 64)
        for count in (sized(1000, 50), sized(100_000, 100)):
            _cratered(count)
            api.update()
            for mode in ("BAKED", "QUADS"):
                options = {"craters": mode, "size": size}
                by_api = seconds(lambda options=options: api.export_gltf(path, **options), 1)
                yield Row(f"glTF, {mode.lower()}, {count:,} craters", by_api)
        by_button = seconds(lambda: bpy.ops.perilune.export_gltf(filepath=str(path), size=size), 1)
        yield Row(f"glTF, baked, {count:,} craters, by the button", by_button)


harness.main(
    node_building, cycles_frames, other_frames, evenly_displaced, raising, mirror_nodes, gltf
)
