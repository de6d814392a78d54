"""A mirror's settings."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, cast

from bpy.props import (
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Collection, Object, PropertyGroup
from mathutils import Color

from ..common.blender import arguments, roles
from ..common.blender.properties import typed
from ..common.blender.signals import Signal

PRESETS: dict[str, dict[str, float]] = {
    "MIRROR": {"strength": 1.0, "roughness": 0.0, "fresnel": 1.0},
    "POLISHED": {"strength": 0.75, "roughness": 0.1, "fresnel": 1.0},
    "SATIN": {"strength": 0.55, "roughness": 0.3, "fresnel": 1.0},
}
_DEFAULT = PRESETS["POLISHED"]
_PRESET_ITEMS = (
    ("MIRROR", "Mirror", "A perfect mirror", 0),
    ("POLISHED", "Polished Floor", "A clear reflection over the surface's own colour", 1),
    ("SATIN", "Satin", "A faint reflection that soon blurs", 2),
    ("CUSTOM", "Custom", "The settings below", 3),
)


# A setting that renders depend on was edited. render/part.py connects the receiver.
changed = Signal()


def _get_preset(settings: "MirrorSettings") -> int:
    for number, values in enumerate(PRESETS.values()):
        if all(math.isclose(getattr(settings, k), v, abs_tol=1e-6) for k, v in values.items()):
            return number
    return len(PRESETS)


def _set_preset(settings: "MirrorSettings", number: int) -> None:
    if roles.role_of(cast(Object, settings.id_data)):
        arguments.assign(settings, PRESETS.get(_PRESET_ITEMS[number][0], {}))


_update = arguments.on_update(changed)


def _factor(name: str, description: str) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        default=_DEFAULT[name.lower()],
        min=0,
        max=1,
        subtype="FACTOR",
        update=_update,
    )


@typed
class MirrorSettings(PropertyGroup):
    preset: Annotated[
        str,
        EnumProperty(
            name="Preset",
            description="A finish to start from. It sets Strength, Roughness and Fresnel",
            items=_PRESET_ITEMS,
            get=_get_preset,
            set=_set_preset,
            options=set(),
            update=_update,
        ),
    ]
    strength: Annotated[
        float, _factor("Strength", "How much of the surface's colour the reflection replaces")
    ]
    roughness: Annotated[
        float, _factor("Roughness", "Blur, which grows with an object's distance from the surface")
    ]
    fresnel: Annotated[
        float, _factor("Fresnel", "How much stronger the reflection gets at grazing angles")
    ]
    tint: Annotated[
        Color,
        FloatVectorProperty(
            name="Tint",
            description="Colour that the reflection is multiplied by",
            default=(1, 1, 1),
            min=0,
            max=1,
            subtype="COLOR",
            update=_update,
        ),
    ]
    fade_distance: Annotated[
        float,
        FloatProperty(
            name="Fade",
            description=(
                "Distance from the surface at which a reflection has faded out. 0 is no fade"
            ),
            min=0,
            soft_max=100,
            subtype="DISTANCE",
            update=_update,
        ),
    ]
    include: Annotated[
        Collection | None,
        PointerProperty(
            name="Only",
            description="Reflect only the objects in this collection and its children",
            type=Collection,
            update=_update,
        ),
    ]
    exclude: Annotated[
        Collection | None,
        PointerProperty(
            name="Leave Out",
            description="Do not reflect the objects in this collection and its children",
            type=Collection,
            update=_update,
        ),
    ]
    resolution: Annotated[
        float,
        FloatProperty(
            name="Resolution",
            description="Pixels of the reflection for each pixel of the viewport, along one side",
            default=1,
            min=0.1,
            max=2,
            subtype="FACTOR",
            options=set(),
        ),
    ]
    # The boolean face attribute that marks the chosen faces, if any were chosen.
    face_attribute: Annotated[str, StringProperty(options={"HIDDEN"})]
    # The direction that decides between flat parts of one size. See facing.py.
    facing: Annotated[Sequence[float], FloatVectorProperty(default=(0, 0, 1), options={"HIDDEN"})]
    # The face that it is tied to (from 1, negated for its back), and the face count.
    facing_face: Annotated[Sequence[int], IntVectorProperty(size=2, options={"HIDDEN"})]


def settings_of(obj: Object) -> MirrorSettings:
    return cast(Any, obj).perilune_mirror
