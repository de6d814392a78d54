"""The orbit rig: baking beside `nla.bake`, making a rig, and the solves."""

import math
import time
from collections.abc import Callable, Iterator

import bpy
import numpy as np
from bpy.types import Object

import harness
from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import jobs
from harness import Row, seconds
from support import orbits, scenes, sets


def _subject(frames: int) -> Object:
    scenes.reset()
    bpy.context.scene.frame_end = frames
    cube = scenes.add("cube", size=1)
    path = {f: (math.sin(f / 40), math.cos(f / 31), 1) for f in range(1, frames + 12, 12)}
    orbits.key(cube, "location", path, "BEZIER")
    return cube


def _track_to_camera(target: Object) -> Object:
    """Blender's own way: a camera on a keyed empty that follows the target, with Track To."""
    pivot, camera = scenes.link("Pivot"), scenes.camera((0, -8, 3))
    pivot.constraints.new("COPY_LOCATION").target = target
    turn = {1: (0, 0, 0), bpy.context.scene.frame_end + 1: (0, 0, math.tau)}
    orbits.key(pivot, "rotation_euler", turn)
    camera.parent = pivot
    camera.constraints.new("TRACK_TO").target = target
    return camera


def _nla_bake(camera: Object) -> float:
    bpy.context.view_layer.update()
    scenes.select(camera)
    end = bpy.context.scene.frame_end
    options = {"visual_keying": True, "bake_types": {"OBJECT"}}
    taken = seconds(lambda: bpy.ops.nla.bake(frame_start=1, frame_end=end, **options), 1)
    _check_keys(camera, end)
    return taken


def _check_keys(camera: Object, count: int) -> None:
    curves = camera.animation_data.action.layers[0].strips[0].channelbags[0].fcurves
    assert len(curves.find("location").keyframe_points) == count


def _add_waving_grids() -> None:
    for place in range(10):
        grid = scenes.add("grid", x_subdivisions=100, y_subdivisions=100, location=(place, 9, 0))
        grid.modifiers.new("Wave", "WAVE")


def _baking_rows(where: str, frames: int, fill: Callable[[], None], faster: float) -> Iterator[Row]:
    def shot() -> Object:
        target = _subject(frames)
        fill()
        scenes.select(target)
        return target

    by_hand = _nla_bake(_track_to_camera(shot()))
    rig = api.orbit(shot())
    ours = seconds(lambda: _check_keys(rig.bake(), frames))
    work = f"baking a camera, {frames:,} frames, {where}"
    yield Row(work, ours, "`nla.bake` of a Track To camera", by_hand, faster=faster)
    yield Row(f"{work}, by the button", seconds(bpy.ops.perilune.orbit_bake))


def baking() -> Iterator[Row]:
    frames = harness.sized(10_000, 100)
    yield from _baking_rows("empty scene", frames, lambda: None, 1)
    yield from _baking_rows("among ten waving grids", frames, _add_waving_grids, 10)


def making() -> Iterator[Row]:
    for side in (10, harness.sized(1000, 50)):
        scenes.reset()
        grid = scenes.add("grid", x_subdivisions=side, y_subdivisions=side)
        work = f"making and framing a rig, {len(grid.data.vertices):,} vertices"
        yield Row(work, seconds(lambda grid=grid: api.orbit(grid)))
        yield Row(f"{work}, by the button", seconds(bpy.ops.perilune.orbit))


def _making_among(objects: int, rigs: int) -> float:
    scenes.reset()
    mesh = scenes.add("cube").data
    subjects = [scenes.link(f"Cube {index}", mesh) for index in range(objects)]
    bpy.context.view_layer.update()
    return seconds(lambda: [api.orbit(subject) for subject in subjects[:rigs]], 1)


def making_many() -> Iterator[Row]:
    few = harness.sized(10, 1)
    many, base = _making_among(10 * few, 10 * few), _making_among(few, few)
    yield Row(f"making {10 * few} rigs", many, f"making {few}", base, within=12)
    few = harness.sized(1000, 10)
    many, base = _making_among(10 * few, 1), _making_among(few, 1)
    yield Row(f"making a rig among {10 * few:,} objects", many, f"among {few:,}", base, within=10)


def damping() -> Iterator[Row]:
    for frames in (250, harness.sized(10_000, 500)):
        rig = api.orbit(_subject(frames), follow="HEADING", damping=0.5)
        yield Row(f"damping solve, {frames:,} frames", seconds(rig.update))
    yield Row("the same, by the button", seconds(bpy.ops.perilune.orbit_update))


def _hills() -> Object:
    side = harness.sized(500, 30)
    ground = scenes.add("grid", size=40, x_subdivisions=side, y_subdivisions=side)
    points = np.empty((len(ground.data.vertices), 3))
    ground.data.vertices.foreach_get("co", points.ravel())
    x, y, _ = points.T
    points[:, 2] = 0.5 * np.hypot(x, y) * np.sin(x / 2) * np.sin(y / 3) - 1
    ground.data.vertices.foreach_set("co", points.ravel())
    ground.data.update()
    return ground


def avoidance() -> Iterator[Row]:
    for frames in (250, harness.sized(2500, 300)):
        rig = api.orbit(_subject(frames), distance=10, avoid=orbits.pillars(12))
        yield Row(f"avoidance solve, {frames:,} frames, 12 pillars", seconds(rig.update))
    rig = api.orbit(_subject(250), distance=10, avoid=orbits.pillars(12))
    for pillar in rig.settings.avoid.objects:
        orbits.key(pillar, "delta_location", {1: (0, 0, 0), 250: (1, 1, 0)})
    yield Row("avoidance solve, 250 frames, 12 moving pillars", seconds(rig.update))
    target, ground = _subject(250), _hills()
    rig = api.orbit(target, distance=12, elevation=0.1, avoid=orbits.collect("Ground", [ground]))
    work = f"avoidance solve, 250 frames, {2 * len(ground.data.polygons):,} triangles of terrain"
    yield Row(work, seconds(rig.update), at_most=250 / 24)
    assert not rig.settings.blocked_ranges
    rig.settings.azimuth = 0.1
    yield Row("the same between redraws, the longest slice", max(_slices()), at_most=0.05)


def _slices() -> Iterator[float]:
    """How long each of the steps takes in which the waiting jobs are done."""
    is_unfinished = True
    while is_unfinished:
        start = time.perf_counter()
        is_unfinished = jobs.advance(0.02)
        yield time.perf_counter() - start


def random_sets() -> Iterator[Row]:
    """Judged by Blender's own projection and `ray_cast`."""
    count, frames = harness.sized(50, 2), range(1, sets.FRAMES + 1)
    times, flawed, rough = [], 0, 0
    for seed in range(count):
        scenes.reset()
        subject, things, settings = sets.random_set(seed)
        rig = api.orbit(subject, **settings)
        own = sets.judge(rig.camera, subject, frames)
        rig.settings.avoid = orbits.collect("Set", things)
        times.append(seconds(rig.update, 1))
        planned = sets.judge(rig.camera, subject, frames)
        flawed += len({*planned.hidden, *planned.cropped})
        rough += not planned.is_as_smooth_as(own)
    work = f"avoidance in {count} random sets of {len(frames)} frames"
    yield Row(f"{work}, the slowest solve", max(times), at_most=len(frames) / 24)
    yield Row("the same, subject hidden or cropped", flawed, at_most=0, unit="frames")
    yield Row("the same, with a jerk", rough, at_most=0, unit="sets")


if __name__ == "__main__":
    harness.main(baking, making, making_many, damping, avoidance, random_sets)
