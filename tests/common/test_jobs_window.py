"""Our work and Blender's other threads: renders wait for it, and it waits for them."""

import threading
import time

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import jobs, threads
from bl_ext.user_default.perilune.orbit import update_handlers
from support import orbits, scenes


def wait_until(window, is_true):
    deadline = time.monotonic() + 60
    while not window.run(is_true):
        assert time.monotonic() < deadline, f"never came about: {is_true.__name__}"
        time.sleep(0.05)


def is_at_rest():
    return not (threads.is_busy() or jobs.any_pending())


def notes():
    return bpy.app.driver_namespace["notes"]


def build_shot(frames, folder, is_locked):
    def note(*_):
        notes().append("rendered")

    orbits.hidden_subject(frames)
    # So that the camera's distance tells whether it has been solved.
    for name in ("azimuth", "elevation", "pan", "lens"):
        setattr(bpy.context.scene.camera.perilune_orbit, f"lock_{name}", True)
    api.update()
    scene = bpy.context.scene
    scene.frame_end, scene.render.filepath = 1, f"{folder}/"
    # Cycles calls Python from its thread, and Blender's count of such calls now and then slips.
    scene.render.engine, scene.render.use_lock_interface = "BLENDER_WORKBENCH", is_locked
    bpy.context.preferences.view.render_display_type = "NONE"
    bpy.app.driver_namespace["notes"] = []
    bpy.app.handlers.render_complete.append(note)


def move_the_pillar_in():
    bpy.data.objects["Cylinder"].location.x = 0


def has_rendered():
    return bool(notes()) and not bpy.app.is_job_running("RENDER")


def result_shows_subject(path):
    bpy.data.images["Render Result"].save_render(path)
    return orbits.shows_subject(path)


@pytest.mark.parametrize(("keys", "frames"), [("F12", 6000), ("ctrl+F12", 3000)])
def test_a_render_by_key_waits_for_the_solve(window, tmp_path, keys, frames):
    def note_what_is_pending():
        def note(*_):
            bpy.app.driver_namespace["was pending"] = jobs.any_pending()

        bpy.app.handlers.render_init.insert(0, note)

    def was_pending():
        return bpy.app.driver_namespace["was pending"]

    window.run(build_shot, frames, str(tmp_path), False)
    window.run(note_what_is_pending)
    window.move(400, 400)
    window.run(move_the_pillar_in)
    window.key(keys)
    wait_until(window, has_rendered)
    assert window.run(was_pending)
    assert window.run(result_shows_subject, str(tmp_path / "result.png"))


@pytest.mark.parametrize("is_locked", [False, True])
def test_a_render_that_starts_before_an_edit_is_evaluated_waits_too(window, tmp_path, is_locked):
    def edit_and_render():
        move_the_pillar_in()
        bpy.ops.render.render("INVOKE_DEFAULT", use_viewport=True)  # as the Render menu does

    window.run(build_shot, 24, str(tmp_path), is_locked)
    wait_until(window, is_at_rest)
    window.run(edit_and_render)
    wait_until(window, has_rendered)
    assert window.run(result_shows_subject, str(tmp_path / "result.png"))


def test_nothing_is_written_during_a_render_and_all_is_caught_up_after(window, tmp_path):
    def start_a_render_that_lasts():
        def linger(*_):
            started.set()
            may_end.wait(60)

        started, may_end = bpy.app.driver_namespace["events"] = threading.Event(), threading.Event()
        bpy.app.handlers.render_pre.append(linger)
        bpy.ops.render.render("INVOKE_DEFAULT")

    def has_started():
        return bpy.app.driver_namespace["events"][0].is_set()

    def end_it():
        bpy.app.driver_namespace["events"][1].set()

    def rig_data():
        camera = bpy.context.scene.camera
        drivers = [curve.driver.expression for curve in camera.animation_data.drivers]
        return camera.perilune_orbit.signature, drivers

    def edit_and_save(path):
        move_the_pillar_in()
        settings = bpy.context.scene.camera.perilune_orbit
        settings.turns, settings.target = 2, settings.target
        bpy.context.view_layer.update()
        bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)

    def solve_now():
        api.get(bpy.context.scene.camera).update()

    def distance():
        return bpy.context.scene.camera.matrix_world.translation.length

    window.run(build_shot, 24, str(tmp_path), False)
    window.run(start_a_render_that_lasts)
    wait_until(window, has_started)
    before = window.run(rig_data)
    window.run(edit_and_save, str(tmp_path / "during.blend"))
    time.sleep(0.6)
    with pytest.raises(RuntimeError, match="Blender is rendering"):
        window.run(solve_now)
    during = window.run(rig_data)
    window.run(end_it)
    assert during == before
    wait_until(window, is_at_rest)
    assert window.run(rig_data) != before and window.run(distance) < 7


@pytest.mark.parametrize("has_handler", [False, True])
def test_a_solve_comes_to_rest_and_keeps_the_frame_and_unkeyed_poses(window, has_handler):
    def build(has_handler):
        def move(scene, _depsgraph):
            scene.objects["Cube"].location.x = scene.frame_current / 5

        if has_handler:
            bpy.app.handlers.frame_change_pre.append(move)
        posed = scenes.link("Posed")
        orbits.key(posed, "location", {1: (0, 0, 0), 9: (0, 0, 1)})
        rig = api.orbit(scenes.add("cube"), turns=0, distance=30)
        scenes.select(rig.camera)  # so its path is sampled too
        orbits.go_to(100)
        posed.location.z, rig.settings.damping = 7, 0.3

    def state():
        scene = bpy.context.scene
        height = scene.objects["Posed"].matrix_world.translation.z
        eye = scene.camera.matrix_world.translation
        return scene.frame_current, height, len(scene.objects), round(eye.x, 2)

    window.run(build, has_handler)
    for _ in range(2):
        window.screenshot()
        wait_until(window, is_at_rest)
    assert window.run(state) == (100, 7, 3, 20 * has_handler)


def test_a_simulation_bake_counts_from_its_start(window):
    def bake():
        orbits.simulation_zone()
        bpy.context.view_layer.update()
        bpy.ops.object.simulation_nodes_cache_bake("INVOKE_DEFAULT")
        return threads.is_busy()

    def is_unlocked():
        return not bpy.context.window_manager.is_interface_locked

    assert window.run(bake)
    window.settle()
    wait_until(window, is_unlocked)
    window.move(300, 300)  # its operator ends at the next event
    wait_until(window, is_at_rest)


def test_the_solve_is_done_in_one_go_once_an_exports_dialog_is_open(window, tmp_path):
    def ask():
        bpy.ops.wm.obj_export("INVOKE_DEFAULT")

    def share():
        return update_handlers.share_solved(bpy.context.scene.camera)

    def distance():
        return bpy.context.scene.camera.matrix_world.translation.length

    window.run(build_shot, 2000, str(tmp_path), False)
    window.run(ask)
    window.settle()
    window.run(move_the_pillar_in)
    window.settle()
    while (done := window.run(share)) is not None:
        assert done == 0
    assert window.run(distance) < 7


def test_a_physics_bake_and_a_solve_that_is_due_both_finish(window):
    def build():
        scene = bpy.context.scene
        scenes.add("plane", size=100)
        bpy.ops.rigidbody.object_add(type="PASSIVE")
        ball = scenes.add("ico_sphere", radius=0.4, location=(0, 0, 1))
        bpy.ops.rigidbody.object_add()
        for index in range(1, 100):
            copy = ball.copy()
            copy.location = index % 3 * 0.7, index // 3 % 3 * 0.7, 1 + index // 9
            scene.collection.objects.link(copy)
        api.orbit(orbits.bobbing_cube(250), damping=0.3, distance=20)
        api.update()

    def move_a_key_and_bake():
        def note(*_):
            if threading.current_thread() is not threading.main_thread():
                notes().append((time.monotonic(), settings.signature, len(bpy.data.scenes)))

        settings = bpy.context.scene.camera.perilune_orbit
        action = settings.target.animation_data.action
        curve = action.layers[0].strips[0].channelbags[0].fcurves[2]
        curve.keyframe_points[20].co.y += 3
        curve.update()
        bpy.context.view_layer.update()
        bpy.app.driver_namespace["notes"] = []
        bpy.app.handlers.frame_change_post.append(note)
        bpy.ops.ptcache.bake_all("INVOKE_DEFAULT", bake=True)
        return settings.signature

    def is_baked():
        return is_at_rest() and bpy.context.scene.rigidbody_world.point_cache.is_baked

    def outcome():
        rig, frames = api.get(bpy.context.scene.camera), range(1, 41)
        solved = orbits.poses(rig.camera, frames)
        rig.update()
        return np.abs(orbits.poses(rig.camera, frames) - solved).max(), rig.settings.signature

    window.run(build)
    stale = window.run(move_a_key_and_bake)
    wait_until(window, is_baked)
    times, signatures, scene_counts = zip(*window.run(notes), strict=True)
    assert times[-1] - times[0] > 0.2, "the bake ended before the solve fell due"
    assert set(signatures) == {stale} and set(scene_counts) == {1}
    error, signature = window.run(outcome)
    assert error < 1e-5 and signature != stale
