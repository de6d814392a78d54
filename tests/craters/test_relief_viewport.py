"""Billboards on a ground that relief has raised, or that deforms."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.maths.arrays import unit
from bl_ext.user_default.perilune.common.maths.colour import display_to_linear
from bl_ext.user_default.perilune.craters.model import heights
from bl_ext.user_default.perilune.craters.storage import relief, store
from bl_ext.user_default.perilune.craters.viewport import (
    culling,
    lifts,
)
from bl_ext.user_default.perilune.output import capture, offscreen
from support import pictures, scenes
from support import relief as maps
from support.looks import SIDE, grey, look_down

SUN = (1, 0.3, 0.5)


@pytest.fixture(autouse=True)
def small_render(empty_scene):
    empty_scene.render.resolution_x = empty_scene.render.resolution_y = SIDE
    scenes.viewport()[2].shading.show_object_outline = False


@pytest.fixture
def no_antialiasing():
    """It blurs the lighting that Blender gives small faces, which is then divided out sharp."""
    system = bpy.context.preferences.system
    before, system.viewport_aa = system.viewport_aa, "OFF"
    yield
    system.viewport_aa = before


def drawn_without_jobs():
    """As a redraw in the middle of a drag."""
    with offscreen.scene_drawn(capture.view_of(None, (SIDE, SIDE))) as frame:
        return display_to_linear(capture.finish(frame, None)[..., 1])


def field(ground=None, **settings):
    scenes.sun(SUN)
    ground = ground or scenes.add("plane", (0.6, 0.6, 0.6))
    settings = {"count": 150, "diameter": (0.06, 0.8), "seed": 3} | settings
    return api.scatter(ground, viewport_faces=20_000, **settings, **scenes.CRISP)


def raise_ground(craters):
    craters.settings.relief = True
    api.update()
    evaluated = craters.object.parent.evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert len(evaluated.data.polygons) > 2000
    return evaluated.data


def errors(first, second):
    """The mean, and what all but one pixel in a hundred stay under."""
    error = np.abs(first - second)
    print(f"mean {error.mean():.4f}, 99% {np.quantile(error, 0.99):.4f}, most {error.max():.4f}")
    return error.mean(), np.quantile(error, 0.99)


@pytest.mark.parametrize("sun", [SUN, (0, 0, 1)])
def test_n_dot_l_is_that_of_the_one_surface_on_crowded_ground(sun):
    """Every crater is large enough for the finest mipmap, and for rubble."""
    scenes.sun(sun)
    ground = scenes.add("plane", size=8)
    craters = api.craters(ground, display="N_DOT_L", complex_above=3)
    random = np.random.default_rng(2)
    craters.add(random.uniform(-1, 1, (40, 3)) * (1, 1, 0), 0.5 * 9 ** random.random(40) ** 3)
    look_down(0.6)
    picture = grey(256)

    axis = ((np.arange(256) + 0.5) / 256 - 0.5) * 0.6
    points = np.dstack(np.meshgrid(axis, axis, 0)).reshape(-1, 3)
    up, obj = np.tile((0.0, 0, 1), (len(points), 1)), craters.object
    shaping, footprint = relief.shaping_of(obj), 0.6 / 256 * 2**-0.25
    slopes = heights.sums_at(points, up, store.read(obj), np.eye(4), shaping, footprint).slopes
    expected = (unit(up - slopes) @ unit(np.array(sun, dtype=float))).clip(0).reshape(256, 256)
    assert expected.std() > 0.03
    mean, nearly_all = errors(picture, expected)
    assert mean < 0.001 and nearly_all < 0.002


@pytest.mark.parametrize("kind", ["plane", "sphere", "flat-shaded"])
def test_from_above_a_raised_ground_looks_as_the_flat_one_does(kind, no_antialiasing):
    if kind == "plane":
        craters, span = field(), 1.9
    else:
        ground = scenes.add(
            "ico_sphere", (0.6, 0.6, 0.6), subdivisions=4, radius=4, location=(0, 0, -4)
        )
        if kind == "sphere":
            ground.data.shade_smooth()
        craters, span = field(ground, count=6000, diameter=(0.06, 0.4)), 1
    look_down(span)
    flat = grey()
    raise_ground(craters)
    mean, nearly_all = errors(grey(), flat)
    assert flat.std() > 0.05
    assert mean < 0.002 and nearly_all < 0.01


def test_there_is_no_step_in_brightness_where_the_faces_change_size():
    craters = field()
    scenes.camera((-0.8, 0, 0.08), (1, 0, 0))
    above = scenes.link("Above", bpy.data.cameras.new("Above"))
    above.location.z, above.data.type, above.data.ortho_scale = 5, "ORTHO", 1.9

    def picture():
        return display_to_linear(api.capture(camera=above, size=(SIDE, SIDE))[..., 1])

    flat = picture()
    faces = raise_ground(craters).polygons
    areas, x = np.array([(face.area, face.center.x) for face in faces]).T
    assert np.median(areas[x > 0.5]) > 15 * np.median(areas[x < -0.6])
    ratios = picture().mean(axis=0) / flat.mean(axis=0)
    assert np.abs(ratios - 1).max() < 0.02


@pytest.mark.usefixtures("no_antialiasing")
def test_solid_shading_is_the_same_with_the_dicing_of_a_render():
    craters = field()
    look_down(1.9)
    plain = grey()
    craters.settings.dicing, craters.settings.render_in_viewport = 2, True
    api.update()
    ground = craters.object.parent.evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert len(ground.data.polygons) > 2000
    mean, nearly_all = errors(grey(), plain)
    assert mean < 0.004 and nearly_all < 0.03


def test_material_preview_is_left_to_blender_with_the_dicing_of_a_render(window):
    def stage():
        bpy.context.scene.eevee.taa_samples = 1
        bpy.context.scene.render.resolution_percentage = 5
        scenes.camera((0, -3, 3))
        api.scatter(scenes.add("plane"), count=20, diameter=(0.2, 0.6))

    def drawn_grounds(kind, is_diced):
        from bl_ext.user_default.perilune.craters.viewport import drawing

        bpy.data.objects["Plane"].children[0].perilune_craters.render_in_viewport = is_diced
        api.update()
        scenes.viewport()[2].shading.type = kind
        bpy.ops.wm.redraw_timer(type="DRAW_SWAP", iterations=1)
        return len(drawing._buffers())

    window.run(stage)
    assert window.run(drawn_grounds, "SOLID", True) == 1
    assert window.run(drawn_grounds, "MATERIAL", True) == 0
    assert window.run(drawn_grounds, "MATERIAL", False) == 1


def test_small_craters_lie_on_the_floor_of_a_large_one_at_eye_level(monkeypatch):
    scenes.sun(SUN)
    craters = api.craters(
        scenes.add("plane", (0.6, 0.6, 0.6), size=60_000),
        viewport_faces=30_000,
        relief=True,
        rays=0,
        shadows=False,
    )
    # The small one, behind the camera, calls for fine faces.
    craters.add([(9000, 4000, 0), (9000, 3990, 0)], [3000, 0.5])
    floor = craters.surface([(9000, 4000, 0), (9000, 4006, 0)])[0]
    assert floor[2] < -300
    camera = scenes.camera(np.add(floor, (0, 0, 1.8)), np.add(floor, (0, 6, 0)), lens=24)
    camera.data.clip_end = 100_000
    api.update()
    before = grey()
    near = grey(768)[:300]
    # Where the pass misses the floor, it keeps the far dimmer studio light.
    assert near.min() > 0.7 * np.median(near), "no floor is lost to rounding"
    craters.add((9000, 4006, 0), [2])
    after = drawn_without_jobs()
    hit = bpy.context.scene.ray_cast(
        bpy.context.evaluated_depsgraph_get(), (9000, 4006, 0), (0, 0, -1)
    )[1]
    view = api.View.from_camera(camera, (SIDE, SIDE))
    expected = view.to_pixels(view.project(np.array([hit]))[:, :2])[0]
    change = np.abs(after - before)
    assert change.max() > 0.1
    assert pictures.centroid(change > 0.03) == pytest.approx(expected, abs=4)

    # Nothing is lost to culling or to the bounds of a quad, however wide those are made.
    monkeypatch.setattr(culling.Cells, "seen", lambda it, *_: np.ones((2, len(it.counts)), bool))
    monkeypatch.setattr(lifts.Lifts, "widening", property(lambda _: 1000.0))
    camera.data.clip_end += 1  # or the last picture would be used again
    assert np.abs(drawn_without_jobs() - after).max() < 0.01


def test_a_raised_ground_shows_its_craters_in_a_mirror():
    ground = scenes.add("plane", rotation=(np.pi / 2, 0, 0), location=(0, 0, 1))
    scenes.sun((1, -0.6, 0))
    craters = api.scatter(
        ground, count=60, diameter=(0.15, 0.6), viewport_faces=20_000, **scenes.CRISP
    )
    api.mirror(scenes.add("plane", size=100), strength=1, roughness=0)
    scenes.camera((0, -30, 0.3), lens=250)
    raise_ground(craters)
    picture = grey(256)
    direct, reflected = picture[135:240, 75:180], picture[::-1][135:240, 75:180]
    assert direct.std() > 0.08
    assert errors(direct, reflected)[0] < 0.25 * direct.std()


def test_a_drag_on_a_raised_ground_is_live_and_builds_no_new_tree(monkeypatch):
    craters = field()
    look_down()
    raise_ground(craters)
    built, tree = [], lifts.TriangleTree
    monkeypatch.setattr(lifts, "TriangleTree", lambda corners: built.append(1) or tree(corners))
    seen = [grey()]
    for depth in (0.5, 1.5):
        craters.settings.depth = depth
        seen.append(drawn_without_jobs())
        craters.add((depth - 1, 0, 0), [0.4])
        seen.append(drawn_without_jobs())
    assert (np.abs(np.diff(seen, axis=0)).max(axis=(1, 2)) > 0.05).all()
    assert built == [1]


def lifted_by_a_shape_key(**settings):
    """On frame 2 the ground has risen, and moved a quarter of the picture along X."""
    ground = scenes.add("grid", (0.6, 0.6, 0.6), x_subdivisions=4, y_subdivisions=4)
    ground.shape_key_add()
    key = ground.shape_key_add()
    for point in key.data:
        point.co.x, point.co.z = point.co.x + 0.5, 1
    for frame in (2, 1):
        key.value = frame - 1
        key.keyframe_insert("value", frame=frame)
    look_down()
    return field(ground, **settings)


def assert_moved_along(first, second):
    assert first.std() > 0.05
    assert errors(second[:, 36:], first[:, 4:-32])[0] < 0.004


@pytest.mark.parametrize("is_raised", [False, True])
@pytest.mark.parametrize("is_reopened", [False, True])
@pytest.mark.usefixtures("no_antialiasing")
def test_craters_ride_on_a_shape_key_in_a_playblast(is_raised, is_reopened, tmp_path):
    name = lifted_by_a_shape_key(relief=is_raised).object.name
    api.update()
    if is_reopened:
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    stored = store.read(bpy.data.objects[name]).to_bytes()
    files = api.playblast(tmp_path / "shot.png", start=1, end=2, size=(SIDE, SIDE))
    assert_moved_along(*(maps.pixels_of(bpy.data.images.load(str(it)))[..., 1] for it in files))
    assert store.read(bpy.data.objects[name]).to_bytes() == stored


def test_craters_ride_on_a_raised_ground_as_soon_as_its_file_is_open(tmp_path, no_antialiasing):
    lifted_by_a_shape_key(relief=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    first = drawn_without_jobs()
    bpy.context.scene.frame_set(2)
    assert_moved_along(first, drawn_without_jobs())


def test_craters_ride_on_a_wave_as_if_they_were_bound_there(empty_scene):
    ground = scenes.add("grid", (0.6, 0.6, 0.6), x_subdivisions=30, y_subdivisions=30)
    ground.data.shade_smooth()
    wave = ground.modifiers.new("Wave", "WAVE")
    wave.height, wave.speed = 0.3, 0.05
    field(ground)
    look_down()
    first = grey()
    empty_scene.frame_set(20)
    riding = grey()
    scenes.select(ground)
    bpy.ops.object.modifier_apply(modifier="Wave")
    api.update()
    assert np.abs(riding - first).mean() > 0.03
    assert errors(riding, grey())[0] < 0.001
