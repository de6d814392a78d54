"""Importing and exporting crater catalogues."""

import math
import re

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.craters.formats import catalogue_csv, catalogue_file
from bl_ext.user_default.perilune.craters.storage import store
from support import scenes
from support.crater_data import distances_to, grid

CRATERS = np.array([[1250.5, -20, 3.25], [-4, 0.125, 1100]])
SCC = """# A count
a_axis_radius = 1000 <km>
unit_boundary = {vertex, sub_area, tag, lon, lat
1 1 ext 10 20
}
crater = {diam, fraction, lon, lat
0.5 1 359.9 0
0.25 1 0.1 0
0.125 1 0.1 0.1
}
"""


@pytest.fixture
def saved(tmp_path):
    def save(content, name="Zählung.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def _towards(latitude, longitude):
    north, east = np.radians(latitude), np.radians(longitude)
    return np.array([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]).T


def test_the_change_6_count_lands_on_a_plane_in_metres(data):
    craters = api.import_craters(data / "CE-6 8-km vicinity.scc")
    diameters, locations = craters.diameters, craters.locations
    assert (len(craters), (diameters >= 100).sum(), craters.notes) == (799, 249, [])
    assert np.allclose([diameters.min(), diameters.max()], [31.2, 495.6], atol=0.05)
    assert not locations[:, 2].any()
    # The counted area is a circle.
    area = math.pi * np.ptp(locations[:, :2], axis=0).prod() / 4e6
    assert area == pytest.approx(52.487, rel=0.03)
    rows = np.loadtxt(data / "CE-6 8-km vicinity.scc", skiprows=470, max_rows=799)
    towards = _towards(rows[:, 3], rows[:, 2])
    arcs = 1_737_400 * np.linalg.norm(towards - towards[0], axis=1)
    assert np.allclose(np.linalg.norm(locations - locations[0], axis=1), arcs, atol=0.05)
    assert np.corrcoef(rows[:, 2], locations[:, 0])[0, 1] > 0.999
    assert np.corrcoef(rows[:, 3], locations[:, 1])[0, 1] > 0.999


def test_the_moon_lands_on_a_sphere(data):
    path = data / "moon_craters_km.csv"
    rows = np.loadtxt(path, delimiter=",", skiprows=1)
    craters = api.import_craters(path)
    assert len(craters) == 786 and "Moon's" in craters.notes[0]
    assert craters.diameters[0] == pytest.approx(1_145_530)
    assert np.allclose(craters.locations[0] / 1_737_400, _towards(34.72, -14.91), atol=1e-4)
    assert np.allclose(craters.locations / 1_737_400, _towards(rows[:, 1], rows[:, 2]), atol=1e-4)

    model = scenes.add("uv_sphere", radius=2, location=(9, 0, 0), rotation=(0, 0, math.pi / 2))
    craters = api.import_craters(path, ground=model)
    towards = _towards(rows[:, 1], rows[:, 2] + 90)
    assert np.allclose((craters.locations - (9, 0, 0)) / 2, towards, atol=0.011)
    assert np.allclose(craters.diameters, rows[:, 0] * 2 / 1737.4, rtol=1e-4)
    assert craters.settings.complex_above == pytest.approx(15 * 2 / 1737.4, rel=1e-4)


def test_a_count_across_longitude_zero_lands_on_terrain_in_the_scenes_units(saved, empty_scene):
    empty_scene.unit_settings.scale_length = 1000
    ground = grid()
    ground.location, ground.rotation_euler.x = (50, 0, 0), 0.5
    craters = api.import_craters(saved(SCC, "count.scc"), ground=ground)
    step = 1000 * math.radians(0.1)
    expected = np.array([(-1, -0.5), (1, -0.5), (1, 0.5)]) * step + (50, 0)
    assert np.allclose(craters.locations[:, :2], expected, atol=1e-4)
    assert distances_to(ground, craters.locations).max() < 1e-5
    assert np.allclose(craters.diameters, [0.5, 0.25, 0.125])


def test_craters_beside_the_ground_stop_the_import_unless_told_otherwise(saved):
    ground, path = grid(), saved("x,y,diameter\n5,-5,1\n40,0,2\n-8,0,3\n")
    with pytest.raises(ValueError, match="line 3: 2 of 3 craters lie beside"):
        api.import_craters(path, ground=ground)
    skipped = api.import_craters(path, ground=ground, outside="SKIP")
    assert np.allclose(skipped.locations, [(5, -5, 0)], atol=1e-3) and "2 of 3" in skipped.notes[0]
    fitted = api.import_craters(path, ground=ground, outside="FIT")
    assert np.allclose(fitted.diameters, np.array([1, 2, 3]) * 9.6 / 48)


@pytest.mark.parametrize("kind", ["monkey", "grid"])
def test_export_and_import_give_the_same_set(kind, tmp_path, empty_scene):
    empty_scene.unit_settings.scale_length = 0.01
    ground = scenes.add(kind, location=(100, 2, 3), rotation=(0.4, 0, 1))
    ground.scale = (3, 2, -1)
    first = api.scatter(ground, count=500)
    first.add(first.locations[0], 0.3, births=17.5)
    scenes.select(ground)
    bpy.ops.perilune.export_craters(filepath=str(tmp_path / "set.csv"))
    bpy.ops.perilune.import_craters(filepath=str(tmp_path / "set.csv"), on_active=True)
    second = api.CraterSet(bpy.data.objects["Craters.001"])
    ours, theirs = store.read(first.object), store.read(second.object)
    for name in ("positions", "diameters", "births"):
        assert np.allclose(getattr(ours, name), getattr(theirs, name), atol=1e-5)
    assert np.allclose(ours.colours, theirs.colours, atol=1e-5)
    assert (ours.ids == theirs.ids).all()
    second.settings.seed = 1
    assert len(second) == 501


def test_an_exported_set_needs_no_ground(tmp_path):
    hills = grid()
    for vertex in hills.data.vertices:
        vertex.co.z = math.sin(vertex.co.x)
    for ground in (hills, scenes.add("ico_sphere", subdivisions=6, location=(1, 2, 3))):
        first = api.scatter(ground, count=300)
        api.export_craters(first, tmp_path / "set.csv")
        second = api.import_craters(tmp_path / "set.csv")
        assert np.allclose(first.locations, second.locations, atol=1e-3)


def test_a_failed_export_keeps_the_earlier_file(saved, monkeypatch):
    def fill_the_disk(file, _values):
        file.write("x")
        raise OSError("No space left on device")

    path, craters = saved("good"), api.scatter(grid(), count=5)
    monkeypatch.setattr(catalogue_csv, "write", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        api.export_craters(craters, path)
    assert path.read_text() == "good" and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "content",
    [
        "x,y,diameter\n1250.5,-20,3.25\n-4,0.125,1100",
        "x;y;diameter\n1250,5;-20;3,25\n-4;0,125;1100\n",
        "sep=;\nx;y;diameter\n1.250,5;-20;3,25\n-4;0,125;1.100\n;;\n",
        'x,y,diameter\n"1,250.5",-20,3.25\n-4,0.125,"1,100"\n',
        'x,y,diameter\n"1250,5",-20,"3,25"\n-4,"0,125",1100\n',
        "x\ty\tdiameter\n1 250,5\t−20\t3,25\n-4\t0,125\t1\u00a0100\n",
        "\ufeffX,Y,DIAMETER\r\n\r\n1250.5,-20,3.25\r\n,,\r\n-4,0.125,1100\r\n",
        'x (m),y,d (m),note\n1250.5 m,-20,3.25m,"one, two,\nthree"\n#9,9,9,\n-4 m,0.125,1100 m,',
        "x,y,diameter\r1250.5,-20,3.25\r-4,0.125,1100\r",
        "Craters: x, y and diameter\n\nDiam_km, Name, Y [m], X [m]\n"
        '0.00325, "A, b", -20, 1250.5\n1.1,#2,.125,-4\n',
        "# x y radius\n 1250.5  -20 1.625\n# a remark\n-4 1.25e-1   550\n",
        "x,y,diameter\nm,m,cm\n1250.5,-20,325\nx,y,diameter\n-4,0.125,110000\n",
        "name,x,y,diameter,diam_error,\nÅ,1250.5,-20,3.25,,\né,-4,0.125,1100,?,\n".encode("cp1252"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_craters(content, saved):
    craters = api.import_craters(saved(content))
    assert np.allclose(craters.locations[:, :2], CRATERS[:, :2], atol=1e-3)
    assert np.allclose(craters.diameters, CRATERS[:, 2])


@pytest.mark.parametrize(
    "content",
    [
        "LAT_CIRC_IMG,LON_CIRC_IMG,LAT_ELLI_IMG,DIAM_CIRC_IMG,DIAM_CIRC_SD_IMG\n10,270,0,90,1\n-50,5,0,9,1",
        "Lon (°W),Lat (°N),Diameter (m)\n90°,10°,90000\n-5°,-50°,9000",
        "centerLat,centerLon,diameterKm\n10 N,90 W,90\n50°S,5°E,9",
    ],
)
def test_latitudes_and_longitudes_in_several_spellings(content, saved):
    ground = scenes.add("ico_sphere", subdivisions=5)
    craters = api.import_craters(saved(content), ground=ground, body_radius=900)
    assert np.allclose(craters.locations, _towards([10, -50], [-90, 5]), atol=1e-3)
    assert np.allclose(craters.diameters, [0.1, 0.01], rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "x,y,diameter\n1,2,3\n\n1,2,big", "line 4: diameter 'big' is not a number"),
        ("a.csv", "x,y,diameter\n1,2,3\n#DIV/0!,2,3", "line 3: x '#DIV/0!' is not a number"),
        ("a.csv", "name,x,y,diameter\n#1,1,2,3", "line 2: it may be a remark or a crater"),
        ("a.csv", "name,x,y,diameter\nA,1,2,3\nTotal,1,2,3", "line 3: it sums up"),
        ("a.csv", "x,y,diameter\n1,2,3\n4,5,6\n7,8,1\n12,15,10", "line 5: it sums up"),
        ("a.csv", "x,y,diameter (m)\n1,2,3 km", "line 2: diameter (m) '3 km' is not a number"),
        ("a.csv", "x,y,diameter\n1,,3", "line 2: y is empty"),
        ("a.csv", "x,y,diameter\n1,2,-3", "line 2: diameter '-3' is not above zero"),
        ("a.csv", "x,y,diameter\n1,nan,3", "line 2: y 'nan' is not a finite number"),
        ("a.csv", "x,y,diameter\n1,5,2,5,3,5", "line 2: there are 6 cells under 3 headings"),
        ("a.csv", "x;y;diameter\n1;2;1,234", "line 2: diameter '1,234' may have decimals"),
        ("a.csv", "x;y;diameter\n1,5;2;3\n1;2;1.234", "line 3: diameter '1.234' has '.'"),
        ("a.csv", 'x,y,d,name\n1,2,3,"A\n4,5,6,B\n', "line 2: a quote is not closed"),
        ("a.csv", "x,y,diam_km\n1,2,3", "'diam_km' names a unit, but 'x' does not"),
        ("a.csv", "x,y,diam,diameter\n1,2,3,4", "line 1: 'diam' and 'diameter' could both"),
        ("a.csv", "x,y,lat,lon,diam\n1,2,3,4,5", "line 1: there are both x and y"),
        ("a.csv", "x,y,diameter (px)\n1,2,3", "line 1: the header must name a diameter"),
        ("a.csv", "lat,lon,diam\n95,2,3", "line 2: lat '95' is not within"),
        ("a.csv", "lat,lon,diam\n5,2,30000", "line 2: a crater of 30,000 km does not fit"),
        ("a.csv", "x,y,diameter\n", "no craters"),
        ("a.csv", b"PK\3\4\0\0\x81", "not text in UTF-8"),
        ("a.diam", "area = 1\n0.5\n", "no positions"),
        ("a.scc", SCC[:-2], "line 6: the crater table is never closed"),
        ("a.scc", SCC.replace("0.25 1 ", "0.25 "), "line 8: there are 3 values for 4 columns"),
        ("a.scc", SCC.replace("<km>", "<deg>"), "line 2: the radius is in '<deg>'"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause_and_imports_nothing(name, content, message, saved):
    census = scenes.census()
    with pytest.raises(ValueError, match=re.escape(message)):
        api.import_craters(saved(content, name))
    assert scenes.census() == census


def test_options_settle_what_is_ambiguous(saved):
    path = saved("x;y;diam_km\n1;2;1,234")
    as_comma = api.import_craters(path, decimal="COMMA", unit="KM")
    as_point = api.import_craters(path, decimal="POINT", unit="M")
    assert np.allclose([*as_comma.locations[0], *as_comma.diameters], [1000, 2000, 0, 1234])
    assert np.allclose(as_point.diameters, 1_234_000)


def test_a_file_past_the_limits_is_refused_unread(saved):
    with pytest.raises(ValueError, match="at most 5,000,000"):
        api.import_craters(saved(b"\n" * 5_100_000))
    path = saved("x,y,diameter\n")
    with path.open("ab") as file:
        file.truncate(catalogue_file.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="1 GiB"):
        api.import_craters(path)
    path.unlink()


def test_a_read_only_file_is_not_replaced(tmp_path):
    path = tmp_path / "kept.csv"
    path.write_text("mine")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        api.export_craters(api.scatter(scenes.add("plane"), count=3), path)
    assert path.read_text() == "mine"
