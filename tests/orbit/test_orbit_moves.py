"""Ease, holding, Spin Subject, shake, jolts and cuts."""

import json
import math
import subprocess
import sys

import bpy
import numpy as np
import pytest
from mathutils import Vector

import scratch_profile
from bl_ext.user_default.perilune import api
from support import orbits, scenes
from support.orbits import go_to, key, over, poses, seen, steps_in_degrees


def angles_between(first, second):
    chords = np.linalg.norm(first[:, :3, :3] - second[:, :3, :3], axis=(1, 2))
    return 2 * np.arcsin(chords / math.sqrt(8))


def test_an_eased_turn_starts_and_ends_at_rest():
    rig = api.orbit(scenes.add("cube"), ease=1, frame_end=60)
    steps = steps_in_degrees(poses(rig.camera, range(1, 62)))
    assert steps.sum() == pytest.approx(360, abs=0.01) and max(steps[[0, -1]]) < 0.02
    assert np.abs(np.diff(steps)).max() < 0.7
    rig.settings.ease = 0.5
    assert steps_in_degrees(poses(rig.camera, [1, 2]))[0] == pytest.approx(3, abs=0.01)


@pytest.mark.parametrize("ease", [0, 1])
def test_the_camera_holds_outside_its_range(ease):
    rig = api.orbit(scenes.add("cube"), turns=0.25, ease=ease, frame_start=20, frame_end=29)
    steps = steps_in_degrees(poses(rig.camera, [-7, 19, 20, 30, 31, 77]))
    assert np.allclose(steps, (0, 0, 90, 0, 0), atol=0.01)
    rig.settings.hold = False
    assert np.allclose(steps_in_degrees(poses(rig.camera, [10, 20, 30, 40])), 90, atol=0.01)


def test_a_loops_first_frame_has_all_its_motion_blur():
    camera = api.orbit(scenes.add("cube"), frame_end=36).camera
    assert np.allclose(steps_in_degrees(poses(camera, [0.75, 1, 1.25])), 2.5, atol=0.01)


def product(kind):
    """What to orbit, and a mesh of it. Each stands off its origin and off the world's."""
    body = scenes.add("monkey", location=(3, 1, 2), rotation=(0.2, 0.1, 1))
    for vertex in body.data.vertices:
        vertex.co.x += 2
    if kind == "moving":
        body.parent = scenes.add("cube", location=(0, 4, 0))
        body.parent.scale = 1, -2, 0.5
        key(body, "location", {1: (0, 0, 0), 24: (5, 1, 1)})
    if kind == "group":
        other, child = scenes.add("cube", location=(-2, 0, 0)), scenes.add("cone")
        child.parent = other
        return [body, other, child], child
    if kind == "skinned":
        armature = orbits.arm()
        body.modifiers.new("Skin", "ARMATURE").object = armature
        return armature, body
    return body, body


@pytest.mark.parametrize("kind", ["still", "moving", "group", "skinned"])
def test_a_spun_subject_looks_as_it_does_from_an_orbit(kind, empty_scene):
    empty_scene.frame_end, frames = 24, range(1, 25)
    target, mesh = product(kind)
    places, before = over(frames, lambda: mesh.matrix_world), scenes.census()

    def picture():
        return [seen(rig.camera, point) for point in orbits.corners(mesh)[::50]]

    rig = api.orbit(target, ease=0.7, distance=20)
    expected = over(frames, picture)
    rig.settings.turns = 0
    unturned = poses(rig.camera, frames)
    rig.settings.turns, rig.settings.spin_subject = 1, True
    rig.update()
    assert np.abs(over(frames, picture) - expected).max() < 1e-3
    assert np.abs(poses(rig.camera, frames) - unturned).max() < 1e-3
    rig.remove()
    assert scenes.census() == before and not any(obj.constraints for obj in bpy.data.objects)
    assert np.array_equal(over(frames, lambda: mesh.matrix_world), places)


@pytest.mark.parametrize("follow", ["POSITION", "HEADING", "FULL"])
def test_the_backdrop_stands_still_whatever_is_followed(follow):
    target, _ = product("still")
    settings = {"follow": follow, "pan": (0.5, 0.2, 1), "frame_end": 12, "distance": 9}
    plain = poses(api.orbit(target, turns=0, **settings).camera, [1])
    rig = api.orbit(target, spin_subject=True, damping=0.2, **settings)
    assert np.abs(poses(rig.camera, np.arange(1, 13, 0.7)) - plain).max() < 1e-3
    rig.pan_by((1, 0, 0))
    assert np.allclose(poses(rig.camera, [3])[0, :3, 3], plain[0, :3, 3] + (1, 0, 0), atol=1e-3)


def test_a_subject_is_spun_once_and_only_while_a_rig_asks_for_it():
    def turned():
        api.update()
        return steps_in_degrees(poses(cube, [1, 2]))[0]

    cube = scenes.add("cube")
    rig = api.orbit(cube, spin_subject=True, frame_end=36)
    scenes.select(rig.camera)
    bpy.ops.object.duplicate()
    twin = api.Rig(bpy.context.object)
    twin.settings.turns = 2
    assert turned() == pytest.approx(10, abs=0.01)
    rig.settings.spin_subject = False
    assert turned() == pytest.approx(20, abs=0.01)
    twin.settings.target = other = scenes.add("cube")
    assert turned() == 0 and other.constraints
    scenes.select(twin.camera)
    bpy.ops.object.delete()
    api.update()
    assert not other.constraints and len(bpy.data.objects) == 3


def test_a_linked_subject_is_refused(tmp_path):
    path = str(tmp_path / "library.blend")
    bpy.data.libraries.write(path, {scenes.add("cube")})
    scenes.reset()
    bpy.ops.wm.link(directory=f"{path}/Object/", filename="Cube")
    before = scenes.census()
    with pytest.raises(ValueError, match="spin_subject: 'Cube' comes from another file"):
        api.orbit(bpy.data.objects["Cube"], spin_subject=True)
    assert scenes.census() == before


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_shake_is_the_rms_angle_and_moves_the_eye_too(seed):
    rig, frames = api.orbit(scenes.add("cube"), turns=0, distance=10), range(1, 251)
    steady = poses(rig.camera, frames)
    rig.settings.shake, rig.settings.shake_seed = 0.01, seed
    shaken = poses(rig.camera, frames)
    assert np.sqrt(np.mean(angles_between(steady, shaken) ** 2)) == pytest.approx(0.01, rel=0.08)
    moved = np.linalg.norm((shaken - steady)[:, :3, 3], axis=1)
    assert np.sqrt(np.mean(moved**2)) == pytest.approx(0.025, rel=0.08)
    rig.settings.shake_seed += 1
    assert angles_between(shaken, poses(rig.camera, frames)).mean() > 0.007
    rig.settings.shake = 0
    assert np.array_equal(poses(rig.camera, frames), steady)


def test_shake_runs_in_seconds_at_its_speed_and_can_be_keyed(empty_scene):
    rig = api.orbit(scenes.add("cube"), turns=0, shake=0.02)
    expected = poses(rig.camera, range(0, 48, 4))
    empty_scene.render.fps = 60
    rig.update()
    assert np.allclose(poses(rig.camera, range(0, 120, 10)), expected, atol=1e-4)
    rig.settings.shake_speed = 2
    assert np.allclose(poses(rig.camera, range(0, 60, 5)), expected, atol=1e-4)
    key(rig.settings, "shake", {10: 0, 20: 0.02})
    steps = steps_in_degrees(poses(rig.camera, [1, 5, 10, 20]))
    assert steps[:2].max() < 1e-3 and steps[2] > 0.1


def test_a_shaken_turntable_loops():
    camera = api.orbit(scenes.add("cube"), shake=0.02, frame_end=50).camera
    assert np.allclose(poses(camera, [0.6, 1]), poses(camera, [50.6, 51]), atol=1e-4)


def test_a_zoom_does_not_magnify_the_shake():
    rig = api.orbit(scenes.add("cube"), turns=0, shake=0.01)
    wide = over(range(1, 40, 3), lambda: seen(rig.camera, (0, 0, 0))[:2])
    rig.settings.ortho_blend = 0.99
    narrow = over(range(1, 40, 3), lambda: seen(rig.camera, (0, 0, 0))[:2])
    assert np.ptp(wide) > 0.02 and np.abs(narrow - wide).max() < 1e-3


def test_impacts_jolt_the_camera_by_their_size_and_nearness():
    ground = scenes.add("plane", size=400, location=(0, 0, -1))
    craters = api.scatter(ground, count=5)
    rig, frames = api.orbit(scenes.add("cube"), turns=0, frame_end=140), range(1, 141)
    steady = poses(rig.camera, frames)

    def jolts():
        api.update()
        return np.pad(angles_between(steady, poses(rig.camera, frames)), (1, 0))

    rig.settings.jolt = 0.05
    assert jolts().max() < 1e-6
    craters.add([(4, 0, -1), (150, 0, -1), (4, 0, -1)], [3, 3, 1], births=[20, 60, 100])
    found = jolts()
    assert found[:20].max() < 1e-6 and found[50:60].max() < 1e-6
    near, far, small = (found[frame : frame + 3].max() for frame in (20, 60, 100))
    assert 0.03 < near <= 0.0501 and 0 < far < near / 8 and near / 5 < small < near / 2
    assert found[32:50].max() < near / 5
    craters.remove()
    assert jolts().max() < 1e-6


def shown(frames):
    return over(frames, lambda: bpy.context.scene.camera.name).tolist()


def test_cut_here_leaves_the_earlier_frames_their_camera(empty_scene):
    old = scenes.camera((0, -5, 0)).name
    empty_scene.timeline_markers.new("Note", frame=30)
    rig = api.orbit(scenes.add("cube"))
    go_to(30)
    bpy.ops.perilune.orbit_cut_here()
    bpy.ops.perilune.orbit_cut_here()
    assert shown([1, 29, 30, 99]) == [old, old, rig.camera.name, rig.camera.name]
    second = api.orbit(rig.settings.target)
    second.cut_here(60)
    assert shown([1, 59, 60]) == [old, rig.camera.name, second.camera.name]
    rig.remove()
    assert shown([1, 59, 60]) == [old, old, second.camera.name]
    second.remove()
    assert empty_scene.timeline_markers.keys() == ["Note"] and empty_scene.camera.name == old


def test_remove_gives_a_marker_its_camera_back(empty_scene):
    marker = empty_scene.timeline_markers.new("Wide", frame=1)
    marker.camera = old = scenes.camera((0, -5, 0))
    rig = api.orbit(scenes.add("cube"))
    with pytest.raises(TypeError, match="frame"):
        rig.cut_here(1.5)
    assert rig.cut_here() == marker and shown([5]) == [rig.camera.name]
    rig.remove()
    assert (marker.name, marker.camera, len(empty_scene.timeline_markers)) == ("Wide", old, 1)


PLAYER = """
import json, sys
import bpy, numpy
path, (frames, names) = sys.argv[1], json.loads(sys.argv[2])
bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
assert not hasattr(bpy.types.Object, "perilune_orbit")
owners = (*bpy.data.objects, *bpy.data.cameras)
drivers = [it.driver for one in owners if one.animation_data for it in one.animation_data.drivers]
assert all(driver.is_simple_expression for driver in drivers)
scene, found = bpy.context.scene, []
for frame in frames:
    scene.frame_set(frame)
    objects = [scene.camera, *(bpy.data.objects[name] for name in names)]
    found.append(numpy.array([obj.matrix_world for obj in objects]))
numpy.save(path + ".npy", found)
"""


def played_elsewhere(folder, frames, names):
    """The poses of the scene's camera and of some objects, in a Blender without the extension."""
    path = str(folder / "shot.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    environment = scratch_profile.CLEAN_ENVIRONMENT | {"BLENDER_USER_RESOURCES": str(folder)}
    command = [sys.executable, "-c", PLAYER, path, json.dumps([frames, names])]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert not done.returncode and "cycle" not in done.stdout + done.stderr, done.stderr
    return np.load(path + ".npy")


def test_the_moves_play_without_the_extension(tmp_path, empty_scene):
    empty_scene.frame_end = 24
    ground = scenes.add("plane", size=40)
    api.craters(ground).add([(4, 0, 0)], [3], births=9)
    old, (target, _) = scenes.camera((0, -5, 0)), product("moving")
    api.orbit(target, spin_subject=True, ease=1, shake=0.01, jolt=0.05, pan=(0, 0, 1)).cut_here(5)
    frames = np.random.default_rng(2).permutation(range(-2, 30)).tolist()
    names = [target.name]
    expected = over(frames, lambda: [empty_scene.camera.matrix_world, target.matrix_world])
    assert Vector(expected[frames.index(2), 0, :3, 3]) == old.location
    assert np.abs(played_elsewhere(tmp_path, frames, names) - expected).max() < 1e-4
