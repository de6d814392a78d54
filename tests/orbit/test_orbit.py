"""The live rig: tracking, framing and the lens."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Euler, Vector

from bl_ext.user_default.perilune import api
from support import orbits, pictures, scenes
from support.orbits import go_to, key, over, poses, seen

MODES = ["POSITION", "HEADING", "FULL"]


def tumbling_parents(child):
    outer, inner = scenes.link("Outer"), scenes.link("Inner")
    child.parent, inner.parent = inner, outer
    inner.location = 1, 2, 0.5
    key(outer, "location", {1: (0, 0, 0), 40: (8, -3, 2)})
    key(outer, "scale", {1: (1, 2, 0.6), 40: (2.5, 0.7, 1.3)})
    key(outer, "rotation_euler", {1: (0, 0, 0), 40: (0.4, -0.3, 5)})
    key(inner, "rotation_euler", {1: (0.2, 0.3, 0.5), 40: (0.7, 0.1, -1)})
    bpy.context.scene.frame_end = 40


def assert_rigid(matrices):
    turned = matrices[:, :3, :3]
    assert np.abs(turned @ turned.transpose(0, 2, 1) - np.eye(3)).max() < 1e-5
    assert (np.linalg.det(turned) > 0).all()


def test_the_angles_mean_what_the_manual_says(empty_scene):
    cube = scenes.add("cube", location=(1, 2, 3))
    rig = api.orbit(cube, distance=10, azimuth=0, elevation=0, turns=0)
    assert empty_scene.camera == rig.camera
    assert np.allclose(rig.camera.matrix_world.translation, (1, -8, 3), atol=1e-5)
    rig.settings.azimuth, rig.settings.elevation, rig.settings.roll = math.pi / 2, math.pi / 6, 0.3
    matrix = poses(rig.camera, [1])[0]
    assert np.allclose(matrix[:3, 3], (1 + 10 * math.cos(math.pi / 6), 2, 8), atol=1e-5)
    assert matrix[2, 0] == pytest.approx(math.sin(0.3) * math.cos(math.pi / 6), abs=1e-5)


@pytest.mark.parametrize("follow", MODES)
def test_a_panned_centre_stays_mid_frame_under_moving_parents(follow):
    cube = scenes.add("cube")
    for vertex in cube.data.vertices:
        vertex.co.x += 3
    tumbling_parents(cube)
    rig = api.orbit(cube, follow=follow, distance=20, pan=(0.5, -1, 2))
    go_to(1)
    local = Vector((3, 0, 0)) + cube.matrix_world.to_3x3().inverted() @ Vector((0.5, -1, 2))
    places = over(range(1, 41), lambda: seen(rig.camera, cube.matrix_world @ local))
    assert np.abs(places - (0.5, 0.5, 20)).max() < 1e-4


@pytest.mark.parametrize("follow", MODES)
def test_a_bone_under_uneven_scale_is_centred_without_shear(follow):
    armature = orbits.arm()
    tumbling_parents(armature)
    upper, hand = armature.pose.bones
    hand.name = 'Hand "é" \\ 手'
    key(upper, "scale", {1: (1, 1, 1), 40: (0.5, 2, 1)})
    rig = api.orbit(armature, bone=hand.name, follow=follow, distance=9, pan=(0.2, 0.3, 0))

    go_to(1)
    local = (armature.matrix_world @ hand.matrix).to_3x3().inverted() @ Vector((0.2, 0.3, 0))

    def centre():
        return seen(rig.camera, armature.matrix_world @ hand.matrix @ local)

    assert np.abs(over(range(1, 41), centre) - (0.5, 0.5, 9)).max() < 1e-4
    matrices = poses(rig.camera, range(1, 41))
    assert_rigid(matrices)
    assert orbits.steps_in_degrees(matrices).max() < 35


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (2, 0.5, 3)])
@pytest.mark.parametrize("follow", MODES)
def test_each_mode_takes_its_share_of_the_rotation(follow, scale):
    cube = scenes.add("cube", rotation=(0.4, 0, 2.5))
    cube.scale = scale
    rig = api.orbit(cube, follow=follow, distance=10, elevation=0, turns=0)
    taken = {"POSITION": (0, 0, 0), "HEADING": (0, 0, 2.5), "FULL": (0.4, 0, 2.5)}[follow]
    expected = Euler(taken).to_matrix() @ Euler((math.pi / 2, 0, 0)).to_matrix()
    assert np.allclose(poses(rig.camera, [1])[0, :3, :3], expected, atol=1e-5)


@pytest.mark.parametrize("follow", MODES)
def test_a_bone_at_rest_gives_an_upright_camera(follow):
    rig = api.orbit(orbits.arm(), bone="Hand", follow=follow, elevation=0)
    assert np.allclose(rig.camera.matrix_world.to_euler(), (math.pi / 2, 0, 0), atol=1e-4)


@pytest.mark.parametrize("follow", MODES)
def test_a_target_scaled_to_nothing_leaves_the_camera_whole(follow):
    cube = scenes.add("cube")
    key(cube, "scale", {1: (0, 0, 0), 10: (1, 1, 1)})
    assert_rigid(poses(api.orbit(cube, follow=follow, frame_end=10).camera, range(1, 11)))


def test_it_passes_over_the_pole_a_degree_a_frame():
    rig = api.orbit(scenes.add("cube"), turns=0)
    key(rig.settings, "elevation", {1: math.radians(80), 21: math.radians(100)})
    assert np.allclose(orbits.steps_in_degrees(poses(rig.camera, range(1, 22))), 1, atol=1e-2)


def test_turns_close_after_the_rigs_own_end(empty_scene):
    empty_scene.frame_start, empty_scene.frame_end = 11, 58
    rig = api.orbit(scenes.add("cube"), turns=2)
    empty_scene.frame_start, empty_scene.frame_end = 20, 25
    matrices = poses(rig.camera, range(11, 60))
    assert np.allclose(orbits.steps_in_degrees(matrices), 15, atol=1e-2)
    assert np.allclose(matrices[0], matrices[-1], atol=1e-5)


@pytest.mark.parametrize("damping", [0, 0.3])
@pytest.mark.parametrize("spin", [(0, 0, 7), (7, 0, 0), (0, 7, 0), (math.pi / 2, 0, 1)])
def test_heading_never_jumps(spin, damping, empty_scene):
    """Past ±180°, looping the loop, in a barrel roll, and ending straight up."""
    empty_scene.frame_end = 71
    cube = scenes.add("cube")
    key(cube, "rotation_euler", {1: (0, 0, 0.01), 71: Vector(spin) + Vector((0, 0, 0.01))})
    rig = api.orbit(cube, follow="HEADING", turns=0, damping=damping)
    steps = orbits.steps_in_degrees(poses(rig.camera, np.arange(1, 71.1, 0.5)))
    assert np.allclose(steps, math.degrees(spin[2]) / 140, atol=0.02)


@pytest.mark.parametrize("size", [0.02, 2, 2000])
@pytest.mark.parametrize("resolution", [(1920, 1080), (1080, 1920)])
def test_any_subject_is_well_framed_by_default(size, resolution, empty_scene):
    empty_scene.render.resolution_x, empty_scene.render.resolution_y = resolution
    cube = scenes.add("cube", size=size, location=(size * 3, 0, 0))
    camera = api.orbit(cube).camera
    places = over(range(1, 251, 7), lambda: [seen(camera, p) for p in orbits.corners(cube)])
    assert 0.4 < np.abs(places[..., :2] - 0.5).max() < 0.45
    assert camera.data.clip_start < places[..., 2].min() < camera.data.clip_end / 10


@pytest.mark.parametrize("bone", [None, "b_Head_05"])
def test_the_running_fox_is_framed_by_its_skin(bone, data):
    armature = scenes.running_fox(data, frames=48)
    camera, skin = api.orbit(armature, bone=bone).camera, bpy.data.objects["fox"]

    def reach():
        view = api.View.from_camera(camera)
        return np.abs(view.project(orbits.corners(skin))[:, :2] - 0.5).max()

    assert 0.33 < over(range(1, 49), reach).max() < 0.45


def test_fit_allows_for_a_shape_that_grows(empty_scene):
    empty_scene.frame_end = 30
    cube = scenes.add("cube")
    rig = api.orbit(cube, turns=0, margin=0.25, off_centre=(0.1, 0))
    cube.shape_key_add()
    swollen = cube.shape_key_add()
    for point in swollen.data:
        point.co *= 3
    key(swollen, "value", {1: 0, 17: 1, 30: 0})
    rig.fit()
    places = over(range(1, 31), lambda: [seen(rig.camera, p) for p in orbits.corners(cube)])
    assert np.abs(places[..., :2] - 0.5).max() == pytest.approx(0.4, abs=1e-3)


def test_text_and_collection_instances_are_framed():
    bpy.ops.object.text_add(location=(4, 0, 0))
    text = bpy.context.object
    camera = api.orbit(text).camera
    assert np.allclose(seen(camera, (4.9, 0.34, 0))[:2], 0.5, atol=0.03)
    instancer = scenes.link("Instancer")
    instancer.instance_type = "COLLECTION"
    instancer.instance_collection = orbits.collect("Set", [scenes.add("cube", location=(0, 9, 0))])
    assert np.allclose(seen(api.orbit(instancer).camera, (0, 9, 0))[:2], 0.5, atol=1e-4)


@pytest.mark.parametrize("as_collection", [False, True])
def test_a_group_is_centred_and_framed(as_collection, empty_scene):
    empty_scene.frame_end = 20
    cubes = [scenes.add("cube"), scenes.add("cube")]
    key(cubes[1], "location", {1: (3, 0, 0), 20: (12, 6, 0)})
    camera = api.orbit(orbits.collect("Pair", cubes) if as_collection else cubes).camera
    middles = over(np.arange(1, 20, 0.7), lambda: seen(camera, cubes[1].location / 2)[:2])
    assert np.abs(middles - 0.5).max() < 1e-4
    places = over(range(1, 21), lambda: [seen(camera, p) for p in orbits.corners(cubes[1])])
    assert np.abs(places[..., :2] - 0.5).max() < 0.45


@pytest.mark.parametrize("follow", MODES)
def test_the_target_changes_mid_shot(follow):
    first = scenes.add("cube", rotation=(0, 0, 3))
    second = scenes.add("cube", location=(10, 0, 0), rotation=(0, 0, -3))
    for vertex in second.data.vertices:
        vertex.co.z += 2
    rig = api.orbit(first, follow=follow, turns=0, distance=9)
    rig.settings.second_target = second
    key(rig.settings, "target_blend", {1: 0, 11: 1})
    for frame in range(1, 12):
        go_to(frame)
        centre = Vector((10, 0, 2)) * (frame - 1) / 10
        assert np.allclose(seen(rig.camera, centre), (0.5, 0.5, 9), atol=1e-4)
    turned = orbits.steps_in_degrees(poses(rig.camera, range(1, 12)))
    short_way = 0 if follow == "POSITION" else math.degrees(2 * math.pi - 6) / 10
    assert np.allclose(turned, short_way, atol=0.02)


@pytest.mark.parametrize("ortho_blend", [0, 0.5, 1])
def test_the_subject_stands_on_a_third_and_in_focus(ortho_blend, empty_scene):
    rig = api.orbit(scenes.add("cube"), off_centre=(1 / 6, -1 / 6), ortho_blend=ortho_blend)
    rig.settings.lens, rig.settings.roll = 35, 0.4
    empty_scene.render.resolution_y = 1500
    bpy.context.view_layer.update()
    go_to(77)
    x, y, depth = seen(rig.camera, (0, 0, 0))
    assert (x, y) == pytest.approx((2 / 3, 1 / 3), abs=1e-3)
    assert rig.camera.data.dof.focus_distance == pytest.approx(depth, rel=1e-4)


def test_the_subject_keeps_its_size_on_the_way_to_orthographic():
    rig = api.orbit(scenes.add("cube"), elevation=0, turns=0, distance=10)
    key(rig.settings, "ortho_blend", {1: 0, 41: 1})
    frames = [*range(1, 41), 40.999, 41]
    level = over(frames, lambda: seen(rig.camera, (1, 0, 1))[:2])
    assert rig.camera.data.type == "ORTHO" and np.ptp(level, axis=0).max() < 1e-4
    near = over(frames, lambda: seen(rig.camera, (1, -1, 1))[1]) * 1080
    assert near[0] - near[-1] > 20 and (np.diff(near) < 0).all()
    assert near[-2] - near[-1] < 0.2, "pixels of jump at the switch"


@pytest.mark.parametrize("engine", ["CYCLES", "BLENDER_WORKBENCH"])
def test_renders_keep_the_size_too(engine, empty_scene):
    scenes.add("plane", (1, 0, 0), rotation=(math.pi / 2, 0, 0))
    scenes.sun((0, -1, 0))
    empty_scene.display.render_aa = "OFF"
    rig = api.orbit(bpy.data.objects["Plane"], elevation=0, turns=0, distance=8)
    key(rig.settings, "ortho_blend", {1: 0, 101: 1})
    for frame in (1, 100, 101):
        go_to(frame)
        pixels = pictures.render(engine, (96, 54), samples=2)
        red = pixels[27, :, 0] ** 2.2 - pixels[27, :, 1] ** 2.2
        width = red.sum() / red[48]
        assert abs(width - 96 * 2 / (8 * 36 / 50)) < 1


def test_dolly_zoom_holds_the_size_and_gives_the_lens_back():
    rig = api.orbit(scenes.add("cube"), elevation=0, turns=0, distance=10)
    data = rig.camera.data
    key(data, "lens", {1: 40, 11: 60})
    before = over([1, 11], lambda: seen(rig.camera, (1, 0, 1)))
    rig.settings.dolly_zoom = 3
    assert np.allclose(over([1, 11], lambda: seen(rig.camera, (1, 0, 1))), before * (1, 1, 3))
    assert data.lens == pytest.approx(180)
    rig.settings.dolly_zoom = 1
    assert np.allclose(over([1, 11], lambda: data.lens), (40, 60))


@pytest.mark.parametrize("kind", ["hidden", "no vertices", "curve", "lamp", "points"])
def test_odd_targets_are_tracked(kind):
    if kind == "hidden":
        target = scenes.add("cube")
        target.hide_viewport = True
    elif kind == "curve":
        bpy.ops.curve.primitive_bezier_circle_add()
        target = bpy.context.object
    elif kind == "lamp":
        target = scenes.sun((0, 0, 1))
    else:
        target = scenes.link("Bare", bpy.data.meshes.new("Bare"))
        target.data.vertices.add(int(kind == "points"))
    target.location = 3, 4, 5
    rig = api.orbit(target, damping=0.1, frame_end=5)
    assert np.allclose(seen(rig.camera, (3, 4, 5))[:2], 0.5, atol=1e-3)
    assert 1 < rig.settings.distance < 20


def test_it_works_100_km_from_the_origin():
    cube = scenes.add("cube", location=(1e5, -1e5, 30))
    rig = api.orbit(cube, damping=0.2, frame_end=24)
    assert np.abs(over([1, 9, 17], lambda: seen(rig.camera, cube.location)[:2]) - 0.5).max() < 5e-3


def test_parenting_the_camera_changes_nothing():
    rig = api.orbit(scenes.add("cube"))
    before = poses(rig.camera, [30])
    rig.camera.parent = scenes.add("cube", location=(4, 5, 6), rotation=(1, 2, 3))
    rig.camera.parent.scale = 1, -2, 3
    bpy.context.view_layer.update()
    assert np.allclose(poses(rig.camera, [30]), before, atol=1e-4)


@pytest.mark.parametrize("off_centre", [(0, 0), (0.17, -0.1)])
def test_the_pivot_and_the_eye_can_be_placed(off_centre):
    cube = scenes.add("cube", rotation=(0.3, 0.2, 1))
    cube.scale = 1, 2, 3
    rig = api.orbit(cube, follow="FULL", off_centre=off_centre, roll=0.2)
    go_to(40)
    rig.match_view(api.View.from_camera(scenes.camera((7, 8, 3))))
    rig.set_pivot((1, 0.5, -1))
    assert np.allclose(poses(rig.camera, [40])[0, :3, 3], (7, 8, 3), atol=1e-2)
    assert np.allclose(seen(rig.camera, (1, 0.5, -1))[:2] - 0.5, off_centre, atol=1e-4)


@pytest.mark.parametrize(
    "keywords",
    [
        {"distance": 0},
        {"distance": "far"},
        {"azimuth": math.nan},
        {"follow": "SPIN"},
        {"bone": "Tail"},
        {"damping": -1},
        {"avoid": "Pillars"},
        {"ortho_blend": 1.5},
        {"frame_end": -5},
        {"frame_end": 500_000, "damping": 1},
        {"ease": 2},
        {"shake": -0.1},
        {"spin_subject": "yes"},
        {"use_scene_range": True, "frame_end": 9},
        {"colour": 1},
    ],
    ids=str,
)
def test_a_bad_argument_is_named_and_changes_nothing(keywords, empty_scene):
    cube = scenes.add("cube")
    before = scenes.census()
    with pytest.raises((ValueError, TypeError), match=next(iter(keywords))):
        api.orbit(cube, **keywords)
    assert scenes.census() == before and empty_scene.camera is None


def test_a_bad_target_is_named():
    loose = bpy.data.objects.new("Loose", None)
    for target in (None, "Cube", [], orbits.collect("Nothing", []), loose):
        with pytest.raises((ValueError, TypeError), match="target"):
            api.orbit(target)


def test_the_button_says_what_to_select():
    with pytest.raises(RuntimeError, match="Select the object to orbit"):
        bpy.ops.perilune.orbit()
    scenes.add("cube")
    with pytest.raises(RuntimeError, match="Select an orbit camera or its target"):
        bpy.ops.perilune.orbit_bake()
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(RuntimeError, match="Switch to Object mode"):
        bpy.ops.perilune.orbit()
    assert not bpy.data.cameras


def test_the_button_takes_the_active_bone_and_orbits(empty_scene):
    armature = orbits.arm()
    bpy.ops.object.mode_set(mode="POSE")
    armature.data.bones.active = armature.data.bones["Hand"]
    bpy.ops.perilune.orbit()
    settings = api.Rig(empty_scene.camera).settings
    assert (settings.target, settings.bone, settings.turns) == (armature, "Hand", 1)
