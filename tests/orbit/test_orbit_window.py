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

    def halfway():
        place = orbits.poses(rig().camera, [25])[0, :3, 3]
        orbits.go_to(1)
        return place

    def frame_and_scenes():
        return bpy.context.scene.frame_current, len(bpy.data.scenes)

    window.run(build)
    window.run(add_obstacle)
    assert path_passes((0, 12, 0))
    window.run(move_it_in)
    assert not path_passes((0, 12, 0))
    assert path_passes(window.run(halfway))
    window.move(400, 400)
    window.key("ctrl+z")
    assert path_passes((0, 12, 0))
    assert window.run(frame_and_scenes) == (1, 1)


def matrix():
    return np.array(rig().camera.matrix_world)


def build_mid_turn():
    """A selected rig, on a frame where it is far from where it was made."""
    bpy.context.scene.frame_end = 48
    api.orbit(scenes.add("cube"), distance=12)
    bpy.context.scene.frame_set(10)
    scenes.select(rig().camera)
    scenes.look((20, -25, 18))
    bpy.ops.ed.undo_push()


def test_g_and_r_steer_under_the_mouse_and_can_be_cancelled_keyed_and_undone(window):
    def auto_key():
        bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
        bpy.context.preferences.edit.use_keyframe_insert_available = False

    def roll():
        return rig().settings.roll

    window.run(build_mid_turn)
    window.run(auto_key)
    window.screenshot()
    before, stood = window.run(pose), window.run(matrix)
    x, y = window.run(on_screen, stood[:3, 3])[0]
    for ending in ("Escape", "Return"):
        window.move(x, y)
        window.key("g")
        window.move(x - 20, y + 20)
        window.move(x - 60, y + 40)
        moved = window.run(matrix)
        assert np.abs(window.run(on_screen, moved[:3, 3])[0] - (x - 60, y + 40)).max() < 2
        assert np.allclose(moved[:3, :3], stood[:3, :3], atol=1e-4)
        window.key(ending)
        if ending == "Escape":
            assert np.array_equal(window.run(pose), before) and not window.run(keyed)
    assert np.allclose(window.run(matrix), moved, atol=1e-4)
    assert '["orbit_pan"]' in window.run(keyed) and "location" not in window.run(keyed)
    window.key("ctrl+z")
    assert np.array_equal(window.run(pose), before) and not window.run(keyed)
    window.key("ctrl+shift+z")
    assert np.allclose(window.run(matrix), moved, atol=1e-4)
    window.xdotool("key", "r", "z", "z", "3", "0", "Return")
    assert np.isclose(abs(window.run(roll)), np.radians(30), atol=1e-4)
    assert np.allclose(window.run(matrix)[:3, 2:], moved[:3, 2:], atol=1e-3)


def test_align_and_lock_camera_to_view_steer_the_rig(window):
    def view_pose():
        return np.array(scenes.viewport()[2].region_3d.view_matrix.inverted())

    def lock():
        scenes.viewport()[2].lock_camera = True

    def one_frame_on():
        bpy.context.scene.frame_set(bpy.context.scene.frame_current + 1)

    window.run(build_mid_turn)
    window.move(500, 400)
    window.screenshot()
    wanted = window.run(view_pose)
    window.key("ctrl+alt+KP_Insert")
    assert np.allclose(window.run(matrix), wanted, atol=1e-3)
    window.run(lock)
    window.run(one_frame_on)
    before = window.run(pose)
    window.xdotool("click", 4)
    zoomed = window.run(pose)
    assert zoomed[0] < 0.9 * before[0] and np.allclose(zoomed[1:], before[1:], atol=1e-3)
    drag(window, (500, 400), (60, 0))
    turned = window.run(pose) - zoomed
    assert turned[1] < -0.2 and np.abs(turned[[0, 2, 3, 4, 5]]).max() < 0.02
    stood = window.run(matrix)
    drag(window, (500, 400), (60, 0), "shift")
    step = stood[:3, :3].T @ (window.run(matrix) - stood)[:3, 3]
    assert step[0] < -1 and np.abs(step[1:]).max() < 1e-3


def timeline():
    return next(area for area in bpy.context.screen.areas if area.ui_type == "TIMELINE")


def test_the_range_follows_the_timeline_until_the_rig_has_its_own(window):
    def make():
        api.orbit(scenes.add("cube"))
        bpy.ops.ed.undo_push()

    def ends():
        return bpy.context.scene.frame_end, rig().settings.frame_end

    def closes():
        first, half, last = orbits.poses(rig().camera, [1, 61, 121])
        return np.allclose(first, last, atol=1e-4) and half[1, 3] > 1

    def end_field():
        area = timeline()
        header = next(region for region in area.regions if region.type == "HEADER")
        return header.x + header.width - 110, header.y + header.height // 2

    def set_end_frame(frame):
        area = timeline()
        bpy.context.scene.frame_set(frame)
        with bpy.context.temp_override(area=area, region=area.regions[-1]):
            bpy.ops.anim.end_frame_set()

    def own_range():
        rig().settings.frame_end = 30

    def type_end(number):
        window.move(*window.run(end_field))
        window.xdotool("key", "Return", *str(number), "Return")

    window.run(make)
    window.screenshot()
    type_end(120)
    assert window.run(ends) == (120, 120) and window.run(closes)
    window.key("ctrl+z")
    assert window.run(ends) == (250, 250)
    window.run(set_end_frame, 80)
    window.screenshot()
    wait_for_jobs(window)
    assert window.run(ends) == (80, 80)
    window.run(own_range)
    type_end(99)
    assert window.run(ends) == (99, 30)


def test_the_panel_follows_steering(window):
    window.run(build)
    x, y, width, height = sidebar.open_tab(window)
    middle = start_steering(window)
    fields = np.s_[y : y + height, x + 40 : x + width - 40]
    before = window.screenshot()[fields]
    drag(window, middle, (100, -50))

    def changed_pixels():
        # A screenshot would redraw the sidebar itself.
        return (np.abs(window._photograph()[fields] - before).max(axis=2) > 0.3).sum()

    deadline = time.monotonic() + 20
    while changed_pixels() < 50 and time.monotonic() < deadline:
        window.settle()
    count = changed_pixels()
    window.key("Escape")
    assert count >= 50


def test_undo_and_redo_keep_an_aligned_camera_and_a_spun_subject_in_step(window):
    def spin():
        rig().settings.spin_subject = True
        bpy.ops.ed.undo_push()

    def subject():
        return np.array(bpy.data.objects["Cube"].matrix_world), len(bpy.data.objects)

    def press(keys):
        window.key(keys)
        wait_for_jobs(window)
        return window.run(matrix)

    window.run(build_mid_turn)
    window.move(500, 400)
    window.screenshot()
    first = window.run(matrix)
    aligned = press("ctrl+alt+KP_Insert")
    window.run(spin)
    wait_for_jobs(window)
    spun, _ = window.run(subject)
    assert spun[1, 0] < -0.9
    assert np.allclose(press("ctrl+z"), aligned, atol=1e-3)
    assert np.array_equal(window.run(subject)[0], np.eye(4)) and window.run(subject)[1] == 2
    assert np.allclose(press("ctrl+z"), first, atol=1e-3)
    assert np.allclose(press("ctrl+shift+z"), aligned, atol=1e-3)
    press("ctrl+shift+z")
    assert np.allclose(window.run(subject)[0], spun, atol=1e-4)
