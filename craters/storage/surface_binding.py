"""Keeps craters on their ground when its mesh is edited.

While the ground's faces stay the same, each crater keeps its place on its triangle. Otherwise it
goes to the nearest point, but a scattered crater whose faces are gone goes with them, until
they come back.
"""

import zlib
from contextlib import suppress

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...common.maths.arrays import Bools, Floats, transform_points
from ..model import billboard, wrapping
from ..model.crater_arrays import CraterArrays
from . import ground as grounds
from . import records, recovery, separation, store
from .ground import Ground


def bound_ground(obj: Object) -> Ground:
    """The set's ground, once the craters lie on it as it is now."""
    parent = store.claim(obj)
    separation.divide(obj)
    ground = grounds.of(parent)
    separation.take_back(obj, ground)
    offset = np.array(obj.matrix_parent_inverse @ obj.matrix_basis)
    is_reshaped = records.get(obj, "shape") != ground.mesh.shape
    if not np.allclose(offset, np.eye(4), atol=1e-6):
        # Apply Transform, Set Origin and Join on the ground hand the difference to the set.
        obj.matrix_parent_inverse = obj.matrix_basis = Matrix.Identity(4)
        _rebind(obj, ground, offset)
    elif is_reshaped and store.count(obj) + len(records.erased(obj)) + recovery.exist(obj):
        _rebind(obj, ground, None)
    elif is_reshaped:
        _record(obj, ground)
    elif store.take_edit(obj):
        _bind_moved(obj, ground)
    return ground


def group_checksum(obj: Object, ground: Ground) -> int:
    name = store.settings_of(obj).vertex_group
    return zlib.crc32(ground.group_weights(name).data) >> 1 if name else 0


def record_tile(obj: Object, ground: Ground) -> None:
    """Keep the ground's edges with a set that wraps, for redraws, which cannot read the ground."""
    if store.settings_of(obj).wrap:
        records.put(obj, tile_bounds=[])
        tile = wrapping.tile_of(ground.mesh)
        records.put(obj, tile_bounds=tile.bounds, tile_steps=tile.steps)


def _rebind(obj: Object, ground: Ground, offset: Floats | None) -> None:
    craters, erased, mesh = store.read(obj), records.erased(obj), ground.mesh
    same_faces = records.get(obj, "topology") == mesh.topology
    store.take_edit(obj)
    is_afresh = offset is not None or not same_faces
    if is_afresh:
        craters = recovery.restored(obj, craters)
    spins, growth = craters.spins, 1.0
    if offset is not None:
        growth = billboard.mean_scale(offset) or 1.0
        frames = billboard.to_world(offset, craters.positions, craters.colours, spins).frames
        spins = billboard.spins_towards(frames[:, :, 2], frames[:, :, 0])
        craters.positions[:] = transform_points(offset, craters.positions)
        craters.colours[:, :3] = billboard.encode(frames[:, :, 2], spins)
        erased[:, :3] = transform_points(offset, erased[:, :3])
        records.put(obj, path=transform_points(offset, records.rows(obj, "path", 3)))
    craters.diameters[:] *= growth
    erased[:, 3] *= growth
    settings = store.settings_of(obj)
    settings.local_diameter = [diameter * growth for diameter in settings.local_diameter]

    lost = _unbound(craters, ground) | (not same_faces)
    if lost.any():
        craters.triangles[lost], craters.weights[lost] = ground.finder.nearest(
            craters.positions[lost]
        )
    before = craters.copied() if is_afresh or recovery.exist(obj) else None
    craters.bind(mesh, spins)
    if before is not None:
        is_displaced, has_lost_its_faces = _displaced(before, craters, ground.stretch)
        if is_afresh:
            recovery.write(obj, before[lost & is_displaced])
            craters = craters[craters.placed | ~(lost & has_lost_its_faces)]
        else:  # these were carried along on purpose, so their old places count no more
            recovery.discard(obj, craters.ids[is_displaced])
    if len(erased):
        records.put(obj, erased=_rebound_spots(erased, ground, same_faces))
    if not same_faces and store.settings_of(obj).vertex_group in ground.obj.vertex_groups:
        # New faces bring new weights, which are no reason to scatter again.
        records.put(obj, group=group_checksum(obj, ground))
    _record(obj, ground)
    store.write(obj, craters)


def _displaced(
    before: CraterArrays, after: CraterArrays, stretch: Floats | None
) -> tuple[Bools, Bools]:
    """Which have visibly left their places, and which of those would pile up along a new edge."""
    moves = after.positions - before.positions
    lengths = np.linalg.norm(moves, axis=1)
    old_normals, normals = (billboard.decode(each.colours)[:, :, 2] for each in (before, after))
    ways = lengths if stretch is None else np.linalg.norm(moves @ stretch, axis=1)
    has_moved, shows, is_far = (ways > share * before.diameters for share in (1e-3, 0.02, 0.5))
    is_flipped = np.einsum("ij,ij->i", old_normals, normals) < 0
    is_sideways = np.abs(np.einsum("ij,ij->i", moves, old_normals)) < 0.5 * lengths
    # A scattered one that only sinks or rises by a hair is not worth its room in the file.
    return shows | is_flipped | has_moved & (is_sideways | before.placed), is_far & is_sideways


def _rebound_spots(erased: Floats, ground: Ground, same_faces: bool) -> Floats:
    """An erased spot whose faces are gone stays where it is, on no triangle."""
    if not same_faces:
        bindings = ground.finder.nearest(erased[:, :3])
        gaps = np.linalg.norm(ground.mesh.at(*bindings)[0] - erased[:, :3], axis=1)
        erased[:, 4], erased[:, 5:] = np.where(gaps <= erased[:, 3], bindings[0], -1), bindings[1]
    on = erased[:, 4] >= 0
    erased[on, :3] = ground.mesh.at(erased[on, 4].astype(int), erased[on, 5:])[0]
    return erased


def _bind_moved(obj: Object, ground: Ground) -> None:
    """Bind anew the craters whose vertices a user has moved."""
    craters = store.read(obj)
    moved = _off_binding(craters, ground)
    if moved.any():
        part = craters[moved]
        part.triangles[:], part.weights[:] = ground.finder.nearest(part.positions)
        part.bind(ground.mesh, part.spins)
        for column, values in zip(craters.columns(), part.columns(), strict=True):
            column[moved] = values
        recovery.keep_only(obj, craters.ids[~moved])
        store.write(obj, craters)


def _unbound(craters: CraterArrays, ground: Ground) -> Bools:
    return (craters.triangles < 0) | (craters.triangles >= len(ground.mesh.corners))


def _off_binding(craters: CraterArrays, ground: Ground) -> Bools:
    unbound = _unbound(craters, ground)
    bound = ground.mesh.at(np.where(unbound, 0, craters.triangles), craters.weights)[0]
    slack = 1e-5 * np.abs(ground.mesh.bounds).max()
    return unbound | (np.abs(bound - craters.positions).max(axis=1) > slack)


def _record(obj: Object, ground: Ground) -> None:
    mesh = ground.mesh
    records.put(obj, shape=mesh.shape, topology=mesh.topology)
    with suppress(ValueError):  # a ground that has been stood on edge keeps its craters
        record_tile(obj, ground)
