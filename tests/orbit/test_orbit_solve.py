"""Damping, avoidance, and keeping them up to date."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Vector

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import jobs
from bl_ext.user_default.perilune.orbit import status, update_handlers
from bl_ext.user_default.perilune.orbit.solve import solver
from support import orbits, scenes, sets
from support.orbits import go_to, key, over, poses, rms_acceleration, seen


def eyes(rig, frames):
    return poses(rig.camera, frames)[:, :3, 3]


def is_blocked(start, end):
    """Whether Blender finds an obstacle between two points."""
    line = Vector(end) - Vector(start)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    return bpy.context.scene.ray_cast(depsgraph, start, line.normalized(), distance=line.length)[0]


def near_plane_is_blocked(camera, centre):
    frame = camera.data.view_frame(scene=bpy.context.scene)
    corners = [camera.matrix_world @ (p * camera.data.clip_start / -p.z) for p in frame]
    return any(is_blocked(centre, p) for p in [*corners, camera.matrix_world.translation])


def pause():
    """What happens once the user stops editing."""
    bpy.context.view_layer.update()
    jobs.finish()


@pytest.mark.parametrize(
    ("follow", "distance"), [("POSITION", None), ("POSITION", 200), ("HEADING", None)]
)
def test_damping_calms_the_running_fox_tenfold(follow, distance, data):
    armature = scenes.running_fox(data, frames=250)
    head, frames = armature.pose.bones["b_Head_05"], range(1, 251)
    rig = api.orbit(armature, bone=head.name, follow=follow, distance=distance, turns=0)
    raw = rms_acceleration(eyes(rig, frames))
    rig.settings.damping = 0.5
    rig.update()
    calm = rms_acceleration(eyes(rig, frames))
    places = over(frames, lambda: seen(rig.camera, armature.matrix_world @ head.head)[:2])
    print(f"{raw / calm:.1f} times calmer, head within {np.abs(places - 0.5).max():.3f}")
    assert raw / calm >= 10 and np.abs(places - 0.5).max() < 0.5


def test_on_a_tight_bend_only_the_bends_own_acceleration_is_left(data):
    armature = scenes.running_fox(data, frames=120)
    rig = api.orbit(armature, bone="b_Head_05", turns=0, damping=0.5)
    bend = over(range(1, 121), lambda: armature.parent.location)
    assert rms_acceleration(eyes(rig, range(1, 121))) < 1.05 * rms_acceleration(bend)


def test_heavy_damping_never_loses_a_fast_target(empty_scene):
    empty_scene.frame_end = 60
    cube = scenes.add("cube", size=1)
    key(cube, "location", {1: (0, 0, 0), 20: (0, 0, 0), 24: (90, 0, 40), 40: (-50, 70, 0)})
    rig = api.orbit(cube, damping=5, distance=10, off_centre=(0.17, 0))
    places = over(np.arange(1, 60, 0.25), lambda: seen(rig.camera, cube.matrix_world.translation))
    assert 0.1 < np.abs(places[:, :2] - 0.5).max() < 0.5 and (places[:, 2] > 0).all()


def test_damping_looks_ahead_and_does_not_lag(empty_scene):
    empty_scene.frame_end = 100
    cube = scenes.add("cube")
    key(cube, "location", {1: (0, 0, 0), 30: (0, 0, 0), 100: (7, 0, 0)})
    x = eyes(api.orbit(cube, damping=0.25, turns=0, distance=30), [28, 80])[:, 0]
    assert x[0] > 0.05 and x[1] == pytest.approx(5, abs=1e-3)


def test_the_path_in_seconds_is_the_same_at_any_rate_and_order():
    paths = []
    for fps in (24, 60):
        scenes.reset()
        scene = bpy.context.scene
        scene.render.fps, scene.frame_start, scene.frame_end = fps, 0, 4 * fps
        cube = scenes.add("cube")
        times = np.arange(0, 4.01, 0.25)
        key(cube, "location", {t * fps: (3 * t, math.sin(5 * t), 0) for t in times}, "BEZIER")
        key(cube, "rotation_euler", {t * fps: (0, 0, t + math.sin(4 * t)) for t in times})
        rig = api.orbit(cube, follow="HEADING", damping=0.4, distance=15, turns=0)
        order = np.random.default_rng(fps).permutation(49)
        paths.append(eyes(rig, order / 12 * fps)[np.argsort(order)])
    assert np.abs(paths[0] - paths[1]).max() < 5e-3


def test_the_damped_camera_is_smooth_between_frames():
    rig = api.orbit(orbits.bobbing_cube(), turns=0, distance=10)
    frames = np.arange(15, 30, 0.1)
    raw = rms_acceleration(eyes(rig, frames))
    rig.settings.damping = 0.3
    rig.update()
    assert rms_acceleration(eyes(rig, frames)) < raw / 100


@pytest.mark.parametrize("follow", ["POSITION", "HEADING", "FULL"])
def test_a_loop_stays_seamless(follow, empty_scene):
    empty_scene.frame_end = 48
    cube = scenes.add("cube")
    angles = {frame: (frame - 1) * math.pi / 24 for frame in range(1, 50)}
    circle = {f: (math.cos(a), math.sin(a), 0.2 * math.sin(6 * a + 1)) for f, a in angles.items()}
    key(cube, "location", circle)
    key(cube, "rotation_euler", {f: (0.2 * math.sin(8 * a), 0, a) for f, a in angles.items()})
    rig = api.orbit(cube, follow=follow, damping=0.2, distance=12, turns=0)
    path = eyes(rig, range(1, 50))
    assert np.allclose(path[0], path[-1], atol=1e-4)
    bends = np.linalg.norm(np.diff(np.concatenate((path[:-1], path[:2])), 2, axis=0), axis=1)
    assert bends.max() < 1.1 * bends.min(), "a circle bends evenly, across the seam too"


@pytest.mark.parametrize("count", [3, 12])
def test_an_orbit_through_a_ring_of_pillars(count, empty_scene):
    empty_scene.frame_end, frames = 240, range(1, 241)
    centre = Vector((0, 0, 1))
    subject = scenes.link("Subject")
    subject.location = centre
    ring = orbits.pillars(count)
    rig = api.orbit(subject, distance=10, elevation=0.1, **sets.ONLY_DISTANCE)
    hidden = over(frames, lambda: is_blocked(centre, rig.camera.matrix_world.translation))
    assert hidden.any()
    rig.settings.avoid = ring
    rig.update()
    assert not over(np.arange(1, 241, 0.5), lambda: near_plane_is_blocked(rig.camera, centre)).any()
    distances = np.linalg.norm(eyes(rig, frames) - centre, axis=1)
    steps = np.diff(distances, append=distances[0])
    clear = ~np.any([np.roll(hidden, shift) for shift in range(-24, 25)], axis=0)
    print(f"greatest step {np.abs(steps).max():.3f}, least {distances.min():.2f}, {clear.sum()}")
    assert np.abs(steps).max() < 0.6 and np.abs(np.diff(steps)).max() < 0.12
    assert distances.min() > 4
    if count == 3:
        assert distances[np.argmax(hidden) - 6] < 9, "it eases in ahead of time"
        rig.settings.avoid_time = 0.3
        rig.update()
        distances = np.linalg.norm(eyes(rig, frames) - centre, axis=1)
        assert clear.any() and np.abs(distances[clear] / 10 - 1).max() < 0.02
    else:
        assert np.ptp(distances) < 0.1, "it does not pump between close pillars"


@pytest.mark.parametrize("kind", ["moving", "deforming", "disabled", "instanced", "terrain"])
def test_other_obstacles_are_avoided(kind, empty_scene):
    empty_scene.frame_end = 60
    subject = scenes.link("Subject")
    wall = scenes.add("cube", location=(0, -5, 0))
    wall.scale = 1, -0.05, 3
    if kind == "moving":
        key(wall, "location", {1: (-20, -5, 0), 60: (20, -5, 0)})
    elif kind in {"deforming", "disabled"}:
        wall.location.x = -9
        wall.shape_key_add()
        slid = wall.shape_key_add()
        for point in slid.data:
            point.co.x += 18
        key(slid, "value", {1: 0, 60: 1})
    elif kind == "instanced":
        source = bpy.data.collections.new("Source")
        source.objects.link(wall)
        empty_scene.collection.objects.unlink(wall)
        wall = scenes.link("Instancer")
        wall.instance_type, wall.instance_collection = "COLLECTION", source
    else:
        bpy.data.objects.remove(wall)
        wall = scenes.add("grid", x_subdivisions=40, y_subdivisions=40, size=30)
        for vertex in wall.data.vertices:
            vertex.co.z = 4 * math.exp(-((vertex.co.xy - Vector((6, 0))).length_squared) / 6) - 0.5
    rig = api.orbit(subject, distance=10, turns=int(kind == "terrain"), damping=0.1)

    def blocked():
        return near_plane_is_blocked(rig.camera, (0, 0, 0))

    assert over(range(1, 61), blocked).any()
    rig.settings.avoid = orbits.collect("Obstacles", [wall])
    wall.hide_viewport = kind == "disabled"
    rig.update()
    wall.hide_viewport = False
    assert not over(np.arange(1, 60, 0.5), blocked).any()
    assert np.linalg.norm(eyes(rig, range(1, 61)), axis=1).min() > 3


def test_the_subject_and_the_floor_under_it_are_not_in_the_way():
    things = [scenes.add("plane", size=50), scenes.add("cube", location=(0, 0, 1))]
    rig = api.orbit(things[1], distance=10, avoid=orbits.collect("All", things), frame_end=24)
    assert np.allclose(np.linalg.norm(eyes(rig, range(1, 25)) - (0, 0, 1), axis=1), 10, atol=1e-4)
    things[0].location.z = 1.001
    pause()
    assert np.allclose(np.linalg.norm(eyes(rig, [5]) - (0, 0, 1), axis=1), 10, atol=1e-4)
    assert not status.problems(rig.camera)
    rig.settings.elevation = -0.3
    pause()
    assert eyes(rig, range(1, 25))[:, 2].min() > 1.1, "it stays above the ground"


def test_a_falling_rigid_body_is_damped_and_the_frame_is_put_back(empty_scene):
    empty_scene.frame_end = 40
    scenes.add("plane", size=20)
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    cube = scenes.add("cube", location=(0, 0, 4))
    bpy.ops.rigidbody.object_add()
    rig = api.orbit(cube, damping=0.3, distance=30, turns=0)
    assert empty_scene.frame_current == 1
    fall = over(range(1, 41), lambda: cube.matrix_world.translation)
    assert np.ptp(fall[:, 2]) > 2.5
    assert rms_acceleration(eyes(rig, range(1, 41))) < rms_acceleration(fall) / 4


def move_a_key(rig, cube, ring):
    curve = cube.animation_data.action.layers[0].strips[0].channelbags[0].fcurves[2]
    curve.keyframe_points[20].co.y += 3
    curve.update()


def reshape_a_pillar(rig, cube, ring):
    for vertex in ring.objects[0].data.vertices:
        vertex.co.x *= 4
    ring.objects[0].data.update()


EDITS = {
    "key": move_a_key,
    "mesh": reshape_a_pillar,
    "obstacle": lambda rig, cube, ring: setattr(ring.objects[0], "location", (1, -3, 0)),
    "new obstacle": lambda rig, cube, ring: ring.objects.link(
        scenes.add("cube", location=(0, -3, 1))
    ),
    "no obstacle": lambda rig, cube, ring: bpy.data.objects.remove(ring.objects[0]),
    "parent": lambda rig, cube, ring: setattr(cube.parent, "location", (0, -2, 0)),
    "setting": lambda rig, cube, ring: setattr(rig.settings, "damping", 0.05),
    "control": lambda rig, cube, ring: setattr(rig.settings, "azimuth", 1),
    "range": lambda rig, cube, ring: setattr(rig.settings, "frame_end", 30),
    "rate": lambda rig, cube, ring: setattr(bpy.context.scene.render, "fps", 6),
}


def watched_scene():
    ring = orbits.pillars(1)
    cube = orbits.bobbing_cube(speed=0.02)
    cube.parent = scenes.link("Parent")
    rig = api.orbit(cube, damping=0.3, avoid=ring, distance=10)
    pause()
    return rig, cube, ring


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_followed_by_a_solve(edit, empty_scene):
    rig, cube, ring = watched_scene()
    go_to(7)
    EDITS[edit](rig, cube, ring)
    bpy.context.view_layer.update()
    assert update_handlers.share_solved(rig.camera) == 0
    stale = eyes(rig, range(1, 49))
    go_to(7)
    pause()
    assert empty_scene.frame_current == 7 and len(bpy.data.scenes) == 1
    after = eyes(rig, range(1, 49))
    rig.update()
    assert np.array_equal(after, eyes(rig, range(1, 49)))
    assert np.abs(after - stale).max() > 0.05


def test_nothing_is_solved_for_an_edit_that_does_not_matter(monkeypatch, empty_scene):
    rig, cube, _ = watched_scene()
    key(rig.settings, "elevation", {1: 0.1, 40: 0.4})
    pause()
    monkeypatch.setattr(solver, "solve", lambda *_, **__: pytest.fail("solved again"))
    go_to(30)
    scenes.add("cone").location.x = 4
    cube.name, empty_scene.frame_end = "Renamed", 12
    pause()


def test_the_signature_sees_through_rigging_and_is_the_same_on_every_frame(empty_scene):
    bpy.ops.curve.primitive_bezier_circle_add(radius=4)
    track = bpy.context.object
    key(track.data, "eval_time", {1: 0, 50: 100})
    dial = scenes.link("Dial")
    dial["height"] = 1.0
    cube = scenes.add("cube")
    follow = cube.constraints.new("FOLLOW_PATH")
    follow.target = track
    variable = cube.driver_add("location", 2).driver.variables.new()
    variable.targets[0].id, variable.targets[0].data_path = dial, '["height"]'
    cube.animation_data.drivers[0].driver.expression = "var * sin(frame)"
    key(cube, "scale", {1: (1, 1, 1), 50: (2, 2, 2)})
    strip = cube.animation_data.nla_tracks.new().strips.new("Grow", 1, cube.animation_data.action)
    cube.animation_data.action = None
    lattice = scenes.link("Lattice", bpy.data.lattices.new("Lattice"))
    cube.modifiers.new("Lattice", "LATTICE").object = lattice
    rock = scenes.add("ico_sphere", location=(0, -8, 2))
    bpy.ops.node.new_geometry_nodes_modifier()
    nodes = rock.modifiers[0]
    socket = nodes.node_group.interface.new_socket("Size", socket_type="NodeSocketFloat")
    node = nodes.node_group.nodes.new("ShaderNodeMath")
    lump = rock.modifiers.new("Lump", "DISPLACE")
    lump.texture = bpy.data.textures.new("Clouds", "CLOUDS")
    key(lump, "strength", {1: 0, 50: 1})
    rig = api.orbit(cube, damping=0.2, avoid=orbits.collect("Rocks", [rock]), frame_end=10)

    def signature():
        bpy.context.view_layer.update()
        return update_handlers.signature(rig.camera, empty_scene)

    assert len(set(over([1, 7, 30], signature))) == 1
    found = {signature()}
    for edit in (
        lambda: setattr(track.data.splines[0].bezier_points[0], "co", (-6, 0, 0)),
        lambda: setattr(follow, "offset", 5),
        lambda: dial.__setitem__("height", 2.0),
        lambda: setattr(strip, "scale", 2),
        lambda: setattr(lattice.data.points[0], "co_deform", (-2, -2, -2)),
        lambda: scenes.set_modifier_input(nodes, socket.identifier, 3.0),
        lambda: setattr(node.inputs[0], "default_value", 9),
        lambda: setattr(lump.texture, "noise_scale", 1),
    ):
        edit()
        assert signature() not in found
        found.add(signature())


def test_curves_that_are_deleted_come_back_and_unwanted_ones_go_at_once():
    rig, _, _ = watched_scene()
    before = eyes(rig, range(1, 49))
    rig.camera.constraints.clear()
    rig.camera.animation_data_clear()
    jobs.finish()
    assert np.array_equal(eyes(rig, range(1, 49)), before)
    rig.settings.damping, rig.settings.avoid = 0, None
    assert np.ptp(eyes(rig, range(1, 49))[:, 2]) == pytest.approx(0.3 * math.sin(math.pi / 3), 1e-4)


def test_the_camera_tracks_before_the_solve():
    rig, cube, _ = watched_scene()
    before = eyes(rig, [5])
    cube.parent.location.z = 100
    assert np.allclose(eyes(rig, [5]) - before, (0, 0, 100), atol=1e-4)


def test_a_solve_keeps_the_users_keys_and_unkeyed_pose():
    rig, cube, ring = watched_scene()
    key(rig.settings, "distance", {1: 8, 48: 12})
    pause()
    cube.location.y = 0.75
    ring.objects[0].location.x += 1
    pause()
    bpy.context.view_layer.update()
    assert cube.location.y == 0.75
    (curve,) = rig.camera.animation_data.action.layers[0].strips[0].channelbags[0].fcurves
    assert [tuple(point.co) for point in curve.keyframe_points] == [(1, 8), (48, 12)]


def test_a_solve_goes_in_steps_and_survives_a_deletion_between_them():
    rig, _, ring = watched_scene()
    rig.settings.frame_end = 3000
    assert jobs.advance(1e-3) and len(bpy.data.scenes) == 1
    bpy.data.objects.remove(ring.objects[0])
    jobs.advance(1e-3)
    bpy.data.objects.remove(rig.camera)
    pause()
    assert sorted(bpy.data.objects.keys()) == ["Cube", "Parent"]


def test_a_solve_reads_meshes_that_are_in_edit_mode():
    rig, cube, ring = watched_scene()
    before = eyes(rig, range(1, 49))
    for obj in (ring.objects[0], cube):
        scenes.select(obj)
        bpy.ops.object.mode_set(mode="EDIT")
        rig.update()
        bpy.ops.object.mode_set(mode="OBJECT")
        assert np.allclose(eyes(rig, range(1, 49)), before, atol=1e-5)
