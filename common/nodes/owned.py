"""The node groups, materials and images that we generate, and delete when nothing uses them."""

import re
import uuid
import zlib
from collections.abc import Callable, Container
from contextlib import AbstractContextManager, nullcontext
from typing import Any, cast

import bpy
from bpy.types import ID, NodesModifier, NodeTree, Object

from ..blender import curves, jobs, roles
from ..blender.overrides import overridden
from .graph import Graph

# Raise this when a tree or the atlas changes, and files bring theirs up to date as they open.
_EDITION = 6
# Custom properties, which stay in a file whatever Perilune has registered.
_KIND, _STAMP, _SERIAL = "perilune_render", "perilune_stamp", "perilune_serial"

Build = Callable[[Graph], None]


def claim(block: ID, kind: str, source: Any = None) -> None:
    """Mark a data-block as ours, and as made from `source`, which must have a stable `repr`."""
    block[_KIND] = kind
    block[_STAMP] = _stamp(source)
    block[_SERIAL] = uuid.uuid4().hex
    block.use_fake_user = False


def identity(block: ID) -> str:
    """A stable name for a data-block, for use in a `source`. `sweep` may rename our own."""
    return block.get(_SERIAL) or block.name_full


def kind_of(block: ID | None) -> str | None:
    return None if block is None else block.get(_KIND)


def stamp_of(block: ID) -> str:
    """Equal for data-blocks that are made from the same source."""
    return block[_STAMP]


def is_made_from(block: ID, source: Any) -> bool:
    return block.get(_STAMP) == _stamp(source)


def find(blocks: Any, kind: str, source: Any = None) -> Any:
    stamp = _stamp(source)
    alike = (block for block in blocks if block.get(_STAMP) == stamp)
    return next((block for block in alike if kind_of(block) == kind and not block.library), None)


def new_tree(kind: str, tree_type: Any, build: Build, source: Any = None) -> NodeTree:
    # The dot keeps it out of Blender's menus.
    tree: Any = bpy.data.node_groups.new(f".Perilune {kind}", tree_type)
    claim(tree, kind, "unfinished")
    graph = Graph(tree)
    build(graph)
    graph.arrange()
    claim(tree, kind, source)
    return tree


def shared_tree(kind: str, build: Build, source: Any = None) -> NodeTree:
    """A geometry group that is the same for all its users."""
    made = find(bpy.data.node_groups, kind, source)
    return made or new_tree(kind, "GeometryNodeTree", build, source)


def modifier_of(obj: Object, kind: str) -> Any:
    """The object's modifier that runs one of our trees, whatever it has been renamed to."""
    for modifier in obj.modifiers:
        if isinstance(modifier, NodesModifier) and kind_of(modifier.node_group) == kind:
            return modifier
    return None


def tree_of(obj: Object, kind: str) -> Any:
    modifier = modifier_of(obj, kind)
    return modifier and modifier.node_group


def keep_modifier(
    obj: Object,
    kind: str,
    build: Build,
    source: Any,
    *,
    reset: Callable[[NodeTree], None] | None = None,
) -> Any:
    """The object's modifier of this kind, with a tree of its own that is made from `source`.

    With a `reset`, which takes all that is another object's out of a tree, the tree may be a copy
    of one from the same source. That is far quicker than building it.
    """
    modifier = modifier_of(obj, kind)
    if modifier and _is_reusable(modifier.node_group) and is_made_from(modifier.node_group, source):
        return modifier
    if reset and (twin := find(bpy.data.node_groups, kind, source)):
        tree = twin.copy()
        tree.id_properties_clear()
        claim(tree, kind, source)
        reset(tree)
    else:
        tree = new_tree(kind, "GeometryNodeTree", build, source)
    if modifier:
        sweep_later()
    else:
        modifier = cast(Any, obj.modifiers).new(f"Perilune {kind}", "NODES")
        modifier.use_pin_to_last = True
        modifier.show_in_editmode = modifier.show_expanded = modifier.show_group_selector = False
    modifier.node_group = tree
    return modifier


def remove_modifier(obj: Object, kind: str) -> None:
    if modifier := modifier_of(obj, kind):
        obj.modifiers.remove(modifier)


def remove_copied_modifiers(kind: str, owners: Container[Object]) -> None:
    """Take our modifier off any other object that it has been copied or left on."""
    for obj in bpy.data.objects:
        if (
            obj.modifiers
            and obj not in owners
            and roles.may_change(obj)
            and not roles.is_newer(obj)
        ):
            remove_modifier(obj, kind)


def suspended(obj: Object, kind: str) -> AbstractContextManager[None]:
    """The object without one of our modifiers, once the scene has been evaluated in the block."""
    modifier = modifier_of(obj, kind)
    return overridden(modifier, show_viewport=False) if modifier else nullcontext()


def sweep() -> None:
    """Delete what we made and nothing uses any more."""
    data = bpy.data
    kinds = data.node_groups, data.materials, data.images, data.actions
    while unused := [
        block
        for blocks in (*kinds, data.objects, data.meshes, data.lightprobes)
        for block in blocks
        if not block.users and kind_of(block)
    ]:
        data.batch_remove(unused)
    # A replacement takes over the name, so that the numbers do not grow for ever.
    for blocks in (*kinds, data.objects, data.meshes):
        for block in [block for block in blocks if kind_of(block) and block.is_editable]:
            name = re.sub(r"\.\d{3}$", "", block.name)
            if name.startswith(".") and name not in blocks:
                block.name = name


def sweep_later() -> None:
    """`sweep` as a job, because a depsgraph handler must not delete what the update refers to."""
    jobs.request(sweep, "Render", sweep)


def _is_reusable(tree: Any) -> bool:
    """False for a tree that a duplicate shares, or whose drivers read an object that is gone."""
    drivers = curves.drivers(tree)
    return tree.users == 1 and all(curve.driver.variables[0].targets[0].id for curve in drivers)


def _stamp(source: Any) -> str:
    return f"{_EDITION}-{zlib.crc32(repr(source).encode(errors='replace')):x}"
