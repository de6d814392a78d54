"""Arrays that a node tree reads: the vertices of objects that are in no scene.

A modifier that read the sets, the camera or the sun themselves would run again on each of their
moves, and would make a dependency cycle with a camera that follows something on the ground.
"""

import zlib
from collections.abc import Container, Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import NodeTree, Object
from numpy.typing import NDArray

from ...common.blender import bulk
from ...common.nodes import fields, owned
from ...common.nodes.graph import Graph, Value

KIND = "Table"
# The column of a table that has rows for several frames.
FRAME = fields.numbers("frame")
Columns = Mapping[str, NDArray[Any]]

_PREFIX = "Table "
# A custom property of a table: a checksum of its extra columns.
_EXTRAS = "extras"
# By a column's width: the type of its attribute, and that type's member.
_TYPES = {1: ("FLOAT", "value"), 3: ("FLOAT_VECTOR", "vector"), 4: ("FLOAT_COLOR", "color")}


def node(graph: Graph, name: str) -> Value:
    """The geometry of the table that `put` gives this name in the graph's tree."""
    return graph.node("ObjectInfo", name=_PREFIX + name)["Geometry"]


def put(tree: NodeTree, name: str, columns: Columns, extras: Columns | None = None) -> None:
    """Have the tree read these columns. With no `extras`, a table keeps any that it has."""
    arrays, more = _as_stored(columns), _as_stored(extras or {})
    source, extra_source = (
        checksum([(k, zlib.crc32(a.data)) for k, a in it.items()]) for it in (arrays, more)
    )
    socket = _socket(tree, name)
    table = socket.default_value
    if table and owned.is_made_from(table, source) and (not more or table[_EXTRAS] == extra_source):
        return
    socket.default_value = table = _new({**arrays, **more}, source)
    table[_EXTRAS] = extra_source
    owned.sweep_later()


def checksum(source: object) -> str:
    return f"{zlib.crc32(repr(source).encode()):x}"


def stamps(tree: NodeTree, *, skipped: Container[str]) -> list[str]:
    """What changes whenever one of the tree's tables does."""
    found = ((name.removeprefix(_PREFIX), table) for name, table in sorted(of(tree).items()))
    return [owned.stamp_of(table) for name, table in found if table and name not in skipped]


def frame_count(tree: NodeTree, name: str) -> int:
    """How many frames a table has rows for."""
    table = _socket(tree, name).default_value
    frames = table and table.data.attributes.get(FRAME.name)
    return len(np.unique(bulk.array(frames.data, "value"))) if frames else 0


def read(tree: NodeTree, name: str, column: str) -> NDArray[Any]:
    """A column of vectors. It is empty if there is no table yet."""
    table = _socket(tree, name).default_value
    attribute = table and table.data.attributes.get(column)
    return bulk.array(attribute.data, "vector", 3) if attribute else np.empty((0, 3))


def of(tree: Any) -> dict[str, Object]:
    """By the names of their nodes. Tables are never changed, so trees may share them."""
    names = [name for name in tree.nodes.keys() if name.startswith(_PREFIX)] if tree else []
    return {name: tree.nodes[name].inputs["Object"].default_value for name in names}


def hand_on(tables: Mapping[str, Object], tree: Any) -> None:
    for name in tables.keys() & of(tree).keys():
        tree.nodes[name].inputs["Object"].default_value = tables[name]


def detach(tree: Any) -> None:
    """Leave the tree without tables, as it was built."""
    for name in of(tree):
        tree.nodes[name].inputs["Object"].default_value = None


def _as_stored(columns: Columns) -> Columns:
    return {
        name: np.ascontiguousarray(column, np.intc if column.dtype.kind == "i" else np.float32)
        for name, column in columns.items()
    }


def _socket(tree: Any, name: str) -> Any:
    return tree.nodes[_PREFIX + name].inputs["Object"]


def _new(arrays: Columns, source: object) -> Object:
    mesh: Any = bpy.data.meshes.new(".Perilune Table")
    mesh.vertices.add(len(next(iter(arrays.values()))))
    for name, array in arrays.items() if len(mesh.vertices) else ():
        kind, member = _TYPES[array[0].size]
        kind = "INT" if array.dtype.kind == "i" else kind
        attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, "POINT")
        bulk.write(attribute.data, member, array)
    table = bpy.data.objects.new(mesh.name, mesh)
    owned.claim(mesh, KIND)
    owned.claim(table, KIND, source)
    return table
