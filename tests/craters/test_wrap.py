"""A set that wraps at its ground's edges."""

import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from support import rendering, scenes
from support.relief import pixels_of

# Over a corner, over two edges, and a young one across an edge from an older one.
PLACES = np.array([(0.9, 0.85, 0), (-0.95, -0.1, 0), (0.2, -0.92, 0), (0.9, -0.2, 0)])
DIAMETERS = np.array([0.7, 0.5, 0.4, 0.45])


def wrapped(ground, **settings):
    craters = api.craters(ground, wrap=True, viewport_faces=20_000, **settings)
    craters.add(PLACES, DIAMETERS, [0, 1, 2, 3])
    return craters


def along_edges(count=80):
    """The same places on the west and the east edge, then on the south and the north."""
    along, ones = np.linspace(-1, 1, count), np.ones(count)
    pairs = (-ones, along), (ones, along), (along, -ones), (along, ones)
    return [np.column_stack((x, y, 0 * ones)) for x, y in pairs]


@pytest.mark.parametrize("scale", [(1, 1, 1), (0.3, 1, 1)])
def test_the_surface_is_the_same_on_opposite_edges(scale):
    ground = scenes.add("plane", size=2)
    options = {"depth": 3, "relief": True, "viewport_faces": 2000}
    craters = api.scatter(ground, count=60, diameter=(0.1, 0.9), **options)
    ground.scale = scale
    api.update()
    locations = craters.locations

    def seams():
        west, east, south, north = (craters.surface(it * scale)[:, 2] for it in along_edges())
        return np.abs(west - east).max(), np.abs(south - north).max()

    assert min(seams()) > 0.01
    craters.settings.wrap = True
    assert max(seams()) < 1e-4
    assert len(craters) == 60 and np.allclose(craters.locations, locations)


def test_a_crater_crosses_a_step_between_the_edges_whole():
    ground = scenes.add("plane", size=2)
    for vertex in ground.data.vertices:
        vertex.co.z = 0.3 * vertex.co.x
    craters = api.craters(ground, depth=2, wrap=True, relief=True, viewport_faces=2000)
    craters.add([0.95, 0, 0.285], 0.5)
    edges = [it + it[:, :1] * (0, 0, 0.3) for it in along_edges()[:2]]
    west, east = (craters.surface(it) - it for it in edges)
    assert east[:, 2].min() < -0.05 and np.abs(west - east).max() < 1e-4


@pytest.mark.parametrize("is_deformed", [False, True])
@pytest.mark.parametrize("drawn_by", ["viewport", "relief in the viewport", "Cycles"])
def test_pictures_show_what_crosses_an_edge(empty_scene, drawn_by, is_deformed):
    """The west edge of a wrapping ground looks like the middle of a ground twice as wide."""
    rendering.from_above(width=0.6, at=(-0.7, 0, 0))
    rendering.resolution(48)

    def picture(size, x, **settings):
        ground = scenes.add("plane", size=size)
        rendering.matte(ground)
        if is_deformed:
            ground.shape_key_add()
            key = ground.shape_key_add()
            for point in key.data:
                point.co.y += 0.1
            for frame in (1, 2):
                key.value = frame - 1
                key.keyframe_insert("value", frame=frame)
        empty_scene.frame_set(1)
        is_raised = drawn_by == "relief in the viewport"
        craters = api.craters(ground, relief=is_raised, viewport_faces=8000, **settings)
        craters.add([x, 0, 0], 0.5, 1)
        api.update()
        empty_scene.frame_set(2)
        pixels = rendering.cycles((48, 48)) if drawn_by == "Cycles" else api.capture(size=(48, 48))
        ground.hide_render = ground.hide_viewport = True
        return pixels

    expected = picture(4, -1.05)
    contrast = rendering.error(np.median(expected, axis=(0, 1)), expected)
    assert contrast > 0.02
    assert rendering.error(picture(2, 0.95, wrap=True), expected) < contrast / 4


def test_bakes_tile():
    ground = scenes.add("plane", (0.3, 0.3, 0.3))
    craters = wrapped(ground)

    def seam_over_neighbours(image):
        pixels = pixels_of(image)[..., :3]
        seam = np.abs(pixels[0] - pixels[-1]).mean() + np.abs(pixels[:, 0] - pixels[:, -1]).mean()
        beside = np.abs(pixels[0] - pixels[1]).mean() + np.abs(pixels[:, 0] - pixels[:, 1]).mean()
        return seam / beside

    assert max(map(seam_over_neighbours, api.bake(ground, size=256)[:3])) < 1.5
    craters.settings.wrap = False
    assert min(map(seam_over_neighbours, api.bake(ground, size=256)[:3])) > 3


def test_no_overlap_holds_across_the_edges():
    ground = scenes.add("plane", size=2)
    craters = api.craters(ground, wrap=True)
    craters.add([1, 1, 0], 0.6)
    craters.rescatter(count=600, diameter=(0.1, 0.5), no_overlap=True)
    places, radii = craters.locations[:, :2], craters.diameters / 2
    gaps = np.linalg.norm((places[:, None] - places + 1) % 2 - 1, axis=2)
    np.fill_diagonal(gaps, np.inf)
    assert len(craters) > 50 and (gaps > radii[:, None] + radii - 1e-6).all()


def test_a_ground_on_edge_is_refused():
    wall = scenes.add("plane")
    for vertex in wall.data.vertices:
        vertex.co = vertex.co.xzy
    before = scenes.census()
    with pytest.raises(ValueError, match="own X and Y"):
        api.scatter(wall, wrap=True)
    assert scenes.census() == before
