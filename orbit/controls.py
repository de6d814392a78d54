"""The settings that can be keyed.

Keys and drivers cannot reach a registered property once the add-on is absent. So these values
live in custom properties of the camera, and the settings of the same names are proxies for them.
"""

import math
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from bpy.types import ID, Camera, Object

from ..common.blender import curves

LIMIT = 1e9
# While a zoom drives the focal length, the user's own is in this property of the camera's data.
LENS = "orbit_lens"
LENS_PATH = f'["{LENS}"]'


@dataclass(frozen=True)
class Control:
    label: str
    description: str
    default: float | tuple[float, ...]
    subtype: str
    limits: tuple[float, float] = (-LIMIT, LIMIT)
    soft_limits: tuple[float, float] | None = None
    step: int | None = None

    def options(self) -> dict[str, Any]:
        """The options that the custom property and its registered proxy share."""
        soft_min, soft_max = self.soft_limits or self.limits
        return {
            "description": self.description,
            "default": self.default,
            "subtype": self.subtype,
            "min": self.limits[0],
            "max": self.limits[1],
            "soft_min": soft_min,
            "soft_max": soft_max,
            "step": self.step or (100 if self.subtype == "ANGLE" else 10),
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
    "pan": Control(
        "Pan",
        "Moves the centre along the world's axes on the rig's first frame. "
        "The target carries it from there",
        (0.0,) * 3,
        "TRANSLATION",
    ),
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
    "shake": Control(
        "Shake",
        "Hand-held wobble, as its RMS angle. About 0.3° is a steady hand, and 1° a run",
        0.0,
        "ANGLE",
        (0, math.pi / 4),
        (0, math.radians(5)),
        step=5,
    ),
    "jolt": Control(
        "Impact Jolt",
        "The angle by which the hardest impact jolts the camera. Each crater that appears in the "
        "shot is an impact, and counts by its size and nearness",
        0.0,
        "ANGLE",
        (0, math.pi / 4),
        (0, math.radians(10)),
        step=10,
    ),
}


def data_of(camera: Object) -> Camera:
    return cast(Camera, camera.data)


def key(name: str) -> str:
    return f"orbit_{name}"


def path(name: str) -> str:
    """The data path that keys and drivers use."""
    return f'["{key(name)}"]'


def describe(owner: ID, name: str, **options: Any) -> None:
    """Set the tooltip, limits and default of a custom property."""
    cast(Any, owner.id_properties_ui(name)).update(**options)


def ensure(camera: Object) -> None:
    """Give the camera those of the custom properties that it lacks."""
    for name, control in CONTROLS.items():
        if key(name) not in camera.keys():
            camera[key(name)] = control.default
            describe(camera, key(name), **control.options())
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


def lens_path(data: Camera) -> str:
    """Where on the camera's data the user's focal length is."""
    return LENS_PATH if LENS in data.keys() else "lens"


def lens(data: Camera) -> float:
    return cast(float, data.path_resolve(lens_path(data)))


def set_lens(data: Camera, value: float) -> None:
    if LENS in data.keys():
        data[LENS] = float(value)
        data.update_tag()
    else:
        data.lens = value
