"""Strength, tint, Fresnel, roughness and fade."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.maths.colour import display_to_linear
from support import mirrors, pictures, scenes

FLOOR, SKY = np.array((0.1, 0.2, 0.3)), np.array((0.9, 0.6, 0.4))


def linear(size=mirrors.SIZE):
    return display_to_linear(mirrors.capture(size))


@pytest.mark.parametrize("elevation", [80, 10])
@pytest.mark.parametrize("fresnel", [0, 1])
def test_strength_tint_and_fresnel_mix_with_the_surfaces_own_colour(elevation, fresnel):
    mirrors.shading(light="FLAT", background_type="VIEWPORT", background_color=SKY)
    angle = np.radians(elevation)
    scenes.camera((0, -9 * np.cos(angle), 9 * np.sin(angle)), ortho_scale=1)
    floor = scenes.add("plane", tuple(FLOOR), size=20)
    api.mirror(floor, strength=0.3, tint=(1, 0.5, 0), fresnel=fresnel)
    share = 0.3 + 0.7 * fresnel * (1 - np.sin(angle)) ** 5
    expected = FLOOR * (1 - share) + SKY * (1, 0.5, 0) * share
    assert np.abs(linear((9, 9))[4, 4] - expected).max() < 0.005


def white_post():
    """A white card from x = 0 on, standing on a black floor under a black sky."""
    mirrors.shading(light="FLAT", background_type="VIEWPORT", background_color=(0, 0, 0))
    camera = scenes.camera((0, -6, 4), (0, 0, -1))
    card = scenes.add("plane", (1, 1, 1), size=4, location=(2, 0, 2), rotation=(np.pi / 2, 0, 0))
    view = api.View.from_camera(camera, mirrors.SIZE)
    rows = (
        view.project([(0, 0, -height) for height in (0.1, 1, 2)])[:, 1] * mirrors.SIZE[1]
    ).astype(int)
    return card, scenes.add("plane", (0, 0, 0), size=40), rows


def edge_width(row):
    """Pixels from a quarter to three quarters of white."""
    rising = np.maximum.accumulate(row)
    return np.ptp(np.interp((0.25, 0.75), rising + np.arange(len(row)) * 1e-9, np.arange(len(row))))


def test_roughness_is_sharp_at_contact_and_blurs_with_distance_as_in_cycles():
    card, floor, rows = white_post()
    shader = card.active_material.node_tree.nodes["Principled BSDF"].inputs
    shader["Emission Color"].default_value, shader["Emission Strength"].default_value = (1,) * 4, 1
    shader = floor.active_material.node_tree.nodes["Principled BSDF"].inputs
    shader["Base Color"].default_value = 1, 1, 1, 1
    shader["Metallic"].default_value, shader["Roughness"].default_value = 1, 0.25
    truth = display_to_linear(pictures.render("CYCLES", mirrors.SIZE, samples=48))[..., 0]
    api.mirror(floor, strength=1, roughness=0.25)
    ours = linear()[..., 0]
    widths, expected = (
        [edge_width(picture[row - 1 : row + 2].mean(axis=0)) for row in rows]
        for picture in (ours, truth)
    )
    print(widths, expected)
    assert widths[0] < 1.5 < widths[1] < widths[2]
    assert widths[1:] == pytest.approx(expected[1:], rel=0.35)
    assert ours[rows[1], 135:150].min() > 0.95, "the blur loses light"


def test_fade_follows_the_height():
    _, floor, rows = white_post()
    api.mirror(floor, strength=1, roughness=0, fade_distance=1.9)
    expected = (1 - np.minimum(np.array((0.1, 1, 2)) / 1.9, 1)) ** 2
    assert np.abs(linear()[rows, 130, 0] - expected).max() < 0.03


def test_fade_gives_way_to_the_surface_and_not_to_the_background():
    card, floor, rows = white_post()
    card.active_material.diffuse_color = 0, 0, 0, 1
    floor.active_material.diffuse_color = 0.9, 0.9, 0.9, 1
    api.mirror(floor, strength=1, roughness=0, fade_distance=1.9)
    left = (1 - np.minimum(np.array((0.1, 1, 2)) / 1.9, 1)) ** 2
    picture = linear()[..., 0]
    assert np.abs(picture[rows, 130] - 0.9 * (1 - left)).max() < 0.03
    assert np.abs(picture[rows, 50] - 0.9).max() < 0.01


@pytest.mark.parametrize("fade", [0, 1])
def test_a_white_cyclorama_has_no_seam_and_with_fade_stays_white(fade):
    mirrors.shading()
    scenes.camera((0, -5, 1.5), (0, 1, 0))
    sweep = mirrors.sweep((0.9, 0.9, 0.9))
    plain = mirrors.capture()[20:130, 100, 0]
    api.mirror(sweep, strength=0.75, roughness=0, fade_distance=fade)
    change = mirrors.capture()[20:130, 100, 0] - plain
    assert np.abs(np.diff(change)).max() < 0.025
    assert np.abs(change).max() < 0.05 if fade else np.abs(change).max() > 0.05


def test_shadows_on_a_polished_floor_stay_readable():
    shading = mirrors.shading(light="FLAT", show_shadows=True)
    bpy.context.scene.display.light_direction = 0.8, 0, 0.6
    scenes.camera((0, -6, 6))
    scenes.add("cube", size=1, location=(0, 0, 0.5))
    floor = scenes.add("plane", size=20)

    def darkening():
        shading.shadow_intensity = 0
        lit = linear()
        shading.shadow_intensity = 0.5
        return (1 - linear() / lit)[..., 0]

    plain = darkening()
    shadow = ~mirrors.grown(plain < 0.4, 2)
    api.mirror(floor, preset="POLISHED")
    assert shadow.sum() > 50 and np.median(darkening()[shadow]) > 0.8 * np.median(plain[shadow])


def test_coplanar_mirrors_keep_their_own_finish():
    _, floor, rows = white_post()
    bpy.data.objects.remove(floor)
    mirrors.floor(20, location=(-9, 0, 0))
    mirrors.perfect(scenes.add("plane", (0, 0, 0), size=20, location=(11, 0, 0)), fade_distance=0.5)
    sharp, faded = linear()[rows[1], (110, 160), 0]
    assert sharp > 0.99 and faded < 0.01
