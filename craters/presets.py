"""Starting values for a scatter, fitted to the size of its ground."""

import math
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from ..common.blender import arguments, current
from .model.profile import SMALL_DEPTH
from .storage.ground import Ground

# On the Moon, craters larger than this many metres have flat floors and central peaks.
COMPLEX_ABOVE = 15_000.0


class Preset(NamedTuple):
    label: str
    description: str
    number: int
    exponent: float
    # The number of craters, times the least diameter squared, per unit of area.
    crowding: float
    # The greatest diameter, as a share of the ground's width.
    greatest: float
    wear: float
    # Craters above this share of the greatest have flat floors and peaks. At 0, as on the Moon.
    complex_above: float = 0
    # Settings that are the same on any ground, where they differ from those of `_LUNAR`.
    look: tuple[tuple[str, Any], ...] = ()


_LUNAR = MappingProxyType(
    {
        "rays": 0.5,
        "regolith": 1,
        "small_depth": SMALL_DEPTH,
        "soil": 0,
        "reflectance": "MATERIAL",
        "rocks": 0,
    }
)
_LANDING = ("relief", True), ("rocks", 0.05), ("reflectance", "LUNAR")
_SHELLED = ("rays", 0.1), ("regolith", 0.5), ("small_depth", 1), ("soil", 1)

PRESETS = {
    "MOON": Preset("Moon", "Old ground with craters of every size", 6000, 2, 0.13, 0.18, 0.84),
    "MARE": Preset(
        "Lunar Mare", "A smooth plain: many small craters, few large", 3000, 2.5, 0.05, 0.1, 0.8
    ),
    "HIGHLANDS": Preset(
        "Highlands", "Crowded, worn ground with large basins", 8000, 1.7, 0.25, 0.28, 0.8, 0.3
    ),
    "BATTLEFIELD": Preset(
        "Battlefield", "Fresh holes of like size", 500, 2.5, 0.22, 0.07, 0.3, look=_SHELLED
    ),
    "LANDING_SITE": Preset(
        "Landing Site",
        "The Moon for a camera near the ground, with relief, rocks and lunar reflectance",
        *(20_000, 2, 0.13, 0.18, 0.84),
        look=_LANDING,
    ),
}


def values(name: str, ground: Ground, count: int | None = None) -> dict[str, Any]:
    """A preset's settings for a ground. A higher count than its own gets smaller craters."""
    arguments.choice("preset", name, list(PRESETS))
    preset = PRESETS[name]
    area = ground.mesh.stretched_areas(ground.stretch).sum() * ground.scale**2
    # On a long strip, it is the second longest side that a crater has to fit.
    sides = np.ptp(ground.mesh.bounds, axis=0) * np.linalg.norm(ground.matrix[:3, :3], axis=0)
    greatest = preset.greatest * min(math.sqrt(area), 2 * np.sort(sides)[1])
    least = min(math.sqrt(preset.crowding * area / (count or preset.number)), greatest / 3)
    true_size = COMPLEX_ABOVE / current.scene().unit_settings.scale_length
    return {
        "amount": "COUNT",
        "count": preset.number,
        "density": preset.number / area,
        "diameter": (least, greatest),
        "exponent": preset.exponent,
        "wear": preset.wear,
        **_LUNAR,
        **dict(preset.look),
        "complex_above": preset.complex_above * greatest or true_size,
    }
