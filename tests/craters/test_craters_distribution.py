"""How many craters there are, how large, and where."""

import math

import bpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mathutils.kdtree import KDTree

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import jobs
from bl_ext.user_default.perilune.craters.model import random_numbers, spacing
from bl_ext.user_default.perilune.craters.scatter import chronology
from support import scenes
from support.crater_data import distances_to, grid


@pytest.mark.parametrize("exponent", [1.5, 2, 3])
def test_a_fit_recovers_the_exponent(exponent):
    craters = api.scatter(grid(1000), count=100_000, diameter=(0.1, 500), exponent=exponent)
    diameters = craters.diameters
    assert diameters.min() >= 0.1 and diameters.max() <= 500
    assert 1 / np.log(diameters / 0.1).mean() == pytest.approx(exponent, abs=0.05)


def test_a_seed_gives_the_same_craters_on_every_version():
    craters = api.scatter(scenes.add("cube"), count=20_000, diameter=(0.01, 1), seed=7)
    found = np.column_stack([craters.locations, craters.diameters, craters.rotations])[[0, -1]]
    recorded = [
        [-0.4842637, -0.6543033, 1, 0.0153980, 4.8737768],
        [-1, -0.0789193, 0.6059698, 0.0231058, 4.8798329],
    ]
    assert np.allclose(found, recorded, rtol=1e-5)


@pytest.mark.parametrize("more", [{}, {"no_overlap": True}, {"slope": (0, 1)}])
def test_raising_the_count_keeps_the_craters(more):
    ground = scenes.add("monkey")
    few, many = (
        api.scatter(ground, seed=0, count=count, diameter=(0.005, 0.2), **more)
        for count in (900, 20_000)
    )
    assert 0 < len(few) < len(many)
    for name in ("locations", "diameters", "rotations"):
        assert np.allclose(getattr(few, name), getattr(many, name)[: len(few)], atol=1e-6)
    few.settings.count = 20_000
    assert np.allclose(few.locations, many.locations, atol=1e-6)


def test_craters_are_spread_by_area_in_the_world():
    ground = scenes.add("cube")
    ground.scale = (1, 2, 4)
    craters = api.scatter(ground, density=500)
    assert len(craters) == 500 * 2 * (8 + 16 + 32)
    on_face = np.isclose(np.abs(craters.locations), (1, 2, 4), atol=1e-6)
    assert np.allclose(on_face.mean(axis=0), np.array([32, 16, 8]) / 56, atol=0.01)
    top = craters.locations[on_face[:, 2]]
    counts = np.histogram2d(top[:, 0], top[:, 1], bins=3)[0]
    assert np.allclose(counts / counts.mean(), 1, atol=0.12)
    assert np.allclose(np.histogram(craters.rotations, 8, (0, math.tau))[0], 7000, rtol=0.05)


def test_craters_lie_on_real_terrain(data):
    ground = scenes.mountains(data)
    assert distances_to(ground, api.scatter(ground, count=2000).locations).max() < 1e-5


def test_the_age_model_gives_the_published_counts():
    per_km2 = chronology.production(np.array([10.0, 100, 1000]), 1) * 1e6
    assert np.allclose(per_km2, [3797, 2.90, 8.38e-4], rtol=2e-3)
    assert chronology.kilometre_craters(4) == pytest.approx(5.44e-14 * math.exp(27.72) + 3.352e-3)
    hectare = api.scatter(grid(100), age=3.5, diameter=(1, 100))
    assert len(hectare) == 794


def test_the_age_model_counts_in_the_scenes_units(empty_scene):
    empty_scene.unit_settings.scale_length = 1000
    craters = api.scatter(grid(100), age=1, diameter=(0.1, 50))
    assert len(craters) == pytest.approx(2.90 * 100**2, rel=2e-3)
    craters.rescatter(age=4, diameter=(1, 50))
    assert len(craters) == pytest.approx(chronology.kilometre_craters(4) * 100**2, rel=0.01)
    # Sizes follow the curve too: at 4 Ga those of 100 m have reached equilibrium.
    craters.rescatter(diameter=(0.1, 50))
    assert len(craters) == pytest.approx(10**-1.1 / 0.1**2 * 100**2, rel=1e-3)
    assert (craters.diameters >= 1).sum() == pytest.approx(627, rel=0.12)


def _overlapping(first, second):
    apart = np.linalg.norm(first[:, None, :3].astype(float) - second[:, :3], axis=2)
    return apart < first[:, None, 3].astype(float) + second[:, 3]


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 99), st.integers(1, 900), st.floats(1e-3, 0.3), st.sampled_from([0, 0.1, 1]))
def test_spacing_agrees_with_testing_every_pair(seed, count, least, depth):
    random = np.random.default_rng(seed)
    centres = random.permuted([1, 1, depth]) * random.uniform(-1, 1, (count, 3))
    spheres = spacing.spheres(centres, least / np.sqrt(random.uniform(1e-4, 1, count)))
    overlaps, kept = _overlapping(spheres, spheres), []
    for index in range(count):
        if not overlaps[index, kept].any():
            kept.append(index)
    assert spacing.first_come(spheres).tolist() == kept
    assert (spacing.touching(spheres[9:], spheres[:9]) == overlaps[9:, :9].any(axis=1)).all()


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([0, 1e-9, 0.3, 1, 500]), min_size=1).filter(any))
def test_the_weighted_sampler_agrees_with_a_binary_search(weights):
    chances = np.append(random_numbers.uniform(1, 0, 500)[0].astype(float), [0, 1 - 2**-48])
    ends = np.cumsum(weights)
    expected = np.searchsorted(ends / ends[-1], chances, side="right")
    assert (
        random_numbers.WeightedSampler(np.array(weights, dtype=float)).pick(chances) == expected
    ).all()


def test_no_overlap_holds_for_more_craters_than_are_worked_on_at_once():
    craters = api.scatter(scenes.add("ico_sphere"), count=200_000, no_overlap=True)
    locations, diameters = craters.locations, craters.diameters
    tree = KDTree(len(craters))
    for index, location in enumerate(locations.tolist()):
        tree.insert(location, index)
    tree.balance()
    assert len(craters) > 70_000
    for index in range(0, len(craters), 7):
        for _, other, distance in tree.find_range(locations[index], diameters[index]):
            assert other == index or distance > 0.4999 * (diameters[index] + diameters[other])


def test_no_overlap_keeps_each_craters_own_room_under_uneven_scale():
    ground = scenes.add("uv_sphere")
    ground.scale = (3, 1, 0.5)
    craters = api.craters(ground, diameter=(0.05, 1), no_overlap=True, spacing=1.2)
    craters.add([0, 0, 1], 1)
    craters.settings.count = 3000
    spheres = np.column_stack([craters.locations, craters.diameters * 0.6 * 0.9999])
    assert 500 < len(craters) == _overlapping(spheres, spheres).sum()


def test_a_vertex_group_masks_and_follows_its_weights():
    ground = grid()
    group = ground.vertex_groups.new(name="Ödland")
    group.add([v.index for v in ground.data.vertices if v.co.x > 0.1], 1, "REPLACE")
    ground.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    craters = api.scatter(ground, count=3000, vertex_group="Ödland")
    assert len(craters) == 3000 and craters.locations[:, 0].min() > -0.5
    craters.settings.invert_group = True
    assert len(craters) == 3000 and craters.locations[:, 0].max() < 1
    group.add([v.index for v in ground.data.vertices if v.co.x > 0.1], 0.75, "REPLACE")
    ground.data.update()
    bpy.context.view_layer.update()
    jobs.finish()
    x = craters.locations[:, 0]
    assert (x > 1).sum() / (x < -1).sum() == pytest.approx(0.25, abs=0.04)


def test_an_image_masks_by_brightness():
    image = bpy.data.images.new("Map", 2, 2, float_buffer=True)
    image.pixels = [value for grey in (1, 0, 0.5, 0) for value in (grey, grey, grey, 1)]
    craters = api.scatter(grid(), density=200, density_map=image)
    counts = np.histogram2d(*craters.locations.T[:2], bins=2, range=[(-5, 5)] * 2)[0]
    assert np.allclose(counts, [[5000, 2500], [0, 0]], rtol=0.06)
    bare = scenes.add("plane", calc_uvs=False)
    with pytest.raises(ValueError, match="UV map"):
        api.scatter(bare, density_map=image)


def test_slope_is_measured_in_the_world():
    ground = scenes.add("uv_sphere", rotation=(1, 0, 0), segments=64, ring_count=32)
    ground.data.shade_smooth()
    craters = api.scatter(ground, count=2000, slope=(math.radians(30), math.radians(60)))
    slopes = np.degrees(np.arccos(craters.locations[:, 2]))
    assert 29 < slopes.min() < 31 and 59 < slopes.max() < 61


def test_a_flyover_spends_the_count_near_the_path(empty_scene):
    ground, camera = scenes.add("plane", size=2000), scenes.camera((-500, 0, 10))
    for frame, x in ((1, -500), (250, 500)):
        camera.location.x = x
        camera.keyframe_insert("location", frame=frame)
    craters = api.scatter(ground, count=50_000, diameter=(0.1, 200), camera=camera, detail=0.01)
    x, y, _ = craters.locations.T
    distances = np.sqrt(np.maximum(np.abs(x) - 500, 0) ** 2 + y**2 + 100)
    assert len(craters) == 50_000
    assert (craters.diameters > 0.75 * 0.01 * distances).all()
    assert (np.abs(y) < 50).mean() > 0.8
    # Craters that are large enough everywhere are spread evenly.
    large = (craters.diameters > 2.5) & (np.abs(x) < 500) & (np.abs(y) < 200)
    assert (np.abs(y[large]) < 100).mean() == pytest.approx(0.5, abs=0.1)


def test_presets_differ_as_their_grounds_do():
    ground = grid()
    mare, highlands, battlefield = (
        api.scatter(ground, preset=name).diameters for name in ("MARE", "HIGHLANDS", "BATTLEFIELD")
    )
    assert np.square(highlands).sum() > 5 * np.square(mare).sum()
    assert battlefield.max() / battlefield.min() < 4
    assert np.median(battlefield) > 3 * np.median(mare)


def test_spacing_on_roomy_ground_keeps_what_taking_them_in_turn_does():
    random = np.random.default_rng(5)
    spheres = spacing.spheres(random.random((12_000, 3)) * (1, 1, 0), 0.001)
    is_kept = np.ones(len(spheres), dtype=bool)
    x, y = spheres[:, :2].T.copy()
    for index in range(len(spheres)):
        if is_kept[index]:
            later = slice(index + 1, None)
            is_kept[later] &= (x[later] - x[index]) ** 2 + (y[later] - y[index]) ** 2 >= 0.002**2
    assert 0.9 < is_kept.mean() < 0.95
    assert np.array_equal(spacing.first_come(spheres), np.flatnonzero(is_kept))
