"""Avoidance keeps the whole subject in sight, jumps are cuts, and only what renders counts."""

import math

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import jobs
from bl_ext.user_default.perilune.orbit import status
from bl_ext.user_default.perilune.orbit.maths.planning import search
from bl_ext.user_default.perilune.orbit.solve import obstacles, solver
from support import orbits, scenes, sets
from support.orbits import key, over, poses, seen

FRAMES = range(1, sets.FRAMES + 1)
LOCKS = ("azimuth", "elevation", "distance", "pan", "lens")


def planned(subject, things, settings, frames=FRAMES):
    """A rig, and the verdicts on it without Avoid and with it."""
    rig = api.orbit(subject, **settings)
    before = sets.judge(rig.camera, subject, frames)
    rig.settings.avoid = orbits.collect("Set", things)
    rig.update()
    return rig, before, sets.judge(rig.camera, subject, frames)


def assert_clear_and_smooth(rig, before, after):
    assert not after.cropped and not after.hidden and not status.problems(rig.camera)
    assert after.is_as_smooth_as(before), (after.jolts(), before.jolts())


def straight_corridor():
    return sets.corridor(corner=False)


@pytest.mark.parametrize(
    "make", [straight_corridor, sets.corridor, sets.doorway, sets.forest, sets.canyon]
)
def test_the_subject_is_whole_and_unhidden(make):
    rig, before, after = planned(*make())
    assert len(before.hidden) > 10
    assert_clear_and_smooth(rig, before, after)


@pytest.mark.parametrize("seed", [*range(6), 23])
def test_a_random_set(seed):
    """`tools/bench orbit random_sets` goes through fifty. In set 23 the cheapest path weaves."""
    assert_clear_and_smooth(*planned(*sets.random_set(seed)))


def test_a_corridor_at_the_defaults_with_a_full_turn():
    subject, things, _ = straight_corridor()
    rig, _, after = planned(subject, things, {})
    assert not after.cropped and not after.hidden and not status.problems(rig.camera)


def test_a_lintel_is_ducked_under_before_the_lens_is_touched():
    _, before, after = planned(*straight_corridor())
    assert np.ptp([*after.lenses, 50]) == 0 and after.poses[:, 2, 3].max() < 2.4
    assert np.linalg.norm(after.poses - before.poses, axis=(1, 2)).max() < 1.2


def test_pan_carries_the_centre_through_a_wall():
    subject = sets.figure([(0, 0), (0, 0.1)], frames=96)
    things = [sets.floor(), sets.box((0.9, -3, 0), (1.1, 3, 3))]
    rig, before, after = planned(subject, things, {"pan": (1.5, 0, 0)}, range(1, 97))
    assert len(before.hidden) > 20
    assert not after.cropped and not after.hidden and not status.problems(rig.camera)


def statue(frames=240):
    bpy.context.scene.frame_end = frames
    return scenes.add("cube", size=1, location=(0, 0, 0.5))


def test_a_turn_loops_and_is_the_users_own_away_from_the_obstacle():
    things = [sets.floor(), sets.trunk(0.3, -5, 0.3)]
    rig, before, after = planned(statue(), things, {"distance": 8}, range(1, 242))
    assert {1, 240} <= set(before.hidden), "the obstacle is on the seam"
    assert np.allclose(after.poses[0], after.poses[-1], atol=1e-4)
    assert after.lenses[0] == pytest.approx(after.lenses[-1])
    around = [np.concatenate((one.poses[120:-1], one.poses[:120])) for one in (before, after)]
    assert_clear_and_smooth(rig, before._replace(poses=around[0]), after._replace(poses=around[1]))
    assert np.abs(after.poses - before.poses)[70:170].max() < 0.02


def test_nothing_is_changed_where_nothing_is_in_the_way():
    _, before, after = planned(statue(24), [sets.floor()], {"off_centre": (0.2, 0)}, range(1, 25))
    assert np.array_equal(before.poses, after.poses)


@pytest.mark.parametrize("lock", [*LOCKS, "angles"])
def test_a_lock_holds(lock):
    subject, things, settings = sets.corridor()
    locked = ("azimuth", "elevation") if lock == "angles" else (lock,)
    settings |= {f"lock_{name}": True for name in locked} | {"pan": (0, 0, 0.2)}
    rig, before, after = planned(subject, things, settings)
    assert len(after.hidden) < len(before.hidden)

    def parts(verdict):
        back = verdict.poses[:, :3, 2]
        distances = over(FRAMES, lambda: evaluated(rig.camera).data.dof.focus_distance)
        return {
            "azimuth": np.arctan2(back[:, 0], -back[:, 1]),
            "elevation": back[:, 2],
            "distance": distances,
            "pan": verdict.poses[:, :3, 3] - back * distances[:, None],
            "lens": verdict.lenses,
        }

    found = parts(after)
    rig.settings.avoid = None
    own = parts(before)
    changed = {name for name in LOCKS if not np.allclose(found[name], own[name], atol=1e-4)}
    assert changed and changed.isdisjoint(locked)


def evaluated(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def in_a_cell(**settings):
    """A figure in a room 3 m square, too small for the user's lens."""
    room = scenes.add("cube", size=3, location=(0, 0, 1.5))
    subject = sets.figure([(0, 0), (0, 0.1)], frames=48)
    return planned(subject, [room], {"turns": 0} | settings, range(1, 49))


@pytest.mark.parametrize("settings", [{}, {"off_centre": (0.17, 0), "roll": 0.3, "dolly_zoom": 2}])
def test_the_lens_widens_as_a_last_resort_and_is_given_back(settings, monkeypatch):
    rig, before, after = in_a_cell(**settings)
    assert not after.cropped and not after.hidden and after.lenses.max() < 0.8 * before.lenses.min()
    assert rig.settings.lens == 50
    avoided, rig.settings.avoid = rig.settings.avoid, None
    rig.settings.keyframe_insert("lens", frame=1)
    rig.settings.avoid = avoided
    rig.update()
    monkeypatch.setattr(solver, "solve", lambda *_, **__: pytest.fail("solved again"))
    jobs.finish()
    monkeypatch.undo()
    rig.settings.avoid = None
    assert evaluated(rig.camera).data.lens == before.lenses[0]


def test_with_no_good_answer_the_camera_stays_out_of_the_subject_and_says_so():
    rig, _, after = in_a_cell(lock_lens=True)
    assert after.cropped and not after.hidden
    assert np.linalg.norm(after.poses[:, :2, 3], axis=1).min() > 0.4
    assert status.problems(rig.camera) == ["No clear view of the whole subject on frames 1–48"]


def test_the_panel_names_the_frames_on_which_the_subject_is_shut_in():
    subject, lid = statue(60), scenes.add("cube", size=1.05)
    shut, lifted = (0, 0, 0.5), (0, 0, 50)
    key(lid, "location", {1: lifted, 20: shut, 31: lifted, 44: shut, 45: lifted}, "CONSTANT")
    rig, _, after = planned(subject, [lid], {}, range(1, 61))
    assert after.hidden == [*range(20, 31), 44] and not after.cropped
    assert status.problems(rig.camera)[0].endswith("on frames 20–30, 44")


def test_a_close_up_stays_one():
    subject = sets.figure([(0, 0), (0, 0.1)], frames=48)
    settings = {"pan": (0, 0, 0.7), "distance": 1.2}
    crate = sets.box((-3, -3, 0), (3, -0.4, 0.9))  # hides only what is out of the picture
    _, before, after = planned(subject, [sets.floor(), crate], settings, range(1, 49))
    assert before.cropped and np.array_equal(before.poses, after.poses)
    assert np.array_equal(before.lenses, after.lenses)


def test_a_long_shot_is_planned_in_windows(monkeypatch):
    monkeypatch.setattr(search, "_WINDOW", 30)
    monkeypatch.setattr(search, "_OVERLAP", 16)
    settings = {"distance": 9, "turns": 0.4, "azimuth": 2}
    things = list(orbits.pillars(1).objects)
    rig, before, after = planned(statue(), things, settings, range(1, 241))
    assert len(before.hidden) > 10
    assert_clear_and_smooth(rig, before, after)


def test_a_large_deforming_obstacle_is_coarsened_and_still_avoided(monkeypatch):
    monkeypatch.setattr(obstacles, "_MOST_DEFORMED", 48 * 2000)
    sea = scenes.add("grid", size=24, x_subdivisions=100, y_subdivisions=100)
    sea.shape_key_add()
    swell = sea.shape_key_add()
    for point in swell.data:
        point.co.z = 3 * math.exp(-((point.co.y + 5) ** 2) / 4)
    key(swell, "value", {1: 0, 48: 1})
    settings = {"distance": 10, "elevation": 0.1, "turns": 0}
    subject = statue(48)
    subject.location.z = 0.7
    _, before, after = planned(subject, [sea], settings, range(1, 49))
    assert len(before.hidden) > 20 and not after.hidden and not after.cropped


def teleporting(interpolation, jump=100):
    bpy.context.scene.frame_end = 96
    cube = scenes.add("cube", size=1)
    path = {f: (f / 20 + jump * (f > 48), 0, 0.1 * math.sin(f)) for f in range(1, 98)}
    key(cube, "location", path, interpolation)
    return cube


@pytest.mark.parametrize("interpolation", ["LINEAR", "CONSTANT", "BEZIER"])
def test_the_camera_cuts_with_a_subject_that_jumps(interpolation):
    frames = range(1, 97)
    steady = api.orbit(teleporting(interpolation, 0), damping=0.5, turns=0)
    rig = api.orbit(teleporting(interpolation), damping=0.5, turns=0)
    assert rig.settings.distance == pytest.approx(steady.settings.distance, rel=0.05)
    rig.settings.distance = steady.settings.distance
    rig.update()
    offsets = (poses(rig.camera, frames) - poses(steady.camera, frames))[:, :3, 3]
    assert np.abs(offsets[:48]).max() < 0.05 and np.abs(offsets[48:] - (100, 0, 0)).max() < 0.05


def test_a_heading_that_snaps_is_a_cut_and_motion_on_twos_is_not():
    bpy.context.scene.frame_end = 48
    cube = scenes.add("cube", size=0.2)
    key(cube, "rotation_euler", {1: (0, 0, 0), 25: (0, 0, 2)}, "CONSTANT")
    key(cube, "location", {f: (f / 4, 0, 0) for f in range(1, 50, 2)}, "CONSTANT")
    rig = api.orbit(cube, follow="HEADING", damping=0.3, turns=0, distance=10)
    found = poses(rig.camera, range(1, 49))
    turned = orbits.steps_in_degrees(found)
    assert (
        turned[23] == pytest.approx(math.degrees(2), abs=0.1) and np.delete(turned, 23).max() < 0.1
    )
    assert np.diff(found[2:22, 0, 3]) == pytest.approx(0.25, abs=0.02)


def test_a_plan_does_not_reach_across_a_cut():
    cube = teleporting("LINEAR")
    roof = sets.box((90, -20, 1), (120, 20, 1.2))
    _, before, after = planned(cube, [roof], {"turns": 0, "distance": 8}, range(1, 97))
    assert before.hidden == list(range(49, 97)) and not after.hidden
    assert np.allclose(after.poses[:48], before.poses[:48], atol=1e-5)
    assert np.ptp((after.poses - before.poses)[48:, 2, 3]) < 0.05


@pytest.mark.parametrize("way", ["object", "collection", "excluded", "target", "empty"])
def test_a_member_that_is_disabled_in_renders_does_not_count(way):
    bpy.context.scene.frame_end = 4
    near = scenes.add("cube")
    alone = api.orbit(near)
    far = scenes.link("Far") if way == "empty" else scenes.add("cube")
    far.location.x = 30
    if way in {"collection", "excluded"}:
        hidden = orbits.collect("Hidden", [far])
        bpy.context.scene.collection.objects.unlink(far)
        hidden.hide_render = way == "collection"
        bpy.context.view_layer.layer_collection.children["Hidden"].exclude = way == "excluded"
    else:
        far.hide_render = True
    rig = api.orbit([far, near] if way == "target" else [near, far])
    assert np.allclose(poses(rig.camera, [1, 3]), poses(alone.camera, [1, 3]), atol=1e-3)


def test_a_member_counts_on_the_frames_on_which_it_renders():
    bpy.context.scene.frame_end = 20
    near, far = scenes.add("cube"), scenes.add("cube", location=(30, 0, 0))
    key(far, "hide_render", {1: True, 11: False}, "CONSTANT")
    orbits.go_to(1)
    rig = api.orbit([near, far], turns=0)
    assert poses(rig.camera, range(1, 21))[:, 0, 3] == pytest.approx([0] * 10 + [15] * 10, abs=1e-3)
    orbits.go_to(1)
    far.animation_data_clear()
    bpy.context.view_layer.update()
    jobs.finish()
    assert poses(rig.camera, [20])[0, 0, 3] == pytest.approx(0, abs=1e-3)


def test_a_hidden_stand_in_is_still_framed():
    cube = scenes.add("cube", size=8)
    shown = api.orbit(cube, frame_end=2).settings.distance
    cube.hide_render = True
    assert api.orbit(cube, frame_end=2).settings.distance == shown


@pytest.mark.parametrize("from_all_sides", [False, True])
def test_fit_can_include_the_reflection(from_all_sides):
    subject = statue(8)
    subject.location.z = 1.5
    api.mirror(scenes.add("plane", size=30, location=(0, 0, 0.25)))
    # The camera never sees the subject in this one.
    api.mirror(scenes.add("plane", size=1, location=(0, 40, 30), rotation=(math.pi / 2, 0, 0)))
    rig = api.orbit(subject)

    def reach():
        images = [(x, y, 0.5 - z) for x, y, z in orbits.corners(subject)]
        return max(np.abs(seen(rig.camera, point)[:2] - 0.5).max() for point in images)

    assert over(range(1, 9), reach).max() > 0.6
    rig.settings.fit_reflection = True
    rig.fit(from_all_sides=from_all_sides)
    assert over(range(1, 9), reach).max() == pytest.approx(0.5 / 1.15, abs=0.005)
