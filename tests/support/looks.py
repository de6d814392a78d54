"""Captures of craters from above, and measures of them."""

import math

import numpy as np

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.maths.colour import display_to_linear
from support import pictures, scenes

SIDE = 128


def grey(side=SIDE):
    return display_to_linear(api.capture(size=(side, side))[..., 1])


def look_down(span=2):
    camera = scenes.camera((0, 0, 5), ortho_scale=span)
    camera.rotation_euler = (0, 0, 0)
    return camera


def from_above(sun=(1, 0, 0.3), **settings):
    """An empty set on a plane that spans −1..1 and fills the picture."""
    ground = scenes.add("plane", (0.6, 0.6, 0.6))
    look_down()
    if sun:
        scenes.sun(sun)
    return api.craters(ground, **settings)


def disc(x, y, radius, side=SIDE):
    axis = (np.arange(side) + 0.5) * 2 / side - 1
    return np.hypot(axis - x, axis[:, None] - y) < radius


def widened(mask):
    """By the pixel over which an edge is anti-aliased."""
    for axis in (0, 1):
        mask = mask | np.roll(mask, 1, axis) | np.roll(mask, -1, axis)
    return mask


def lit_from(picture, x=0, y=0, radius=0.4):
    """The azimuth, in degrees, of the light on a bowl: away from its bright wall."""
    inside = disc(x, y, radius, len(picture))
    towards = pictures.centroid(inside) - pictures.centroid(picture * inside)
    return math.degrees(math.atan2(towards[1], towards[0]))
