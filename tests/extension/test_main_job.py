"""Three clicks in a real window, on real input."""

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view

from bl_ext.user_default.perilune import api
from support import pictures, scenes, sidebar


def build(data):
    fox = scenes.running_fox(data)
    fox.name = "Fox"
    scenes.add("plane", (0.1, 0.12, 0.15), size=1400, location=(500, -400, 0)).name = "Floor"
    mountains = scenes.mountains(data)
    mountains.name, mountains.parent = "Mountains", None
    mountains.scale, mountains.location = (700,) * 3, (500, 1000, 0)
    bpy.context.view_layer.update()
    mountains.location.z -= min((mountains.matrix_world @ v.co).z for v in mountains.data.vertices)
    scenes.sun((1, -0.4, 0.45))
    space = scenes.viewport()[2]
    space.clip_start, space.clip_end = 1, 20_000
    space.shading.color_type = "TEXTURE"
    scenes.look((1500, -1500, 900), (500, 200, 0))


def choose(name):
    scenes.select(bpy.data.objects[name])


def choose_the_head():
    choose("Fox")
    bpy.ops.object.mode_set(mode="POSE")
    fox = bpy.data.objects["Fox"]
    fox.data.bones.active = fox.data.bones["b_Head_05"]


def set_the_count():
    api.get(bpy.data.objects["Mountains"]).settings.count = 10_000


def through_the_camera(frame):
    bpy.context.scene.frame_set(frame)
    scenes.viewport()[2].region_3d.view_perspective = "CAMERA"


def head_positions():
    scene, fox = bpy.context.scene, bpy.data.objects["Fox"]
    positions = []
    for frame in range(1, 121, 7):
        scene.frame_set(frame)
        head = fox.matrix_world @ fox.pose.bones["b_Head_05"].head
        positions.append(world_to_camera_view(scene, scene.camera, head)[:])
    return np.array(positions)


def what_each_tool_adds():
    bpy.context.scene.frame_set(1)
    size = (320, 180)
    whole = api.capture(size=size)
    craters = api.get(bpy.data.objects["Mountains"])
    count = len(craters)
    api.get(bpy.data.objects["Floor"]).remove()
    no_mirror = api.capture(size=size)
    craters.settings.count = 0
    return count, whole, no_mirror, api.capture(size=size)


def test_three_clicks_give_a_tracking_camera_a_mirror_and_craters(window, data, tmp_path):
    window.run(build, data)
    window.run(choose, "Floor")
    sidebar.press(window, "perilune.mirror")
    window.run(choose, "Mountains")
    sidebar.press(window, "perilune.scatter")
    window.run(set_the_count)
    pictures.save(window.screenshot(), tmp_path / "overview.png")
    window.run(choose_the_head)
    sidebar.press(window, "perilune.orbit")
    for frame in (1, 110):
        window.run(through_the_camera, frame)
        pictures.save(window.screenshot(), tmp_path / f"frame {frame}.png")

    heads = window.run(head_positions)
    assert np.abs(heads[:, :2] - 0.5).max() < 1e-3 and (heads[:, 2] > 0).all()
    count, whole, no_mirror, bare = window.run(what_each_tool_adds)
    assert count == 10_000
    assert (np.abs(whole - no_mirror).max(axis=2) > 0.1).mean() > 0.01
    assert (np.abs(no_mirror - bare).max(axis=2) > 0.03).mean() > 0.01
