"""Lunar reflectance, against the published brightness of the whole Moon."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.maths.colour import display_to_linear
from support import pictures, scenes
from support.looks import disc, look_down

ENGINES = ["VIEWPORT", "CYCLES", pictures.EEVEE]
# Krisciunas and Schaefer, at a phase angle of 90°.
QUARTER = 10 ** (-0.4 * (0.026 * 90 + 4e-9 * 90**4))


def picture(engine, size=64):
    if engine == "VIEWPORT":
        return display_to_linear(api.capture(size=(size, size))[..., 1])
    return display_to_linear(pictures.render(engine, (size, size), 8)[..., 1])


@pytest.mark.parametrize("engine", ENGINES)
def test_the_full_moon_is_a_flat_disc_and_the_quarter_has_its_published_brightness(engine):
    moon = scenes.add("ico_sphere", (0.12, 0.12, 0.12), subdivisions=4, rotation=(0.3, 1, 0))
    moon.data.shade_smooth()
    api.scatter(moon, count=500, rays=0, reflectance="LUNAR")
    look_down(2)
    sun, inside = scenes.sun((0, 0, 1), 3.14), disc(0, 0, 0.97, 64)
    full = picture(engine)
    limb = disc(0, 0, 0.93, 64) & ~disc(0, 0, 0.85, 64)
    assert full[limb].mean() == pytest.approx(full[disc(0, 0, 0.3, 64)].mean(), rel=0.08)
    assert full[inside].mean() == pytest.approx(0.12, rel=0.1)
    sun.rotation_euler = 0, np.pi / 2, 0
    ratio = picture(engine)[inside].sum() / full[inside].sum()
    print(engine, f"{ratio:.4f} against {QUARTER:.4f}")
    assert ratio == pytest.approx(QUARTER, rel=0.15)


def test_the_ground_brightens_round_the_camera_s_shadow():
    ground = scenes.add("plane", (0.2, 0.2, 0.2), size=100)
    craters = api.craters(ground, reflectance="LUNAR", ambient=0)
    scenes.camera((0, -2, 2), lens=25)
    scenes.sun((0, -1, 1), 3.14)
    viewport, render = picture("VIEWPORT"), picture("CYCLES")
    assert viewport[30:34, 30:34].mean() > 1.3 * viewport[30:34, :4].mean()
    assert np.abs(viewport - render)[:48].mean() < 0.05 * viewport.mean()
    craters.settings.reflectance = "MATERIAL"
    assert np.ptp(picture("VIEWPORT")[32]) < 0.06 * viewport.mean()
    assert ground.active_material.name in bpy.data.materials
