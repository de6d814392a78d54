"""Copies of the user's materials to add our nodes to, and what tells that a copy is out of date."""

from collections.abc import Iterator, Sequence
from typing import Any

import bpy
from bpy.types import ID, Depsgraph, Material, NodeTree, Object

from ..blender import bulk, versions
from ..blender.changes import Changes
from . import owned
from .graph import Graph, Value

_KIND = "Material"
# A custom property of a modifier's tree.
_WORN = "worn"
_NOT_THE_LOOK = {"node_tree", "use_nodes", "texture_paint_images", "texture_paint_slots"}


def evaluated(obj: Object, depsgraph: Depsgraph) -> list[Material | None]:
    """The material for each index that the object's faces may have, a mirror's layers included."""
    return _in_slots(obj.evaluated_get(depsgraph))


def without_ours(obj: Object, depsgraph: Depsgraph, tree: Any) -> list[Material | None]:
    """The same without a mirror's layers. Out of sight, it relies on what `tree` remembers."""
    if not bulk.is_evaluated(obj, depsgraph):
        worn = tree.get(_WORN) if tree else None
        return [worn[str(index)] for index in range(len(worn))] if worn else _in_slots(obj)
    found, own = evaluated(obj, depsgraph), len(getattr(obj.data, "materials", ()))
    while len(found) > own and owned.kind_of(found[-1]):
        found.pop()
    return found or [None]


def remember(tree: Any, obj: Object, worn: Sequence[Material | None]) -> None:
    """Note the materials that the object's modifiers give it, unless its slots hold the same."""
    if worn != _in_slots(obj):
        tree[_WORN] = {str(index): material for index, material in enumerate(worn)}


def _in_slots(obj: Object) -> list[Material | None]:
    found: list[Any] = [slot.material and slot.material.original for slot in obj.material_slots]
    return found or [None]


def may_have_changed(obj: Object, changes: Changes) -> bool:
    return bool(changes.types & {"MATERIAL", "NODETREE"}) or obj.session_uid in changes.shading


def copy(material: Material | None, suffix: str) -> Material:
    """A material with nodes that looks like this one. None stands for Blender's default."""
    made: Any = material.copy() if material else bpy.data.materials.new("Default")
    made.name = f".{material.name.lstrip('.') if material else 'Default'} {suffix}"
    made.asset_clear()
    owned.claim(made, _KIND)
    if material and not versions.uses_nodes(material):
        tree = versions.node_tree_of(made)
        tree.nodes.clear()
        graph = Graph(tree)
        surface = graph.node(
            "BsdfPrincipled",
            Base_Color=material.diffuse_color,
            Metallic=material.metallic,
            Roughness=material.roughness,
            Specular_IOR_Level=material.specular_intensity,
        )
        graph.node("OutputMaterial", surface)
    versions.node_tree_of(made)
    return made


def surfaces(graph: Graph) -> Iterator[tuple[Any, Value | None]]:
    """The Surface socket of each output, for either engine, and what feeds it."""
    for node in list(graph.tree.nodes):
        if node.type == "OUTPUT_MATERIAL":
            yield node.inputs["Surface"], graph.source_of(node.inputs["Surface"])


def trees_in(tree: Any) -> Iterator[NodeTree]:
    """A tree, and the groups in it at any depth."""
    if tree:
        yield tree
        for node in tree.nodes:
            yield from trees_in(getattr(node, "node_tree", None))


def states(materials: Sequence[Material | None]) -> list[Any]:
    """Plain values that change whenever one of these materials does."""
    return [
        material
        and (
            owned.identity(material),
            versions.uses_nodes(material),
            _state(material, {*ID.bl_rna.properties.keys(), *_NOT_THE_LOOK}),
            [_tree_state(tree) for tree in trees_in(material.node_tree)],
        )
        for material in materials
    ]


def _tree_state(tree: Any) -> Any:
    layout = set(bpy.types.Node.bl_rna.properties.keys()) - {"mute", "name"}
    nodes = [
        (
            _state(node, layout),
            [_plain(getattr(s, "default_value", None)) for s in (*node.inputs, *node.outputs)],
        )
        for node in tree.nodes
    ]
    links = [
        (link.from_socket.path_from_id(), link.to_socket.path_from_id(), link.is_muted)
        for link in tree.links
    ]
    # Solid shading shows the active image.
    active = tree.nodes.active
    return nodes, links, _plain(tree.animation_data), _plain(getattr(active, "image", None))


def _state(struct: Any, skipped: Any = (), depth: int = 0) -> Any:
    names = (prop.identifier for prop in struct.bl_rna.properties)
    return [
        _plain(getattr(struct, name), depth + 1)
        for name in names
        if name != "rna_type" and name not in skipped
    ]


def _plain(value: Any, depth: int = 0) -> Any:
    if isinstance(value, ID):
        return owned.identity(value)
    if isinstance(value, bpy.types.bpy_struct):
        # Deep enough for the points of a curve and the targets of a driver.
        return _state(value, (), depth) if depth < 5 else None
    if isinstance(value, set):
        return sorted(value)
    if hasattr(value, "__len__") and not isinstance(value, str):
        return [_plain(item, depth) for item in value]
    return value
