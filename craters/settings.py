"""The settings of a crater set."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, cast

import numpy as np
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Image, Object, PropertyGroup

from ..common.blender.arguments import assign, on_update
from ..common.blender.properties import typed
from . import signals
from .look_settings import LookSettings
from .model.billboard import mean_scale
from .model.crater_arrays import MAX_CRATERS
from .render_settings import CraterRenderSettings
from .rock_settings import RockSettings

LEAST_DIAMETER, GREATEST_DIAMETER = 1e-9, 1e12

# Craters are scattered when a setting is changed, not when the frame is: none can be animated.
_LIVE: dict[str, Any] = {"update": on_update(signals.scatter_changed), "options": set()}


def _selects_amount(amount: str) -> dict[str, Any]:
    """The options of a setting that switches Amount to itself when it is changed."""

    def choose(obj: Object) -> None:
        assign(settings_of(obj), {"amount": amount})
        signals.scatter_changed(obj)

    return _LIVE | {"update": on_update(choose)}


def _scale(settings: "CraterSettings") -> float:
    obj = owner_of(settings)
    return mean_scale(np.array((obj.parent or obj).matrix_world)) or 1.0


def _get_diameter(settings: "CraterSettings") -> list[float]:
    return [diameter * _scale(settings) for diameter in settings.local_diameter]


def _set_diameter(settings: "CraterSettings", diameters: Sequence[float]) -> None:
    settings.local_diameter = [diameter / _scale(settings) for diameter in diameters]


@typed
class CraterSettings(LookSettings, CraterRenderSettings, RockSettings, PropertyGroup):
    amount: Annotated[
        str,
        EnumProperty(
            name="Amount",
            description="What decides the number of craters",
            items=(
                ("COUNT", "Count", "A number of craters", 0),
                ("DENSITY", "Density", "A number of craters per unit of area", 1),
                ("AGE", "Age", "The number and sizes of craters on lunar ground of an age", 2),
            ),
            **_LIVE,
        ),
    ]
    count: Annotated[
        int,
        IntProperty(
            name="Count",
            description="Number of craters to scatter. Raising it keeps those already there",
            min=0,
            max=MAX_CRATERS,
            soft_max=200_000,
            **_selects_amount("COUNT"),
        ),
    ]
    density: Annotated[
        float,
        FloatProperty(
            name="Density",
            description="Craters per square Blender unit, before masks thin them out",
            default=1,
            min=0,
            precision=4,
            **_selects_amount("DENSITY"),
        ),
    ]
    age: Annotated[
        float,
        FloatProperty(
            name="Age (Ga)",
            description="Age of the surface in billions of years. Lunar maria are 3 to 3.8",
            default=3.5,
            min=1e-6,
            max=4.6,
            soft_min=0.01,
            precision=3,
            **_selects_amount("AGE"),
        ),
    ]
    # Of a ground's sets, the panel shows the one in which this is highest.
    chosen: Annotated[int, IntProperty(options={"HIDDEN"})]
    # Kept in the ground's space, so that it stays true when the ground is scaled.
    local_diameter: Annotated[
        Sequence[float],
        FloatVectorProperty(size=2, default=(0.01, 0.3), min=1e-30, options={"HIDDEN"}),
    ]
    diameter: Annotated[
        Sequence[float],
        FloatVectorProperty(
            name="Diameter",
            description="The least and the greatest diameter of scattered craters",
            size=2,
            default=(0.01, 0.3),
            min=LEAST_DIAMETER,
            max=GREATEST_DIAMETER,
            soft_min=1e-4,
            precision=3,
            unit="LENGTH",
            get=_get_diameter,
            set=_set_diameter,
            **_LIVE,
        ),
    ]
    exponent: Annotated[
        float,
        FloatProperty(
            name="Exponent",
            description=(
                "How fast craters get rarer with size. At 2, twice as large is 4 times as rare"
            ),
            default=2,
            min=0.01,
            max=10,
            soft_min=0.5,
            soft_max=4,
            **_LIVE,
        ),
    ]
    seed: Annotated[
        int, IntProperty(name="Seed", description="Each seed gives other craters", min=0, **_LIVE)
    ]
    wear: Annotated[
        float,
        FloatProperty(
            name="Wear",
            description="How worn the scattered craters are on average. Older ones are more worn",
            default=0.55,
            min=0,
            max=1,
            subtype="FACTOR",
            **_LIVE,
        ),
    ]
    wrap: Annotated[
        bool,
        BoolProperty(
            name="Wrap",
            description=(
                "Continue craters across the ground's edges along its own X and Y axes, "
                "so that height maps and bakes tile"
            ),
            **_LIVE,
        ),
    ]
    no_overlap: Annotated[
        bool,
        BoolProperty(
            name="No Overlap",
            description="Leave out each crater that would overlap an older one or a placed one",
            **_LIVE,
        ),
    ]
    spacing: Annotated[
        float,
        FloatProperty(
            name="Spacing",
            description=(
                "The room that each crater keeps, in its own diameters. At 1, rims may touch"
            ),
            default=1,
            min=0.01,
            max=100,
            soft_min=0.5,
            soft_max=4,
            **_LIVE,
        ),
    ]
    vertex_group: Annotated[
        str,
        StringProperty(
            name="Vertex Group",
            description="A vertex group of the ground, whose weight is the chance of a crater",
            **_LIVE,
        ),
    ]
    invert_group: Annotated[
        bool,
        BoolProperty(
            name="Invert", description="Scatter outside the vertex group instead", **_LIVE
        ),
    ]
    density_map: Annotated[
        Image | None,
        PointerProperty(
            name="Image",
            description=(
                "An image on the ground's UV map, whose brightness is the chance of a crater"
            ),
            type=Image,
            **_LIVE,
        ),
    ]
    slope: Annotated[
        Sequence[float],
        FloatVectorProperty(
            name="Slope",
            description="The least and the greatest slope that carries craters. A wall's is 90°",
            size=2,
            default=(0, math.pi),
            min=0,
            max=math.pi,
            step=100,
            precision=1,
            unit="ROTATION",
            **_LIVE,
        ),
    ]
    camera: Annotated[
        Object | None,
        PointerProperty(
            name="Camera",
            description="Spend the craters where this camera sees them, finest near its path",
            type=Object,
            poll=lambda _, obj: obj.type == "CAMERA",
            **_LIVE,
        ),
    ]
    detail: Annotated[
        float,
        FloatProperty(
            name="Detail",
            description="The angle that the smallest crater spans, seen from the camera's path",
            default=math.radians(0.2),
            min=1e-5,
            max=1,
            soft_max=math.radians(5),
            step=1,
            precision=3,
            subtype="ANGLE",
            **_LIVE,
        ),
    ]


def settings_of(obj: Object) -> CraterSettings:
    return cast(Any, obj).perilune_craters


def owner_of(settings: CraterSettings) -> Object:
    return cast(Object, settings.id_data)
