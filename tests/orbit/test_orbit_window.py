"""The orbit rig under a real mouse and keyboard."""

import time

import bpy
import numpy as np

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import curves, jobs
from support import orbits, scenes, sidebar


def rig():
    return api.Rig(bpy.context.scene.camera)


def build():
    cube = scenes.add("cube")
    api.orbit(cube, distance=12, turns=0, frame_end=48)
    bpy.ops.ed.undo_push()


def pose():
    settings = rig().settings
    return np.array([settings.distance, settings.azimuth, settings.elevation, *settings.pan])


def keyed():
    return {curve.data_path for curve in curves.of_action(rig().camera)}


def on_screen(points):
    _, region, space = scenes.viewport()
    view = api.View.from_region(region, space.region_3d)
    return view.to_pixels(view.project(points)[:, :2]) + np.array((region.x, region.y))


def steer():
    bpy.ops.perilune.orbit_steer("INVOKE_DEFAULT")


def start_steering(window):
    window.run(steer)
    window.screenshot()
    x, y = window.run(on_screen, (0, 0, 0))[0]
    window.move(x, y)
    return x, y


def drag(window, start, step, modifier=None):
    window.move(*start)
    window.xdotool(*(("keydown", modifier) if modifier else ()), "mousedown", 2)
    window.move(start[0] + step[0], start[1] + step[1])
    window.xdotool("mouseup", 2, *(("keyup", modifier) if modifier else ()))


def is_busy():
    return jobs.advance(0)


def wait_for_jobs(window):
    window.settle()
    deadline = time.monotonic() + 60
    while window.run(is_busy):
        assert time.monotonic() < deadline, "the work never ends"
        time.sleep(0.1)


def test_steering_orbits_pans_zooms_and_cancels(window):
    def ui_scale():
        return bpy.context.preferences.system.ui_scale

    def perspective():
        return scenes.viewport()[2].region_3d.view_perspective

    window.run(build)
    before = window.run(pose)
    middle = start_steering(window)
    drag(window, middle, (100, -50))
    turned = (window.run(pose)[:3] - before[:3]) * window.run(ui_scale)
    assert np.allclose(turned, np.radians((0, -40, 20)), atol=0.01)
    window.xdotool("click", 4)
    assert np.isclose(window.run(pose)[0], 10)
    window.screenshot()
    drag(window, middle, (60, 30), "shift")
    window.screenshot()
    assert np.abs(window.run(on_screen, (0, 0, 0))[0] - middle - (60, 30)).max() < 2
    window.key("Escape")
    assert np.array_equal(window.run(pose), before)
    assert window.run(perspective) == "PERSP" and not window.run(keyed)


def test_a_click_sets_the_pivot_with_auto_key_as_one_undo_step(window):
    def auto_key():
        bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
        bpy.context.preferences.edit.use_keyframe_insert_available = False

    def eye():
        return np.array(rig().camera.matrix_world.translation)

    window.run(build)
    window.run(auto_key)
    before, stood = window.run(pose), window.run(eye)
    start_steering(window)
    window.click(*window.run(on_screen, (0.5, -1, 0.6))[0])
    window.key("Return")
    assert np.allclose(window.run(pose)[3:], (0.5, -1, 0.6), atol=0.03)
    assert np.allclose(window.run(eye), stood, atol=1e-3)
    assert {'["orbit_pan"]', '["orbit_distance"]'} <= window.run(keyed)
    window.key("ctrl+z")
    assert np.array_equal(window.run(pose), before) and not window.run(keyed)


def test_the_i_key_and_from_view_in_the_panel(window):
    def path_under_mouse():
        area = scenes.viewport()[0]
        with bpy.context.temp_override(region=next(r for r in area.regions if r.type == "UI")):
            return bpy.context.property and bpy.context.property[1]

    def look():
        scenes.look((9, -4, 5))

    def eye():
        return np.array(rig().camera.matrix_world.translation)

    window.run(build)
    window.run(look)
    x, bottom, width, height = sidebar.open_tab(window)
    for y in range(bottom + height - 100, bottom, -15):
        window.move(x + width * 0.6, y)
        if window.run(path_under_mouse) == '["orbit_distance"]':
            break
    window.key("i")
    assert window.run(keyed) == {'["orbit_distance"]'}

    def from_view():
        bpy.ops.perilune.orbit_from_view()

    window.run(from_view)
    window.settle()
    assert np.allclose(window.run(eye), (9, -4, 5), atol=1e-2)


def test_a_solve_follows_an_edit_and_an_undo_and_the_path_shows_it(window):
    def add_obstacle():
        ring = orbits.pillars(1)
        ring.objects[0].location.x = 50
        rig().settings.avoid, rig().settings.turns, rig().settings.elevation = ring, 1, 0
        scenes.select(rig().camera)
        scenes.look((0, -1, 60))
        bpy.ops.ed.undo_push()

    def move_it_in():
        bpy.data.objects["Cylinder"].location.x = 0
        bpy.ops.ed.undo_push()

    def path_passes(point):
        wait_for_jobs(window)
        window.screenshot()  # asks for the path
        wait_for_jobs(window)
        screen = window.screenshot()
        x, y = window.run(on_screen, point)[0].astype(int)
        patch = screen[y - 3 : y + 4, x - 3 : x + 4]
        return ((patch[..., 0] > 0.8) & (patch[..., 2] < 0.4)).any()

    def frame_and_scenes():
        return bpy.context.scene.frame_current, len(bpy.data.scenes)

    window.run(build)
    window.run(add_obstacle)
    assert path_passes((0, 12, 0))
    window.run(move_it_in)
    assert path_passes((0, 4.4, 0)) and not path_passes((0, 12, 0))
    window.move(400, 400)
    window.key("ctrl+z")
    assert path_passes((0, 12, 0))
    assert window.run(frame_and_scenes) == (1, 1)
