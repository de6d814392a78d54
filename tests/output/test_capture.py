import bpy
import numpy as np
import pytest
from mathutils import Vector

from bl_ext.user_default.perilune import api
from support import pictures, scenes


def red_cube_scene():
    scenes.add("cube", (0.8, 0.05, 0.05), size=0.5, location=(1, 0, 0.7))
    return scenes.camera((0, -6, 0))


def test_the_picture_is_bottom_row_first_with_no_overlays():
    camera = red_cube_scene()
    scenes.viewport()[2].shading.light = "FLAT"
    pixels = api.capture(size=(160, 90))
    assert pixels.shape == (90, 160, 4) and pixels.dtype == np.float32
    assert pixels.min() >= 0 and pixels.max() <= 1
    red = pixels[..., 0] > pixels[..., 1] + 0.2
    expected = api.View.from_camera(camera).project(Vector((1, 0, 0.7)))[0, :2] * (160, 90)
    assert np.abs(pictures.centroid(red) - expected).max() < 1
    assert np.ptp(pixels[:, :70, :3]) < 0.01, "the grid's axis lines would be here"


def test_size_defaults_to_the_render_size(empty_scene):
    red_cube_scene()
    empty_scene.render.resolution_percentage = 10
    assert api.capture().shape == (108, 192, 4)


def test_the_viewport_is_left_as_it_was():
    red_cube_scene()
    space = scenes.viewport()[2]
    solid = api.capture(size=(64, 36))
    space.shading.type = "WIREFRAME"
    before = scenes.census()
    assert np.array_equal(api.capture(size=(64, 36)), solid)
    assert space.shading.type == "WIREFRAME" and space.overlay.show_overlays
    assert scenes.census() == before


@pytest.mark.parametrize("size", [(0, 4), (4, 100_000), (4,), (4.5, 4), "big", 7])
def test_a_bad_size_is_named(size):
    red_cube_scene()
    with pytest.raises((ValueError, TypeError), match="size"):
        api.capture(size=size)


def test_a_missing_or_wrong_camera_is_named():
    with pytest.raises(ValueError, match="camera"):
        api.capture()
    with pytest.raises(TypeError, match="camera"):
        api.capture(camera=scenes.add("cube"))


def test_it_equals_what_the_window_shows(any_window):
    def build():
        red_cube_scene()
        space = scenes.viewport()[2]
        space.region_3d.view_perspective = "CAMERA"
        space.overlay.show_overlays = False

    def middle_of_cube():
        _, region, space = scenes.viewport()
        view = api.View.from_region(region, space.region_3d)
        on_screen = view.to_pixels(view.project((1, -0.25, 0.7))[:, :2])[0] + (region.x, region.y)
        captured = api.View.from_camera(bpy.context.scene.camera).project((1, -0.25, 0.7))[0]
        x, y = (captured[:2] * (320, 180)).astype(int)
        return on_screen.astype(int), api.capture(size=(320, 180))[y, x, :3]

    any_window.run(build)
    screen = any_window.screenshot()
    (x, y), captured = any_window.run(middle_of_cube)
    assert captured[0] > captured[1] + 0.2
    assert np.abs(screen[y, x] - captured).max() < 2 / 255
