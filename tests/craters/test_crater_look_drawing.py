"""What the pass draws and uploads, and how it fares in windows and mirrors."""

import time

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.craters.viewport import culling, sets, shading
from support import relief, scenes

SIZE = (160, 120)


@pytest.fixture
def calls(monkeypatch):
    """Counts the craters that are uploaded and listed, and the times that a view is shaded."""
    counted = {"uploaded": [], "listed": [], "shaded": []}

    def count(owner, name, key, measure):
        original = getattr(owner, name)

        def counting(*arguments):
            counted[key].append(measure(*arguments))
            return original(*arguments)

        monkeypatch.setattr(owner, name, counting)

    count(sets, "crater_textures", "uploaded", len)
    count(sets, "InstanceLists", "listed", len)
    count(shading, "shade", "shaded", lambda *_: 1)
    return counted


def field(count=100_000):
    scenes.sun((1, 0.2, 0.3))
    return api.scatter(scenes.add("plane", size=10), count=count, diameter=(0.01, 2), shadows=False)


@pytest.mark.parametrize("eye", [(0.1, 0, 14), (3, 3, 0.5), (0, -4, 0.1)])
def test_culling_leaves_out_most_craters_and_changes_no_pixel(eye, calls, monkeypatch):
    field()
    camera = scenes.camera(eye, (eye[0], eye[1] + 0.5, 0))
    culled = api.capture(size=SIZE)
    assert calls["listed"][0] < 25_000 and culled[..., 0].std() > 0.03

    def everything(cells, *_):
        return np.ones((2, len(cells.counts)), dtype=bool)

    monkeypatch.setattr(culling.Cells, "seen", everything)
    camera.data.clip_end += 1  # or the last picture would be used again
    assert np.abs(api.capture(size=SIZE) - culled).max() < 0.01
    assert calls["listed"][-1] == 100_000


def test_only_what_has_changed_is_uploaded_or_shaded(calls, empty_scene):
    craters = field()
    camera = scenes.camera((0, -3, 3))
    before = api.capture(size=SIZE)
    empty_scene.frame_set(5)
    assert np.array_equal(api.capture(size=SIZE), before)
    assert calls["shaded"] == [1]

    camera.location.x += 0.01
    craters.settings.depth = 1.1
    craters.object.parent.location.z = 0.01
    before = api.capture(size=SIZE)
    assert len(calls["shaded"]) == 2 and len(calls["listed"]) == 1

    craters.add((0, 0, 0), [1])
    assert np.abs(api.capture(size=SIZE) - before).max() > 0.2
    assert calls["uploaded"] == [100_000, 1]


def test_craters_show_in_a_mirror():
    ground = scenes.add("plane", rotation=(np.pi / 2, 0, 0), location=(0, 0, 1))
    api.scatter(ground, count=60, diameter=(0.15, 0.6))
    scenes.sun((1, -0.4, 0))
    scenes.viewport()[2].shading.show_object_outline = False
    api.mirror(scenes.add("plane", size=20), strength=1, roughness=0)
    view = api.View.from_camera(scenes.camera((0, -7, 0.6), lens=35), (320, 320))
    picture = api.capture(size=(320, 320))[..., 1]
    points = np.random.default_rng(0).uniform((-0.9, 0, 0.1), (0.9, 0, 1.9), (2000, 3))
    direct, reflected = (
        relief.sample(picture, *view.to_pixels(view.project(points * (1, 1, side))[:, :2]).T)
        for side in (1, -1)
    )
    assert np.corrcoef(direct, reflected)[0, 1] > 0.9
    assert reflected.mean() == pytest.approx(direct.mean(), abs=0.02)


def test_each_instance_of_a_collection_shows_its_craters(empty_scene):
    scenes.sun((1, 0.2, 0.3))
    api.scatter(scenes.add("plane", size=1), count=60, diameter=(0.06, 0.3))
    collection = bpy.data.collections.new("Ground")
    for obj in list(empty_scene.objects):
        collection.objects.link(obj)
    scenes.camera((0, -0.01, 5), ortho_scale=0.8)
    expected = api.capture(size=(64, 64))
    for obj in collection.objects:
        empty_scene.collection.objects.unlink(obj)
    for x in (-0.8, 0.8):
        instance = scenes.link("Instance")
        instance.instance_type, instance.instance_collection = "COLLECTION", collection
        instance.location.x = x
    empty_scene.camera.data.ortho_scale = 2.4
    left, _, right = np.hsplit(api.capture(size=(192, 64)), 3)
    assert expected[..., 0].std() > 0.03
    assert max(np.abs(half - expected).mean() for half in (left, right)) < 0.002


def test_small_craters_stay_inside_a_carved_one():
    ground = scenes.add("grid", x_subdivisions=40, y_subdivisions=40)
    craters = api.craters(ground, carve_above=1, small_depth=1)
    craters.add((0, 0, 0), [1.4])
    api.update()
    scenes.sun((1, 0, 0.6))
    scenes.camera((0, -0.01, 5), ortho_scale=0.5)
    before = api.capture(size=(96, 96))[..., 1]
    assert ground.evaluated_get(bpy.context.evaluated_depsgraph_get()).dimensions.z > 0.2
    craters.add((0, 0, 0), [0.1])
    change = np.abs(api.capture(size=(96, 96))[..., 1] - before)
    assert change[40:56, 40:56].mean() > 0.05


def stage():
    """One crater with a red block in it, lit from the right, in the viewport."""
    craters = api.craters(scenes.add("plane", (0.5, 0.5, 0.5), size=3), rays=0)
    craters.add((0, 0, 0), [2])
    scenes.add("cube", (0.8, 0.02, 0.02), size=0.3, location=(0.7, 0.35, 0.15))
    scenes.sun((1, 0, 0.3))
    scenes.look((0, -6, 6))
    scenes.viewport()[2].overlay.show_overlays = False


def pixels_of_places():
    """The dark wall, the bright wall, level ground and the block's top."""
    _, region, space = scenes.viewport()
    view = api.View.from_region(region, space.region_3d)
    places = (0.7, -0.2, 0), (-0.7, -0.2, 0), (1.35, -1.35, 0), (0.7, 0.35, 0.3)
    return (view.to_pixels(view.project(places)[:, :2]) + np.array((region.x, region.y))).astype(
        int
    )


def shows_a_crater(window, screen):
    dark, bright, level, block = (screen[y, x] for x, y in window.run(pixels_of_places))
    is_lit = dark[1] < 0.75 * level[1] and bright[1] > 1.15 * level[1]
    # The block is brighter in red than the ground, unless the crater's shadow is laid over it.
    return is_lit and block[0] > 1.1 * level[0] and block[0] > 1.5 * block[1]


def test_the_first_redraw_is_right_and_a_still_view_stays_so(any_window):
    def turn_the_sun():
        bpy.data.objects["Sun"].rotation_euler.z += np.pi

    any_window.run(stage)
    any_window.run(turn_the_sun)
    assert not shows_a_crater(any_window, any_window.screenshot())
    first = any_window.first_redraw(turn_the_sun)
    assert shows_a_crater(any_window, first)
    x, y = any_window.run(pixels_of_places)[1]
    around = np.s_[y - 15 : y + 15, x - 15 : x + 15]
    time.sleep(0.5)  # for the samples of Blender's anti-aliasing
    assert np.abs(any_window.screenshot() - first)[around].max() < 0.01


@pytest.mark.parametrize(("kind", "engine"), [("MATERIAL", None), ("RENDERED", "CYCLES")])
def test_craters_show_in_material_preview_and_rendered_shading(window, kind, engine):
    def switch(kind, engine):
        scene = bpy.context.scene
        scene.render.engine = engine or scene.render.engine
        scene.eevee.taa_samples = scene.cycles.preview_samples = 1
        scene.view_settings.view_transform = "Standard"
        scenes.viewport()[2].shading.type = kind

    window.run(stage)
    window.run(switch, kind, engine)
    deadline = time.monotonic() + 60
    while not shows_a_crater(window, window.screenshot()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
