"""What the modifier on a ground leaves on its evaluated mesh, and the ground without it."""

from contextlib import AbstractContextManager
from typing import Any

from bpy.types import Depsgraph, Object

from ...common.nodes import owned

KIND = "Surface"
# In the ground's own space: how far relief has moved each vertex, and the shading normal before.
OFFSET, BARE_NORMAL = "perilune_offset", "perilune_bare_normal"
# The factor on the ground's colour, less 1.
TONE = "perilune_tone"
# The sums of the soil's colours times their cover, and of that cover; and the sun's direction.
SOIL, SOIL_COVER, SUN = "perilune_soil", "perilune_soil_cover", "perilune_towards_sun"
# All that copies of the materials read.
LOOK = TONE, SOIL, SOIL_COVER, SUN
# In the viewport: a checksum of the undiced mesh, and if that deforms, its positions by index.
# They spare us switching the modifier off and on, after which Blender has to dice anew.
BARE_CHECKSUM, BARE_POSITION = "perilune_bare_checksum", "perilune_bare_position"


def suspended(ground: Object) -> AbstractContextManager[None]:
    """The ground without its relief, once the scene has been evaluated in the block."""
    return owned.suspended(ground, KIND)


def is_slow_to_read(ground: Object) -> bool:
    """Whether it has relief, or other modifiers that its craters have to follow."""
    modifier = owned.modifier_of(ground, KIND)
    return bool(modifier and (modifier.show_viewport or len(ground.modifiers) > 1))


def bare_checksum(ground: Object, depsgraph: Depsgraph) -> int | None:
    """None unless the evaluated ground is diced."""
    mesh: Any = ground.evaluated_get(depsgraph).data
    found = None if mesh.is_editmode else mesh.attributes.get(BARE_CHECKSUM)
    return found.data[0].value if found and len(found.data) else None
