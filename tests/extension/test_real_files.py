"""All three tools together, in files as people really have them."""

import runpy
from pathlib import Path

import bpy
import numpy as np
import pytest

import scratch_profile
from bl_ext.user_default.perilune import api
from support import extension, pictures, scenes, shot

FILES = Path(__file__).parents[1] / "files"
EXAMPLES = sorted((scratch_profile.REPOSITORY / "examples").glob("*.py"))


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return str(path)


def assert_same_picture(picture, expected, limit=0.5 / 255):
    assert np.abs(picture - expected).mean() < limit


@pytest.fixture
def library(tmp_path):
    """A saved shot, and its picture."""
    shot.build()
    picture = shot.picture()
    path = save(tmp_path / "библиотека é.blend")
    scenes.reset()
    return path, picture


def test_each_tool_counts_in_the_picture_that_these_tests_compare():
    shot.build()
    picture = shot.picture()
    for name in (shot.FLOOR, shot.GROUND):
        api.get(bpy.data.objects[name]).remove()
        picture, before = shot.picture(), picture
        assert np.abs(picture - before).mean() > 2 / 255


@pytest.mark.parametrize("how", ["append", "link", "override", "instance"])
def test_a_shot_from_another_file_looks_the_same(library, how, tmp_path):
    path, expected = library
    with bpy.data.libraries.load(path, link=how != "append") as (_, loaded):
        loaded.collections = [shot.COLLECTION]
    collection, scene = loaded.collections[0], bpy.context.scene
    if how == "override":
        scene.collection.children.link(linked := collection)
        collection = linked.override_hierarchy_create(scene, bpy.context.view_layer)
        if linked in scene.collection.children[:]:
            scene.collection.children.unlink(linked)
    elif how == "instance":
        instance = scenes.link("Instance")
        instance.instance_type, instance.instance_collection = "COLLECTION", collection
    else:
        scene.collection.children.link(collection)
    scene.camera = next(obj for obj in collection.all_objects if obj.type == "CAMERA")
    assert_same_picture(shot.picture(), expected)
    bpy.ops.wm.open_mainfile(filepath=save(tmp_path / "user.blend"))
    assert_same_picture(shot.picture(), expected)


def test_linked_objects_are_refused_by_name(library):
    with bpy.data.libraries.load(library[0], link=True) as (_, loaded):
        loaded.collections = [shot.COLLECTION]
    bpy.context.scene.collection.children.link(loaded.collections[0])
    before = scenes.census()
    ours = [api.get(obj) for obj in loaded.collections[0].all_objects if api.get(obj)]
    assert len(ours) >= 3
    for handle in ours:
        with pytest.raises(ValueError, match="linked"):
            handle.remove()
    assert scenes.census() == before


@pytest.mark.parametrize("kind", ["FULL_COPY", "LINK_COPY"])
def test_a_copy_of_the_scene_looks_the_same(kind):
    shot.build()
    expected = shot.picture()
    bpy.ops.scene.new(type=kind)
    assert bpy.context.scene.name != "Scene"
    assert_same_picture(shot.picture(), expected)


def test_a_view_layer_shows_only_its_own_collections():
    shot.build()
    whole = shot.picture()
    hidden = bpy.data.collections.new("Hidden")
    bpy.context.scene.collection.children.link(hidden)
    ball = scenes.add("uv_sphere", (0, 1, 0), location=(1, -1, 1))
    ball.users_collection[0].objects.unlink(ball)
    hidden.objects.link(ball)
    with_ball = shot.picture()
    assert np.abs(with_ball - whole).mean() > 2 / 255
    first, second = bpy.context.view_layer, bpy.context.scene.view_layers.new("Second")
    second.layer_collection.children["Hidden"].exclude = True
    for layer, expected in ((second, whole), (first, with_ball)):
        bpy.context.window.view_layer = layer
        assert_same_picture(shot.picture(), expected)


@pytest.mark.parametrize(
    ("scale", "offset", "unit"),
    [(0.01, 0, 1), (1000, 0, 1), (100, 0, 0.01), (10, 100_000, 1)],
    ids=["centimetres", "kilometres", "unit scale", "100 km out"],
)
def test_size_and_place_do_not_change_the_picture(scale, offset, unit):
    shot.build()
    expected = shot.picture()
    scenes.reset()
    bpy.context.scene.unit_settings.scale_length = unit
    shot.build(scale, offset)
    assert_same_picture(shot.picture(), expected, 1 / 255)


def test_saving_with_the_extension_disabled_loses_nothing(library, tmp_path):
    path, picture = library
    bpy.ops.wm.open_mainfile(filepath=path)
    expected, census = shot.state(), scenes.census()
    with extension.disabled():
        for name in ("once.blend", "twice.blend"):
            bpy.ops.wm.open_mainfile(filepath=path)
            path = save(tmp_path / name)
    bpy.ops.wm.open_mainfile(filepath=path)
    assert shot.state() == expected and scenes.census() == census
    assert_same_picture(shot.picture(), picture)


@pytest.mark.parametrize("number", [1, 2])
def test_a_file_of_each_format_from_blender_4_5_opens_whole(number):
    """format-2.blend was saved without its atlas, which is large and is made again."""
    shot.build()
    if number == 2:
        shot.add_relief()
    expected, picture = shot.state(), shot.picture()
    render = pictures.render("CYCLES", (96, 54), samples=4)
    bpy.ops.wm.open_mainfile(filepath=str(FILES / f"format-{number}.blend"))
    assert bpy.data.version[:2] == (4, 5)
    assert shot.state() == expected
    assert_same_picture(shot.picture(), picture)
    assert_same_picture(pictures.render("CYCLES", (96, 54), samples=4), render)
    craters = api.get(bpy.data.objects[shot.GROUND])
    assert craters.object.perilune_format == 2 and craters.settings.relief == (number == 2)
    for name in (shot.FLOOR, shot.GROUND, bpy.context.scene.camera.name):
        api.get(bpy.data.objects[name]).remove()
    assert sorted(bpy.data.objects.keys()) == sorted([shot.FLOOR, shot.GROUND, shot.SUBJECT, "Sun"])
    assert not bpy.data.node_groups


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_makes_a_moving_picture(example):
    runpy.run_path(str(example))
    first = api.capture(size=(96, 54))
    bpy.context.scene.frame_set(60)
    assert np.abs(api.capture(size=(96, 54)) - first).mean() > 2 / 255


def test_edits_that_a_change_of_frame_evaluates_are_not_missed():
    def edit():
        ground = bpy.data.objects[shot.GROUND]
        ground.data.vertices[60].co.z += 0.4
        diameters = api.get(ground).object.data.attributes["diameter"].data
        for index in range(20):
            diameters[index].value *= 2
        bpy.data.objects[shot.SUBJECT].scale.z *= 2

    shot.build()
    before = shot.picture()
    edit()
    bpy.context.view_layer.update()
    expected = shot.picture()
    assert np.abs(expected - before).mean() > 2 / 255
    scenes.reset()
    shot.build()
    shot.picture()
    edit()
    assert_same_picture(shot.picture(), expected)
