"""The modifier that layers a mirror's reflection over copies of an object's materials.

The mirror tool builds it. Whatever else reads that object's materials or mesh asks here.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, cast

from bpy.types import Material, Object

from ..blender import jobs
from . import owned

# Saved in files, as the kind of the modifier's node tree.
KIND = "Mirror"
# A custom property of that tree: the numbers that find the flat faces, starting with their plane.
PLANE = "plane"


def suspended(obj: Object) -> AbstractContextManager[None]:
    """Turn the modifier off for the block, so that the object evaluates in its own materials."""
    return owned.suspended(obj, KIND)


def added_to(obj: Object) -> list[Material]:
    """The materials that the modifier adds after the object's own, brought up to date.

    Until another of our modifiers follows it, it replaces the object's own and adds none.
    """
    jobs.hasten(obj, KIND)
    tree = owned.tree_of(obj, KIND)
    nodes = [node for node in tree.nodes if node.type == "SET_MATERIAL"] if tree else []
    return [node.inputs["Material"].default_value for node in nodes]


def plane_of(obj: Object) -> tuple[float, ...]:
    """The normal and the offset of the faces that reflect, in the object's space. Else zeros."""
    tree = owned.tree_of(obj, KIND)  # the Material preset has none
    return tuple(tree[PLANE][:4] if tree else cast(Any, obj).perilune_mirror.plane)


def refresh_later(obj: Object, refresh: Callable[[Object], None]) -> None:
    """Queue the job that copies the materials afresh. `added_to` runs it early if it has to."""
    jobs.request_for(obj, "Render data", refresh, jobs.Need.ALL, name=KIND)
