"""Rocks: their law, their seats on the surface, and their life in a file."""

import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree
from PIL import Image

import scratch_profile
from bl_ext.user_default.perilune import api
from support import pictures, rendering, scenes


def law(cover, diameter):
    return cover * np.exp(-(0.5648 + 0.01285 / cover) * diameter)


def site(size=60, **settings):
    ground = scenes.add("plane", size=size)
    rendering.matte(ground)
    settings = {"rocks": 0.05, "max_rocks": 2000, "viewport_faces": 4000} | settings
    return api.craters(ground, **settings)


def matrices():
    """Those of all the instances in the viewport."""
    api.update()
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return np.array([it.matrix_world.copy() for it in instances if it.is_instance]).reshape(
        -1, 4, 4
    )


def rocks():
    """The origins and the diameters of the viewport's rocks."""
    found = matrices()
    return found[:, :3, 3], np.sqrt(np.linalg.norm(found[:, :3, :2], axis=1).prod(axis=1))


def glowing(obj, colour):
    obj.active_material.cycles.emission_sampling = "NONE"
    shader = obj.active_material.node_tree.nodes["Principled BSDF"]
    shader.inputs["Base Color"].default_value = 0, 0, 0, 1
    shader.inputs["Emission Color"].default_value = *colour, 1
    shader.inputs["Emission Strength"].default_value = 1


def silhouettes(craters, size):
    """A render in which the ground is a holdout and rocks are white, in linear values."""
    glowing(craters.ground, (1, 1, 1))
    craters.ground.is_holdout = True
    grey = pictures.render("CYCLES", size, 1)[..., 0]
    return np.where(grey < 0.04045, grey / 12.92, ((grey + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize(("cover", "size"), [(0.05, 60), (0.15, 2)])
def test_a_top_view_shows_the_cover_that_was_asked_for(cover, size):
    craters = site(size, rocks=cover, max_rocks=8000, dicing=16)
    craters.add([(0, 0, 0)], size / 3)
    rendering.from_above(size)
    seen = silhouettes(craters, (200, 200)).mean()
    print(f"{cover} on {size} m: {seen:.4f}")
    assert seen == pytest.approx(cover, rel=0.2)


def test_their_outlines_follow_the_law_at_each_size():
    site(80, max_rocks=5000)
    api.update()
    depsgraph = bpy.context.evaluated_depsgraph_get()
    corners = {}
    hits = []
    for instance in depsgraph.object_instances:
        if instance.is_instance:
            mesh = instance.object.data
            if mesh.as_pointer() not in corners:
                mesh.calc_loop_triangles()
                rows = np.array([it.vertices[:] for it in mesh.loop_triangles])
                corners[mesh.as_pointer()] = rendering.points_of(mesh)[rows]
            hits.append((corners[mesh.as_pointer()], np.array(instance.matrix_world)))
    areas = []
    for triangles, matrix in hits:
        a, b, c = (triangles @ matrix[:3, :3].T + matrix[:3, 3]).transpose(1, 0, 2)
        above = np.mean([it[:, 2] > 0 for it in (a, b, c)], axis=0)
        areas.append((np.cross(b - a, c - a)[:, 2].clip(0) * above).sum() / 2)
    areas = np.array(areas)
    for least in (0.1, 0.25, 0.5, 1, 2):
        found = areas[areas >= np.pi / 4 * least**2].sum() / 80**2
        print(f"from {least} m: {found:.4f}, by the law {law(0.05, least):.4f}")
        assert found == pytest.approx(law(0.05, least), rel=0.2)


def test_they_are_off_by_default_and_leave_nothing_behind():
    ground = scenes.add("plane", size=30)
    bare = rendering.census()
    craters = api.scatter(ground, count=10)
    plain = rendering.census()
    assert not len(matrices())
    craters.settings.max_rocks, craters.settings.rocks = 300, 0.05
    assert len(matrices()) == 300
    craters.settings.rocks = 0
    assert rendering.census() == plain
    craters.settings.rocks = 0.05
    assert len(matrices()) == 300
    craters.remove()
    assert rendering.census() == bare


@pytest.mark.parametrize("wrong", [{"rocks": -0.1}, {"rocks": 2}, {"rock_collection": "Stones"}])
def test_bad_keywords_are_refused(wrong):
    with pytest.raises((ValueError, TypeError), match=next(iter(wrong))):
        site(**wrong)


def test_they_are_thick_round_fresh_craters_from_their_birth_on():
    craters = site(200, max_rocks=20_000)
    craters.add([(-50, 0, 0), (50, 0, 0)], 40, wear=[0, 0.8], births=[5, -10])

    def density(x, inner, outer):
        radii = np.linalg.norm(places[:, :2] - (x, 0), axis=1) / 20
        return ((radii > inner) & (radii < outer)).sum() / (outer**2 - inner**2)

    places = rocks()[0]
    assert density(-50, 1, 1.3) == pytest.approx(density(50, 1, 1.3), rel=0.25)
    bpy.context.scene.frame_set(5)
    places = rocks()[0]
    plain = density(50, 0, 2)
    rim, outside, inside = (density(-50, *it) - plain for it in ((1, 1.3), (1.7, 2), (0, 1)))
    assert rim > 5 * plain
    assert outside / rim == pytest.approx(np.exp(-1), rel=0.2)
    assert inside < 0.12 * rim


def test_they_thin_out_from_the_cameras_path_and_stay_where_they_are():
    site(2000, max_rocks=6000, viewport_rocks=6000)
    camera = scenes.camera((0, 0, 1.7), (0, 10, 0))
    places, sizes = rocks()
    distances = np.linalg.norm(places[:, :2], axis=1)
    assert len(sizes) == 6000
    assert sizes[distances < 3].min() < 0.03
    assert sizes[distances > 100].min() > 0.4
    assert (np.linalg.norm(places - camera.location, axis=1) > sizes * 0.7).all()
    for frame, x in ((1, 0), (20, 100)):
        camera.location.x = x
        camera.keyframe_insert("location", frame=frame)
    moved, new_sizes = rocks()
    assert new_sizes[np.linalg.norm(moved[:, :2] - (50, 0), axis=1) < 5].min() < 0.08
    boulders = places[(sizes > 1) & (distances < 60) & (np.abs(places[:, 1]) > 6)]
    assert len(boulders) > 20
    assert np.linalg.norm((boulders[:, None] - moved)[..., :2], axis=2).min(axis=1).max() < 1e-3


def gaps(craters):
    """How far the origins of small rocks are from the viewport's ground, in their diameters."""
    places, sizes = rocks()
    mesh, matrix = rendering.evaluated(craters.ground), np.array(craters.ground.matrix_world)
    points = rendering.points_of(mesh) @ matrix[:3, :3].T + matrix[:3, 3]
    tree = BVHTree.FromPolygons(points.tolist(), [it.vertices[:] for it in mesh.loop_triangles])
    return (np.array([tree.find_nearest(place)[3] for place in places]) / sizes)[sizes < 0.5]


def test_they_sit_on_the_viewports_ground_whatever_happens_to_it():
    ground = rendering.hills(40, 8, 0.04)
    ground.scale, ground.rotation_euler.z, ground.location = (1.5, 0.8, 1), 0.5, (7, -3, 2)
    settings = {"rocks": 0.05, "max_rocks": 800, "viewport_faces": 2000}
    craters = api.scatter(ground, count=20, diameter=(4, 15), **settings)
    assert gaps(craters).max() < 0.15
    linear = matrices()[:, :3, :3]
    squares = linear.swapaxes(1, 2) @ linear
    assert np.abs(squares[:, 0, 1] / squares[:, 0, 0]).max() < 1e-2, "the scale skews them"
    craters.settings.relief = True
    assert gaps(craters).max() < 0.15
    for vertex in ground.data.vertices:
        vertex.co.z += vertex.co.x * 0.1
    assert gaps(craters).max() < 0.15
    for frame, depth in ((1, 1), (5, 2)):
        craters.settings.depth = depth
        craters.settings.keyframe_insert("depth", frame=frame)
    api.update()
    bpy.context.scene.frame_set(5)
    assert gaps(craters).max() < 0.15


def test_a_render_neither_buries_nor_lifts_them_as_the_relief_changes():
    craters = site(20, rocks=0.1, rock_scale=0.15, max_rocks=8000, relief=True, dicing=2)
    craters.add([(0, 0, 0)], 16, wear=0.35)
    rendering.from_above(20)
    rendering.resolution(96)
    api.update()
    craters.settings.depth, craters.settings.regolith = 2, 1
    assert silhouettes(craters, (96, 96))[24:72, 24:72].mean() == pytest.approx(0.1, rel=0.25)
    # From below, they show only as deep as they are buried. Rocks that float would not show.
    bpy.context.scene.camera.location.z, bpy.context.scene.camera.rotation_euler.x = -40, np.pi
    assert silhouettes(craters, (96, 96))[24:72, 24:72].mean() == pytest.approx(0.1, rel=0.25)


def test_they_take_the_colour_of_the_ground_where_they_lie():
    craters = site(20, rocks=0.2, dicing=16)
    image = bpy.data.images.new("Soil", 2, 1)
    image.pixels = [0.8, 0, 0, 1, 0, 0, 0.8, 1]
    tree = craters.ground.active_material.node_tree
    api.update()
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image, texture.interpolation = image, "Closest"
    tree.links.new(texture.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
    craters.ground.is_holdout = True
    rendering.from_above(20, sun=(0, 0, 1))
    picture = rendering.cycles((48, 48), 1)
    left, right = picture[:, :18].sum(axis=(0, 1)), picture[:, 30:].sum(axis=(0, 1))
    assert left[0] > 20 + 20 * left[2]
    assert right[2] > 20 + 20 * right[0]


def test_the_users_meshes_cover_as_much_at_any_size():
    stones = bpy.data.collections.new("Stones")
    for kind, scale in (("cube", 30), ("ico_sphere", 0.01)):
        stone = scenes.add(kind, location=(3, 4, 5))
        stone.scale = scale, scale, scale / 2
        rendering.matte(stone)
        glowing(stone, (1, 1, 1))
        bpy.context.scene.collection.objects.unlink(stone)
        stones.objects.link(stone)
    craters = site(rock_collection=stones, max_rocks=5000, dicing=16)
    stones.objects.link(craters.ground)
    api.update()
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    assert {len(it.object.data.polygons) for it in instances if it.is_instance} == {6, 80}
    rendering.from_above(60)
    assert silhouettes(craters, (160, 160)).mean() == pytest.approx(0.05, rel=0.2)


def test_masks_and_the_eraser_clear_them():
    craters = site()
    assert (np.linalg.norm(rocks()[0], axis=1) < 9).any()
    craters.erase([(0, 0, 0)], 10)
    assert np.linalg.norm(rocks()[0], axis=1).min() > 9.9
    craters.settings.slope = 0.5, 1
    assert not len(matrices())


def test_they_follow_hiding_duplicating_deleting_and_undo():
    empty = rendering.census()
    craters = site(max_rocks=100, relief=True)
    craters.add([(0, 0, 0)], 20)
    craters.object.hide_viewport = True
    assert not len(matrices())
    craters.object.hide_viewport = False
    before = matrices()
    bpy.ops.ed.undo_push()
    bpy.ops.object.duplicate()
    bpy.context.object.location = 100, 0, 5
    bpy.ops.ed.undo_push()
    places = rocks()[0]
    assert np.sort(places[places[:, 0] > 50] - (100, 0, 5), axis=0) == pytest.approx(
        np.sort(before[:, :3, 3], axis=0), abs=0.02
    )
    bpy.ops.ed.undo()
    assert matrices() == pytest.approx(before)
    bpy.ops.ed.redo()
    assert len(matrices()) == 200
    bpy.ops.object.select_all(action="SELECT")
    assert len(bpy.context.selected_objects) == 2
    bpy.ops.object.delete()
    left = rendering.census()
    assert left["objects"] == left["node_groups"] == empty["objects"]


def test_they_follow_a_ground_that_is_keyed_out_of_renders():
    craters = site(max_rocks=10)
    for frame, is_hidden in ((1, True), (5, False)):
        craters.ground.hide_render = is_hidden
        craters.ground.keyframe_insert("hide_render", frame=frame)
    api.update()
    for frame in (1, 5, 1):
        bpy.context.scene.frame_set(frame)
        assert bpy.data.objects["Rocks"].hide_render == (frame == 1)


def test_a_vast_ground_without_a_camera_gets_its_largest():
    site(60_000, max_rocks=500)
    sizes = rocks()[1]
    assert len(sizes) == 500
    # The law puts 490 rocks of 10 m or more on this area.
    assert sizes.min() == pytest.approx(10, rel=0.05)


def test_a_camera_may_follow_what_stands_on_the_ground(capfd):
    craters = site(relief=True, max_rocks=300)
    craters.add([(0, 0, 0)], 20)
    rover = scenes.add("cube", size=1)
    rover.constraints.new("SHRINKWRAP").target = craters.ground
    camera = scenes.camera((0, -5, 3))
    camera.parent = rover
    camera.constraints.new("TRACK_TO").target = rover
    assert len(matrices()) == 300
    assert not scenes.changed_by(api.update)
    assert "cycle" not in "".join(capfd.readouterr()).lower()


def test_a_bake_leaves_them_standing():
    craters = site(max_rocks=100)
    craters.add([(0, 0, 0)], 20)
    before = matrices()
    api.bake(craters.ground, size=32, use_in_material=True)
    assert matrices() == pytest.approx(before)
    assert not bpy.data.objects["Rocks"].hide_render


def test_a_saved_file_renders_them_without_perilune(tmp_path):
    craters = site(20, rocks=0.2, relief=True, dicing=4)
    craters.add([(0, 0, 0)], 10)
    scenes.camera((0, -12, 6))
    here = silhouettes(craters, (48, 32))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "site.blend"))
    worker = Path(scenes.__file__).with_name("farm_worker.py")
    command = [sys.executable, worker, tmp_path / "site.blend", tmp_path, "CYCLES:1:1"]
    subprocess.run(command, env=scratch_profile.CLEAN_ENVIRONMENT, check=True, timeout=300)
    with Image.open(tmp_path / "CYCLES-1-1.png") as image:
        there = pictures.from_image(image)[..., 0]
    assert (here > 0.5).mean() > 0.05
    assert ((here > 0.5) == (there > 0.73)).mean() > 0.995


def test_an_orbit_takes_them_neither_for_its_subject_nor_for_obstacles():
    craters = site(20, rocks=0.3, rock_scale=4, max_rocks=50)
    bpy.context.scene.frame_end = 4
    api.update()
    everything = bpy.data.collections.new("Everything")
    everything.objects.link(bpy.data.objects["Rocks"])

    def eye():
        rig = api.orbit(craters.ground, avoid=everything)
        api.update()
        assert not scenes.changed_by(api.update)
        place = rig.camera.matrix_world.translation[:]
        rig.remove()
        return place

    with_rocks = eye()
    craters.settings.rocks = 0
    api.update()
    assert with_rocks == pytest.approx(eye(), abs=1e-4)
