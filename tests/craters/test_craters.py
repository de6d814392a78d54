"""Crater sets as data: the colour code, the api, undo and files."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import jobs
from bl_ext.user_default.perilune.craters.model import billboard
from bl_ext.user_default.perilune.craters.storage import store
from support import scenes
from support.crater_data import distances_to, grid, raise_a_hill, same, snapshot


def test_a_colour_is_a_spin_about_z_and_then_a_tip_towards_the_azimuth():
    colours = np.random.default_rng(0).uniform(0.01, 0.99, (200, 3))
    frames = billboard.decode(colours)
    for (red, green, blue), frame in zip(colours, frames, strict=True):
        axis = (-math.sin(green * math.tau), math.cos(green * math.tau), 0)
        turn = Matrix.Rotation(blue * math.pi, 3, axis) @ Matrix.Rotation(red * math.tau, 3, "Z")
        assert np.allclose(frame, turn, atol=1e-5)
    spins = billboard.spins_towards(frames[:, :, 2], frames[:, :, 0])
    assert np.allclose(billboard.encode(3 * frames[:, :, 2], spins), colours)


@pytest.mark.parametrize("size", [0.02, 2000])
def test_one_click_fits_the_craters_to_the_ground(size):
    ground = scenes.add("plane", size=size)
    assert bpy.ops.perilune.scatter() == {"FINISHED"}
    craters = api.CraterSet(ground.children[0])
    assert 2000 < len(craters) < 20_000
    assert 0.003 * size < craters.diameters.min() < 0.01 * size
    assert 0.08 * size < craters.diameters.max() < 0.25 * size
    craters.add([0.1 * size, 0, size], 0.1 * size)
    assert np.allclose(craters.locations[-1] / size, (0.1, 0, 0), atol=1e-5)


def test_the_mesh_has_a_vertex_per_crater_and_red_is_the_rotation():
    craters = api.craters(grid())
    craters.add([[0, 0, 0], [1, 2, 0]], [0.5, 0.25], [1, -1])
    mesh = craters.object.data
    colour = mesh.color_attributes[0]
    assert (len(mesh.vertices), len(mesh.polygons), colour.data_type) == (2, 0, "FLOAT_COLOR")
    assert np.allclose(colour.data[0].color[:3], (1 / math.tau, 0, 0))
    assert np.allclose(craters.rotations, [1, math.tau - 1])
    colour.data[0].color[0] = 0.25
    assert craters.rotations[0] == pytest.approx(math.pi / 2)


def test_a_cache_can_tell_an_addition_from_a_users_edit():
    craters = api.scatter(grid(), count=50)
    before = store.revision(craters.object)
    craters.add([1, 1, 0], 0.5)
    craters.add([2, 1, 0], 0.25)
    craters.ground.location.x = 1
    bpy.context.view_layer.update()
    jobs.finish()
    assert store.revision(craters.object) == (before.epoch, 52)
    assert store.read_since(craters.object, 50).diameters.tolist() == [0.5, 0.25]
    craters.object.data.color_attributes[0].data[0].color[0] = 0.5
    craters.add([2, 2, 0], 0.25)
    assert store.revision(craters.object).epoch != before.epoch


def test_craters_move_turn_and_grow_with_their_ground():
    ground = grid()
    craters = api.scatter(ground, count=100, diameter=(0.1, 1))
    locations, diameters = craters.locations, craters.diameters
    ground.location, ground.rotation_euler.z, ground.scale = (5, 0, 1), math.pi, (2, 2, 2)
    assert np.allclose(craters.locations, locations * (-2, -2, 2) + (5, 0, 1), atol=1e-5)
    assert np.allclose(craters.settings.diameter, (0.2, 2))
    craters.settings.count = 200
    assert np.allclose(craters.diameters[:100], 2 * diameters)


def test_arguments_are_in_world_space_under_a_mirrored_uneven_parent_far_away():
    ground = grid()
    ground.parent = scenes.link("Parent")
    ground.parent.location, ground.parent.scale = (1e5, 0, 0), (-3, 0.5, 2)
    craters = api.craters(ground)
    craters.add([[1e5 + 7.123, 1, 4]], [0.3], [2])
    assert np.allclose(craters.locations, [[1e5 + 7.123, 1, 0]], rtol=0, atol=1e-4)
    assert np.allclose([craters.diameters, craters.rotations], [[0.3], [2]])


def test_one_crater_goes_to_the_same_nearest_point_as_many_do():
    ground = scenes.add("monkey")
    ground.data.vertices.add(1)  # a loose vertex, at the origin
    points = np.vstack([np.random.default_rng(1).normal(size=(20, 3)), (0, 0, 0.01)])
    craters = api.craters(ground)
    for point in points:
        craters.add(point, 0.1)
    craters.add(points, 0.1)
    lengths = np.linalg.norm(craters.locations.reshape(2, -1, 3) - points, axis=2)
    assert np.allclose(lengths, distances_to(ground, points), atol=1e-5)


@pytest.mark.parametrize(
    ("keywords", "error", "named"),
    [
        ({"count": -1}, ValueError, "count"),
        ({"count": 10**9}, ValueError, "count"),
        ({"count": 1.5}, TypeError, "count"),
        ({"count": 5, "age": 1}, ValueError, "count and age"),
        ({"diameter": (2, 1)}, ValueError, "diameter"),
        ({"diameter": (0, 1)}, ValueError, "diameter"),
        ({"diameter": 1}, TypeError, "diameter"),
        ({"exponent": math.nan}, ValueError, "exponent"),
        ({"density": 1e30}, ValueError, "density"),
        ({"age": 4, "diameter": (1e-6, 1)}, ValueError, "age"),
        ({"vertex_group": "None such"}, ValueError, "vertex_group"),
        ({"preset": "MARS"}, ValueError, "preset"),
        ({"colour": 1}, TypeError, "colour"),
    ],
)
def test_a_bad_keyword_is_named_and_changes_nothing(keywords, error, named):
    ground = grid()
    census = scenes.census()
    with pytest.raises(error, match=named):
        api.scatter(ground, **keywords)
    assert scenes.census() == census
    craters = api.scatter(ground, count=20)
    before = snapshot(craters)
    with pytest.raises(error, match=named):
        craters.rescatter(**keywords)
    craters.rescatter()
    assert same(snapshot(craters), before)


def test_bad_additions_are_named_and_change_nothing():
    craters = api.craters(grid())
    for arguments, named in [
        (([[0, 0]], [1]), "locations"),
        (([[0, 0, math.inf]], [1]), "locations"),
        (([[0, 0, 0]], [1, 2]), "diameters"),
        (([[0, 0, 0]], [0]), "diameters"),
        (([[0, 0, 0]], [1], [math.nan]), "rotations"),
    ]:
        with pytest.raises(ValueError, match=named):
            craters.add(*arguments)
    craters.add([], [])
    assert len(craters) == 0


def test_a_ground_that_cannot_carry_craters_gets_a_message():
    wire, flat, shrunk, broken = scenes.add("circle"), grid(), grid(), grid()
    flat.data.transform(Matrix.Diagonal((1, 0, 0, 1)))
    shrunk.scale.x = 0
    broken.data.vertices[0].co.x = math.nan
    loose = bpy.data.objects.new("Loose", shrunk.data)
    census = scenes.census()
    for ground, cause in [
        (wire, "no faces"),
        (flat, "no area"),
        (shrunk, "scale of zero"),
        (broken, "not finite"),
        (loose, "not in this view layer"),
    ]:
        with pytest.raises(ValueError, match=cause):
            api.scatter(ground)
    scenes.select(wire)
    with pytest.raises(RuntimeError, match="no faces"):
        bpy.ops.perilune.scatter()
    assert scenes.census() == census
    scenes.select(scenes.link("Empty"))
    with pytest.raises(RuntimeError, match="Select a mesh"):
        bpy.ops.perilune.scatter()


def test_a_setting_that_cannot_be_met_keeps_the_craters_and_says_why():
    craters = api.scatter(grid(), density=1)
    craters.settings.density = 1e9
    assert len(craters) == 100
    assert "at most 5,000,000" in craters.notes[0]
    craters.settings.density = 2
    assert (len(craters), craters.notes) == (200, [])


def test_removing_leaves_the_scene_as_it_was():
    ground = grid()
    ground.vertex_groups.new(name="All").add(range(len(ground.data.vertices)), 1, "REPLACE")
    census, keys = scenes.census(), list(ground.keys())
    craters = api.scatter(ground, count=10, vertex_group="All")
    craters.remove()
    assert (scenes.census(), list(ground.keys())) == (census, keys)
    with pytest.raises(ValueError, match="deleted"):
        len(craters)


def test_placed_and_erased_craters_outlast_a_new_scatter():
    craters = api.scatter(grid(), count=2000)
    inside = np.linalg.norm(craters.locations - (1, 1, 0), axis=1) < 2
    assert craters.erase([1, 1, 0], 2) == inside.sum() > 100
    craters.add([1, 1, 0], 0.7, 3, births=12)
    craters.settings.count = 3000
    craters.settings.seed = 5
    (only,) = np.flatnonzero(np.linalg.norm(craters.locations - (1, 1, 0), axis=1) < 2)
    assert only == len(craters) - 1
    assert np.allclose([craters.diameters[-1], craters.rotations[-1]], [0.7, 3])
    assert craters.births[-1] == 12
    craters.restore_erased()
    assert len(craters) == 3001


def test_a_linked_set_is_left_alone_and_its_ground_takes_a_new_one_once_overridden(tmp_path):
    api.scatter(grid(), count=10)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    scenes.reset()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (source, target):
        target.objects = source.objects
    for obj in target.objects:
        bpy.context.scene.collection.objects.link(obj)
    linked = api.CraterSet(bpy.data.objects["Craters"])
    with pytest.raises(ValueError, match="linked"):
        linked.add([0, 0, 0], 1)
    with pytest.raises(ValueError, match="library override"):
        api.scatter(linked.ground, count=7)
    ground = linked.ground.override_create(remap_local_usages=True)
    ground.override_library.is_system_override = False
    assert (len(linked.locations), len(api.scatter(ground, count=7))) == (10, 7)
    api.update()


def test_a_set_that_has_lost_its_ground_says_so():
    craters = api.scatter(grid(), count=10)
    bpy.data.objects.remove(craters.ground)
    craters.settings.count = 20
    assert len(craters) == 10
    with pytest.raises(ValueError, match="lost its ground"):
        craters.add([0, 0, 0], 1)


def test_select_undo_redo_save_and_reopen_give_the_same_arrays(tmp_path):
    def state():
        jobs.finish()
        return snapshot(api.CraterSet(bpy.data.objects["Craters"]))

    ground = grid()
    bpy.ops.ed.undo_push()
    craters = api.scatter(ground, count=500)
    craters.add([1, 1, 0], 1)
    bpy.ops.ed.undo_push()
    first = state()
    scenes.select(craters.object)
    assert same(state(), first)
    craters.settings.seed = 3
    raise_a_hill(ground)
    bpy.ops.ed.undo_push()  # before the craters have followed the hill
    second = state()
    assert not same(second, first)
    bpy.ops.ed.undo()
    assert same(state(), first)
    bpy.ops.ed.redo()
    assert same(state(), second)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "Krater ö.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "Krater ö.blend"))
    assert same(state(), second)


def test_a_crater_takes_under_a_hundred_bytes_in_the_file(tmp_path):
    craters, path, sizes = api.craters(grid()), tmp_path / "size.blend", []
    for count in (1, 100_001):
        craters.settings.count = count
        bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False)
        sizes.append(path.stat().st_size)
    assert 40 < (sizes[1] - sizes[0]) / 100_000 < 100
