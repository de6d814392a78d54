"""Copies the user's materials to add our nodes to, and detects when a copy is out of date."""

from collections.abc import Container, Sequence
from typing import Any, cast

import bpy
from bpy.types import ID, Depsgraph, Material, NodeTree, Object

from ..blender import bulk, plain_values, versions
from . import owned
from .graph import Graph

KIND = "Material"
# The custom property of a modifier's tree that lists the object's assigned materials.
_ASSIGNED = "worn"
# The custom property of a copy that stands in the slot of the material that it was made from.
_SOURCE = "perilune_source"
_IGNORED = {"node_tree", "use_nodes", "texture_paint_images", "texture_paint_slots"}
# Levels of nested structs: enough for the points of a curve and the targets of a driver.
_DEPTH = 5


def evaluated(obj: Object, depsgraph: Depsgraph) -> list[Material | None]:
    """The material for each index that the object's faces may have, a mirror's layers included."""
    return _in_slots(obj.evaluated_get(depsgraph))


def without_ours(
    obj: Object, depsgraph: Depsgraph | None, tree: NodeTree | None
) -> list[Material | None]:
    """`evaluated` without a mirror's layers. For an unevaluated object, what `remember` stored."""
    if not depsgraph or not bulk.is_evaluated(obj, depsgraph):
        stored = tree.get(_ASSIGNED) if tree else None
        return [stored[str(index)] for index in range(len(stored))] if stored else _in_slots(obj)
    found, own = evaluated(obj, depsgraph), len(getattr(obj.data, "materials", ()))
    while len(found) > own and owned.kind_of(found[-1]) and not is_in_place(found[-1]):
        found.pop()
    return [source_of(material) for material in found] or [None]


def put_in_place(made: Material, source: Material | None) -> None:
    """Record that a copy takes the slot of its source, where others come after the user's slots."""
    made[_SOURCE] = {"material": source}


def is_in_place(material: Any) -> bool:
    return material is not None and _SOURCE in material


def source_of(material: Any) -> Material | None:
    """The user's material in a slot that a copy may have taken."""
    return material[_SOURCE]["material"] if is_in_place(material) else material


def remember(tree: NodeTree, obj: Object, assigned: Sequence[Material | None]) -> None:
    """Store in `tree` the materials that the object's modifiers assign, if its slots differ."""
    if assigned != _in_slots(obj):
        tree[_ASSIGNED] = {str(index): material for index, material in enumerate(assigned)}
    else:
        cast(Any, tree).pop(_ASSIGNED, None)


def _in_slots(obj: Object) -> list[Material | None]:
    found: list[Any] = [slot.material and slot.material.original for slot in obj.material_slots]
    return found or [None]


def copy(material: Material | None, suffix: str) -> Material:
    """A material with nodes that looks like this one. None stands for Blender's default."""
    made: Any = material.copy() if material else bpy.data.materials.new("Default")
    made.name = f".{material.name.lstrip('.') if material else 'Default'} {suffix}"
    made.asset_clear()
    owned.claim(made, KIND)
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


def trees_in(tree: NodeTree | None) -> list[NodeTree]:
    """A tree, and the groups in it at any depth, each once."""
    found: dict[NodeTree, None] = {}
    waiting = [tree]
    while waiting:
        if (each := waiting.pop()) and each not in found:
            found[each] = None
            waiting += reversed([getattr(node, "node_tree", None) for node in each.nodes])
    return list(found)


def states(materials: Sequence[Material | None]) -> list[object]:
    """Plain values that change whenever one of these materials does."""
    return [
        material
        and (
            owned.identity(material),
            versions.uses_nodes(material),
            _properties(material, {*ID.bl_rna.properties.keys(), *_IGNORED}),
            [_tree_state(tree) for tree in trees_in(material.node_tree)],
        )
        for material in materials
    ]


def _tree_state(tree: Any) -> object:
    layout = set(bpy.types.Node.bl_rna.properties.keys()) - {"mute", "name"}
    nodes = [
        (
            _properties(node, layout),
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


def _properties(struct: object, skipped: Container[str]) -> list[object]:
    return plain_values.of_properties(struct, owned.identity, _DEPTH - 1, skipped)


def _plain(value: object) -> object:
    return plain_values.of(value, owned.identity, _DEPTH)
