"""A rig in files: without the extension, copied, appended, baked and removed."""

import json
import math
import os
import re
import subprocess
import sys

import bpy
import numpy as np
import pytest

import scratch_profile
from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import jobs
from bl_ext.user_default.perilune.orbit import status
from support import orbits, scenes
from support.orbits import key, over, poses, seen

FRAMES = range(1, 49)
# Plays the file, and renders one frame from the middle as a farm would.
FARM = """
import json, sys
import bpy
path, frames = sys.argv[1], json.loads(sys.argv[2])
bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
assert not hasattr(bpy.types.Object, "perilune_orbit")
scene = bpy.context.scene
def state(camera):
    return [*(value for row in camera.matrix_world for value in row), camera.data.lens / 1000]
found = {"played": [], "rendered": []}
def rendering(scene, depsgraph):
    if depsgraph.mode == "RENDER":
        found["rendered"].append(state(scene.camera.evaluated_get(depsgraph)))
bpy.app.handlers.frame_change_post.append(rendering)
scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
scene.render.resolution_percentage, scene.render.filepath = 1, path
scene.frame_start = scene.frame_end = 30
bpy.ops.render.render(animation=True)
bpy.app.handlers.frame_change_post.remove(rendering)
for frame in frames:
    scene.frame_set(frame)
    found["played"].append(state(scene.camera))
bpy.ops.wm.save_as_mainfile(filepath=path)
with open(path + ".json", "w") as file:
    json.dump(found, file)
"""


def busy_rig():
    """A rig that uses everything."""
    ring = orbits.pillars(1)
    armature = orbits.arm()
    armature.parent = orbits.bobbing_cube(speed=0.03)
    key(armature, "rotation_euler", {1: (0, 0, 0), 48: (0.3, 0, 1)})
    other = scenes.link("Other")
    rig = api.orbit(
        armature, bone="Hand", follow="HEADING", damping=0.2, avoid=ring, second_target=other
    )
    rig.settings.off_centre, rig.settings.ease = (0.1, 0.05), 0.5
    key(rig.settings, "shake", {1: 0.01, 48: 0.02})
    key(rig.settings, "distance", {1: 9, 48: 12})
    key(rig.settings, "pan", {1: (0, 0, 0), 48: (0.1, 0.2, 0.3)})
    key(rig.settings, "target_blend", {20: 0, 40: 1})
    key(rig.settings, "ortho_blend", {35: 0, 45: 1})
    return rig


def state(camera):
    return [*np.ravel(camera.matrix_world), camera.data.lens / 1000]


def test_the_file_stands_alone_and_loses_nothing(tmp_path):
    rig, path = busy_rig(), str(tmp_path / "shot.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)  # with a solve still waiting
    rig.update()
    for owner in (rig.camera, rig.camera.data):
        for curve in owner.animation_data.drivers:
            assert curve.driver.is_simple_expression and curve.driver.is_valid
    frames = np.random.default_rng(1).permutation(FRAMES).tolist()
    expected = over(frames, lambda: state(rig.camera))
    environment = scratch_profile.CLEAN_ENVIRONMENT | {
        "BLENDER_USER_RESOURCES": os.fspath(tmp_path)
    }
    command = [sys.executable, "-c", FARM, path, json.dumps(frames)]
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True, timeout=120
    )
    assert "cycle detected" not in (done.stdout + done.stderr).lower()
    found = json.loads((tmp_path / "shot.blend.json").read_text())
    print("greatest difference", np.abs(found["played"] - expected).max())
    assert np.abs(found["played"] - expected).max() < 1e-4
    assert np.abs(found["rendered"][-1] - expected[frames.index(30)]).max() < 1e-4

    bpy.ops.wm.open_mainfile(filepath=path)
    rig = api.Rig(bpy.context.scene.camera)
    signature = rig.settings.signature
    jobs.finish()
    assert rig.settings.signature == signature and rig.settings.bone == "Hand"
    assert np.abs(over(frames, lambda: state(rig.camera)) - expected).max() < 1e-4


def test_no_driver_can_race_with_blenders_rewriting_of_driven_values():
    """The race shows on about one frame in 3,000, so look at the order of evaluation itself."""
    rig = busy_rig()
    graph = bpy.context.evaluated_depsgraph_get().debug_relations_graphviz()
    labels = dict(re.findall(r'^"(\d+)" \[.*?label="(DRIVER[^(]*)\(', graph, re.MULTILINE))
    edges = re.findall(r'^"(\d+)"\S* -> "(\d+)"', graph, re.MULTILINE)
    ordered = {after for before, after in edges if labels.get(before) == "DRIVER_UNSHARE"}
    drivers = {node for node, label in labels.items() if label == "DRIVER"}
    assert len(drivers) > len(rig.camera.animation_data.drivers) and drivers <= ordered


def test_the_baked_camera_is_plain_and_the_same(empty_scene):
    rig = busy_rig()
    orbits.go_to(9)
    baked = rig.bake()
    assert empty_scene.frame_current == 9 and empty_scene.camera == rig.camera
    assert not (baked.constraints or baked.parent or baked.keys() or baked.data.keys())
    assert not (baked.animation_data.drivers or baked.data.animation_data.drivers)

    def picture(camera):
        data = camera.data
        return [*seen(camera, (1, 1, 1))[:2], data.type == "ORTHO", math.log(data.clip_start)]

    expected = over(FRAMES, lambda: picture(rig.camera))
    rig.remove()
    assert np.abs(over(FRAMES, lambda: picture(baked)) - expected).max() < 1e-3


def test_the_baked_camera_survives_gltf(tmp_path):
    rig = api.orbit(orbits.bobbing_cube(), damping=0.2, lens=35)
    expected = poses(rig.camera, FRAMES)
    rig.bake()
    rig.remove()
    path = str(tmp_path / "shot.glb")
    bpy.ops.export_scene.gltf(
        filepath=path, export_cameras=True, export_animation_mode="ACTIVE_ACTIONS"
    )
    scenes.reset()
    bpy.ops.import_scene.gltf(filepath=path)
    (camera,) = (obj for obj in bpy.data.objects if obj.type == "CAMERA")
    assert np.abs(poses(camera, FRAMES) - expected).max() < 1e-4
    assert camera.data.angle_y == pytest.approx(2 * math.atan(18 * 9 / 16 / 35), abs=1e-4)


def test_remove_leaves_the_scene_as_it_was(empty_scene):
    old, cube = scenes.camera((0, -5, 0)), orbits.bobbing_cube()
    before = scenes.census()
    rig = api.orbit(cube, damping=0.2, ortho_blend=0.5)
    key(rig.settings, "distance", {1: 5, 9: 6})
    rig.settings.keyframe_insert("lens")
    bpy.ops.perilune.orbit_remove()
    assert scenes.census() == before and empty_scene.camera == old
    assert cube.users == 1 and not cube.keys()
    with pytest.raises(ValueError, match="deleted"):
        rig.update()


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_is_a_rig_of_its_own(linked):
    cube = orbits.bobbing_cube()
    rig = api.orbit(cube, damping=0.2, distance=10, ortho_blend=0.5)
    before = over(FRAMES, lambda: state(rig.camera))
    scenes.select(rig.camera)
    bpy.ops.object.duplicate(linked=linked)
    twin = api.Rig(bpy.context.object)
    assert np.allclose(over(FRAMES, lambda: state(twin.camera)), before)
    twin.settings.distance, twin.settings.ortho_blend = 30, 0
    twin.update()
    assert seen(twin.camera, cube.location)[2] == pytest.approx(30, abs=0.3)
    assert np.allclose(over(FRAMES, lambda: state(rig.camera)), before)
    twin.remove()
    assert np.allclose(over(FRAMES, lambda: state(rig.camera)), before)


def test_renaming_changes_nothing():
    rig = busy_rig()
    rig.update()
    before = poses(rig.camera, FRAMES)
    rig.settings.target.data.bones["Hand"].name = "Pfote ü"
    for obj in list(bpy.data.objects):
        obj.name += ' "2"'
    rig.update()
    assert rig.settings.bone == "Pfote ü" and not status.problems(rig.camera)
    assert np.allclose(poses(rig.camera, FRAMES), before, atol=1e-4)


@pytest.mark.parametrize("link", [False, True])
def test_a_rig_can_be_brought_into_another_file(link, tmp_path):
    rig, path = busy_rig(), str(tmp_path / "é.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    before = poses(rig.camera, FRAMES)
    scenes.reset()
    bring = bpy.ops.wm.link if link else bpy.ops.wm.append
    bring(directory=f"{path}/Object/", filename="Orbit Camera")
    rig = api.Rig(bpy.data.objects["Orbit Camera"])
    bpy.context.view_layer.update()
    jobs.finish()
    assert np.allclose(poses(rig.camera, FRAMES), before, atol=1e-4)
    assert np.allclose(poses(rig.bake(), FRAMES[:30]), before[:30], atol=1e-4)
    if link:
        with pytest.raises(ValueError, match="linked"):
            rig.update()


@pytest.mark.parametrize("from_file", [False, True])
def test_a_deleted_target_is_reported_and_can_be_replaced(from_file):
    cube = orbits.bobbing_cube()
    rig = api.orbit(cube, damping=0.2, distance=10)
    assert not status.problems(rig.camera)
    if from_file:
        bpy.data.objects.remove(cube)
    else:
        bpy.ops.object.delete()
    bpy.context.view_layer.update()
    jobs.finish()
    assert "deleted" in status.problems(rig.camera)[0]
    rig.settings.target = scenes.add("cube", location=(5, 5, 5))
    rig.update()
    assert np.allclose(seen(rig.camera, (5, 5, 5)), (0.5, 0.5, 10), atol=1e-4)


def test_a_target_that_hangs_on_the_camera_is_reported():
    cube = scenes.add("cube")
    rig = api.orbit(cube)
    cube.parent = rig.camera
    rig.update()
    assert "moves with this camera" in status.problems(rig.camera)[0]
    assert not rig.camera.constraints
