"""A rig under Blender's own commands for cameras, constraints and the frame range."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import curves
from support import orbits, scenes
from support.orbits import go_to, key, poses, seen


def pose(obj):
    bpy.context.view_layer.update()
    return obj.matrix_world.copy()


@pytest.mark.parametrize("bone", [None, "Hand"])
def test_pan_is_in_scene_units_and_upright_on_an_imported_armature(bone):
    armature = orbits.arm()
    armature.scale, armature.rotation_euler.x = (0.01,) * 3, math.pi / 2
    rig = api.orbit(armature, bone=bone, turns=0)
    before = pose(rig.camera).translation
    rig.settings.pan = 0, 0, 0.5
    assert np.allclose(pose(rig.camera).translation - before, (0, 0, 0.5), atol=1e-5)


def test_pan_is_upright_at_once_after_the_target_is_posed_anew():
    cube = scenes.add("cube")
    rig = api.orbit(cube, distance=9, pan=(0, 0, 2))
    cube.rotation_euler.x, cube.scale = 1, (3, 3, 3)
    pose(cube)
    assert np.allclose(seen(rig.camera, (0, 0, 2)), (0.5, 0.5, 9), atol=1e-4)


def test_pan_is_upright_on_the_rigs_first_frame_and_carried_from_there():
    cube = scenes.add("cube")
    key(cube, "rotation_euler", {1: (0, 0, 0), 21: (math.pi, 0, 0)})
    rig = api.orbit(cube, distance=9, pan=(0, 0, 2), frame_start=11)
    for frame, centre in ((11, (0, 0, 2)), (21, (0, -2, 0))):
        go_to(frame)
        assert np.allclose(seen(rig.camera, centre), (0.5, 0.5, 9), atol=1e-4)


@pytest.mark.parametrize("loss", ["constraints", "one constraint", "drivers"])
def test_a_rig_mends_itself(loss):
    rig = api.orbit(orbits.bobbing_cube(24), damping=0.2, shake=0.01, off_centre=(0.1, 0))
    before = poses(rig.camera, range(1, 25))
    scenes.select(rig.camera)
    if loss == "constraints":
        bpy.ops.object.constraints_clear()
    elif loss == "one constraint":
        bpy.ops.constraint.delete(constraint="Orbit Solved Shift", owner="OBJECT")
    else:
        rig.camera.animation_data_clear()
        rig.camera.update_tag()
    if loss == "constraints":
        assert np.allclose(pose(rig.camera), before[-1], atol=1e-4), "at once"
    api.update()
    assert np.allclose(poses(rig.camera, range(1, 25)), before, atol=1e-4)


@pytest.fixture(params=[{}, {"follow": "FULL", "off_centre": (0.1, -0.2), "shake": 0.02}])
def rig(request):
    """A selected rig, on a frame where it is far from its camera's own transform."""
    cube = orbits.bobbing_cube()
    cube.rotation_euler, cube.scale = (0.3, 0.2, 1), (1, 2, 3)
    made = api.orbit(cube, distance=10, **request.param)
    go_to(20)
    scenes.select(made.camera)
    return made


def test_g_and_r_move_the_camera_as_they_would_any_other(rig):
    before = pose(rig.camera)
    bpy.ops.transform.translate(value=(1, -2, 0.5))
    moved = pose(rig.camera)
    assert np.allclose(moved, Matrix.Translation((1, -2, 0.5)) @ before, atol=2e-3)
    plain = scenes.link("Plain")
    plain.matrix_world = moved
    for obj in (plain, rig.camera):
        scenes.select(obj)
        pose(obj)
        bpy.ops.transform.rotate(value=0.3, orient_axis="X", orient_type="GLOBAL")
    assert np.allclose(pose(rig.camera), plain.matrix_world, atol=2e-3)
    assert np.allclose(poses(rig.camera, [5, 20])[1], plain.matrix_world, atol=2e-3)


def test_a_script_can_set_the_whole_pose(rig):
    wanted = pose(scenes.camera((9, 4, 7), (3, 1, 0)))
    rig.camera.matrix_world = wanted
    assert np.allclose(pose(rig.camera), wanted, atol=2e-3)


def test_a_move_along_the_line_of_sight_changes_only_the_distance():
    rig = api.orbit(scenes.add("cube"), distance=10)
    go_to(70)
    scenes.select(rig.camera)
    bpy.ops.transform.translate(value=pose(rig.camera).to_3x3() @ Vector((0, 0, -3)))
    pose(rig.camera)
    assert rig.settings.distance == pytest.approx(7, abs=1e-4)
    assert (rig.settings.pan.length, rig.settings.azimuth, rig.settings.roll) == (0, 0, 0)


def test_a_camera_that_is_moved_with_its_subject_moves_once():
    rig = api.orbit(scenes.add("cube"))
    before = pose(rig.camera).translation
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.transform.translate(value=(5, 0, 0))
    assert np.allclose(pose(rig.camera).translation - before, (5, 0, 0), atol=1e-4)


def test_applying_the_visual_transform_changes_nothing():
    rig = api.orbit(orbits.bobbing_cube(), turns=0)
    go_to(30)
    scenes.select(rig.camera)
    before = pose(rig.camera)
    bpy.ops.object.visual_transform_apply()
    assert np.allclose(pose(rig.camera), before, atol=1e-4)


def test_keying_the_camera_keys_the_rig():
    rig = api.orbit(scenes.add("cube"), turns=0)
    scenes.select(rig.camera)
    wanted = []
    for frame in (1, 20):
        go_to(frame)
        bpy.ops.transform.translate(value=(1, 2, 0))
        wanted.append(pose(rig.camera))
        rig.camera.keyframe_insert("location")
        pose(rig.camera)
    assert all(curve.data_path.startswith('["orbit_') for curve in curves.of_action(rig.camera))
    assert np.allclose(poses(rig.camera, [1, 20]), wanted, atol=1e-4)


def test_a_scripts_range_is_not_followed_unless_it_asks(empty_scene, tmp_path):
    rig = api.orbit(scenes.add("cube"))
    empty_scene.frame_start, empty_scene.frame_end = 20, 25
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "chunk.blend"))
    assert rig.settings.use_scene_range and rig.settings.frame_end == 250
    rig.settings.use_scene_range = True
    assert (rig.settings.frame_start, rig.settings.frame_end) == (20, 25)
    rig.settings.frame_end = 40
    assert not rig.settings.use_scene_range
