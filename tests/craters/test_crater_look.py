"""The shapes of craters, and how they lie on a ground and on each other."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Euler, Vector

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.maths.colour import display_to_linear
from bl_ext.user_default.perilune.craters.model import profile
from support import pictures, relief, scenes
from support.looks import SIDE, disc, from_above, grey, lit_from, look_down, widened


def test_a_fresh_crater_has_the_published_depth_rim_and_ejecta():
    tile = profile.variant(1, 0).height
    axis = ((np.arange(profile.TILE) + 0.5) * 2 / profile.TILE - 1) * profile.REACH[1]
    radius = np.hypot(axis, axis[:, None])

    def ring(at):
        return tile[np.abs(radius - at) < 0.02].mean() / 2

    # A rim is lobed, so its crest is found in each of 90 directions.
    sectors = np.floor(np.degrees(np.arctan2(axis[:, None], axis)) / 4)
    rim = np.mean([tile[sectors == sector].max() for sector in range(-45, 45)]) / 2
    assert rim == pytest.approx(0.036, rel=0.2)
    assert rim - ring(0) == pytest.approx(0.196, rel=0.08)
    assert ring(1.3) == pytest.approx(0.036 / 1.3**3, rel=0.2)


def test_tiles_differ_and_end_flat():
    atlas = profile.atlas(96)
    tiles = atlas.height.reshape(profile.ROWS, 96, profile.COLUMNS, 96).swapaxes(1, 2)
    assert (np.abs(tiles[:, 0] - tiles[:, 1]).max(axis=(1, 2)) > 0.01).all()
    for values in atlas:
        assert np.abs(values[::96]).max() < 1e-3 and np.abs(values[:, ::96]).max() < 1e-3


def test_a_large_crater_has_a_flat_floor_and_a_peak():
    craters = from_above(complex_above=1.5, display="N_DOT_L")
    craters.add((0, 0, 0), [1.6])
    complex_crater = grey()
    craters.settings.complex_above = 1.7
    floor, middle = disc(0, 0, 0.4) & ~disc(0, 0, 0.3), disc(0, 0, 0.15)
    assert complex_crater[floor].std() < grey()[floor].std() / 3
    assert abs(lit_from(complex_crater, radius=0.15)) > 130, "a peak is bright towards the sun"
    assert complex_crater[middle].std() > 0.1


def test_the_wall_facing_the_sun_is_lit_at_twelve_rotations():
    craters = from_above(sun=(math.cos(1), math.sin(1), 0.25))
    places = [(x, y, 0) for x in (-0.75, -0.25, 0.25, 0.75) for y in (-0.6, 0, 0.6)]
    craters.add(places, [0.3] * 12, np.arange(12) * math.tau / 12)
    picture = grey(256)
    for x, y, _ in places:
        assert lit_from(picture, x, y, 0.14) == pytest.approx(math.degrees(1), abs=10)


def test_the_rim_shadows_the_floor_under_a_low_sun():
    craters = from_above(sun=(1, 0, 0.2), ambient=0, small_depth=1)
    craters.add((0, 0, 0), [1.6])
    middle = disc(0, 0, 0.08)
    shadowed = grey()[middle].mean()
    craters.settings.shadows = False
    assert shadowed < 0.05 * grey()[middle].mean()


@pytest.mark.parametrize("younger_size", [0.8, 1.0, 1.2])
def test_the_younger_stays_on_top_while_the_view_orbits(younger_size):
    both = from_above(sun=(1, 0.3, 0.6), depth=1, rays=0)
    both.add([(-0.4, 0, 0), (0.1, 0, 0)], [1.05, younger_size], [0, 0])
    alone = api.craters(both.object.parent, rays=0)
    alone.add([(-0.9, 0.9, 0), (0.1, 0, 0)], [0.01, younger_size], [0, 0])
    inside = np.random.default_rng(0).uniform(-0.27, 0.27, (400, 3)) * (younger_size, 1, 0)
    inside[:, 1] *= younger_size
    for azimuth in (0, 2, 4):
        camera = scenes.camera((3 * math.cos(azimuth), 3 * math.sin(azimuth), 3))
        view = api.View.from_camera(camera, (SIDE, SIDE))
        pixels = view.to_pixels(view.project(inside + np.array((0.1, 0, 0)))[:, :2]).T
        seen = []
        for shown, hidden in ((both, alone), (alone, both)):
            shown.object.hide_set(False)
            hidden.object.hide_set(True)
            seen.append(relief.sample(grey(), *pixels))
        assert seen[1].std() > 0.05
        assert np.abs(seen[0] - seen[1]).max() < 0.01


@pytest.mark.parametrize("shadows", [True, False])
def test_a_dark_wall_stays_dark_under_hundreds_of_small_craters(shadows):
    craters = from_above(sun=(1, 0, 0.15), shadows=shadows, rays=0)
    flat = grey(256).mean()
    craters.add((0, 0, 0), [1.9])
    before = grey(256)
    places = np.random.default_rng(1).uniform(-0.9, 0.9, (400, 3)) * (1, 1, 0)
    craters.add(places, np.full(400, 0.04))
    after = grey(256)
    dark, bright = disc(0.7, 0, 0.2, 256), disc(-0.7, 0, 0.2, 256)
    assert np.abs(after - before)[bright].max() > 0.2 * flat, "the small ones are drawn"
    assert after[dark].mean() < 1.1 * before[dark].mean() < 0.4 * flat
    assert not shadows or after[dark].max() < 0.4 * flat


@pytest.mark.parametrize("kind", ["edge", "ridge", "sphere"])
def test_nothing_floats_sinks_or_overhangs(kind):
    if kind == "sphere":
        ground, place = scenes.add("ico_sphere", subdivisions=4), (0, 0, 1)
    else:
        ground, place = scenes.add("grid", x_subdivisions=2), (0.9 * (kind == "edge"), 0, 0)
        for vertex in ground.data.vertices if kind == "ridge" else ():
            vertex.co.z = -0.7 * abs(vertex.co.x)
    scenes.sun((0.3, -0.5, 1))
    white = relief.image_of(np.ones((4, 4, 4)))
    craters = api.craters(ground, mask=white, depth=0, stain=0.8)
    for eye in ((0.5, -3, 4), (1, -5, 1.6)):
        camera = scenes.camera(eye, (0, 0, 0.2))
        bare = grey()
        craters.add(place, [1.0], [0])
        stained = grey() < 0.5 * bare
        view = api.View.from_camera(camera, (SIDE, SIDE))
        origins, directions = view.pixel_rays(np.argwhere(np.ones_like(bare))[:, ::-1] + 0.5)
        hits = map(ground.ray_cast, origins, directions)
        distance = np.reshape(
            [(at - Vector(place)).length if hit else 9 for hit, at, *_ in hits], bare.shape
        )
        inside = ~widened(distance > 0.49)
        assert inside.sum() > 30 and stained[inside].all()
        assert not stained[~widened(distance < 0.71)].any()
        craters.remove()
        craters = api.craters(ground, mask=white, depth=0, stain=0.8)


@pytest.mark.parametrize("tilt", [0, 30])
def test_shading_agrees_with_cycles_on_displaced_geometry(tilt, empty_scene):
    ground = scenes.add("plane", (0.6, 0.6, 0.6), rotation=(math.radians(tilt), 0, 0))
    # As many as the oldest lunar ground can hold.
    craters = api.scatter(
        ground, count=88, diameter=(0.06, 0.7), seed=3, **scenes.CRISP | {"rays": 0}
    )
    look_down(1.5)
    sun = scenes.sun((0, 0, 1))
    turns = [
        (
            ground.rotation_euler.to_matrix() @ Euler((math.radians(slant), 0, turn)).to_matrix()
        ).to_euler()
        for slant, turn in ((78, 0.3), (70, 1.9), (60, 3.4), (45, 5))
    ]
    ours = []
    for sun.rotation_euler in turns:
        ours.append(grey())
    matte = scenes.paint(relief.displaced(craters, 300), (0.6, 0.6, 0.6))
    matte.node_tree.nodes["Principled BSDF"].inputs["Specular IOR Level"].default_value = 0
    empty_scene.cycles.max_bounces = 0
    craters.remove()
    bpy.data.objects.remove(ground)
    for sun.rotation_euler, picture in zip(turns, ours, strict=True):
        cycles = display_to_linear(pictures.render("CYCLES", (SIDE, SIDE), 4)[..., 1])
        correlation = np.corrcoef(picture.ravel(), cycles.ravel())[0, 1]
        print(f"correlation {correlation:.3f}")
        assert correlation >= 0.9


def test_own_images_span_the_diameter_and_take_an_aspect():
    mask = relief.image_of(np.ones((8, 8, 4)))
    craters = from_above(mask=mask, depth=0, stain=0.9, aspect=2)
    bare = grey()
    craters.add((0, 0, 0), [1], [0])
    for aspect, size in ((2, (64, 32)), (0.25, (16, 64))):
        craters.settings.aspect = aspect
        stained = grey() < 0.6 * bare
        assert (stained.any(axis=0).sum(), stained.any(axis=1).sum()) == pytest.approx(size, abs=2)
    mask.pixels.foreach_set(np.tile(np.float32((0, 0, 0, 0)), 64))
    mask.update_tag()
    assert np.abs(grey() - bare).max() < 0.01


def test_craters_appear_at_their_birth_frame(empty_scene):
    craters = from_above()
    bare = grey()
    craters.add((0, 0, 0), [1])
    craters.object.data.attributes["birth"].data[0].value = 10
    craters.object.data.update()
    for frame, is_born in ((9, False), (10, True), (2, False), (50, True)):
        empty_scene.frame_set(frame)
        assert (np.abs(grey() - bare).max() > 0.1) == is_born


@pytest.mark.parametrize("scale", [(0.01, 0.01, 0.01), (800, -800, 800), (2, 0.5, 1)])
def test_craters_follow_the_ground_far_from_the_origin_and_stay_round(scale):
    craters = from_above(rays=0)
    craters.add((0, 0, 0), [0.5], [0])
    before = grey()
    ground, camera = craters.object.parent, bpy.context.scene.camera
    size = abs(np.prod(scale)) ** (1 / 3)
    ground.location, ground.scale = (100_000, 0, 0), scale
    camera.location, camera.data.ortho_scale = (100_000, 0, 5), 2 * size
    inside = disc(0, 0, 0.4)
    assert np.corrcoef(grey()[inside], before[inside])[0, 1] > 0.95


def test_two_sets_share_a_ground_and_two_grounds_hide_each_other():
    first = from_above()
    first.add((-0.5, 0.5, 0), [0.6])
    api.craters(first.object.parent).add([(0.5, 0.5, 0), (0, -0.5, 0)], [0.6, 0.6])
    lid = scenes.add("plane", (0.6, 0.6, 0.6), size=0.9, location=(0, -0.5, 0.5))
    api.craters(lid)
    picture = grey()
    assert min(picture[disc(x, 0.5, 0.3)].std() for x in (-0.5, 0.5)) > 0.1
    assert picture[disc(0, -0.5, 0.3)].std() < 0.005


def test_hidden_ground_and_the_underside_show_nothing():
    craters = from_above()
    craters.add((0, 0, 0), [1])
    ground = craters.object.parent
    ground.hide_set(True)
    assert np.ptp(grey()) < 0.01
    ground.hide_set(False)
    scenes.camera((0, 0, -5), ortho_scale=1.5)
    assert np.ptp(grey()) < 0.01


def test_an_edit_of_the_ground_shows_at_once():
    craters = from_above(ambient=0)
    level = grey()[SIDE // 2, SIDE // 2]
    for vertex in craters.object.parent.data.vertices:
        vertex.co.z = -0.3 * vertex.co.x
    assert grey()[SIDE // 2, SIDE // 2] == pytest.approx(level * 2 / math.hypot(1, 0.3), rel=0.05)


def test_distant_craters_fade_without_sparkle():
    ground = scenes.add("plane", size=4)
    scenes.sun((1, 0, 0.3))
    api.scatter(ground, count=30_000, diameter=(0.004, 0.03), **scenes.CRISP)
    camera = look_down()
    before = grey()
    camera.location.x += 1 / SIDE  # half a pixel
    flicker = np.abs(grey() - before).max()
    assert flicker < 0.15 * before.mean()
    camera.data.ortho_scale = 0.2
    assert grey().std() > 5 * before.std(), "they show from close by"
