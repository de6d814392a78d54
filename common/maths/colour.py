"""The sRGB transfer curve, which is all the view transform that Solid shading has."""

import numpy as np

from .arrays import Floats


def linear_to_display(linear: Floats) -> Floats:
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def display_to_linear(display: Floats) -> Floats:
    display = np.clip(display, 0, 1)
    return np.where(display <= 0.04045, display / 12.92, ((display + 0.055) / 1.055) ** 2.4)
