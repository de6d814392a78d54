"""Lens, clip distances and focus, and where they put the eye."""

from typing import cast

import numpy as np
from bpy.types import Camera, Object, Scene

from ...common.blender import curves
from ...common.blender.rig_paths import reads_rig
from ...common.maths.arrays import Floats
from .. import controls
from ..controls import LENS, LENS_PATH, lens, lens_path
from ..settings import settings_of
from . import solved
from .definition import RigDefinition, apply_drivers, number

# Just short of orthographic, the eye is this many times as far away.
_LONGEST_ZOOM = 200
# The near clip distance, as a share of the distance to the centre.
NEAR = 0.01
# While a zoom drives the camera's type, the user's own is kept in this custom property.
_TYPE = "orbit_type"
_DRIVEN = {"lens", "type", "ortho_scale", "clip_start", "clip_end", "dof.focus_distance"}


def sensor(data: Camera, scene: Scene) -> tuple[float, float]:
    """Width and height, in millimetres, of the part of the sensor that the picture takes."""
    render = scene.render
    aspect = (render.resolution_x * render.pixel_aspect_x) / (
        render.resolution_y * render.pixel_aspect_y
    )
    size = _fitted_sensor(data)
    upright = data.sensor_fit == "VERTICAL" or (data.sensor_fit == "AUTO" and aspect < 1)
    return (size * aspect, size) if upright else (size, size / aspect)


def shift(data: Camera, scene: Scene) -> Floats:
    """The lens shift, as shares of the picture's width and height."""
    return np.array((data.shift_x, data.shift_y)) * _fitted_sensor(data) / sensor(data, scene)


def fit_orthographic(data: Camera, distance: float) -> None:
    """Have a camera that the user made orthographic show what a lens would from this far."""
    if data.type == "ORTHO" and not curves.is_animated(data, "ortho_scale"):
        data.ortho_scale = distance * _fitted_sensor(data) / lens(data)


def eye_offset(definition: RigDefinition, camera: Object, scene: Scene) -> dict[int, str]:
    """Expressions for the eye's place from the centre, along those camera axes that it uses."""
    distance, dolly, ortho = factors(definition, camera)
    offset = {2: distance + dolly + ortho}
    if controls.in_use(camera, "off_centre"):
        data = controls.data_of(camera)
        focal_length = definition.read(data, lens_path(data))
        for index, size in enumerate(sensor(data, scene)):
            place = definition.read(camera, f"{controls.path('off_centre')}[{index}]")
            offset[index] = f"{number(-size)}*{place}*{distance}/{focal_length}"
    return offset


def sync(camera: Object) -> None:
    data = controls.data_of(camera)
    zooms = _zooms(camera)
    definition = RigDefinition()
    distance, dolly, ortho = factors(definition, camera)
    definition.drive("dof.focus_distance", distance + dolly + ortho)
    if settings_of(camera).auto_clip:
        # The orthographic blend moves the eye far back. Clip away all that it backs past.
        definition.drive("clip_start", f"{distance}{dolly}*(1{ortho}-{1 - NEAR})")
        definition.drive("clip_end", f"{distance}{dolly}{ortho}+100*max({distance},1)")
    if zooms or solved.has(camera, "zoom"):
        if LENS not in data.keys():
            _move_lens_to_property(data)
        definition.drive("lens", _focal_length(definition, camera) + dolly + ortho)
    if zooms:
        if _TYPE not in data.keys():
            data[_TYPE] = data.type
        focal_length = _focal_length(definition, camera)
        definition.drive("ortho_scale", f"{distance}*{number(_fitted_sensor(data))}/{focal_length}")
        definition.drive("type", f"{definition.read(camera, controls.path('ortho_blend'))}>=1")
    for curve in curves.keyed(data):  # the user's keys come first
        definition.drivers.pop((curve.data_path, -1), None)
    _apply(data, definition)


def copy_of(data: Camera) -> Camera:
    """A copy of camera data whose keys are its own."""
    copy = cast(Camera, data.copy())
    animation, original = copy.animation_data, data.animation_data
    if animation and original and animation.action and animation.action == original.action:
        animation.action = animation.action.copy()
    return copy


def plain_copy(data: Camera) -> Camera:
    """A copy of a rig's camera data that the rig does not drive."""
    copy = copy_of(data)
    _apply(copy, RigDefinition())
    return copy


def _apply(data: Camera, definition: RigDefinition) -> None:
    def is_ours(path: str) -> bool:
        assert data.animation_data
        curve = data.animation_data.drivers.find(path)
        return path in _DRIVEN and curve is not None and reads_rig(curve)

    apply_drivers(data, definition, is_ours)
    if LENS in data.keys() and ("lens", -1) not in definition.drivers:
        _restore_lens(data)
    if _TYPE in data.keys() and ("type", -1) not in definition.drivers:
        data.type = data.pop(_TYPE)


def _fitted_sensor(data: Camera) -> float:
    return data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width


def _zooms(camera: Object) -> bool:
    return controls.in_use(camera, "ortho_blend") or controls.in_use(camera, "dolly_zoom")


def _focal_length(definition: RigDefinition, camera: Object) -> str:
    """An expression for the user's focal length, as Avoid has changed it."""
    data = controls.data_of(camera)
    focal_length = definition.read(data, lens_path(data))
    if solved.has(camera, "zoom"):
        return f"({focal_length}*{definition.read(camera, solved.ZOOM_PATH)})"
    return focal_length


def factors(definition: RigDefinition, camera: Object) -> tuple[str, str, str]:
    """The distance that sets the subject's size, then the dolly zoom and the orthographic blend.

    All are expressions. The last two are factors to append, and empty while no zoom is in use.
    """
    distance = definition.read(camera, controls.path("distance"))
    if solved.has(camera, "pull"):
        distance += "*" + definition.read(camera, solved.PULL_PATH)
    if not _zooms(camera):
        return distance, "", ""
    dolly, blend = (
        definition.read(camera, controls.path(n)) for n in ("dolly_zoom", "ortho_blend")
    )
    return distance, f"*{dolly}", f"/(1-{1 - 1 / _LONGEST_ZOOM}*clamp({blend}))"


def _move_lens_to_property(data: Camera) -> None:
    data[LENS] = data.lens
    controls.describe(
        data,
        LENS,
        description="Focal length in millimetres, before any zoom",
        min=1,
        max=1e5,
        default=50,
    )
    _move_curves(data, "lens", LENS_PATH)


def _restore_lens(data: Camera) -> None:
    _move_curves(data, LENS_PATH, "lens")
    data.lens = data.pop(LENS)


def _move_curves(data: Camera, old: str, new: str) -> None:
    for curve in curves.every(data):
        if curve.data_path == old:
            curve.data_path = new
