"""The craters in a set's mesh: one vertex each, with point attributes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...common.blender import bulk, current, roles, state
from ...common.maths.arrays import Floats
from .. import signals
from ..model import billboard, profile, wrapping
from ..model.crater_arrays import ALWAYS, CraterArrays
from ..settings import settings_of as settings_of
from . import records

ORIENTATION = "orientation"
# The name, type and member of the attribute that holds each column of `CraterArrays`.
_ATTRIBUTES = (
    ("position", "FLOAT_VECTOR", "vector"),
    (ORIENTATION, "FLOAT_COLOR", "color"),
    ("diameter", "FLOAT", "value"),
    ("crater_id", "INT", "value"),
    ("birth", "FLOAT", "value"),
    ("seat_triangle", "INT", "value"),
    ("seat_weights", "FLOAT2", "vector"),
    ("placed", "BOOLEAN", "value"),
)
# Up to this many craters are quicker to write one by one than by rewriting the set.
_FEW = 256


class Revision(NamedTuple):
    """Equal revisions mean equal craters. Within an epoch, craters have only been appended."""

    epoch: object
    length: int


class Drawn(NamedTuple):
    """The craters that shape a ground, oldest first. A set that wraps has copies among them."""

    craters: CraterArrays
    # (n, 3): how far each lies from the crater that it repeats, whose surface binding it has.
    # None for a set that does not wrap.
    shifts: Floats | None = None


@dataclass
class _History:
    # The craters as first read or written in this epoch, followed by those appended since.
    batches: list[CraterArrays] = field(default_factory=list)
    is_edited: bool = False
    # A token that equals no other.
    epoch: object = field(default_factory=object)


# Both go by the `session_uid` of the set's mesh.
_histories: state.Slot[dict[int, _History]] = state.Slot(dict)
_writing: state.Slot[set[int]] = state.Slot(set)


def ground_of(obj: Object) -> Object | None:
    """The set's ground, unless that has been deleted or the set taken off it."""
    return obj.parent if obj.parent and obj.parent.type == "MESH" else None


def living_ground(obj: Object) -> Object | None:
    """`ground_of`, but None for a deleted ground that a pointer keeps alive. Slow for redraws."""
    ground = ground_of(obj)
    return ground if ground and ground.users_collection else None


def sets_on(ground: Object) -> list[Object]:
    paths = roles.paths(current.scene())
    children = [path[0] for path in paths if path[0].parent == ground and len(path) == 1]
    return [obj for obj in children if roles.role_of(obj) == "CRATERS"]


def sets_beside(obj: Object) -> list[Object]:
    """All the sets on this set's ground, or only itself if it has none."""
    ground = ground_of(obj)
    return sets_on(ground) if ground else [obj]


def editable_ground(obj: Object) -> Object:
    """The ground of a set that may be changed now, or an error that says why it may not."""
    if not (obj.is_editable and _mesh(obj).is_editable):
        raise ValueError(f"'{obj.name}' is linked from another file. Make it local first")
    if _mesh(obj).is_editmode:
        raise ValueError(f"'{obj.name}' is in Edit mode. Leave Edit mode first")
    if not (ground := living_ground(obj)):
        raise ValueError(f"'{obj.name}' has lost its ground. Parent it to a mesh")
    return ground


def claim(obj: Object) -> Object:
    """`editable_ground`, ahead of a change. A linked duplicate gets a mesh of its own."""
    ground, mesh = editable_ground(obj), _mesh(obj)
    if mesh.users - mesh.use_fake_user > 1:
        history, obj.data = _history(obj), mesh.copy()
        _histories()[_mesh(obj).session_uid] = _History(list(history.batches), history.is_edited)
    return ground


def set_for(obj: Object | None) -> Object | None:
    """The set that panels and buttons act on: the object itself, or the chosen set on it."""
    if obj is None or roles.role_of(obj) == "CRATERS":
        return obj
    return max(reversed(sets_on(obj)), key=lambda it: settings_of(it).chosen, default=None)


def choose(obj: Object) -> None:
    """Make this the set that `set_for` gives for its ground."""
    ground = ground_of(obj)
    if ground and (other := set_for(ground)) and other != obj:
        settings_of(obj).chosen = settings_of(other).chosen + 1


def lighting_set(obj: Object) -> Object:
    """The set whose light the viewport uses on this set's ground: the last that is shown."""
    return next((it for it in reversed(sets_beside(obj)) if it.visible_get()), obj)


def matrix_of(obj: Object) -> Floats:
    return np.array(obj.matrix_world, dtype=np.float64)


def ground_matrix(obj: Object) -> Floats:
    """The set's world matrix, taken from its ground: Blender does not update a disabled set's."""
    return matrix_of(obj.parent or obj)


def ground_scale(obj: Object) -> float:
    return billboard.mean_scale(ground_matrix(obj))


def count(obj: Object) -> int:
    return len(_mesh(obj).vertices)


def has_placed(obj: Object) -> bool:
    """Whether any crater was added rather than scattered, at less cost than reading them all."""
    attribute = _attribute(_mesh(obj), "placed", "BOOLEAN")
    return bool(attribute and bulk.array(attribute.data, "value", dtype=bool).any())


def has_births(obj: Object) -> bool:
    """Whether any crater has a birth frame, at less cost than reading them all."""
    attribute = _attribute(_mesh(obj), "birth", "FLOAT")
    return bool(attribute and (bulk.array(attribute.data, "value") > ALWAYS).any())


def revision(obj: Object) -> Revision:
    """Of `drawn`. Copies are not appended, so any change of a set that wraps starts an epoch."""
    epoch = _history(obj).epoch
    if settings_of(obj).wrap:
        epoch = epoch, count(obj), _reach_of_diameter(obj).tobytes()
    return Revision(epoch, count(obj))


def tile_of(obj: Object) -> wrapping.Tile | None:
    """What a set wraps around, as of its last surface binding. None if it does not wrap."""
    if not (settings_of(obj).wrap and len(bounds := records.rows(obj, "tile_bounds", 2))):
        return None
    return wrapping.Tile(bounds, records.rows(obj, "tile_steps", wrapping.EDGE_SAMPLES))


def drawn(obj: Object) -> Drawn:
    """`read`, for whatever draws the craters or evaluates their surface."""
    craters, tile = read(obj), tile_of(obj)
    if tile is None:
        return Drawn(craters)
    reaches = craters.diameters[:, None] * _reach_of_diameter(obj)
    rows, shifts = wrapping.copies(craters.positions, reaches, tile)
    rows = np.concatenate((np.arange(len(craters)), rows))
    shifts = np.concatenate((np.zeros_like(craters.positions), shifts))
    # Where a large crater overlaps its own copy, the same one of the two is on top in every tile.
    order = np.lexsort((shifts[:, 1], shifts[:, 0], rows))
    craters, shifts = craters[rows[order]], shifts[order]
    craters.positions[:] += shifts
    return Drawn(craters, shifts)


def _reach_of_diameter(obj: Object) -> Floats:
    """How far a crater of diameter 1 may reach along the ground's X and Y, under uneven scale.

    It is rounded up, so that it stays the same while a ground is moved or scaled a little.
    """
    matrix = ground_matrix(obj)
    lengths = np.linalg.norm(matrix[:3, :2], axis=0).clip(1e-30)
    return np.ceil(profile.REACH.max() / 2 * billboard.mean_scale(matrix) / lengths + 0.01)


def read(obj: Object) -> CraterArrays:
    """All the craters. In Edit mode, where a mesh has no arrays, they are those from before it."""
    mesh, history = _mesh(obj), _history(obj)
    if mesh.is_editmode:
        return CraterArrays.joined(history.batches)
    craters = CraterArrays.blank(count(obj))
    for (name, kind, member), column in zip(_ATTRIBUTES, craters.columns(), strict=True):
        if attribute := _attribute(mesh, name, kind):
            attribute.data.foreach_get(
                member, bulk.as_stored(attribute.data, member, column.ravel())
            )
    if sum(map(len, history.batches)) != len(craters):
        history.batches = [craters.copied()]  # callers change theirs in place
    return craters


def read_since(obj: Object, start: int) -> CraterArrays:
    """The craters appended since a revision of this epoch had `start` of them."""
    wanted, tail = count(obj) - start, list[CraterArrays]()
    for batch in reversed(_history(obj).batches):
        if wanted <= 0:
            break
        tail.append(batch[-wanted:])
        wanted -= len(batch)
    return CraterArrays.joined(tail[::-1]) if wanted <= 0 else read(obj)[start:]


def write(obj: Object, craters: CraterArrays) -> None:
    _write_all(obj, craters)
    _histories()[_mesh(obj).session_uid] = _History([craters])
    _announce(obj)


def append(obj: Object, craters: CraterArrays) -> None:
    """Add craters. Evaluate the scene first, or a user's last edit is taken for part of this."""
    mesh, start = _mesh(obj), count(obj)
    if len(craters) > _FEW or not start:
        _write_all(obj, CraterArrays.joined([read(obj), craters]))
    else:
        mesh.vertices.add(len(craters))
        for (name, kind, member), column in zip(_ATTRIBUTES, craters.columns(), strict=True):
            data = _ensured(mesh, name, kind).data
            for index, value in enumerate(column.tolist(), start):
                setattr(data[index], member, value)
    _history(obj).batches.append(craters)
    _announce(obj)


def notice_edit(obj: Object) -> bool:
    """Take note if someone else has changed the set's mesh, and say whether they have."""
    uid = _mesh(obj).session_uid
    if uid in _writing() or _is_unchanged(obj):
        return False
    _histories()[uid] = _History(_history(obj).batches if _mesh(obj).is_editmode else [], True)
    return True


def _is_unchanged(obj: Object) -> bool:
    """Blender reports the mesh as changed along with any setting of its object."""
    batches = _history(obj).batches
    if _mesh(obj).is_editmode or sum(map(len, batches)) != count(obj):
        return False
    known = batches[0] if len(batches) == 1 else CraterArrays.joined(batches)
    return all(map(np.array_equal, known.columns(), read(obj).columns()))


def take_edit(obj: Object) -> bool:
    """Whether someone else has changed the set's mesh since this was last asked."""
    history = _history(obj)
    is_edited, history.is_edited = history.is_edited, False
    return is_edited


def _mesh(obj: Object) -> Mesh:
    return cast(Mesh, (obj.original or obj).data)


def _history(obj: Object) -> _History:
    uid = _mesh(obj).session_uid
    if uid not in _histories():
        for gone in _histories().keys() - {mesh.session_uid for mesh in bpy.data.meshes}:
            del _histories()[gone]
        _histories()[uid] = _History()
    return _histories()[uid]


def _attribute(mesh: Mesh, name: str, kind: str) -> Any:
    found = mesh.attributes.get(name)
    return found if found and (found.data_type, found.domain) == (kind, "POINT") else None


def _ensured(mesh: Mesh, name: str, kind: str) -> Any:
    if found := _attribute(mesh, name, kind):
        return found
    if name in mesh.attributes:
        mesh.attributes.remove(mesh.attributes[name])
    return mesh.attributes.new(name, cast(Any, kind), "POINT")


def _write_all(obj: Object, craters: CraterArrays) -> None:
    mesh = _mesh(obj)
    if len(craters) < count(obj):
        mesh.clear_geometry()
    if len(craters) > count(obj):
        mesh.vertices.add(len(craters) - count(obj))
    for (name, kind, member), column in zip(_ATTRIBUTES, craters.columns(), strict=True):
        if len(craters) or name != "position":
            bulk.write(_ensured(mesh, name, kind).data, member, column)


def _announce(obj: Object) -> None:
    """Have the change evaluated now, while it is known to be ours."""
    mesh = _mesh(obj)
    _writing().add(mesh.session_uid)
    try:
        if mesh.attributes.default_color_name != ORIENTATION:
            mesh.attributes.default_color_name = mesh.attributes.active_color_name = ORIENTATION
        mesh.update()
        signals.appearance_changed(obj)
        bpy.context.evaluated_depsgraph_get()
    finally:
        _writing().discard(mesh.session_uid)
