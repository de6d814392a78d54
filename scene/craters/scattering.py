"""Turns a set's settings into craters."""

from bpy.types import Object

from ...core import billboard, scatter
from . import ground, store


def rescatter(obj: Object) -> None:
    settings, parent = store.settings_of(obj), store.ground_of(obj)
    assert parent
    surface = ground.of(parent).surface
    least, greatest = (d / billboard.mean_scale(store.matrix_of(parent)) for d in settings.diameter)
    store.write(
        obj,
        scatter.scatter(surface, settings.seed, settings.count, least, greatest, settings.exponent),
    )
