"""Regolith and the craters' shapes, against photographs and published figures."""

import math

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.maths.arrays import unit
from bl_ext.user_default.perilune.craters.model import atlas_texture, regolith
from bl_ext.user_default.perilune.craters.storage import look
from support import relief, rendering, scenes, texture
from support.looks import grey, look_down


def from_orbit(size, span=None, **settings):
    ground = scenes.add("plane", (0.4, 0.4, 0.4), size=size)
    camera = look_down(span or size)
    camera.location.z, camera.data.clip_end = size, 2 * size
    return api.scatter(ground, **settings)


def low_sun(azimuth, elevation):
    azimuth = math.radians(azimuth)
    return scenes.sun((math.cos(azimuth), math.sin(azimuth), math.tan(math.radians(elevation))))


def assert_like_a_photograph(picture):
    evenness, slope = texture.evenness(picture), texture.spectral_slope(picture)
    print(f"evenness {evenness:.3f}, spectral slope {slope:.2f}")
    assert texture.EVENNESS[0] <= evenness <= texture.EVENNESS[1]
    assert texture.SPECTRAL_SLOPE[0] <= slope <= texture.SPECTRAL_SLOPE[1]


@pytest.mark.parametrize(
    ("seed", "size", "sun"), [(0, 500, (0, 15)), (1, 2, (130, 25)), (2, 20_000, (250, 35))]
)
def test_a_default_scatter_has_the_texture_of_orbital_photographs(seed, size, sun):
    from_orbit(size, seed=seed)
    low_sun(*sun)
    assert_like_a_photograph(grey(512))


def test_a_render_has_that_texture_too():
    from_orbit(500, seed=3)
    low_sun(40, 20)
    assert_like_a_photograph(rendering.cycles((512, 512), 4)[..., 1])


def test_only_new_scatters_of_built_in_craters_have_regolith():
    ground, image = scenes.add("plane"), relief.image_of(np.ones((4, 4, 4)))
    assert api.scatter(ground, count=5).settings.regolith == 1
    assert api.craters(ground).settings.regolith == 0
    assert api.scatter(ground, count=5, mask=image).settings.regolith == 0


@pytest.mark.parametrize("span", [20_000, 2000, 200, 20, 2, 0.2])
def test_there_is_detail_at_every_scale_that_neither_repeats_nor_sparkles(span):
    from_orbit(20_000, span, count=0)
    low_sun(20, 20)
    camera = bpy.context.scene.camera
    picture = grey(256)
    fine = picture - (picture + np.roll(picture, 3, 0) + np.roll(picture, 3, 1)) / 3
    fine = fine[3:, 3:]
    assert fine.std() > 0.02 * picture.mean()
    likeness = np.fft.ifft2(np.abs(np.fft.fft2(fine)) ** 2).real / (fine**2).sum()
    assert np.abs(likeness[12:-12]).max() < 0.15
    # What does not alias can be moved by half a pixel through its spectrum.
    camera.location.x += span / 512
    moved = np.fft.irfft(np.fft.rfft(picture) * np.exp(1j * np.pi * np.fft.rfftfreq(256)))
    assert (grey(256) - moved)[:, 16:-16].std() < 0.35 * fine.std()


@pytest.mark.parametrize("turned", [False, True])
def test_the_viewport_draws_the_regolith_of_the_formulas(turned):
    """Turned, the ground is a slope that two projections share."""
    sun = unit(np.array((1, 0.4, 0.5)))
    craters = from_orbit(40, 3, count=0, display="N_DOT_L", seed=5)
    ground = craters.ground
    if turned:
        for vertex in ground.data.vertices:
            vertex.co.z = vertex.co.x * 0.8
        ground.rotation_euler.y = math.atan(0.8)
    scenes.sun(sun)
    picture = grey(128)
    axis, rotation = ((np.arange(128) + 0.5) / 128 - 0.5) * 3, np.array(ground.matrix_world)[:3, :3]
    points = np.dstack(np.meshgrid(axis, axis, 0)).reshape(-1, 3)
    up, own = np.tile((0.0, 0, 1), (len(points), 1)), look.regolith_of(craters.object)
    sample, footprint = atlas_texture.detail_sampler(), 3 / 128 * 2**-0.25
    slopes = regolith.sums_at(own, sample, points @ rotation, up @ rotation, footprint)[1:4].T
    expected = (unit(up - slopes @ rotation.T) @ sun).reshape(128, 128)
    assert expected.std() > 0.02 and np.abs(picture - expected).mean() < 0.003


def test_viewport_render_and_bake_show_the_same_regolith():
    ground = scenes.add("plane", size=2)
    rendering.matte(ground)
    rendering.from_above(2, (1, 0.3, 0.3)).data.energy = math.pi
    craters = api.scatter(ground, count=0, regolith=2, ambient=0, specular=0)
    viewport, render = api.capture(size=(96, 96))[..., :3], rendering.cycles((96, 96), 16)
    craters.add((0.99, 0.99, 0), 0.01)
    api.bake(ground, size=96, use_in_material=True)
    contrast = np.abs(viewport - viewport.mean()).mean()
    assert contrast > 0.015
    assert rendering.error(render, viewport) < 0.5 * contrast
    assert rendering.error(rendering.cycles((96, 96), 16), viewport) < 0.5 * contrast


def test_with_relief_the_regolith_is_the_ground_s_shape():
    ground = scenes.add("plane", size=100, rotation=(0, 0, 1))
    ground.scale = -1.5, 1, 1
    scenes.camera((0, 0, 2), (0, 5, 0))
    craters = api.scatter(ground, count=0, relief=True, viewport_faces=60_000)
    points = np.random.default_rng(0).uniform(-3, 3, (200, 3)) * (1, 1, 0)
    heights = craters.surface(points)[:, 2]
    assert heights.std() > 0.008
    assert np.abs(rendering.heights_under(ground, points) - heights).mean() < 0.25 * heights.std()
    craters.settings.relief = False
    assert not craters.surface(points)[:, 2].any()


def test_a_second_scatter_does_not_double_the_regolith():
    craters = from_orbit(10, count=0)
    low_sun(0, 20)
    before = grey()
    api.scatter(craters.ground, count=0)
    assert np.array_equal(grey(), before)


def section(diameter, radii):
    """The mean height of one fresh crater at these radii, in diameters; and that by azimuth."""
    craters = api.craters(scenes.add("plane", size=diameter * 5), relief=True, viewport_faces=1000)
    craters.add((0, 0, 0), diameter, wear=0.1)
    angles = np.linspace(0, math.tau, 72, endpoint=False)
    ring = np.column_stack((np.cos(angles), np.sin(angles), 0 * angles))
    points = radii[:, None, None] * ring * diameter / 2
    return craters.surface(points.reshape(-1, 3))[:, 2].reshape(len(radii), -1) / diameter


@pytest.mark.parametrize(
    ("diameter", "depth"), [(10, 0.11), (60, 0.13), (140, 0.15), (280, 0.17), (2000, 0.196)]
)
def test_small_craters_are_as_shallow_as_stopar_found(diameter, depth):
    heights = section(diameter, np.linspace(0, 1.2, 61))
    assert (heights.max(axis=0) - heights[0]).mean() == pytest.approx(depth, rel=0.15)


def test_a_rim_is_no_circle():
    radii = np.linspace(0.8, 1.2, 201)
    crest = radii[section(100, radii).argmax(axis=0)]
    assert 0.02 < crest.std() < 0.05 and crest.mean() == pytest.approx(1, abs=0.04)


def test_a_basin_has_rings_and_no_central_peak():
    radii = np.array((0, 0.3, 0.5, 0.68, 1.25, 1.41))
    middle, floor, ring, beyond, plain, outer = section(400_000, radii).mean(axis=1)
    assert abs(middle - floor) < 0.2 * (ring - floor) and ring > beyond + 0.003 and outer > plain
    scenes.reset()
    middle, floor, *_ = section(60_000, radii).mean(axis=1)
    assert middle > floor + 0.005


def test_most_scattered_craters_are_worn_almost_away_and_few_are_crisp():
    wear = api.scatter(scenes.add("plane")).wear
    assert (wear > 0.8).mean() > 0.6 and 0.02 < (wear < 0.25).mean() < 0.08


def test_a_crater_that_fills_a_render_has_the_viewport_s_rubble():
    ground = scenes.add("plane", size=8)
    rendering.matte(ground)
    rendering.from_above(0.5, (0, 1, 0.5), at=(1.1, 0, 0)).data.energy = math.pi
    api.craters(ground, ambient=0, specular=0).add((0, 0, 0), 2.0, wear=0.3)
    viewport, render = api.capture(size=(128, 128))[..., 1], rendering.cycles((128, 128))[..., 1]
    fine = [np.diff(picture, n=2, axis=0) for picture in (viewport, render)]
    assert fine[0].std() > 0.01 and fine[1].std() > 0.6 * fine[0].std()
    assert np.abs(viewport - render).mean() < 0.015
