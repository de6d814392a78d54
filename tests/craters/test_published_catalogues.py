"""Catalogues as the IAU Gazetteer, CraterTools, R, pandas and spreadsheets write them."""

import csv
import math
import re

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.craters.formats import catalogue_file
from bl_ext.user_default.perilune.craters.formats.catalogue import Options
from support import scenes

WEST = '"Planetographic, +West, 0 - 360"'
EAST = '"Planetocentric, +East, 0 - 360"'
CRATER = '"Crater, craters"'
GAZETTEER = f"""Feature Name,Target,Diameter,Center Latitude,Center Longitude,\
Northern Latitude,Western Longitude,Coordinate System,Feature Type,Feature Type Code,
Gale,Mars,154.08,-5.37,137.81,-4,136,{EAST},{CRATER},AA,
Olympus Mons,Mars,610.13,18.65,226.2,23,220,{EAST},"Mons, montes",MO,
Point,Mars,0,1,2,1,2,{EAST},{CRATER},AA,
Lost,Mars,,,,,,{EAST},{CRATER},AA,
Lowell B,Mars,202.22,-51.96,278.5,-50,275,{EAST},Satellite Feature,SF,
"""
# Latitude, longitude east, and diameter in km.
TWO = [(-43.5, -11.25, 85), (27.75, 61, 9.5)]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="craters.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def read(saved):
    def rows(content, **options):
        values = catalogue_file.read(saved(content), Options(**options)).values
        east = (np.degrees(values["longitude"]) + 180) % 360 - 180
        return np.column_stack([np.degrees(values["latitude"]), east, values["diameter"] / 1000])

    return rows


def _degrees(points):
    x, y, z = np.transpose(points)
    return np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).T


@pytest.mark.parametrize(
    "content",
    [
        f"lat,lon,diam,Coordinate System\n-43.5,11.25,85,{WEST}\n27.75,299,9.5,{WEST}",
        f"lat,lon,diam,Coordinate_System\n-43.5,11.25,85,{WEST}\n27.75,61,9.5,{EAST}",
        f"lat,lon (W),diam,Coordinate System\n-43.5,11.25,85,{WEST}\n27.75,299,9.5,{WEST}",
        f"lat,lon,diam,Coordinate System\n-43.5,11.25 W,85,{WEST}\n27.75,61E,9.5,{WEST}",
        "lat,N/S,lon,E/W,diam\n43.5,S,11.25,W,85\n27.75,N,61,E,9.5",
        "lat,lon,diam,NS,EW\n-43.5,-11.25,85,south,west\n27.75,299,9.5,north,w",
        "lat,Lat N/S,lon,Lon E/W,diam\n43.5,S,11.25,W,85\n27.75,N,61,E,9.5",
        "lat,hemisphere,lon,hemisphere,diam\n43.5,S,348.75,W,85\n27.75,N,61,E,9.5",
        "lat,lon,diam,lat_dir,lon_ew\n43.5,11.25,85,S,W\n27.75,61,9.5,N,E",
        "lat,,lon,,diam\n43.5,S,11.25,W,85\n27.75,N,61,E,9.5",
        "Lat (N/S),Lon (E/W),diam\n-43.5,-11.25,85\n27.75 N,61,9.5",
        "lat,lon,diam,ejecta direction,class\n-43.5,-11.25,85,W,S\n27.75,61,9.5,W,S",
        "lat,lon,diam,N-S,E-W,type,kind\n-43.5,-11.25,85,84,86,a,b\n27.75,61,9.5,9,10,c,d",
        "lat,lon,diam,Feature Type Code\n-43.5,-11.25,85,AA\n1,2,3,MO\n27.75,61,9.5,SF",
        "lat,lon,diam,type,target\n-43.5,-11.25,85,mare,basalt\n27.75,61,9.5,highland,granite",
        'lat,lon,diam,type\n-43.5,-11.25,85,Crater\n1,2,3,"Rupes, rupēs"\n27.75,61,9.5,',
        "lat,lon,diam,Feature Type\n-43.5,-11.25,85,AA\n1,2,3,MO\n27.75,61,9.5,SF",
        "lat,lon,diam,Feature Type\n-43.5,-11.25,85,simple\n1,2,3,Statio\n27.75,61,9.5,basin",
        "lat,lon,diam\n-43.5,-11.25,85\n1,2,NA\n1,2,0.00\n1,2,\n27.75,61,9.5",
        "Diam_km,x_coord,y_coord\n85,-11.25,-43.5\n9.5,61,27.75",
        "x (deg),Y (°),diam\n-11.25,-43.5,85\n61,27.75,9.5",
        ",lat,lon,diam\n0,-43.5,-11.25,85\n1,27.75,61,9.5",
        "lat,lon,diam\n0,-43.5,-11.25,85\n1,27.75,61,9.5",
        "lat,lon,diam\nTycho,-43.5,-11.25,85\nOther,27.75,61,9.5",
        '"lat" "lon" "diam"\n"7" -43.5 -11.25 85\n"3" 27.75 61 9.5',
        '"";"lat";"lon";"diam"\n"1";-43,5;-11,25;85\n"2";27,75;61;9,5',
        'lat,lon,diam,note\n"7",-43.5,-11.25,85,\n"3",27.75,61,9.5,',
        "lat0,lon0,diam\n-43.5,-11.25,85\n27.75,61,9.5",
        "lat,lon,diam,lat0,lon0\n-43.5,-11.25,85,1,2\n27.75,61,9.5,1,2",
        "lat,lon,Radius (km),Diameter (km)\n-43.5,-11.25,42.5,85\n27.75,61,4.75,9.5",
        "lat,lon,diam\n-43.5°,-11.25°,85\n27.75°,61°,9.5".encode("cp1252"),
        "lat\tlon (°)\tdiam\r\n-43.5°\t-11.25\t85\r\n27.75°\t61\t9.5\r\n".encode("utf-16"),
    ],
)
def test_each_way_of_writing_two_craters_gives_them(content, read):
    rows = read(content)
    assert rows.shape == (2, 3) and np.allclose(rows, TWO)


def test_the_gazetteer_gives_craters_on_mars_and_counts_the_other_rows(saved):
    craters = api.import_craters(saved(GAZETTEER))
    assert np.allclose(craters.diameters, [154_080, 202_220])
    assert np.allclose(_degrees(craters.locations), [(-5.37, 137.81), (-51.96, -81.5)], atol=1e-3)
    assert np.allclose(np.linalg.norm(craters.locations, axis=1), 3_389_900, rtol=1e-4)
    assert craters.settings.complex_above == pytest.approx(8000, rel=1e-4)
    assert craters.notes[:2] == [
        "1 of 5 rows were left out as not craters, the first on line 3",
        "2 of 5 rows were left out as without a diameter, the first on line 4",
    ]


def test_planetographic_latitudes_on_mars_become_planetocentric(read):
    # The normal of Mars's ellipsoid at the point that is 45° up from its centre.
    graphic = math.degrees(math.atan2(1 / 3376.2**2, 1 / 3396.19**2))
    rows = read(f"Target,lat,lon,diam,Coordinate System\nMars,{graphic},10,5,{WEST}")
    assert np.allclose(rows, [(45, -10, 5)])


@pytest.mark.parametrize(
    ("content", "options", "radius", "transition"),
    [
        ("lat,lon,d\n0,0,900", {"body": "Vesta", "unit": "M"}, 262.7, 34),
        ("lat,lon,d\n0,0,9", {"body_radius": 3396.19}, 3396.19, 8),
        ("lat,lon,d,body\n0,0,9,(1) Ceres", {"body_radius": 100}, 100, 8),
        ("lat,lon,d,body\n0,0,9,Mercury\n5,5,5,Moon", {"body": "MERCURY"}, 2439.4, 10),
    ],
)
def test_a_body_has_its_own_radius_and_transition(content, options, radius, transition, saved):
    model = scenes.add("ico_sphere", subdivisions=3)
    craters = api.import_craters(saved(content), ground=model, **options)
    assert len(craters) == 1
    assert craters.settings.complex_above == pytest.approx(transition / radius, rel=1e-4)


def test_crater_tools_coordinates_are_degrees_whatever_the_unit(saved, read):
    content = "Diam_km,x_coord,y_coord\n0.5,-64.2,44.2\n0.5,-64.2,44.3"
    assert np.allclose(read(content, unit="KM")[0], (44.2, -64.2, 0.5))
    craters = api.import_craters(saved(content), unit="KM")
    assert np.ptp(craters.locations[:, 1]) == pytest.approx(1_737_400 * math.radians(0.1), rel=1e-4)
    named = api.import_craters(saved(content), unit="KM", columns={"x": "x_coord", "y": "y_coord"})
    projected = api.import_craters(saved(content.replace("44.", "944.")), unit="KM")
    for lengths in (named, projected):
        assert np.ptp(lengths.locations[:, 1]) == pytest.approx(100, abs=0.2)


def test_the_user_names_the_columns_in_a_script_and_in_the_dialog(saved):
    path = saved("Breite;H;X;Y;Länge;Größe (m);d;Target\n43,5;S;1;2;11,25;85000;7;Mars")
    model = scenes.add("ico_sphere", subdivisions=4)
    columns = {"latitude": "breite", "longitude": "Länge", "diameter": "Größe (m)"}
    columns |= {"north_south": "H", "body": None}
    options = {"body_radius": 850, "longitude": "WEST"}
    scripted = api.import_craters(path, ground=model, columns=columns, **options)
    scenes.select(model)
    fields = {f"{quantity}_column": name or "-" for quantity, name in columns.items()}
    bpy.ops.perilune.import_craters(filepath=str(path), on_active=True, **fields, **options)
    for craters in (scripted, api.CraterSet(bpy.data.objects["Craters.001"])):
        assert np.allclose(_degrees(craters.locations), [(-43.5, -11.25)], atol=1e-3)
        assert np.allclose(craters.diameters, 0.1)
        assert craters.settings.complex_above == pytest.approx(15 / 850)


def test_a_new_body_is_closed_and_takes_an_equirectangular_map(saved):
    mesh = api.import_craters(saved(GAZETTEER)).ground.data
    assert len(mesh.vertices) - len(mesh.edges) + len(mesh.polygons) == 2
    assert 2 * len(mesh.edges) == 3 * len(mesh.polygons)
    uvs, (centres, normals) = np.empty(2 * len(mesh.loops)), np.empty((2, 3 * len(mesh.polygons)))
    mesh.uv_layers.active.uv.foreach_get("vector", uvs)
    mesh.polygons.foreach_get("center", centres)
    mesh.polygons.foreach_get("normal", normals)
    assert (uvs.min(), uvs.max()) == (0, 1)
    assert ((centres * normals).reshape(-1, 3).sum(axis=1) > 0).all()
    on_map = (uvs.reshape(-1, 3, 2).mean(axis=1)[:, ::-1] - 0.5) * (180, 360)
    assert np.abs(on_map - _degrees(centres.reshape(-1, 3))).max() < 0.2


def test_a_set_on_a_sphere_exports_latitudes_and_longitudes(saved, tmp_path):
    model = scenes.add("ico_sphere", subdivisions=4, location=(5, 0, 1), rotation=(1, 0, 2))
    first = api.import_craters(saved(GAZETTEER), ground=model)
    path = tmp_path / "out.csv"
    api.export_craters(first, path)
    rows = list(csv.DictReader(path.read_text().splitlines()))
    angles = [(float(it["latitude (deg N)"]), float(it["longitude (deg E)"])) for it in rows]
    assert np.allclose(angles, [(-5.37, 137.81), (-51.96, -81.5)], atol=1e-3)
    by_angles = {"latitude": "latitude (deg N)", "longitude": "longitude (deg E)"}
    for columns in (None, by_angles):
        second = api.import_craters(path, ground=model, columns=columns)
        assert np.allclose(second.locations, first.locations, atol=1e-5)
        assert np.allclose(second.diameters, first.diameters)

    model.hide_viewport = True
    api.export_craters(first, tmp_path / "hidden.csv")
    assert (tmp_path / "hidden.csv").read_text() == path.read_text()
    api.export_craters(api.scatter(scenes.add("plane"), count=9), path)
    assert "latitude" not in path.read_text()


def test_a_shapefile_gets_advice_that_works(saved, read):
    with pytest.raises(ValueError, match=r"shapefile.*CSV.*AS_XY.*columns"):
        api.import_craters(saved(b"\0\0\x27\x0a", "craters.shp"))
    as_xy = 'X,Y,name,Diam_km\n-11.25,-43.5,A,"85"\n61,27.75,B,9.500000000000000\n'
    with pytest.raises(ValueError, match="If x and y are degrees"):
        read(as_xy)
    assert np.allclose(read(as_xy, columns={"longitude": "X", "latitude": "Y"}), TWO)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("lat,N/S,lon,d\n1,Q,2,3", {}, "line 2: N/S 'Q' is not N or S"),
        ("lat,N/S,lon,d\n1,,2,3\n1,S,2,3", {}, "line 2: N/S is empty"),
        ("lat,N/S,lon,d\n-1,N,2,3", {}, "line 2: N/S 'N' contradicts"),
        ("lat,H,lon,d\n1,S,2,3", {}, "'H' may be the latitude's hemisphere"),
        (f"lat,lon_E,d,Coordinate System\n1,2,3,{WEST}", {}, "contradicts 'lon_E'"),
        ("lat,lon,d,Coordinate System\n1,2,3,Planetographic", {}, "which way longitudes run"),
        ("lat,lon,d,Target\n1,2,3,Mars\n1,2,3,Moon", {}, "several bodies: Mars, Moon"),
        ("lat,lon,d,Target\n1,2,3,Mars", {"body": "MOON"}, "has Mars, but not Moon"),
        ("lat,lon,d,Target\n1,2,3,Bennu", {}, "the radius of 'Bennu' is not known"),
        ("lat,lon,d,Target\n1,2,3,\u0160teins\n1,2,3,S\u030cteins.", {}, "is not known"),
        ("lat,lon,d\n1,2,3", {"body": "Marz"}, "body must be one of"),
        ("lat,lon,d\n1,2,0", {}, "no craters: 1 of 1 rows were left out as without a diameter"),
        ("x,y,d\n1°,2°,3", {}, "line 2: x '1°' is in degrees"),
        ("x,y,d\n1,2,3,5\n2,4,6,5", {}, "line 2: there are 4 cells under 3 headings"),
        ("x,y,d\n1,2,3", {"columns": {"diameter": "size"}}, "there is no column 'size'"),
        ("x,y,d (px)\n1,2,3", {"columns": {"diameter": "d (px)"}}, "in no unit that is known"),
        ("x,y,d\n1,2,3", {"columns": {"width": "d"}}, "but not 'width'"),
        ("x,y,d\n1,2,3", {"columns": {"x": "x", "y": "X"}}, "a heading of its own"),
        ("x,y,d\n1,2,3", {"columns": {"x": "x", "latitude": "y"}}, "x and y or latitude"),
        ("x,y,d,note\n0,5,6,7,\n1,8,9,4,", {}, "Give the index a heading"),
        ("", {}, "no header"),
    ],
)
def test_a_doubt_stops_the_import_and_nothing_is_made(content, options, message, saved):
    census = scenes.census()
    with pytest.raises(ValueError, match=re.escape(message)):
        api.import_craters(saved(content), **options)
    assert scenes.census() == census
