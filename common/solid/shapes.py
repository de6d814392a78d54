"""Reads a mesh into arrays, with as few vertices as its shading allows."""

from typing import Any

import numpy as np
from bpy.types import Mesh

from ..blender import bulk
from ..maths.arrays import Floats, Ints
from ..maths.merging import Submesh, subset
from . import paints

# By material slot.
Shape = dict[int, Submesh]

# The sine of the angle between a face and its triangles beyond which the difference shows.
_BENT = 0.01


def read(mesh: Any, colour_type: str, *, hide: bool = False) -> Shape:
    """A mesh as a colour mode shows it. With `hide`, hidden faces are left out."""
    attributes = mesh.attributes
    corners = bulk.array(mesh.loop_triangles, "loops", 3, np.intc)
    if not len(corners):
        return {}
    positions = bulk.positions(mesh)
    if not np.isfinite(positions.sum()):
        positions = np.nan_to_num(positions, posinf=0, neginf=0)
    vertex_of_corner = bulk.array(attributes[".corner_vert"].data, "value", 1, np.intc)
    triangles = vertex_of_corner[corners]
    faces = bulk.array(mesh.loop_triangle_polygons, "value", 1, np.intc)

    # Each of these has a row for each vertex, or else for each corner.
    arrays = (
        _normals(mesh, positions, triangles, corners, faces),
        _colours(mesh) if colour_type == "VERTEX" else None,
        _uvs(mesh) if colour_type == "TEXTURE" else None,
    )
    if any(found and found[1] for found in arrays):
        per_corner = (
            found and (found[0] if found[1] else found[0].take(vertex_of_corner, axis=0))
            for found in arrays
        )
        whole = Submesh(positions.take(vertex_of_corner, axis=0), corners, *per_corner)
    else:
        whole = Submesh(positions, triangles, *(found and found[0] for found in arrays))

    by_material = colour_type in paints.BY_MATERIAL and whole.colours is None
    slots = attributes.get("material_index") if by_material else None
    hidden = attributes.get(".hide_poly") if hide else None
    if slots is None and hidden is None:
        return {0: whole}
    slot_of = np.zeros(len(faces), dtype=np.intc)
    if slots is not None and slots.domain == "FACE" and slots.data_type == "INT":
        slot_of = bulk.array(slots.data, "value", 1, np.intc).clip(0, 32767)[faces]
    if hidden is not None:
        slot_of[bulk.array(hidden.data, "value", 1, bool)[faces]] = -1
    counts = np.bincount(slot_of + 1)[1:]
    return {
        slot: whole
        if counts[slot] == len(faces)
        else subset(whole, whole.triangles.compress(slot_of == slot, axis=0))
        for slot in np.flatnonzero(counts).tolist()
    }


def _normals(
    mesh: Any, positions: Floats, triangles: Ints, corners: Ints, faces: Ints
) -> tuple[Floats, bool] | None:
    domain = mesh.normals_domain
    if domain == "CORNER" or mesh.has_custom_normals:
        return bulk.array(mesh.corner_normals, "vector", 3), True
    if domain == "POINT":
        return bulk.array(mesh.vertex_normals, "vector", 3), False
    if len(faces) == len(mesh.polygons):
        return None
    # A bent face is lit by one normal, which is not that of its triangles.
    normals = bulk.array(mesh.polygon_normals, "vector", 3).take(faces, axis=0)
    edges = positions.take(triangles[:, 2], axis=0) - positions.take(triangles[:, 1], axis=0)
    rise = np.einsum("ij,ij->i", edges, normals)
    if (rise * rise <= _BENT**2 * np.einsum("ij,ij->i", edges, edges)).all():
        return None
    face_of_corner = np.zeros(len(mesh.loops), dtype=np.intc)
    face_of_corner[corners] = np.arange(len(faces), dtype=np.intc)[:, None]
    return normals.take(face_of_corner, axis=0), True


def _colours(mesh: Any) -> tuple[Floats, bool] | None:
    attribute = mesh.color_attributes.active_color
    if attribute is None:
        return None
    return bulk.array(attribute.data, "color", 4)[:, :3], attribute.domain == "CORNER"


def _uvs(mesh: Mesh) -> tuple[Floats, bool] | None:
    layer = mesh.uv_layers.active
    return None if layer is None else (bulk.array(layer.uv, "vector", 2), True)
