"""The settings of a crater set that decide how it looks."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    PointerProperty,
)
from bpy.types import Image, Object

from ..common.blender import arguments
from ..common.blender.properties import typed
from . import signals

_sync = arguments.on_update(signals.appearance_changed)

# The numbers are saved in files.
CONVENTIONS = (
    ("OPENGL", "OpenGL", "Green is +V, as in Blender, Unity, Godot and glTF", 0),
    ("DIRECTX", "DirectX", "Green is −V, as in Unreal", 1),
)
_DISPLAYS = (
    ("LIT", "Lit", "Shade the ground with its craters", 0),
    ("N_DOT_L", "N·L", "Show the cosine between the normal and the light, in grey", 1),
    ("N_DOT_H", "N·H", "Show the cosine between the normal and the half vector, in grey", 2),
)
_REFLECTANCES = (
    ("MATERIAL", "Material", "The ground reflects as its own material does", 0),
    ("LUNAR", "Lunar", "Dust that throws the sun's light back, so a full Moon is a flat disc", 1),
)
# The regolith repeats after this many widths of its ground. Its longest waves are a tenth of one.
_REGOLITH_PERIOD = 2.8


def fit_regolith(obj: Any) -> None:
    """Size a set's regolith to its ground, once, so that edits of the ground leave it be."""
    settings = obj.perilune_craters
    if obj.parent and not settings.local_regolith_period:
        sides = np.ptp(np.array(obj.parent.bound_box), axis=0)
        settings.local_regolith_period = sides.max() * _REGOLITH_PERIOD


def _roughen(obj: Object) -> None:
    fit_regolith(obj)
    signals.appearance_changed(obj)


def _is_lamp(_settings: object, obj: Object) -> bool:
    return obj.type == "LIGHT"


@typed
class LookSettings:
    """Mixed into the crater set's property group."""

    depth: Annotated[
        float,
        FloatProperty(
            name="Depth",
            description=(
                "Factor on the relief. At 1 a large fresh crater is a fifth as deep as it is wide"
            ),
            default=1,
            min=0,
            max=10,
            soft_max=2,
            update=_sync,
        ),
    ]
    small_depth: Annotated[
        float,
        FloatProperty(
            name="Small Depth",
            description=(
                "How deep small craters are for their size, beside large ones. On the Moon it is "
                "0.56 below 30 m, and 1 from 500 m. Those sizes grow with Peaks Above"
            ),
            default=1,
            min=0.01,
            max=1,
            subtype="FACTOR",
            update=_sync,
            options=set(),
        ),
    ]
    regolith: Annotated[
        float,
        FloatProperty(
            name="Regolith",
            description="Roughness and mottling between the craters, at every scale",
            min=0,
            max=10,
            soft_max=2,
            update=arguments.on_update(_roughen),
            options=set(),
        ),
    ]
    local_regolith_period: Annotated[float, FloatProperty(min=0, options={"HIDDEN"})]
    reflectance: Annotated[
        str,
        EnumProperty(
            name="Reflectance",
            description="How the ground's brightness depends on the angles of the sun and the eye",
            items=_REFLECTANCES,
            update=_sync,
            options=set(),
        ),
    ]
    soil: Annotated[
        float,
        FloatProperty(
            name="Soil",
            description="How much of the ground's colour fresh craters and decals cover with soil",
            min=0,
            max=1,
            subtype="FACTOR",
            update=_sync,
            options=set(),
        ),
    ]
    soil_colour: Annotated[
        Sequence[float],
        FloatVectorProperty(
            name="Soil Color",
            description="The colour that fresh craters and decals expose",
            size=3,
            default=(0.13, 0.085, 0.05),
            min=0,
            max=1,
            subtype="COLOR",
            update=_sync,
            options=set(),
        ),
    ]
    rays: Annotated[
        float,
        FloatProperty(
            name="Rays",
            description="How bright the rays and walls of fresh craters are",
            default=1,
            min=0,
            max=4,
            soft_max=2,
            update=_sync,
        ),
    ]
    complex_above: Annotated[
        float,
        FloatProperty(
            name="Peaks Above",
            description=(
                "Craters of at least this diameter have a flat floor, terraces and a central peak. "
                "On the Moon that is 15 km"
            ),
            default=15_000,
            min=1e-6,
            max=1e12,
            subtype="DISTANCE",
            update=_sync,
        ),
    ]

    light: Annotated[
        Object | None,
        PointerProperty(
            name="Light",
            description=(
                "The lamp that lights the craters in the viewport. If empty: the scene's sun, "
                "else another lamp, else the viewport's key light"
            ),
            type=Object,
            poll=_is_lamp,
            update=_sync,
        ),
    ]
    relight: Annotated[
        bool,
        BoolProperty(
            name="Relight Ground",
            description="In Solid shading, light the whole ground with the craters' light",
            default=True,
        ),
    ]
    shadows: Annotated[
        bool,
        BoolProperty(
            name="Shadows",
            description=(
                "Let rims, hills and objects cast shadows in Solid shading, and rims in renders "
                "without Relief"
            ),
            default=True,
            update=_sync,
        ),
    ]
    ambient: Annotated[
        float,
        FloatProperty(
            name="Ambient",
            description="How much light reaches the shade in the viewport",
            default=0.03,
            min=0,
            max=1,
            subtype="FACTOR",
        ),
    ]
    specular: Annotated[
        float,
        FloatProperty(
            name="Specular",
            description="Strength of the highlight in the viewport",
            default=0.04,
            min=0,
            max=1,
            subtype="FACTOR",
        ),
    ]
    display: Annotated[
        str,
        EnumProperty(
            name="Display",
            description="What the viewport shows on the ground",
            items=_DISPLAYS,
        ),
    ]

    normal_map: Annotated[
        Image | None,
        PointerProperty(
            name="Normal Map",
            description=(
                "A tangent-space normal map that spans the diameter, in place of the crater"
            ),
            type=Image,
            update=_sync,
        ),
    ]
    mask: Annotated[
        Image | None,
        PointerProperty(
            name="Mask",
            description=(
                "An image that spans the diameter and is white where the decal is. "
                "If empty: the normal map's alpha"
            ),
            type=Image,
            update=_sync,
        ),
    ]
    colour_map: Annotated[
        Image | None,
        PointerProperty(
            name="Color Map",
            description="An image that spans the diameter, and replaces the ground's colour",
            type=Image,
            update=_sync,
        ),
    ]
    convention: Annotated[
        str,
        EnumProperty(
            name="Convention",
            description="Which way the normal map's green points",
            items=CONVENTIONS,
            update=_sync,
        ),
    ]
    aspect: Annotated[
        float,
        FloatProperty(
            name="Aspect",
            description=("Width of the decal over its height. The longer side spans the diameter"),
            default=1,
            min=0.01,
            max=100,
            soft_min=0.25,
            soft_max=4,
            update=_sync,
        ),
    ]
    stain: Annotated[
        float,
        FloatProperty(
            name="Stain",
            description="How much the ground darkens under the mask, as under a scorch mark",
            min=0,
            max=1,
            subtype="FACTOR",
            update=_sync,
        ),
    ]
