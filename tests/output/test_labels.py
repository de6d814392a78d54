"""Labels, against rims that Blender itself projects and casts rays at."""

import csv
import json

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from bl_ext.user_default.perilune import api
from support import pictures, rendering, scenes

SIZE = (320, 200)
AROUND = np.linspace(0, 2 * np.pi, 50, endpoint=False)
RING = np.column_stack((np.cos(AROUND), np.sin(AROUND), 0 * AROUND))
PLACES = np.array([(x, y, 0) for x in (-3, 0, 3) for y in (-3, 0, 3)], dtype=float)


@pytest.fixture(autouse=True)
def small_pictures(empty_scene):
    rendering.resolution(*SIZE)
    empty_scene.frame_end = 2


def projected(points):
    scene = bpy.context.scene
    bpy.context.view_layer.update()
    xy = np.array([world_to_camera_view(scene, scene.camera, Vector(it))[:2] for it in points])
    return (xy * (1, -1) + (0, 1)) * SIZE


def miss(labels, row, rim):
    """The greatest distance in pixels from a rim's points to its label's ellipse."""
    t, turn = np.linspace(0, 2 * np.pi, 4000), np.exp(1j * labels.angles[row])
    major, minor = labels.semi_axes[row]
    ellipse = complex(*labels.centres[row]) + (major * np.cos(t) + 1j * minor * np.sin(t)) * turn
    return np.abs((projected(rim) @ (1, 1j))[:, None] - ellipse).min(axis=1).max()


def least_squares_miss(rim):
    """The same for the conic that fits the rim's image best, to first order."""
    points = projected(rim)
    x, y = (points - points.mean(axis=0)).T
    terms = np.column_stack((x * x, x * y, y * y, x, y))
    a, b, c, d, e = conic = np.linalg.lstsq(terms, np.ones(len(x)), rcond=None)[0]
    slopes = np.hypot(2 * a * x + b * y + d, b * x + 2 * c * y + e)
    return np.abs((terms @ conic - 1) / slopes).max()


def plain(**settings):
    craters = api.craters(scenes.add("plane", size=12), **settings)
    craters.add(PLACES, np.linspace(0.8, 2, len(PLACES)), wear=np.linspace(0, 1, len(PLACES)))
    scenes.camera((2, -13, 11), lens=32)
    return craters


def one(diameter=4.0):
    craters = api.craters(scenes.add("plane", size=20))
    craters.add((0, 0, 0), diameter)
    rendering.from_above(12)
    return craters


@pytest.mark.parametrize("lens", ["perspective", "shifted", "wide", "orthographic", "anamorphic"])
def test_ellipses_are_the_rims_on_a_moved_tilted_and_stretched_plane(empty_scene, lens):
    ground = scenes.add("plane", size=2, location=(1, 2, 0.5), rotation=(0.3, -0.2, 0.6))
    ground.scale = -9, 6, 2
    turn = np.array(ground.rotation_euler.to_matrix())
    craters = api.craters(ground)
    craters.add(PLACES @ turn.T + ground.location, np.linspace(0.8, 2.6, len(PLACES)))
    camera = scenes.camera((3, -12, 10), ground.location, lens=30).data
    if lens == "shifted":
        camera.shift_x, camera.shift_y, camera.sensor_fit = 0.1, -0.06, "VERTICAL"
    elif lens == "wide":
        scenes.camera((1, -4, 3), ground.location, lens=9)
    elif lens == "orthographic":
        camera.type, camera.ortho_scale = "ORTHO", 18
    elif lens == "anamorphic":
        empty_scene.render.pixel_aspect_x = 1.5
    labels = api.labels(craters)
    assert labels.indices.tolist() == list(range(len(PLACES))) and labels.visible.max() == 1
    assert (labels.semi_axes[:, 0] >= labels.semi_axes[:, 1]).all()
    for row, (centre, diameter) in enumerate(
        zip(craters.locations, craters.diameters, strict=True)
    ):
        assert miss(labels, row, centre + RING @ turn.T * diameter / 2) < 0.1


def test_ellipses_are_the_rims_on_a_sphere_and_its_far_side_has_none():
    ball = scenes.add("ico_sphere", subdivisions=6)
    ball.data.shade_smooth()
    craters = api.scatter(ball, count=60, diameter=(0.15, 0.7), seed=1)
    eye = np.array(scenes.camera((0, -4, 0), lens=40).location)
    labels, centres, radii = api.labels(craters), craters.locations, craters.diameters / 2
    rims = []
    for centre, radius in zip(centres, radii, strict=True):
        angle = 2 * np.arcsin(radius / 2)
        turn = np.array(Vector(centre).to_track_quat("Z", "Y").to_matrix())
        rims.append((RING * np.sin(angle) + (0, 0, np.cos(angle))) @ turn.T)
    facing = (np.array(rims) @ eye > 1).mean(axis=1)
    assert len(labels) > 10 and (facing[labels.indices] > 0.1).all()
    assert np.abs(labels.visible - facing[labels.indices]).max() < 0.1
    assert max(miss(labels, row, rims[index]) for row, index in enumerate(labels.indices)) < 0.2


@pytest.mark.parametrize("has_relief", [False, True])
def test_ellipses_follow_hills_and_relief(has_relief):
    ground = rendering.hills(size=16, cuts=96, height=0.04)
    craters = api.craters(ground, relief=has_relief, viewport_faces=30_000)
    craters.add(PLACES[[0, 2, 6, 8]] * 1.3, 1.6)
    craters.add([(0, 0, 0), (0.1, 0.3, 0), (-1, 0.5, 0)], [4, 0.7, 0.6])
    scenes.camera((1, -11, 13), lens=34)
    labels, misses, best, shifts = api.labels(craters), [], [], []
    assert len(labels) == 7 and (labels.visible == 1).all()
    for row, (centre, diameter) in enumerate(
        zip(craters.locations, craters.diameters, strict=True)
    ):
        rim = RING * diameter / 2
        for _ in range(8):  # along each bearing, to where the hills are a radius from the centre
            x, y, _ = (centre + rim).T * 6 / 16
            rim[:, 2] = 0.04 * 16 * np.sin(x + 1) * np.cos(y * 0.8) - centre[2]
            rim *= diameter / 2 / np.linalg.norm(rim, axis=1, keepdims=True)
        laid = craters.surface(centre + rim)
        misses.append(miss(labels, row, laid))
        best.append(least_squares_miss(laid))
        shifts.append(miss(labels, row, centre + rim))
    print(f"Misses in pixels: {np.round(misses, 2)}, at radii of {labels.semi_axes[:, 0].round()}")
    # The relief of a large rim is lumpy, so no ellipse comes within half a pixel of all of it.
    assert np.median(misses) < 0.5 and (misses < np.maximum(0.5, 1.2 * np.array(best))).all()
    assert np.abs(labels.misfit - misses).max() < 0.25
    assert (max(shifts) > 3) == has_relief


def test_an_ellipse_is_the_outline_that_the_picture_shows_on_a_sphere():
    disc = bpy.data.images.new("Disc", 256, 256)
    is_inside = np.hypot(*np.meshgrid(*[(np.arange(256) - 127.5) / 128] * 2)) < 1
    disc.pixels = is_inside.repeat(4).astype(float).tolist()
    ball = scenes.add("ico_sphere", subdivisions=6)
    craters = api.craters(ball, mask=disc, depth=0, stain=0.8, relight=False)
    scenes.viewport()[2].shading.light = "FLAT"
    scenes.camera((0, -4, 0), lens=45)
    scenes.sun((0.3, -1, 0.2))
    bare = api.capture()[::-1, :, 0] ** 2.2
    craters.add((0.3, -1, 0.2), 1.1)
    stained = 1 - api.capture()[::-1, :, 0] ** 2.2 / bare > 0.4
    labels = api.labels(craters)
    y, x = np.array(np.nonzero(stained)) + 0.5
    squares, axes = np.linalg.eigh(np.cov(x, y))
    assert np.abs(labels.centres[0] - (x.mean(), y.mean())).max() < 0.2
    assert np.abs(labels.semi_axes[0] - 2 * np.sqrt(squares[::-1])).max() < 0.5
    assert labels.angles[0] == pytest.approx(np.arctan2(*axes[::-1, 1]) % np.pi, abs=0.03)


def test_a_crater_that_wraps_is_labelled_at_both_edges(empty_scene):
    craters = api.craters(scenes.add("plane", size=6), wrap=True)
    craters.add([(0, 1, 0), (2.8, 0, 0), (0, -1, 0)], [1, 2, 1])
    rendering.from_above(12)
    labels = api.labels(craters)
    assert labels.indices.tolist() == [0, 1, 1, 2]
    assert labels.visible[1:3].sum() == pytest.approx(1, abs=0.1)
    assert max(miss(labels, row, RING + (x, 0, 0)) for row, x in ((1, -3.2), (2, 2.8))) < 0.1


def test_visible_is_the_share_of_the_rim_that_rays_reach(empty_scene):
    craters = plain()
    scenes.add("cube", size=2.6, location=(0.2, -2, 1.3))
    scenes.viewport()[2].shading.show_xray = True
    labels = api.labels(craters, min_visible=0)
    depsgraph, eye = bpy.context.evaluated_depsgraph_get(), empty_scene.camera.location
    shares = np.zeros(len(craters))
    for index, (centre, diameter) in enumerate(zip(PLACES, craters.diameters, strict=True)):
        rays = (Vector(point) - eye for point in centre + RING * diameter / 2)
        hits = [empty_scene.ray_cast(depsgraph, eye, ray.normalized())[4] for ray in rays]
        shares[index] = np.mean([hit == craters.ground for hit in hits])
    assert shares.min() == 0 and ((shares > 0.1) & (shares < 0.9)).any()
    assert labels.indices.tolist() == np.flatnonzero(shares).tolist()
    assert np.abs(labels.visible - shares[labels.indices]).max() < 0.12
    assert (
        api.labels(craters, min_visible=1).indices.tolist() == np.flatnonzero(shares == 1).tolist()
    )


def test_far_and_grazing_ground_does_not_hide_its_own_craters():
    craters = api.craters(scenes.add("plane", size=20_000))
    craters.add([(0, y, 0) for y in (-1500, 0, 2000, 5000)], [150, 300, 600, 1200])
    scenes.camera((0, -3000, 400), lens=30).data.clip_end = 1e5
    assert api.labels(craters).visible.tolist() == [1] * 4


@pytest.mark.parametrize("edge", ["picture", "ground"])
def test_a_rim_that_crosses_an_edge_keeps_its_shape(empty_scene, edge):
    craters = one()
    craters.add((10 if edge == "ground" else 6, 0, 0), 3)
    empty_scene.camera.location.x = 8 if edge == "ground" else 0
    labels = api.labels(craters)
    assert labels.visible[-1] == pytest.approx(0.5, abs=0.05)
    assert miss(labels, -1, craters.locations[1] + RING * 1.5) < 0.1
    assert (labels.boxes[:, :2] + labels.boxes[:, 2:] <= SIZE).all()


def test_unborn_small_wiped_and_hidden_craters_are_left_out(empty_scene):
    craters = one(0.8)
    craters.add([(2.1, 0, 0), (4, 2, 0)], [1.5, 0.15])
    craters.add((0, 0, 0), 4, births=5)
    craters.add((0, 0.5, 0), 0.6, births=6)
    assert api.labels(craters).indices.tolist() == [0, 1]
    assert api.labels(craters, min_pixels=3).indices.tolist() == [0, 1, 2]
    empty_scene.frame_set(6)
    labels = api.labels(craters)
    assert labels.indices.tolist() == [1, 3, 4] and (labels.visible == 1).all()
    assert 0.2 < labels.intact[0] < 0.6 and labels.intact[1:].tolist() == [1, 1]
    craters.object.hide_set(True)
    assert api.labels(craters).centres.shape == (0, 2)


def test_a_camera_inside_a_crater_or_under_the_ground_gives_no_false_ellipse():
    craters = one(10)
    scenes.camera((0, -1, 0.3), (0, 5, 0))
    assert not len(api.labels(craters, min_visible=0))
    assert not len(api.labels(craters, scenes.camera((0, -1, -20))))


def test_bad_arguments_are_named(tmp_path):
    craters = one()
    for arguments, keywords, cause in (
        ((craters.ground,), {}, "craters"),
        ((craters, craters.ground), {}, "camera"),
        ((craters,), {"size": (0, 4)}, "size"),
        ((craters,), {"min_visible": 2}, "min_visible"),
    ):
        with pytest.raises((ValueError, TypeError), match=cause):
            api.labels(*arguments, **keywords)
    for name, labels in (("shot.png", "VOC"), ("shot.mp4", "COCO")):
        with pytest.raises(ValueError, match="labels"):
            api.playblast(tmp_path / name, labels=labels)
    assert not list(tmp_path.iterdir())


def then_looks_away():
    craters = plain()
    camera = bpy.context.scene.camera
    camera.keyframe_insert("rotation_euler", frame=1)
    camera.rotation_euler.x += 1.5
    camera.keyframe_insert("rotation_euler", frame=2)
    bpy.context.scene.frame_set(1)
    return craters


def rim_boxes(craters):
    pairs = zip(craters.locations, craters.diameters, strict=True)
    rims = np.array([projected(centre + RING * diameter / 2) for centre, diameter in pairs])
    return np.hstack((rims.min(axis=1), np.ptp(rims, axis=1)))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pycocotools_loads_and_scores_the_coco_file(tmp_path):
    craters = then_looks_away()
    other = api.craters(craters.ground)
    other.add((1.5, 1.5, 0), 1)
    before = scenes.census()
    written = api.playblast(tmp_path / "shot.png", labels="COCO")
    assert sorted(written) == sorted(tmp_path.iterdir()) and scenes.census() == before
    assert [path.name for path in written] == ["shot0001.png", "shot0002.png", "shot0001-0002.json"]
    coco = COCO(written[-1])
    assert [(it["file_name"], it["width"], it["height"]) for it in coco.loadImgs([1, 2])] == [
        (path.name, *SIZE) for path in written[:2]
    ]
    found, boxes = coco.loadAnns(coco.getAnnIds(1)), np.vstack([*map(rim_boxes, (craters, other))])
    assert not coco.getAnnIds(2) and np.abs([it["bbox"] for it in found] - boxes).max() < 0.1
    assert [coco.dataset["sets"][it["set"]] for it in found[-2:]] == [
        it.object.name for it in (craters, other)
    ]
    for each in found:
        area = np.pi * np.prod(each["ellipse"][2:4])
        assert each["area"] == pytest.approx(area, rel=0.04)
        assert coco.annToMask(each).sum() == pytest.approx(area, rel=0.1)
    guesses = [{"image_id": 1, "category_id": 1, "bbox": it, "score": 1} for it in boxes.tolist()]
    scoring = COCOeval(coco, coco.loadRes(guesses), "bbox")
    for stage in (scoring.evaluate, scoring.accumulate, scoring.summarize):
        stage()
    assert scoring.stats[0] == pytest.approx(1)


def test_yolo_has_a_file_of_normalised_boxes_for_each_image(tmp_path):
    boxes = rim_boxes(then_looks_away())
    api.playblast(tmp_path / "shot.jpg", labels="YOLO")
    rows = np.loadtxt(tmp_path / "shot0001.txt")
    expected = np.hstack((boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:]))
    assert not rows[:, 0].any() and np.abs(rows[:, 1:] * (SIZE * 2) - expected).max() < 0.1
    assert (tmp_path / "shot0002.txt").read_text() == ""


def test_csv_is_that_of_nasas_challenge(tmp_path):
    labels = api.labels(then_looks_away())
    api.playblast(tmp_path / "5%d, é #.png", labels="CSV")
    with (tmp_path / "5%d, é 1-2.csv").open(encoding="utf-8", newline="") as file:
        headings, *rows, empty = csv.reader(file)
    assert ",".join(headings) == (
        "ellipseCenterX(px),ellipseCenterY(px),ellipseSemimajor(px),ellipseSemiminor(px),"
        "ellipseRotation(deg),inputImage,crater_classification"
    )
    expected = np.column_stack((labels.centres, labels.semi_axes, np.degrees(labels.angles)))
    assert np.abs(np.array([row[:5] for row in rows], dtype=float) - expected).max() < 0.01
    assert {row[5] for row in rows} == {"5%d, é 1.png"}
    assert [int(row[6]) for row in rows] == [0, 0, 1, 1, 2, 3, 3, 4, 4]
    assert empty == [*["-1"] * 5, "5%d, é 2.png", "-1"]


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
def test_the_camera_sun_and_depth_map_give_back_the_scene(tmp_path, empty_scene, kind):
    plain()
    data = empty_scene.camera.data
    data.type, data.ortho_scale, data.shift_x, data.shift_y = kind, 20, 0.1, 0.05
    scenes.sun((1, 0, 1))
    written = api.playblast(tmp_path / "shot.png", end=1, depth=True)
    (image,) = json.loads(written[-1].read_text())["images"]
    assert image["sun"]["direction"] == pytest.approx([0.5**0.5, 0, 0.5**0.5], abs=1e-5)
    assert np.degrees([image["sun"]["azimuth"], image["sun"]["elevation"]]) == pytest.approx(
        [90, 45]
    )
    intrinsics, pose = (np.array(image["camera"][it]) for it in ("intrinsics", "world_to_camera"))
    assert image["camera"]["position"] == pytest.approx(empty_scene.camera.location[:], abs=1e-4)
    depths = np.load(tmp_path / image["depth"])
    assert depths.shape == SIZE[::-1] and depths.dtype == np.float32 and depths[0, 0] == 0
    y, x = np.nonzero(depths)
    points = np.linalg.solve(intrinsics, (x + 0.5, y + 0.5, np.ones(len(x))))
    points[:2] *= depths[y, x] if kind == "PERSP" else 1
    points[2] = depths[y, x]
    world = (points.T - pose[:3, 3]) @ pose[:3, :3]
    assert np.abs(world[:, 2]).max() < 0.005 and np.abs(world).max() == pytest.approx(6, abs=0.01)
    assert np.abs(projected(world[::500]) - np.column_stack((x, y))[::500] - 0.5).max() < 0.01


@pytest.mark.parametrize("change", ["shape key", "shape key with relief", "scale", "birth"])
def test_a_playblast_follows_what_changes_from_frame_to_frame(tmp_path, empty_scene, change):
    ground = scenes.add("plane", size=12)
    craters = api.craters(ground, relief="relief" in change, viewport_faces=5000)
    craters.add([(0, 0, 0), (3, 2, 0)], [1.0, 2.0])
    scenes.camera((2, -13, 11), lens=32)
    if change == "birth":
        craters.add((0, 0, 0), 4, births=2)
    elif change == "scale":
        ground.keyframe_insert("scale", frame=1)
        ground.scale.x = 1.4
        ground.keyframe_insert("scale", frame=2)
    else:
        ground.shape_key_add()
        key = ground.shape_key_add()
        for point in key.data:
            point.co.z = 1 + point.co.x / 4
        for frame in (1, 2):
            key.value = frame - 1
            key.keyframe_insert("value", frame=frame)
    empty_scene.frame_set(1)
    locations = craters.locations
    found = json.loads(api.playblast(tmp_path / "a.png", labels="COCO")[-1].read_text())
    api.update()
    assert np.allclose(craters.locations, locations, atol=1e-5)
    ellipses = [
        np.array([it["ellipse"][:4] for it in found["annotations"] if it["image_id"] == frame])
        for frame in (1, 2)
    ]
    assert np.abs(ellipses[0] - ellipses[1]).max() > 5
    for frame, written in enumerate(ellipses, start=1):
        empty_scene.frame_set(frame)
        api.update()
        labels = api.labels(craters)
        assert np.abs(written - np.hstack((labels.centres, labels.semi_axes))).max() < 0.01


def test_an_instance_of_a_ground_has_labels_of_its_own(empty_scene):
    craters = one(2)
    collection = bpy.data.collections.new("Tile")
    for obj in (craters.ground, craters.object):
        collection.objects.link(obj)
        empty_scene.collection.objects.unlink(obj)
    for x, scale in ((-3, 0.25), (3, 0.5)):
        instance = scenes.link("Instance")
        instance.instance_type, instance.instance_collection = "COLLECTION", collection
        instance.location.x, instance.scale = x, (scale,) * 3
    labels = api.labels(craters)
    order = labels.centres[:, 0].argsort()
    assert labels.indices.tolist() == [0, 0]
    assert miss(labels, order[0], RING / 4 - (3, 0, 0)) < 0.1
    assert miss(labels, order[1], RING / 2 + (3, 0, 0)) < 0.1


def test_a_stopped_playblast_has_the_labels_of_its_images(tmp_path):
    plain()
    steps = api.Playblast(tmp_path / "shot.png", end=9, labels="COCO").steps()
    assert [next(steps), next(steps)] == [1, 2]
    steps.close()
    coco = COCO(tmp_path / "shot0001-0002.json")
    assert coco.getImgIds() == [1, 2] and sorted(coco.anns) == list(range(1, 19))
    with Image.open(tmp_path / "shot0002.png") as image:
        assert np.abs(pictures.from_image(image) - api.capture()[..., :3]).max() < 1 / 255
