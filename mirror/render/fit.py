"""The few numbers that renders need of a mirror's flat part, kept until its mesh changes."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...common.blender import bulk, state
from ...common.maths.arrays import Floats, bounds
from .. import facing, flat_part
from ..flat_part import ReflectingFaces
from ..maths import flat
from ..settings import settings_of


@dataclass(frozen=True)
class Fit:
    """All in the object's space. `ReflectingFaces` explains the fields that it has too."""

    plane: Floats
    unevenness: float
    share: float
    borders: Floats
    # The part's bounds along `flat.plane_axes`, and its area.
    low: Floats
    high: Floats
    area: float
    # The inputs of the nodes that find the part. See `modifier._is_reflecting`.
    search: list[float]
    # Three of the object's own vertices that the part moves with, if its mesh may deform.
    vertices: tuple[int, ...]


# By a mirror's `session_uid`: a fingerprint of its mesh, and the fit.
_known: state.Slot[dict[int, tuple[object, Fit | None]]] = state.Slot(dict)


def of(obj: Object, depsgraph: Depsgraph | None) -> Fit | None:
    """None while the mirror has no flat part."""
    with flat_part.mesh_of(obj, depsgraph) as mesh:
        # This finds the edits that Blender never announces, in a hundredth of a search's time.
        fingerprint = (
            zlib.crc32(bulk.positions(mesh).tobytes()),
            len(mesh.loops),
            settings_of(obj).face_attribute,
            obj.matrix_world.to_scale().to_tuple(5),
        )
        known = _known().get(obj.session_uid)
        if not known or known[0] != fingerprint:
            found = flat_part.faces_of(obj, mesh)
            known = fingerprint, _fit(obj, mesh, found) if found else None
            _known()[obj.session_uid] = known
    return known[1]


def forget(obj: Object) -> None:
    _known().pop(obj.session_uid, None)


def _fit(obj: Object, mesh: Mesh, found: ReflectingFaces) -> Fit:
    normal = found.plane[:3]
    facing.keep(obj, mesh, normal)
    low, high = bounds(found.corners.reshape(-1, 3) @ flat.plane_axes(normal))
    areas = bulk.array(mesh.polygons, "area")
    area = float(areas[found.faces].sum())
    # Subdivision keeps the order of faces, so one amid a run of them is in the part at any level.
    steps = np.flatnonzero(np.diff(found.faces, prepend=False, append=False)).reshape(-1, 2)
    anchor: Any = mesh.polygons[int(steps[np.diff(steps).argmax()].sum() - 1) // 2]
    search = [
        *found.plane.tolist(),
        2 * found.unevenness + 1e-5 * float(np.abs(found.corners).max()),
        area / float(areas.sum()),
        (anchor.loop_start + anchor.loop_total / 2) / len(mesh.loops),
        float(np.linalg.norm(np.cross(anchor.normal, normal))) + 2e-4,
    ]
    vertices = _carrying_vertices(obj) if flat_part.may_deform(obj) else ()
    return Fit(
        found.plane, found.unevenness, found.share, found.borders, low, high, area, search, vertices
    )


def _carrying_vertices(obj: Any) -> tuple[int, ...]:
    """Three that lie far apart on the flat part of the mesh at rest."""
    found = flat_part.faces_of(obj, obj.data)
    if found is None:
        return ()
    is_flat = np.repeat(found.faces, bulk.array(obj.data.polygons, "loop_total", dtype=np.intc))
    indices = bulk.array(obj.data.loops, "vertex_index", dtype=np.intc)[is_flat]
    points = bulk.positions(obj.data)[indices]
    first = np.linalg.norm(points - points.mean(axis=0), axis=1).argmax()
    offsets = points - points[first]
    second = np.linalg.norm(offsets, axis=1).argmax()
    third = np.linalg.norm(np.cross(offsets, offsets[second]), axis=1).argmax()
    return tuple(indices[[first, second, third]].tolist())
