"""The node groups, materials and images that we make, and that go when nothing uses them."""

from typing import Any

import bpy
from bpy.types import ID, NodesModifier, Object

from .graph import Graph

# A custom property, so that it can be read in a file whatever Perilune has registered.
_KIND = "perilune_render"


def claim(block: ID, kind: str) -> None:
    block[_KIND] = kind


def kind_of(block: ID | None) -> str | None:
    return None if block is None else block.get(_KIND)


def new_graph(name: str, tree_type: Any, kind: str) -> Graph:
    # The dot keeps it out of Blender's menus.
    tree = bpy.data.node_groups.new(f".{name}", tree_type)
    claim(tree, kind)
    return Graph(tree)


def modifier_of(obj: Object, kind: str) -> NodesModifier | None:
    """The object's modifier that runs one of our trees, whatever it has been renamed to."""
    for modifier in obj.modifiers:
        if isinstance(modifier, NodesModifier) and kind_of(modifier.node_group) == kind:
            return modifier
    return None


def sweep() -> None:
    """Delete what we made and nothing uses any more."""
    data = bpy.data
    while unused := [
        block
        for blocks in (data.node_groups, data.materials, data.images, data.actions)
        for block in blocks
        if not block.users and kind_of(block)
    ]:
        data.batch_remove(unused)
