"""The regolith, the reflectance and the soil that the settings of a ground's sets ask for."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...common.blender import current
from ..model.regolith import Regolith
from . import custom_textures, store

# A seed is used as a float, which keeps its fractions only while it is small.
_SEEDS = 1000


def regolith_set(sets: Sequence[Object]) -> Object | None:
    """A ground has one regolith, that of the first set that asks for the most."""
    return max(filter(_roughness, sets), key=_roughness, default=None)


def regolith_of(obj: Object, instance_scale: float = 1) -> Regolith | None:
    """In the world's lengths. In a set that wraps, it repeats at the edges of the ground."""
    if not _roughness(obj):
        return None
    settings, tile = store.settings_of(obj), store.tile_of(obj)
    periods = np.full(3, settings.local_regolith_period * store.ground_scale(obj))
    if tile is not None:
        scales = np.linalg.norm(store.ground_matrix(obj)[:3, :2], axis=0)
        sides = (np.ptp(tile.bounds, axis=0) * scales).clip(1e-30)
        periods = np.append(sides / np.rint(sides / sides.min()), sides.min())
    metre = instance_scale / current.scene().unit_settings.scale_length
    # Rounded, so that it stays the same while the ground turns.
    rounded = tuple(float(f"{each:.6g}") for each in periods.clip(1e-20) * instance_scale)
    return Regolith(settings.regolith, rounded, float(settings.seed % _SEEDS), metre)


def is_lunar(sets: Sequence[Object]) -> bool:
    return any(store.settings_of(obj).reflectance == "LUNAR" for obj in sets)


def soil_of(obj: Object) -> tuple[float, tuple[float, ...]]:
    """How much of the ground's colour a set's soil covers, and the factor on its own colour."""
    settings = store.settings_of(obj)
    return (
        (1.0, (1.0, 1.0, 1.0))
        if settings.colour_map
        else (settings.soil, tuple(settings.soil_colour))
    )


def has_soil(sets: Sequence[Object]) -> bool:
    return any(soil_of(obj)[0] for obj in sets)


def _roughness(obj: Object) -> float:
    settings = store.settings_of(obj)
    has_size = settings.local_regolith_period > 0
    return settings.regolith if has_size and not custom_textures.images_of(settings) else 0
