"""Which light shines on craters, and what it makes of the ground."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Vector

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.maths.colour import display_to_linear
from bl_ext.user_default.perilune.craters.model import profile
from support import pictures, relief, scenes
from support.looks import SIDE, disc, from_above, grey, lit_from, look_down


def test_the_displays_are_the_cosines_with_a_true_half_vector():
    sun, normal = Vector((0.8, 0.2, 0.5)).normalized(), Vector((0.3, -0.4, 0.8)).normalized()
    flat_map = relief.image_of(
        np.tile((*(np.array(normal) / 2 + 0.5), 1), (4, 4, 1)), float_buffer=True
    )
    craters = from_above(sun=sun, normal_map=flat_map)
    craters.add((0, 0, 0), [1.8], [0])
    camera = scenes.camera((0, -1.5, 2))
    view = api.View.from_camera(camera, (SIDE, SIDE))
    points = np.array([(0, 0, 0), (0.6, 0.3, 0), (-0.5, -0.3, 0)])
    pixels = view.to_pixels(view.project(points)[:, :2]).T
    halves = [(sun + (camera.location - Vector(p)).normalized()).normalized() for p in points]
    for display, expected in (("N_DOT_L", [sun] * 3), ("N_DOT_H", halves)):
        craters.settings.display = display
        cosines = [normal.dot(direction) for direction in expected]
        assert relief.sample(grey(), *pixels) == pytest.approx(cosines, abs=0.01)


def test_the_highlight_is_where_the_half_vector_says():
    craters = from_above(sun=(1, 0, 1), specular=0, rays=0)
    craters.add((0, 0, 0), [1.6])
    matte = grey()
    craters.settings.specular = 0.3
    x, y = pictures.centroid((grey() - matte).clip(0) ** 4) / SIDE * 2 - 1
    # The wall leans by 22.5° at about half the radius.
    assert -0.6 < x < -0.25 and abs(y) < 0.1


def test_the_light_is_the_chosen_lamp_else_the_sun_else_a_lamp_else_the_key_light():
    craters = from_above(sun=None)
    craters.add((0, 0, 0), [1])
    assert 60 < lit_from(grey()) < 180, "Blender's key light is at the upper left"
    lamp = scenes.link("Lamp", bpy.data.lights.new("Lamp", "POINT"))
    lamp.location = (0, -9, 4)
    assert lit_from(grey()) == pytest.approx(-90, abs=10)
    sun = scenes.sun((1, 0, 0.4))
    assert lit_from(grey()) == pytest.approx(0, abs=10)
    craters.settings.light = lamp
    assert lit_from(grey()) == pytest.approx(-90, abs=10)
    bpy.data.objects.remove(lamp)
    sun.rotation_euler.z += 1
    assert lit_from(grey()) == pytest.approx(math.degrees(1), abs=10)


@pytest.mark.parametrize(
    ("kind", "size", "height"), [("plane", 1000, 0), ("plane", 2, 20), ("uv_sphere", 10, 0)]
)
def test_a_lamp_that_would_leave_the_ground_dark_is_passed_over(kind, size, height):
    """The startup scene's lamp: too low, underneath, and inside."""
    ground = scenes.add(kind, location=(0, 0, height))
    ground.scale = (size,) * 3
    craters = api.craters(ground)
    camera = look_down(size)
    camera.location.z = 30
    lamp = scenes.link("Light", bpy.data.lights.new("Light", "POINT"))
    lamp.location = (4, 1, 5.9)
    assert np.median(grey(32)) > 0.4
    craters.settings.light = lamp
    assert np.median(grey(32)) < 0.1


@pytest.mark.parametrize("light", ["STUDIO", "FLAT"])
def test_relit_ground_is_its_colour_times_the_cosine(light):
    scenes.viewport()[2].shading.light = light
    ball = scenes.add("uv_sphere", (0.6, 0.3, 0.1), segments=64, ring_count=32)
    bpy.ops.object.shade_smooth()
    look_down()
    scenes.sun((0.6, 0, 0.8))
    api.craters(ball, ambient=0, specular=0)
    x, y = np.meshgrid(*[(np.arange(SIDE) + 0.5) * 2 / SIDE - 1] * 2)
    cosine = (0.6 * x + 0.8 * np.sqrt((1 - x * x - y * y).clip(0))).clip(0)
    seen = display_to_linear(api.capture(size=(SIDE, SIDE))[..., :3])
    assert np.abs(seen - cosine[..., None] * (0.6, 0.3, 0.1))[disc(0, 0, 0.9)].max() < 0.02


@pytest.mark.parametrize("light", ["STUDIO", "MATCAP"])
def test_without_relighting_only_the_crater_changes(light):
    scenes.viewport()[2].shading.light = light
    craters = from_above(relight=light == "MATCAP")
    craters.object.hide_set(True)
    plain = grey()
    craters.object.hide_set(False)
    craters.add((0, 0, 0), [0.4])
    change = np.abs(grey() / plain - 1)
    assert change[disc(0, 0, 0.2)].max() > 0.5
    assert change[~disc(0, 0, 0.2 * profile.REACH.max())].max() < 0.003
