"""A set's rocks as the vertices of a mesh: where each lies on the surface, and how large it is."""

import math
from collections.abc import Generator, Sequence
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object

from ...common.blender import bulk, current
from ...common.maths.arrays import Bools, Floats, unit
from ...common.nodes import fields
from ...common.nodes.fields import Attribute
from ..model import billboard
from ..model.crater_arrays import CraterArrays
from ..model.triangle_mesh import interpolate
from ..scatter import scattering
from ..scatter.candidates import Mask
from ..storage import records, relief, store
from ..storage.ground import Ground
from . import path as paths
from .cells import Surface, chances
from .ejecta import FRESH_BELOW, FreshCraters
from .law import RockLaw
from .scatter import Rocks, Scatter

# Positions are in the ground's own space. Directions and lengths are in its stretched space.
UP = fields.vectors("up")
DIAMETER, BIRTH = fields.numbers("diameter"), fields.numbers("birth")
# How much lower the surface is round a rock than under its middle.
DROP = fields.numbers("drop")
ID = Attribute("id", "INT")
# For the material: the ground's UV coordinates at a rock, and its position there without relief.
UV, FOOT = fields.vectors("uv"), fields.vectors("foot")

_USUAL_COVER = 0.05
# However large the budget, no rock spans a smaller angle: half a pixel of an HD picture. Without a
# camera, the budget alone decides.
_LEAST_ANGLE, _LEAST_UNSEEN = 2e-4, 1e-8
# Those that look largest lean with the relief, which is measured this many diameters round them.
_LEANING, _FOOTHOLD = 20_000, 0.4

Columns = dict[Attribute, Any]


def placed(
    obj: Object,
    sets: Sequence[Object],
    ground: Ground,
    stretch: Floats,
    path: Floats,
    masks: Sequence[Mask],
) -> Generator[None, None, tuple[Floats, Columns]]:
    """The positions and attributes of a set's rocks. `sets` are all those on its ground."""
    settings, mesh = store.settings_of(obj), ground.mesh
    areas = mesh.stretched_areas(stretch)
    width, metre = math.sqrt(areas.sum()), 1 / current.scene().unit_settings.scale_length
    law, usual = (
        RockLaw(cover, metre, width, settings.rock_scale)
        for cover in (settings.rocks, _USUAL_COVER)
    )
    surface = Surface(
        mesh.positions @ stretch, mesh.triangles, partial(paths.distances, path, width)
    )
    # Sets that are filled by hand all have the same seed.
    twins = sum(store.settings_of(it).seed == settings.seed for it in sets[: sets.index(obj)])
    scatter = Scatter(
        surface, areas, law, usual, _fresh(sets, stretch), settings.seed + (twins << 32)
    )
    rocks = yield from scatter.rocks(
        settings.max_rocks, _LEAST_ANGLE if len(path) else _LEAST_UNSEEN
    )
    rocks = rocks[_allowed(obj, ground, rocks, masks)]
    feet = rocks.points @ np.linalg.inv(stretch)
    ups = billboard.transform_normals(stretch, mesh.at(rocks.triangles, rocks.weights)[1])
    lifts: Floats = np.zeros_like(feet)
    drops: Floats = np.zeros(len(rocks))
    if len(rocks) and relief.is_any_raised(sets):
        yield
        lifts, ups, drops = _on_relief(rocks, ups, ground, sets, stretch)
    columns: Columns = {
        UP: ups,
        DIAMETER: rocks.diameters,
        BIRTH: rocks.births,
        DROP: drops,
        ID: (rocks.keys >> np.uint64(33)).astype(np.intc),
        FOOT: feet,
    }
    if ground.uvs is not None:
        uvs = interpolate(ground.uvs, mesh.corners[rocks.triangles], rocks.weights)
        columns[UV] = np.pad(uvs, ((0, 0), (0, 1)))
    return feet + lifts, columns


def write(mesh: Any, positions: Floats, columns: Columns) -> None:
    mesh.clear_geometry()
    bulk.fill_mesh(mesh, positions)
    for attribute, values in columns.items() if len(positions) else ():
        data = mesh.attributes.new(attribute.name, attribute.kind, "POINT").data
        bulk.write(data, "vector" if values.ndim > 1 else "value", values)
    mesh.update()


def _fresh(sets: Sequence[Object], stretch: Floats) -> FreshCraters:
    """The user's own images may show anything, such as footprints, and so throw no rocks."""
    craters = CraterArrays.joined(
        [store.drawn(obj).craters for obj in sets if not relief.has_custom_textures(obj)]
    )
    craters = craters[(craters.colours[:, 3] < FRESH_BELOW) & (craters.diameters > 0)]
    diameters = craters.diameters * billboard.mean_scale(stretch)
    return FreshCraters(
        craters.positions @ stretch, diameters, craters.colours[:, 3], craters.births
    )


def _allowed(obj: Object, ground: Ground, rocks: Rocks, masks: Sequence[Mask]) -> Bools:
    """Rocks keep off the ground that the set's masks and its eraser keep craters off."""
    spots = CraterArrays.blank(len(rocks))
    spots.triangles[:], spots.weights[:] = rocks.triangles, rocks.weights
    spots.positions[:] = ground.mesh.at(spots.triangles, spots.weights)[0]
    found = [mask(spots) for mask in masks]
    is_erased = scattering.inside(spots, records.erased(obj), ground)
    return (chances(rocks.keys, 4) < np.prod(found, axis=0)) & ~is_erased


def _on_relief(
    rocks: Rocks, ups: Floats, ground: Ground, sets: Sequence[Object], stretch: Floats
) -> tuple[Floats, Floats, Floats]:
    """How far relief moves each rock, its up on that relief, and its `DROP`."""
    large, level = rocks[:_LEANING], ups[:_LEANING]
    frames = billboard.decode(billboard.encode(level, np.zeros(len(large))))
    turns = np.arange(3) * math.tau / 3
    spokes = np.einsum("nij,jk->kni", frames[:, :, :2], np.array((np.cos(turns), np.sin(turns))))
    radii = large.diameters * _FOOTHOLD
    points = np.concatenate((rocks.points, *(large.points + spokes * radii[:, None])))
    lifts = relief.lifts(ground, sets, points @ np.linalg.inv(stretch))[1]
    own, around = lifts[: len(rocks)], lifts[len(rocks) :].reshape(3, -1, 3)
    rises = np.einsum("kni,ni->kn", (around - own[:_LEANING]) @ stretch, level)
    slopes = np.einsum("kn,kni->ni", rises, spokes) / (1.5 * radii[:, None])
    drops = np.pad(-rises.mean(axis=0).clip(max=0), (0, len(rocks) - len(large)))
    return own, np.concatenate((unit(level - slopes), ups[_LEANING:])), drops
