"""The pointers between a ground and its sets.

Blender's commands know nothing of children that are not selected, but they do follow pointers. So
Copy, Append and Link bring a ground's sets along, and a duplicate of a ground tells which sets it
lacks. A set's pointer back keeps a deleted ground in the file until we have seen where it went.
"""

from typing import Annotated, Any, cast

import bpy
from bpy.props import CollectionProperty, IntProperty, PointerProperty
from bpy.types import Object, PropertyGroup

from ...common.blender import roles
from ...common.blender.properties import typed


@typed
class CraterSetLink(PropertyGroup):
    object: Annotated[Object | None, PointerProperty(type=Object)]


PROPERTIES = (
    (Object, "perilune_ground", PointerProperty(type=Object, options={"HIDDEN"})),
    (Object, "perilune_sets", CollectionProperty(type=CraterSetLink, options={"HIDDEN"})),
    # Unlike the list, this can be read from all objects in one call.
    (Object, "perilune_set_count", IntProperty(options={"HIDDEN"})),
)


def ground_of(obj: Object) -> Object | None:
    """The ground that a set was last linked to."""
    return cast(Any, obj).perilune_ground


def sets_of(ground: Object) -> list[Object]:
    """The sets that an object points at. A new duplicate points at those of its original."""
    return [link.object for link in cast(Any, ground).perilune_sets if link.object]


def count(ground: Object) -> int:
    """How many pointers an object has, those whose sets have been deleted included."""
    return cast(Any, ground).perilune_set_count


def grounds() -> list[Object]:
    """All the objects that point at sets, or did until those were deleted."""
    return roles.search(bpy.data.objects, "perilune_set_count")


def are_linked(obj: Object, ground: Object) -> bool:
    return ground_of(obj) == ground and (obj in sets_of(ground) or not roles.may_change(ground))


def link(obj: Object, ground: Object) -> None:
    unlink(obj)
    cast(Any, obj).perilune_ground = ground
    point_at(ground, [*(other for other in sets_of(ground) if other != obj), obj])


def unlink(obj: Object) -> None:
    if ground := ground_of(obj):
        obj.property_unset("perilune_ground")
        if obj in (sets := sets_of(ground)):
            point_at(ground, [other for other in sets if other != obj])


def point_at(ground: Any, sets: list[Object]) -> None:
    if not roles.may_change(ground):
        return
    ground.property_unset("perilune_sets")
    ground.property_unset("perilune_set_count")
    for obj in sets:
        ground.perilune_sets.add().object = obj
        ground.perilune_set_count += 1
