"""Import Terrain."""

import struct

import bpy
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.craters.formats import elevation_file
from support import scenes
from support.elevation import heights_in, heights_of, vertices_of, write_tiff

SLOPE = (np.arange(24).reshape(4, 6) * 100 - 700).astype(np.float32)
FOOT = 0.3048


def notes_of(ground):
    return ground.get("perilune_notes", "")


def gdal(**roles):
    item = '<Item name="{0}" sample="0" role="{0}">{1}</Item>'
    items = "".join(item.format(*each) for each in roles.items())
    return {42112: f"<GDALMetadata>{items}</GDALMetadata>"}


def test_lola_comes_in_with_its_published_values_and_goes_out_within_a_step(data, tmp_path):
    ground = api.import_terrain(data / "lola_1km.tif")
    heights = heights_of(ground, 200)
    assert ground.dimensions[:2] == (995, 995) and not notes_of(ground)
    found = heights.min(), heights.max(), heights[0, 0], heights[0, -1]
    assert found == pytest.approx((-3679.65, -3628.41, -3641.76, -3648.03), abs=0.005)
    original = np.asarray(Image.open(data / "lola_1km.tif"))
    assert np.array_equal(heights, original)
    written = api.export_heightmap(ground, tmp_path / "lola.png", 200)
    assert np.abs(heights_in(written) - original).max() < np.ptp(original) / 65535


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (np.float32, {}),
        (np.float32, {"compression": "tiff_adobe_deflate"}),
        (np.float32, {"big_tiff": True}),
        (np.int16, {}),
        (np.int32, {"compression": "tiff_lzw"}),
        (np.uint16, {}),
        (">u2", {}),
    ],
)
def test_a_geotiff_is_at_true_size_faces_up_and_has_uvs(tmp_path, kind, options):
    values = SLOPE if np.dtype(kind).kind != "u" else SLOPE + 40_000
    before = scenes.census()
    ground = api.import_terrain(
        write_tiff(tmp_path / "a.tif", values.astype(kind), (2, 3), **options)
    )
    assert np.array_equal(heights_of(ground, 6), values) and ground.dimensions[:2] == (10, 9)
    mesh = ground.data
    assert len(mesh.polygons) == 15 and all(face.normal.z > 0 for face in mesh.polygons)
    places = vertices_of(ground)[[loop.vertex_index for loop in mesh.loops], :2]
    uvs = [corner.vector[:] for corner in mesh.uv_layers.active.uv]
    assert np.allclose(uvs, places / (10, 9) + 0.5, atol=1e-6) and not mesh.validate()
    assert scenes.census() == before | {"objects": ["a"], "meshes": ["a"]}


@pytest.mark.parametrize(
    ("tagged", "spacing", "factor"),
    [
        # A second of arc at 60° N, from the published lengths of a degree on WGS 84.
        (
            {"spacing": (1 / 3600,) * 2, "corner": (8, 60), "keys": {1024: 2, 2048: 4326}},
            (55_800 / 3600, 111_412 / 3600),
            1,
        ),
        (
            {"spacing": (1e-3,) * 2, "keys": {1024: 2, 2048: 32767, 2057: 1_737_400.0}},
            (30.323, 30.323),
            1,
        ),
        ({"keys": {1024: 1, 3076: 9002}}, (5 * FOOT, 5 * FOOT), FOOT),
        ({"keys": {1024: 1, 3076: 9002, 4099: 9001}}, (5 * FOOT, 5 * FOOT), 1),
        ({"corner": (0, 8_399_738), "keys": {1024: 1, 3072: 3857}}, (2.5, 2.5), 1),  # 60° N
        ({"corner": (0, 1_819_401), "keys": {3075: 17, 3076: 9001, 2057: 1.7374e6}}, (2.5, 5), 1),
        (
            {"keys": {3072: 2263}, "tags": {34737: "Long Island (ftUS) + NAVD88 height|"}},
            (5 * FOOT, 5 * FOOT),
            1,
        ),
        ({"tags": gdal(scale=0.5, offset=1_737_400)}, (5, 5), 0.5),
        ({"tags": gdal(unittype="km")}, (5, 5), 1000),
    ],
)
def test_units_and_projections_in_the_tags_are_obeyed(tmp_path, tagged, spacing, factor):
    ground = api.import_terrain(write_tiff(tmp_path / "a.tif", SLOPE, **tagged))
    assert ground.dimensions[:2] == pytest.approx(np.multiply(spacing, (5, 3)), rel=1e-4)
    assert heights_of(ground, 6) == pytest.approx(SLOPE * factor)


def test_a_coordinate_system_of_unknown_unit_is_not_taken_for_metres(tmp_path):
    with pytest.raises(ValueError, match="Give pixel_size"):
        api.import_terrain(write_tiff(tmp_path / "a.tif", SLOPE, keys={3072: 2263}))


def test_a_file_whose_first_row_is_south_is_not_mirrored(tmp_path):
    matrix = np.diag((5.0, 5, 0, 1)).ravel().tolist()
    path = write_tiff(tmp_path / "a.tif", SLOPE, None, tags={34264: matrix})
    for ground in (api.import_terrain(path), api.import_terrain(path, pixel_size=2)):
        assert np.array_equal(heights_of(ground, 6), SLOPE[::-1])
        assert all(face.normal.z > 0 for face in ground.data.polygons)


def test_files_are_in_metres_and_arguments_in_the_scenes_units(tmp_path, empty_scene):
    empty_scene.unit_settings.scale_length = 1000
    path = write_tiff(tmp_path / "a.tif", SLOPE)
    ground = api.import_terrain(path)
    assert ground.dimensions[:] == pytest.approx((0.025, 0.015, 2.3))
    assert api.import_terrain(path, pixel_size=(1, 2)).dimensions[:] == pytest.approx((5, 6, 2.3))
    for name in ("b.exr", "b.png"):
        written = api.export_heightmap(ground, tmp_path / name, (6, 4))
        assert (written.low, written.high) == pytest.approx((-0.7, 1.6))
    empty_scene.unit_settings.scale_length = 1
    for name in ("b.exr", "b.png"):
        assert api.import_terrain(tmp_path / name).dimensions[:] == pytest.approx((25, 15, 2300))


@pytest.mark.parametrize(
    ("kind", "gap", "tag", "options"),
    [
        (np.float32, -3.4028227e38, "-3.4028226550889045e+38", {}),
        (np.float32, np.nan, "nan", {}),
        (np.float32, -999.9, "-999.9", {}),
        (np.int16, 32767, "32767", {}),
        (np.int16, -32768, "", {}),
        (np.float32, 55, "", {"no_data": 55}),
    ],
)
def test_pixels_with_no_data_are_holes(tmp_path, kind, gap, tag, options):
    values = SLOPE.astype(kind)
    values[0, 1] = gap
    ground = api.import_terrain(
        write_tiff(tmp_path / "a.tif", values, tags={42113: tag}), **options
    )
    # The corner beside the gap is part of no face.
    assert sorted(vertices_of(ground)[:, 2]) == SLOPE.ravel()[2:].tolist()
    assert len(ground.data.polygons) == 13 and "holes: 1" in notes_of(ground)


def test_a_large_model_is_resampled_at_the_same_size_and_says_so(tmp_path):
    y, x = np.mgrid[:201, :401].astype(np.float32)
    ripples = np.where((x + y) % 2, 10, -10) * (x % 400 > 0) * (y % 200 > 0)
    path = write_tiff(tmp_path / "a.tif", (x + 2 * y + ripples).astype(np.float32), (1, 1))
    ground = api.import_terrain(path, max_vertices=2000)
    x, y, z = vertices_of(ground).T
    assert 1900 < len(z) <= 2000 and ground.dimensions[:2] == (400, 200)
    assert np.abs(z - (x + 200 + 2 * (100 - y))).max() < 0.2
    assert "resampled from 401 × 201 pixels to 63 × 31" in notes_of(ground)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.r16"])
def test_a_file_with_no_scale_asks_for_one(tmp_path, name):
    values, path = np.array([[0, 1], [32768, 65535]], dtype="<u2"), tmp_path / name
    values.tofile(path) if name == "a.r16" else Image.fromarray(values).save(path)
    with pytest.raises(ValueError, match=r"pixel_size.*height_range"):
        api.import_terrain(path)
    with pytest.raises(ValueError, match="Give height_range"):
        api.import_terrain(path, 2)
    ground = api.import_terrain(path, 2, (-10, 30))
    assert heights_of(ground, 2) == pytest.approx(values / 65535 * 40 - 10, abs=1e-5)


def cut_short(path):
    path.write_bytes(write_tiff(path, SLOPE).read_bytes()[:-20])


def cut_short_png(path):
    noise = np.random.default_rng(1).integers(0, 65535, (64, 64), dtype=np.uint16)
    Image.fromarray(noise).save(path, "PNG")
    path.write_bytes(path.read_bytes()[:4000])


def huge(path):
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + struct.pack(">I4sIIB", 13, b"IHDR", 90_000, 90_000, 16))


def of_zstd(path):
    none, zstd = (struct.pack("<HHIH", 259, 3, 1, code) for code in (1, 50_000))
    path.write_bytes(write_tiff(path, SLOPE).read_bytes().replace(none, zstd))


def of_depths(path):
    channels = b"channels\0chlist\0" + struct.pack("<I2s4ix", 19, b"Z", 2, 0, 1, 1)
    window = b"dataWindow\0box2i\0" + struct.pack("<5i", 16, 0, 0, 3, 3)
    path.write_bytes(b"v/1\x01\2\0\0\0" + channels + window)


def with_a_damaged_sidecar(path):
    write_tiff(path, SLOPE)
    path.with_name("a.tif.json").write_text('{"generator": "Perilune", "low": ')


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.write_bytes(b""), "not a TIFF"),
        (lambda path: path.write_bytes(b"II*\0\xff\xff\0\0"), "header is cut short"),
        (lambda path: path.write_bytes(b"v/1\x01\2\0\0\0"), "header is cut short"),
        (cut_short, "cut short, at"),
        (cut_short_png, "damaged"),
        (huge, "90,000 × 90,000 pixels, and the limit"),
        (of_zstd, "compression 50000"),
        (of_depths, "cannot read its channels"),
        (with_a_damaged_sidecar, "beside it is damaged"),
        (lambda path: Image.new("RGB", (4, 4), (9, 80, 200)).save(path), "colour picture"),
        (lambda path: write_tiff(path, SLOPE[:1]), "at least 2 × 2"),
        (lambda path: write_tiff(path, SLOPE * np.nan), "none of its pixels"),
        (lambda path: write_tiff(path, SLOPE), "heights already"),
        (lambda path: write_tiff(path, SLOPE, tags={42113: "none"}), "no-data value is 'none'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause_and_nothing_is_made(tmp_path, make, cause):
    make(tmp_path / "a.tif")
    before = scenes.census()
    with pytest.raises(ValueError, match=f"a.tif.*{cause}"):
        api.import_terrain(tmp_path / "a.tif", 1, (0, 1))
    assert scenes.census() == before


@pytest.mark.parametrize(
    "bad",
    [
        {"pixel_size": 0},
        {"pixel_size": "far"},
        {"height_range": (1, 1)},
        {"height_range": 5},
        {"no_data": "x"},
        {"max_vertices": 10**9},
    ],
    ids=str,
)
def test_a_bad_argument_is_named(tmp_path, bad):
    with pytest.raises((ValueError, TypeError), match=next(iter(bad))):
        api.import_terrain(write_tiff(tmp_path / "a.tif", SLOPE), **bad)


@settings(
    max_examples=300,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(st.tuples(st.integers(0, 399), st.integers(0, 255)), min_size=1, max_size=6))
def test_a_damaged_header_is_read_or_refused(tmp_path, changes):
    keys = {1024: 1, 3075: 17, 3076: 9001, 2057: 1.7374e6}
    path = write_tiff(tmp_path / "a.tif", SLOPE, keys=keys, tags={42113: "-9999"})
    content = bytearray(path.read_bytes())
    for place, byte in changes:
        content[place % len(content)] = byte
    path.write_bytes(content)
    try:
        header = elevation_file.read_header(path)
    except ValueError:
        return
    assert header.steps is None or np.isfinite(header.steps).all()


def test_the_menu_entry_asks_for_what_the_file_does_not_say(window, tmp_path):
    Image.fromarray(np.array([[0, 0], [0, 65535]], dtype=np.uint16)).save(tmp_path / "a.png")

    def choose(path):
        # As after the file browser, but for a setting that is still unanswered.
        bpy.ops.perilune.import_terrain("INVOKE_DEFAULT", True, filepath=path, asked="pixel_size")

    def sizes():
        return [(obj.dimensions[:], obj.select_get()) for obj in bpy.data.objects]

    window.move(600, 400)
    window.run(choose, str(tmp_path / "a.png"))
    window.settle()
    window.key("Return")
    assert window.run(sizes) == []
    window.key("Return")
    assert window.run(sizes) == [((1, 1, 100), True)]
