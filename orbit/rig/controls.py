"""The settings that can be keyed.

Keys and drivers cannot reach a registered property once the add-on is absent. So these values
live in custom properties of the camera, and the settings of the same names only stand for them.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object

from ...common.blender import curves

LIMIT = 1e9


@dataclass(frozen=True)
class Control:
    label: str
    description: str
    default: float | tuple[float, ...]
    subtype: str
    limits: tuple[float, float] = (-LIMIT, LIMIT)
    soft_limits: tuple[float, float] | None = None

    def options(self) -> dict[str, Any]:
        """What a custom property and a registered one are both described by."""
        soft_min, soft_max = self.soft_limits or self.limits
        return {
            "description": self.description,
            "default": self.default,
            "subtype": self.subtype,
            "min": self.limits[0],
            "max": self.limits[1],
            "soft_min": soft_min,
            "soft_max": soft_max,
            "step": 100 if self.subtype == "ANGLE" else 10,
            "precision": 3,
        }


CONTROLS = {
    "distance": Control(
        "Distance", "From the centre to the camera", 10.0, "DISTANCE", (1e-6, LIMIT)
    ),
    "azimuth": Control(
        "Azimuth", "Angle around the centre. At 0 the camera looks along +Y", 0.0, "ANGLE"
    ),
    "elevation": Control(
        "Elevation", "Angle above the centre. It may pass the poles", math.radians(20), "ANGLE"
    ),
    "roll": Control("Roll", "Angle about the line of sight", 0.0, "ANGLE"),
    "pan": Control("Pan", "Moves the centre, in the target's own space", (0.0,) * 3, "TRANSLATION"),
    "off_centre": Control(
        "Off Centre",
        "Where the centre is in the picture, as a share of its width and height from the middle. "
        "The thirds are at ±0.167",
        (0.0, 0.0),
        "XYZ",
        (-0.45, 0.45),
    ),
    "ortho_blend": Control(
        "Orthographic",
        "Goes from perspective to orthographic while the subject keeps its size",
        0.0,
        "FACTOR",
        (0, 1),
    ),
    "dolly_zoom": Control(
        "Dolly Zoom",
        "Multiplies both distance and focal length, so that the subject keeps its size",
        1.0,
        "NONE",
        (0.05, 100),
        (0.25, 8),
    ),
    "target_blend": Control(
        "Blend", "Moves the centre from the target to the second target", 0.0, "FACTOR", (0, 1)
    ),
}


def settings_of(camera: Object) -> Any:
    owner: Any = camera
    return owner.perilune_orbit


def frame_range(camera: Object) -> tuple[int, int]:
    settings = settings_of(camera)
    return settings.frame_start, max(settings.frame_start, settings.frame_end)


def key(name: str) -> str:
    return f"orbit_{name}"


def path(name: str) -> str:
    """The data path that keys and drivers use."""
    return f'["{key(name)}"]'


def ensure(camera: Any) -> None:
    """Give the camera those of the custom properties that it lacks."""
    for name, control in CONTROLS.items():
        if key(name) not in camera:
            camera[key(name)] = control.default
            camera.id_properties_ui(key(name)).update(**control.options())
            camera.property_overridable_library_set(path(name), True)


def read(camera: Object, name: str) -> Any:
    value = camera.get(key(name), CONTROLS[name].default)
    return value if isinstance(value, int | float) else tuple(value)


def write(camera: Object, name: str, value: Any) -> None:
    ensure(camera)
    if isinstance(CONTROLS[name].default, tuple):
        camera[key(name)][:] = [float(item) for item in value]
    else:
        camera[key(name)] = float(value)
    camera.update_tag()


def is_animated(camera: Object, name: str) -> bool:
    return curves.is_animated(camera, path(name))


def unkeyed_values(camera: Object) -> list[float]:
    """The numbers among these settings that no key or driver sets."""
    return [
        value
        for name in CONTROLS
        for index, value in enumerate(np.ravel(read(camera, name)).tolist())
        if not curves.is_animated(camera, path(name), index)
    ]


def in_use(camera: Object, name: str) -> bool:
    return read(camera, name) != CONTROLS[name].default or is_animated(camera, name)
