"""Export Height Map."""

import json
import math

import bpy
import numpy as np
import pytest
from PIL import Image

from bl_ext.user_default.perilune import api
from support import rendering, scenes
from support.elevation import heights_in, heights_of, vertices_of
from support.relief import pixels_of


def samples_over(ground, size, height=0):
    """The places of a map's samples, north row first."""
    (west, south, _), (east, north, _) = np.percentile(vertices_of(ground), (0, 100), axis=0)
    axes = np.linspace(west, east, size), np.linspace(north, south, size), height
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(size, size, 3)


def exported(ground, folder, size=129):
    return heights_in(api.export_heightmap(ground, folder / "map.png", size))


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def bend_at_the_seams(heights):
    """Of the map tiled, against the sharpest across any other row or column."""
    tiled, seam = np.tile(heights[:-1, :-1], (2, 2)), len(heights) - 2
    bends = [np.abs(np.diff(it, 2, axis=0)).mean(axis=1) for it in (tiled, tiled.T)]
    return [it[seam - 1 : seam + 2].max() / it[1 : seam - 1].max() for it in bends]


def test_every_format_holds_the_same_heights_north_row_first(tmp_path):
    ground = rendering.hills(size=200, cuts=16)
    ground.location = 1000, -50, 30
    api.update()
    expected = heights_of(ground, 17)
    before = scenes.census()
    names = "a.png", "a.r16", "a.raw", "a.exr"
    png, *_ = (api.export_heightmap(ground, tmp_path / name, 17) for name in names)
    assert scenes.census() == before and len(list(tmp_path.iterdir())) == 8
    assert (png.low, png.high) == pytest.approx((expected.min(), expected.max()), abs=1e-4)
    step = (png.high - png.low) / 65535
    assert np.abs(heights_in(png) - expected).max() < step
    samples = np.asarray(Image.open(png.path))
    assert (samples.min(), samples.max()) == (0, 65535)
    for name in ("a.r16", "a.raw"):
        assert (tmp_path / name).read_bytes() == samples.astype("<u2").tobytes()
    floats = pixels_of(bpy.data.images.load(str(tmp_path / "a.exr")))[::-1, :, 0]
    assert np.abs(floats - expected).max() < 1e-4
    beside = json.loads((tmp_path / "a.r16.json").read_text())
    assert (beside["low"], beside["high"]) == (png.low, png.high)
    assert [*beside["extent"], *beside["south_west"]] == pytest.approx([200, 200, 900, -150])
    for name in names:
        again = api.import_terrain(tmp_path / name)
        assert again.dimensions[:2] == pytest.approx((200, 200))
        assert np.abs(heights_of(again, 17) - expected).max() < step


@pytest.mark.parametrize("size", [257, (257, 193)], ids=str)
def test_the_map_is_the_surface_whether_or_not_relief_is_on(tmp_path, size):
    ground = scenes.add("plane", size=2)
    options = {"viewport_faces": 2000, "complex_above": 0.5}
    craters = api.scatter(ground, count=40, diameter=(0.15, 0.7), **options)
    shaded = exported(ground, tmp_path, size)
    for change in ({"carve_above": 0.3}, {"carve_above": 0, "relief": True}):
        craters.rescatter(**change)
        assert np.array_equal(exported(ground, tmp_path, size), shaded)
    x, y = np.meshgrid(np.linspace(-1, 1, 257), np.linspace(1, -1, len(shaded)))
    expected = craters.surface(np.stack((x, y, 0 * x), axis=-1)[::4, ::4].reshape(-1, 3))[:, 2]
    assert rms(shaded[::4, ::4].ravel() - expected) < 0.03 * rms(expected)


@pytest.mark.parametrize("terrain", ["steep hills", "lola"])
def test_the_map_agrees_with_ray_casts_on_the_relief(tmp_path, request, terrain):
    if terrain == "lola":
        ground = api.import_terrain(request.getfixturevalue("data") / "lola_1km.tif")
    else:
        ground = rendering.hills(size=1000, height=0.12)
        ground.scale = -1, 0.8, 1
    api.update()
    bare = exported(ground, tmp_path, 257)[4:-4:8, 4:-4:8]
    api.scatter(ground, count=25, diameter=(120, 300), relief=True, viewport_faces=150_000)
    found = exported(ground, tmp_path, 257)[4:-4:8, 4:-4:8]
    places = samples_over(ground, 257, found.max() + 50)[4:-4:8, 4:-4:8].reshape(-1, 3)
    cast = rendering.heights_under(ground, places).reshape(found.shape)
    depth = np.nanmax(np.abs(cast - bare))
    misses = np.abs(found - cast)[~np.isnan(cast)]
    print(f"depth {depth:.1f}, mean {misses.mean():.3f}, greatest {misses.max():.3f}")
    assert depth > 15 and len(misses) > 0.99 * found.size
    assert misses.mean() < 0.003 * depth and misses.max() < 0.04 * depth


@pytest.mark.parametrize(("kind", "wrap"), [("plane", False), ("plane", True), ("cube", False)])
def test_regolith_alone_is_in_the_map_and_in_a_bake(tmp_path, kind, wrap):
    ground = scenes.add(kind, size=200)
    craters = api.craters(ground, regolith=1, wrap=wrap, relief=True, viewport_faces=2000)
    top = vertices_of(ground)[:, 2].max()
    heights = exported(ground, tmp_path, 1025) - top
    # Relief leans outwards at a cube's edges, so those are left out.
    places = samples_over(ground, 1025, top)[192:-192:16, 192:-192:16]
    expected = craters.surface(places.reshape(-1, 3))[:, 2] - top
    assert rms(expected) > 0.01
    # The surface also has what is finer than a pixel.
    assert rms(heights[192:-192:16, 192:-192:16].ravel() - expected) < 0.15 * rms(expected)
    if wrap:
        assert max(bend_at_the_seams(heights)) < 1.2
        assert np.ptp(pixels_of(api.bake(ground, size=256).height)[..., 0]) > 0.5


def test_only_the_top_of_a_solid_ground_counts(tmp_path):
    ground = scenes.add("ico_sphere", subdivisions=4)
    craters = api.craters(ground, depth=2)
    craters.add([(0.3, 0, 1), (-0.3, 0, -1)], 0.5)
    written = api.export_heightmap(ground, tmp_path / "map.png", 65)
    heights, places = heights_in(written), samples_over(ground, 65)
    squares = np.square(places).sum(axis=2)
    dents = np.where(squares < 0.8, heights - np.sqrt((1 - squares).clip(0)), 0)
    assert dents[:, 33:].min() < -0.07 and dents[:, :28].min() > -0.01
    assert "no ground under them" in written.notes[0] and written.low > -0.01


def test_a_set_counts_after_a_bake_has_hidden_it_but_not_after_the_user_has(tmp_path):
    ground = scenes.add("plane", (0.3, 0.3, 0.3))
    craters = api.scatter(ground, count=10, diameter=(0.3, 0.7))
    shown = exported(ground, tmp_path, 33)
    craters.object.hide_render = True
    assert np.ptp(shown) > 0.02 and not exported(ground, tmp_path, 33).any()
    craters.object.hide_render = False
    api.bake(ground, size=16, use_in_material=True)
    assert np.array_equal(exported(ground, tmp_path, 33), shown)


@pytest.mark.parametrize("height", [0, 0.15])
def test_the_map_of_a_set_that_wraps_tiles(tmp_path, height):
    ground = rendering.hills(height=0)
    for vertex in ground.data.vertices:
        x, y, _ = vertex.co * math.pi
        vertex.co.z = height * math.sin(x + 1) * math.cos(y + 2)
    craters = api.scatter(ground, count=60, diameter=(0.15, 0.8))
    assert min(bend_at_the_seams(exported(ground, tmp_path, 257))) > 3
    craters.settings.wrap = True
    assert max(bend_at_the_seams(exported(ground, tmp_path, 257))) < 1.2
    written = api.export_heightmap(ground, tmp_path / "map.png", 64)
    heights = heights_in(written)
    assert np.array_equal(heights[0], heights[-1]) and np.array_equal(heights.T[0], heights.T[-1])
    assert not written.notes


def test_a_map_that_cannot_tile_says_why(tmp_path):
    ground = rendering.hills()
    api.scatter(ground, count=5, wrap=True)
    (note,) = api.export_heightmap(ground, tmp_path / "map.png", 17).notes
    assert "opposite edges differ in height" in note


def test_bad_input_is_refused_and_an_older_map_stays(tmp_path):
    ground, path = scenes.add("plane"), tmp_path / "map.png"
    path.write_bytes(b"older")
    wall = scenes.add("plane", rotation=(math.pi / 2, 0, 0))
    for arguments, cause in (
        ((ground, path, 10**6), "size must be from"),
        ((ground, path, 2.5), "size must be a whole"),
        ((ground, tmp_path / "map.jpg"), "must end in"),
        ((ground, tmp_path / "none" / "map.png"), "folder does not exist"),
        ((wall, path), "stands on edge"),
        ((api.craters(ground).object, path), "is a crater set"),
        ((scenes.link("Empty"), path), "must be a mesh"),
    ):
        with pytest.raises((ValueError, TypeError, OSError), match=cause):
            api.export_heightmap(*arguments)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"older"


def test_the_buttons_export_at_an_engines_size_and_import_again(tmp_path):
    rendering.hills(size=50)
    path = tmp_path / "map.r16"
    bpy.ops.perilune.export_heightmap(filepath=str(path), preset="UNREAL_505")
    assert path.stat().st_size == 505 * 505 * 2
    bpy.ops.perilune.import_terrain(filepath=str(path), max_vertices=100)
    ground = bpy.context.active_object
    assert ground.name == "map" and ground.dimensions[:2] == pytest.approx((50, 50))
