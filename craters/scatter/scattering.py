"""Turns a set's settings into craters."""

import numpy as np
from bpy.types import Object

from ...common import progress
from ...common.blender import current, jobs
from ...common.maths.arrays import Bools, Floats
from ..model import spacing, wrapping
from ..model.crater_arrays import CraterArrays, refuse_too_many
from ..model.random_numbers import WeightedSampler
from ..settings import CraterSettings
from ..storage import records, recovery, store, surface_binding
from ..storage.ground import Ground
from . import chronology, flyover, masks, motion
from .candidates import Scatter, wear_by_age
from .sizes import SizeLaw


def rescatter(obj: Object, *, afresh: bool = False) -> None:
    """Replace the scattered craters, and keep the placed ones.

    Scattered craters stay where edits of the ground have taken them, unless this is done `afresh`,
    which also reads the camera's path again.
    """
    settings = store.settings_of(obj)
    if settings.camera and (afresh or records.get(obj, "camera") != settings.camera.name):
        with progress.part(0, 0.05):
            path = motion.camera_path(settings.camera, store.claim(obj))
        records.put(obj, path=path, camera=settings.camera.name)
    with progress.part(0.05, 0.1):
        ground = surface_binding.bound_ground(obj)
    surface_binding.record_tile(obj, ground)
    # A fly-over's candidates move with every setting.
    layout = -1 if settings.camera else settings.seed
    same_layout = not afresh and layout >= 0 and records.get(obj, "layout") == layout
    placed = earlier = CraterArrays.blank()
    if same_layout or store.has_placed(obj):
        craters = store.read(obj)
        placed = craters[craters.placed]
        if same_layout:
            earlier = _by_id(craters[~craters.placed] if len(placed) else craters)
    with progress.part(0.1, 0.4 if settings.no_overlap else 0.9):
        scattered = _scattered(obj, ground, earlier, len(placed))
    if settings.no_overlap and len(scattered):
        candidates = spheres_of(scattered, ground, settings.spacing / 2)
        with progress.part(0.4, 0.9):
            kept = spacing.first_come(candidates)
        in_the_way = spheres_of(placed, ground, settings.spacing / 2)
        scattered = scattered[kept[~spacing.touching(candidates[kept], in_the_way)]]
        if tile := store.tile_of(obj):
            scattered = _clear_across_edges(scattered, placed, ground, settings.spacing / 2, tile)
    scattered.colours[:, 3] = wear_by_age(len(scattered), settings.wear)
    if len(erased := records.erased(obj)):
        scattered = scattered[~inside(scattered, erased, ground)]
    records.put(obj, layout=layout, group=surface_binding.group_checksum(obj, ground), problem="")
    craters = CraterArrays.joined([scattered, placed])
    recovery.keep_only(obj, (craters if same_layout else placed).ids)
    store.write(obj, craters)


def follow_settings(obj: Object) -> None:
    """Scatter again. Nobody hears an error from a setting's callback, so the panel shows it."""
    try:
        rescatter(obj)
    except ValueError as error:
        records.put(obj, problem=str(error))


def follow_ground_later(obj: Object) -> None:
    jobs.request_for(obj, "Binding craters", follow_ground, jobs.Need.ALL)


def follow_ground(obj: Object) -> None:
    """Catch up with edits of the ground's mesh and weights, and of the set's own vertices."""
    try:
        ground = surface_binding.bound_ground(obj)
        is_repainted = records.get(obj, "group", 0) != surface_binding.group_checksum(obj, ground)
    except ValueError:  # such as a ground with no faces for now: the craters wait as they are
        return
    if is_repainted:
        follow_settings(obj)


def spheres_of(craters: CraterArrays, ground: Ground, share: float) -> Floats:
    """Spheres whose radii are this share of the diameters, in a space where craters are round."""
    return _spheres(craters.positions, craters.diameters * share, ground)


def inside(craters: CraterArrays, erased: Floats, ground: Ground) -> Bools:
    """Which craters have their centres in the spheres that start each row of `erased`."""
    regions = _spheres(erased[:, :3], erased[:, 3], ground)
    return spacing.touching(spheres_of(craters, ground, 0), regions)


def _spheres(centres: Floats, radii: Floats, ground: Ground) -> Floats:
    stretch = ground.stretch
    return spacing.spheres(centres if stretch is None else centres @ stretch, radii)


def _clear_across_edges(
    scattered: CraterArrays, placed: CraterArrays, ground: Ground, share: float, tile: wrapping.Tile
) -> CraterArrays:
    """Without those that overlap an older or a placed one on the other side of an edge."""
    every = CraterArrays.joined([placed, scattered])
    radii = every.diameters * share
    squeeze = ground.scale / np.linalg.norm(ground.matrix[:3, :2], axis=0)
    # Of two that overlap, the larger comes within twice its radius of the edge between them.
    rows, shifts = wrapping.copies(every.positions, 2 * radii[:, None] * squeeze, tile)
    copies = _spheres(every.positions[rows] + shifts, radii[rows], ground)
    copy, other = spacing.overlapping(copies, spheres_of(every, ground, share))
    younger = np.maximum(rows[copy], other)
    return scattered[~np.isin(np.arange(len(placed), len(every)), younger)]


def _by_id(craters: CraterArrays) -> CraterArrays:
    """Rising ids without repeats, which a user's edits may have brought."""
    if (craters.ids[1:] > craters.ids[:-1]).all():
        return craters
    return craters[np.unique(craters.ids, return_index=True)[1]]


def _size_law(settings: CraterSettings, ground: Ground) -> SizeLaw:
    least, greatest = sorted(settings.local_diameter)
    if settings.amount == "AGE":
        metres = ground.scale * current.scene().unit_settings.scale_length
        return chronology.size_law(settings.age, least, greatest, metres)
    return SizeLaw.power(least, greatest, settings.exponent)


def _scattered(obj: Object, ground: Ground, earlier: CraterArrays, placed: int) -> CraterArrays:
    settings, stretch = store.settings_of(obj), ground.stretch
    law = _size_law(settings, ground)
    weights = ground.mesh.stretched_areas(stretch)
    patches = None
    if settings.camera:
        matrix = np.eye(3) if stretch is None else stretch
        path = records.rows(obj, "path", 3)
        patches = flyover.patches(ground.mesh, weights, matrix, path, law, settings.detail)
        weights = patches.areas * patches.shares
    count = settings.count
    if settings.amount != "COUNT":
        density = law.total if settings.amount == "AGE" else settings.density * ground.scale**2
        count = round(density * weights.sum())
    refuse_too_many(count + placed, f"this {settings.amount.lower()}")
    allowed = masks.of(settings, ground)
    if not (count and weights.any()):
        return CraterArrays.blank()
    sampler = ground.mesh.area_sampler if weights is ground.mesh.areas else WeightedSampler(weights)
    scatter = Scatter(ground.mesh, sampler, law, settings.seed, allowed, patches, earlier)
    return scatter.exactly(count) if settings.amount == "COUNT" else scatter.thinned(count)
