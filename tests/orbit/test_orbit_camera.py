"""A rig beside what the user does in Blender's own camera panel and timeline."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view

from bl_ext.user_default.perilune import api
from support import scenes


def reach(rig, subject, frames):
    """How far the subject gets from the middle of the picture, whose edges are at 0.5."""
    scene, places = bpy.context.scene, []
    for frame in frames:
        scene.frame_set(frame)
        corners = (subject.matrix_world @ vertex.co for vertex in subject.data.vertices)
        places += [world_to_camera_view(scene, rig.camera, corner)[:2] for corner in corners]
    return np.abs(np.array(places) - 0.5).max()


@pytest.mark.parametrize("size", [(1920, 1080), (1080, 1920)])
def test_a_fit_leaves_room_for_damping(size, empty_scene):
    empty_scene.render.resolution_x, empty_scene.render.resolution_y = size
    empty_scene.frame_end = 100
    cube = scenes.add("cube")
    for frame, place in ((48, (30, 5, 0)), (1, (0, 0, 0))):
        cube.location = place
        cube.keyframe_insert("location", frame=frame)
    assert 0.3 < reach(api.orbit(cube, damping=0.5), cube, range(1, 101)) < 0.5


@pytest.mark.parametrize("setting", [("shift_y", 0.15), ("shift_x", -0.3), ("type", "ORTHO")])
def test_a_fit_allows_for_the_cameras_own_settings(setting):
    cube = scenes.add("cube", size=20)
    rig = api.orbit(cube)
    setattr(rig.camera.data, *setting)
    rig.fit()
    assert 0.35 < reach(rig, cube, range(1, 250, 10)) < 0.5


def test_a_zoom_gives_the_cameras_type_back():
    rig = api.orbit(scenes.add("cube"))
    rig.camera.data.type = "PANO"
    for rig.settings.dolly_zoom in (2, 1):
        rig.update()
    assert rig.camera.data.type == "PANO"


def test_the_users_drivers_and_keys_on_the_camera_come_first(empty_scene):
    rig = api.orbit(scenes.add("cube"))
    data = rig.camera.data
    data.driver_remove("clip_end")
    data.driver_add("clip_end").driver.expression = "777"
    data.dof.focus_distance = 30
    data.dof.keyframe_insert("focus_distance")
    rig.update()
    empty_scene.frame_set(5)
    assert (data.clip_end, data.dof.focus_distance) == (777, 30)


def test_a_bake_covers_a_scene_that_has_grown(empty_scene):
    empty_scene.frame_end = 50
    rig = api.orbit(scenes.add("cube"))
    empty_scene.frame_end = 100
    baked = rig.bake()
    empty_scene.frame_set(75)
    assert np.allclose(baked.matrix_world, rig.camera.matrix_world, atol=1e-4)
