"""How overlapping craters combine.

Craters fall into layers by size, and the layers add up. Within its rim a crater wipes out what is
older in its own layer and in all the finer ones. So a crater always cuts through an older one that
is less than a third larger, and always sits on the wall of one that is four times as large.
"""

import math

import numpy as np

from ...common.maths.arrays import Floats, Ints
from ...common.maths.generic import Field, smoothstep

LAYER_RATIO = 3.0
# A crater this close to the next coarser layer cuts that one too.
LIKE_SIZE = 4 / 3
# In rim radii: where the wiping out begins to weaken, and where it ends.
WIPE_FULL, WIPE_END = 0.85, 1.4
# Craters fade in between these diameters on the screen. Smaller ones would only sparkle.
LEAST_PIXELS, FULL_PIXELS = 1.6, 3.0


def layer_of(diameters: Floats) -> Ints:
    """The layer of each diameter in the ground's own units. Higher is coarser."""
    return layer_number(diameters).astype(np.int8)


def layer_number(diameters: Field) -> Field:
    """The same as a float, of arrays or sockets. The slack keeps rounding off a diameter of 9."""
    return np.floor(np.log(diameters) / math.log(LAYER_RATIO) + 1e-5)


def limit_of(layer: int) -> float:
    """The diameter that no crater of a layer reaches."""
    return LAYER_RATIO ** (layer + 1)


def coarsest_wiped(diameters: Floats) -> Ints:
    """The coarsest layer in which each crater wipes out older ones."""
    return layer_of(diameters * LIKE_SIZE)


def wipe(radii: Field) -> Field:
    """The share of older relief that is gone, at distances in rim radii."""
    return 1 - smoothstep(WIPE_FULL, WIPE_END, radii)


def present(layers: Ints) -> set[int]:
    """The layers that hold a crater."""
    return set((np.flatnonzero(np.bincount(layers.astype(np.int16) + 128)) - 128).tolist())


def listed(layer: int, indices: Ints, own: Ints, wiped: Ints) -> tuple[Ints, Floats]:
    """The rows that take part in a layer, and their entries in the shaders' list.

    An entry is the crater's index + 1, negated if it only wipes this layer.
    """
    rows = np.flatnonzero(wiped >= layer)
    entries = (indices[rows] + 1).astype(np.float32)
    return rows, np.where(own[rows] == layer, entries, -entries)
