"""Making a mirror: which faces reflect, the settings, and refusals."""

import time

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import roles
from support import mirrors, scenes
from support.mirrors import RED


def select_faces(obj, chosen):
    for vertex in obj.data.vertices:
        vertex.select = False
    for edge in obj.data.edges:
        edge.select = False
    for polygon in obj.data.polygons:
        polygon.select = bool(chosen(polygon))


def test_a_slab_reflects_on_top_even_with_its_top_bevelled():
    slab = scenes.add("cube")
    for vertex in slab.data.vertices:
        vertex.co.xy *= 0.95 if vertex.co.z > 0 else 1
    slab.scale = 4, 3, 0.1
    assert np.allclose(api.mirror(slab).plane, (0, 0, 1, -0.1), atol=1e-6)


def test_a_wall_slab_reflects_towards_the_camera():
    scenes.camera((1, 6, 1))
    slab = scenes.add("cube")
    slab.scale = 2, 0.05, 3
    assert np.allclose(api.mirror(slab).plane, (0, 1, 0, -0.05), atol=1e-6)


@pytest.mark.parametrize("size", [0.02, 2000])
def test_the_plane_comes_from_the_faces(size):
    grid = scenes.add("grid", size=size, x_subdivisions=40, rotation=(0.5, 0.3, 1))
    normal = np.array(grid.matrix_world.col[2][:3])
    bpy.ops.object.transform_apply()
    assert np.allclose(api.mirror(grid).plane, (*normal, 0), atol=1e-5 * max(size, 1))


@pytest.mark.parametrize("mode", ["OBJECT", "EDIT"])
def test_only_the_selected_faces_reflect(mode):
    mirrors.shading(light="FLAT", background_type="VIEWPORT", background_color=RED)
    scenes.camera((0, -0.01, 5), ortho_scale=1.9)
    grid = scenes.add("grid", x_subdivisions=2, y_subdivisions=2)
    select_faces(grid, lambda polygon: polygon.center.x > 0)
    bpy.ops.object.mode_set(mode=mode)
    assert bpy.ops.perilune.mirror(preset="MIRROR") == {"FINISHED"}
    bpy.ops.object.mode_set(mode="OBJECT")
    select_faces(grid, lambda polygon: True)
    grid.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    red = mirrors.coloured(mirrors.capture((40, 40)), RED)
    assert red[:, 21:].all() and not red[:, :19].any()


def test_a_small_flat_part_works_once_it_is_selected():
    ball = scenes.add("uv_sphere")
    face = ball.data.polygons[100]
    normal = face.normal[:]
    select_faces(ball, lambda polygon: polygon.index == 100)
    assert np.allclose(api.mirror(ball).plane[:3], normal, atol=1e-4)


@pytest.mark.parametrize("kind", ["uv_sphere", "monkey", "torus"])
def test_a_mesh_with_no_flat_part_is_refused_and_nothing_changes(kind):
    obj = scenes.add(kind)
    before = scenes.census()
    with pytest.raises(RuntimeError, match=f"'{obj.name}' has no flat part"):
        bpy.ops.perilune.mirror()
    assert scenes.census() == before
    assert (
        not roles.role_of(obj) and not obj.modifiers and not obj.is_property_set("perilune_mirror")
    )


def test_a_wrong_selection_and_a_mesh_with_no_faces_are_named():
    scenes.select(scenes.camera((0, -5, 1)))
    with pytest.raises(RuntimeError, match="Select a mesh"):
        bpy.ops.perilune.mirror()
    with pytest.raises(ValueError, match="has no faces"):
        api.mirror(scenes.add("circle"))


@pytest.mark.parametrize(
    "keywords",
    [
        {"strength": 2},
        {"roughness": float("nan")},
        {"tint": (1, 1)},
        {"faces": "ALL"},
        {"preset": "GOLD"},
        {"include": "Collection"},
        {"shine": 1},
    ],
)
def test_a_bad_argument_is_named_and_changes_nothing(keywords):
    obj = scenes.add("plane")
    with pytest.raises((ValueError, TypeError), match=next(iter(keywords))):
        api.mirror(obj, **keywords)
    assert not roles.role_of(obj)


def test_presets_set_the_finish_and_follow_it():
    settings = api.mirror(scenes.add("plane"), preset="SATIN", strength=0.9).settings
    assert (settings.preset, settings.strength) == ("CUSTOM", pytest.approx(0.9))
    settings.preset = "MIRROR"
    assert (settings.preset, settings.strength, settings.roughness) == ("MIRROR", 1, 0)


def test_removal_leaves_the_scene_as_it_was():
    scenes.camera((0, -5, 3))
    cube = scenes.add("cube", RED)
    select_faces(cube, lambda polygon: polygon.normal.z > 0.5)
    before, attributes, picture = scenes.census(), cube.data.attributes.keys(), mirrors.capture()
    mirror = api.mirror(cube)
    assert np.abs(mirrors.capture() - picture).max() > 0.05
    assert bpy.ops.perilune.mirror_remove() == {"FINISHED"}
    assert (scenes.census(), cube.data.attributes.keys()) == (before, attributes)
    assert np.abs(mirrors.capture() - picture).max() < 0.5 / 255
    with pytest.raises(ValueError, match="not a mirror"):
        mirror.remove()


def test_mirrors_that_share_a_mesh_keep_their_own_faces():
    first = scenes.add("cube")
    second = scenes.link("Second", first.data)
    select_faces(first, lambda polygon: polygon.normal.x > 0.5)
    one = api.mirror(first)
    select_faces(first, lambda polygon: polygon.normal.y > 0.5)
    other = api.mirror(second)
    assert np.allclose(one.plane, (1, 0, 0, -1))
    one.remove()
    assert np.allclose(other.plane, (0, 1, 0, -1))


def test_it_survives_saving(tmp_path):
    scenes.camera((0, -5, 2))
    scenes.add("cube", RED, size=1, location=(0, 0, 0.6))
    api.mirror(scenes.add("plane", size=8), tint=(1, 0.5, 0.5))
    picture = mirrors.capture()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "spiegel ü.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "spiegel ü.blend"))
    assert np.array_equal(mirrors.capture(), picture)
    assert api.get(bpy.data.objects["Plane"]).settings.tint[1] == 0.5


def shade(shading):
    scenes.viewport()[2].shading.type = shading


def make_a_mirror():
    bpy.context.scene.render.engine, bpy.context.scene.cycles.preview_samples = "CYCLES", 1
    api.mirror(scenes.add("plane"))


def shows_the_finish():
    return bpy.data.objects["Plane"].modifiers[0].show_viewport


@pytest.mark.window
def test_the_finish_shows_in_a_window_only_while_an_engine_draws_it(window):
    window.run(make_a_mirror)
    for shading in ("SOLID", "RENDERED", "SOLID"):
        window.run(shade, shading)
        deadline = time.monotonic() + 60
        while window.run(shows_the_finish) != (shading == "RENDERED"):
            assert time.monotonic() < deadline, shading
            time.sleep(0.1)
