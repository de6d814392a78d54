"""Keeps craters on their ground when its mesh is edited.

While the ground's faces stay the same, each crater keeps its place on its triangle. Otherwise it
goes to the nearest point, but a scattered crater whose faces are gone goes with them.
"""

import math
import zlib

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core import billboard
from ...core.arrays import Bools, Floats, transform_points
from ...core.crater_arrays import CraterArrays
from . import ground as grounds
from . import records, store
from .ground import Ground


def seated(obj: Object, *, may_wait: bool = False) -> Ground:
    """The set's ground, once the craters lie on it as it is now.

    With `may_wait`, no crater is dropped in the ground's Edit mode, whose own undo would bring back
    the faces but not the craters.
    """
    ground = grounds.of(store.editable_ground(obj))
    offset = np.array(obj.matrix_parent_inverse @ obj.matrix_basis, dtype=float)
    is_reshaped = records.get(obj, "shape") != ground.surface.shape
    if not np.allclose(offset, np.eye(4), atol=1e-6):
        # Applying the ground's transform, or moving its origin, hands the difference to the set.
        obj.matrix_parent_inverse = obj.matrix_basis = Matrix.Identity(4)
        _reseat(obj, ground, offset)
    elif is_reshaped and store.count(obj) + len(records.erased(obj)):
        _reseat(obj, ground, None, may_drop=not (may_wait and ground.obj.mode == "EDIT"))
    elif is_reshaped:
        _record(obj, ground)
    elif store.take_edit(obj):
        _settle_moved(obj, ground)
    return ground


def group_checksum(obj: Object, ground: Ground) -> int:
    name = store.settings_of(obj).vertex_group
    return zlib.crc32(ground.group_weights(name).data) >> 1 if name else 0


def _reseat(obj: Object, ground: Ground, offset: Floats | None, *, may_drop: bool = True) -> None:
    craters, erased, surface = store.read(obj), records.erased(obj), ground.surface
    same_faces = records.get(obj, "topology") == surface.topology
    is_edited = store.take_edit(obj)
    spins, growth = craters.spins, 1.0
    if offset is not None:
        growth = billboard.mean_scale(offset) or 1.0
        frames = billboard.to_world(offset, craters.positions, craters.colours, spins).frames
        spins = billboard.spins_towards(frames[:, :, 2], frames[:, :, 0])
        craters.positions[:] = transform_points(offset, craters.positions)
        erased[:, :3] = transform_points(offset, erased[:, :3])
    elif same_faces and is_edited and len(craters) and not _astray(craters, ground).any():
        # The craters' vertices have moved with the ground's: a transform was applied to both.
        before = records.rows(obj, "areas", 1)[:, 0]
        growth = math.sqrt(np.median(_some_areas(ground) / before))
    craters.diameters[:] *= growth
    erased[:, 3] *= growth
    settings = store.settings_of(obj)
    settings.local_diameter = [diameter * growth for diameter in settings.local_diameter]

    lost = _unseated(craters, ground) | (not same_faces)
    if lost.any():
        craters.triangles[lost], craters.weights[lost] = ground.finder.nearest(
            craters.positions[lost]
        )
    if same_faces:
        craters.seat(surface, spins)
    else:
        before, normals = craters.positions.copy(), billboard.decode(craters.colours)[:, :, 2]
        craters.seat(surface, spins)
        if offset is None:
            kept = craters.placed | ~_pushed_aside(craters, before, normals)
            if not (may_drop or kept.all()):
                return
            craters = craters[kept]
    if len(erased):
        if not same_faces:
            erased[:, 4], erased[:, 5:] = ground.finder.nearest(erased[:, :3])
        erased[:, :3] = surface.at(erased[:, 4].astype(int), erased[:, 5:])[0]
        records.put(obj, erased=erased)
    _record(obj, ground)
    store.write(obj, craters)


def _pushed_aside(craters: CraterArrays, before: Floats, normals: Floats) -> Bools:
    """Those whose faces are gone. They would pile up along the ground's new edge."""
    moves = craters.positions - before
    lengths = np.linalg.norm(moves, axis=1)
    is_sideways = np.abs(np.einsum("ij,ij->i", moves, normals)) < 0.5 * lengths
    return is_sideways & (lengths > craters.diameters / 2)


def _settle_moved(obj: Object, ground: Ground) -> None:
    """Seat the craters whose vertices a user has moved."""
    craters = store.read(obj)
    moved = _astray(craters, ground)
    if moved.any():
        part = craters[moved]
        part.triangles[:], part.weights[:] = ground.finder.nearest(part.positions)
        part.seat(ground.surface, part.spins)
        for column, values in zip(craters.columns(), part.columns(), strict=True):
            column[moved] = values
        store.write(obj, craters)


def _unseated(craters: CraterArrays, ground: Ground) -> Bools:
    return (craters.triangles < 0) | (craters.triangles >= len(ground.surface.corners))


def _astray(craters: CraterArrays, ground: Ground) -> Bools:
    unseated = _unseated(craters, ground)
    seats = ground.surface.at(np.where(unseated, 0, craters.triangles), craters.weights)[0]
    slack = 1e-5 * np.abs(ground.surface.bounds).max()
    return unseated | (np.abs(seats - craters.positions).max(axis=1) > slack)


def _some_areas(ground: Ground) -> Floats:
    """A sample of the triangles' areas, which an edit of only a part leaves mostly as they were."""
    areas = ground.surface.areas
    return np.maximum(areas[:: len(areas) // 32 + 1], 1e-300)


def _record(obj: Object, ground: Ground) -> None:
    surface = ground.surface
    records.put(obj, shape=surface.shape, topology=surface.topology, areas=_some_areas(ground))
