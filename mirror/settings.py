"""A mirror's settings."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, cast

from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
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
    "POLISHED": {"strength": 0.4, "roughness": 0.1, "fresnel": 1.0},
    "SATIN": {"strength": 0.3, "roughness": 0.3, "fresnel": 1.0},
}
# What a script gets for the values that it leaves out, when it gives others and no preset.
_DEFAULT = {"strength": 0.75, "roughness": 0.1, "fresnel": 1.0}
# The settings of the finish that is layered over the material. The Material preset uses none.
FINISH = ("strength", "roughness", "fresnel", "tint", "fade_distance")
PRESET_ITEMS = (
    ("MATERIAL", "Material", "The finish of the object's own material, which renders as it is", 4),
    ("MIRROR", "Mirror", "A perfect mirror", 0),
    ("POLISHED", "Polished Floor", "A clear reflection over the surface's own colour", 1),
    ("SATIN", "Satin", "A faint reflection that soon blurs", 2),
    ("CUSTOM", "Custom", "The settings below", 3),
)
_PRESET_NUMBERS = {item[0]: item[3] for item in PRESET_ITEMS}


# A setting that renders depend on was edited. render/part.py connects the receiver.
changed = Signal()
# Only or Leave Out was, likewise.
collections_changed = Signal()


def preset_values(name: str) -> dict[str, Any]:
    return {"use_material": name == "MATERIAL", **PRESETS.get(name, {})}


def _get_preset(settings: "MirrorSettings") -> int:
    if settings.use_material:
        return _PRESET_NUMBERS["MATERIAL"]
    for name, values in PRESETS.items():
        if all(math.isclose(getattr(settings, k), v, abs_tol=1e-6) for k, v in values.items()):
            return _PRESET_NUMBERS[name]
    return _PRESET_NUMBERS["CUSTOM"]


def _set_preset(settings: "MirrorSettings", number: int) -> None:
    if roles.role_of(cast(Object, settings.id_data)):
        name = next(name for name, its in _PRESET_NUMBERS.items() if its == number)
        arguments.assign(settings, preset_values(name))


def _finish_changed(obj: Object) -> None:
    """Whoever sets a value of the layered finish wants to see it."""
    if settings_of(obj).use_material:
        settings_of(obj).use_material = False
    changed(obj)


_update = arguments.on_update(changed)
_update_finish = arguments.on_update(_finish_changed)


def _factor(name: str, description: str) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        default=_DEFAULT[name.lower()],
        min=0,
        max=1,
        subtype="FACTOR",
        update=_update_finish,
    )


@typed
class MirrorSettings(PropertyGroup):
    preset: Annotated[
        str,
        EnumProperty(
            name="Preset",
            description="The material's own finish, or one to lay over it",
            items=PRESET_ITEMS,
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
            update=_update_finish,
        ),
    ]
    fade_distance: Annotated[
        float,
        FloatProperty(
            name="Fade",
            description=("Height at which a reflection has faded into the surface. 0 is no fade"),
            min=0,
            soft_max=100,
            subtype="DISTANCE",
            update=_update_finish,
        ),
    ]
    include: Annotated[
        Collection | None,
        PointerProperty(
            name="Only",
            description="Reflect only this collection. The rest loses Glossy ray visibility",
            type=Collection,
            update=arguments.on_update(collections_changed),
        ),
    ]
    exclude: Annotated[
        Collection | None,
        PointerProperty(
            name="Leave Out",
            description="Do not reflect this collection. Turns off its Glossy ray visibility",
            type=Collection,
            update=arguments.on_update(collections_changed),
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
    bounces: Annotated[
        int,
        IntProperty(
            name="Bounces",
            description="How many reflections in a row are drawn where mirrors see each other",
            default=2,
            min=1,
            max=8,
            options=set(),
        ),
    ]
    # Whether the preset is Material.
    use_material: Annotated[bool, BoolProperty(options={"HIDDEN"})]
    # The normal and the offset of the flat part in the object's space, as renders last saw it.
    plane: Annotated[Sequence[float], FloatVectorProperty(size=4, options={"HIDDEN"})]
    # The boolean face attribute that marks the chosen faces, if any were chosen.
    face_attribute: Annotated[str, StringProperty(options={"HIDDEN"})]
    # The direction that decides between flat parts of one size. See facing.py.
    facing: Annotated[Sequence[float], FloatVectorProperty(default=(0, 0, 1), options={"HIDDEN"})]
    # The face that it is tied to (from 1, negated for its back), and the face count.
    facing_face: Annotated[Sequence[int], IntVectorProperty(size=2, options={"HIDDEN"})]


def settings_of(obj: Object) -> MirrorSettings:
    return cast(Any, obj).perilune_mirror
