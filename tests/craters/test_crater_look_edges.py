"""The outlines of a relit ground, and of what stands on it."""

import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from support import scenes
from support.looks import disc, from_above, grey, look_down


@pytest.mark.parametrize("colour", [0.01, 0.9])
def test_an_object_on_the_ground_gets_no_craters_and_no_halo(colour):
    scenes.viewport()[2].shading.light = "FLAT"
    scenes.viewport()[2].shading.show_object_outline = False
    craters = from_above(sun=(1, 0, 0.02), shadows=False)
    craters.add((0, 0, 0), [0.4])
    scenes.add("cylinder", (colour,) * 3, radius=0.6, depth=0.02, location=(0, 0, 0.01))
    relit = grey()
    craters.object.hide_set(True)
    plain = grey()
    assert np.abs(relit - plain)[disc(0, 0, 0.56)].max() < 0.002
    covered = (plain - plain[4, 4]) / (plain[64, 64] - plain[4, 4])
    assert ((covered > 0.2) & (covered < 0.8)).sum() > 50, "the edge is anti-aliased"
    ideal = relit[4, 4] + covered * (plain[64, 64] - relit[4, 4])
    assert np.abs(relit - ideal)[disc(0, 0, 0.7)].max() < 0.03


def test_an_outlined_object_of_the_grounds_colour_keeps_a_clean_edge():
    craters = from_above(sun=(1, 0, 0.02), shadows=False)
    scenes.add(
        "cylinder", (0.6, 0.6, 0.6), radius=0.6, vertices=64, rotation=(0.05, 0, 0), depth=0.1
    )
    picture = grey()
    craters.object.hide_set(True)
    assert (picture / grey())[disc(0, 0, 0.595)].min() > 0.5
    assert picture[~disc(0, 0, 0.62)].max() < 2 * picture[4, 4]


def test_the_night_side_has_no_outline_against_the_background():
    scenes.viewport()[2].shading.show_object_outline = False
    ball = scenes.add("uv_sphere", (0.8, 0.8, 0.8), radius=0.8)
    look_down()
    scenes.sun((0, 0, -1))
    api.craters(ball)
    picture = grey()
    night, background = picture[64, 64], picture[2, 2]
    assert 0.7 * min(night, background) < picture.min()
    assert picture.max() < 1.3 * max(night, background)


def test_a_black_background_leaves_every_pixel_a_number():
    shading = scenes.viewport()[2].shading
    shading.background_type, shading.background_color = "VIEWPORT", (0, 0, 0)
    api.craters(scenes.add("uv_sphere", radius=0.8))
    look_down()
    assert np.isfinite(grey()).all()


def test_one_face_of_sixty_kilometres_is_relit_up_to_ones_feet():
    api.craters(scenes.add("plane", (0.6, 0.6, 0.6), size=60_000))
    scenes.sun((1, 0, -0.2))
    scenes.camera((1503, 8999, 1.7), (1500, 9000, 0)).data.clip_end = 100_000
    night = grey()
    assert night.max() < 0.08, "studio lights would leave it at 0.2"
