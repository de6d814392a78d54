"""The modifier that carves craters into a ground, as those who read the ground need to know it."""

from contextlib import AbstractContextManager

from bpy.types import Object

from ...common.nodes import fields, owned

KIND = "Carve"
# How far the modifier has moved each vertex.
OFFSET = fields.vectors("carved")


def is_carved(ground: Object) -> bool:
    return owned.modifier_of(ground, KIND) is not None


def suspended(ground: Object) -> AbstractContextManager[None]:
    """The ground without its carving."""
    return owned.suspended(ground, KIND)
