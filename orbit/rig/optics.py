"""Lens, clip distances and focus, and where they put the eye."""

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...common.blender import curves
from ...common.blender.rig_paths import reads_rig
from ...common.maths.arrays import Floats
from . import controls, solved
from .definition import Circuit, apply_drivers, number

# While a zoom drives the camera's focal length, the user's own lives in this custom property.
_LENS = "orbit_lens"
_TYPE = "orbit_type"  # and the type that the camera had
_LENS_PATH = f'["{_LENS}"]'
# Just short of orthographic, the eye is this many times as far away.
_LONGEST_ZOOM = 200
# The near clip distance, as a share of the distance to the centre.
NEAR = 0.01
_DRIVEN = {"lens", "type", "ortho_scale", "clip_start", "clip_end", "dof.focus_distance"}


def lens_path(data: Any) -> str:
    """Where on the camera's data the user's focal length is."""
    return _LENS_PATH if _LENS in data else "lens"


def lens(data: Any) -> float:
    return data.path_resolve(lens_path(data))


def set_lens(data: Any, value: float) -> None:
    if _LENS in data:
        data[_LENS] = float(value)
        data.update_tag()
    else:
        data.lens = value


def sensor(data: Any, scene: Scene) -> tuple[float, float]:
    """Width and height, in millimetres, of the part of the sensor that the picture takes."""
    render = scene.render
    aspect = (render.resolution_x * render.pixel_aspect_x) / (
        render.resolution_y * render.pixel_aspect_y
    )
    size = _fitted_sensor(data)
    upright = data.sensor_fit == "VERTICAL" or (data.sensor_fit == "AUTO" and aspect < 1)
    return (size * aspect, size) if upright else (size, size / aspect)


def shift(data: Any, scene: Scene) -> Floats:
    """The lens shift, as shares of the picture's width and height."""
    return np.array((data.shift_x, data.shift_y)) * _fitted_sensor(data) / sensor(data, scene)


def fit_orthographic(data: Any, distance: float) -> None:
    """Have a camera that the user made orthographic show what a lens would from this far."""
    if data.type == "ORTHO" and not curves.is_animated(data, "ortho_scale"):
        data.ortho_scale = distance * _fitted_sensor(data) / lens(data)


def eye_offset(circuit: Circuit, camera: Object, scene: Scene) -> dict[int, str]:
    """Expressions for the eye's place from the centre, along those camera axes that it uses."""
    reach, dolly, flatten = _factors(circuit, camera)
    offset = {2: reach + dolly + flatten}
    if controls.in_use(camera, "off_centre"):
        data: Any = camera.data
        focal_length = circuit.read(data, lens_path(data))
        for index, size in enumerate(sensor(data, scene)):
            place = circuit.read(camera, f"{controls.path('off_centre')}[{index}]")
            offset[index] = f"{number(-size)}*{place}*{reach}/{focal_length}"
    return offset


def wire(camera: Object) -> None:
    data: Any = camera.data
    zooms = _zooms(camera)
    circuit = Circuit()
    reach, dolly, flatten = _factors(circuit, camera)
    circuit.drive("dof.focus_distance", reach + dolly + flatten)
    if controls.settings_of(camera).auto_clip:
        # What lies behind the eye's usual place stays out of an orthographic picture.
        circuit.drive("clip_start", f"{reach}{dolly}*(1{flatten}-{1 - NEAR})")
        circuit.drive("clip_end", f"{reach}{dolly}{flatten}+100*max({reach},1)")
    if zooms:
        if _LENS not in data:
            _take_lens(data)
        focal_length = circuit.read(data, _LENS_PATH)
        circuit.drive("lens", focal_length + dolly + flatten)
        circuit.drive("ortho_scale", f"{reach}*{number(_fitted_sensor(data))}/{focal_length}")
        circuit.drive("type", f"{circuit.read(camera, controls.path('ortho_blend'))}>=1")
    for curve in curves.keyed(data):  # the user's keys come first
        circuit.drivers.pop((curve.data_path, -1), None)
    _apply(data, circuit)


def copy_of(data: Any) -> Any:
    """A copy of camera data whose keys are its own."""
    copy = data.copy()
    animation = copy.animation_data
    if animation and animation.action and animation.action == data.animation_data.action:
        animation.action = animation.action.copy()
    return copy


def plain_copy(data: Any) -> Any:
    """A copy of a rig's camera data that the rig does not drive."""
    copy = copy_of(data)
    _apply(copy, Circuit())
    return copy


def _apply(data: Any, circuit: Circuit) -> None:
    def is_ours(path: str) -> bool:
        return path in _DRIVEN and reads_rig(data.animation_data.drivers.find(path))

    apply_drivers(data, circuit, is_ours)
    if _LENS in data and ("lens", -1) not in circuit.drivers:
        _return_lens(data)


def _fitted_sensor(data: Any) -> float:
    return data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width


def _zooms(camera: Object) -> bool:
    return controls.in_use(camera, "ortho_blend") or controls.in_use(camera, "dolly_zoom")


def _factors(circuit: Circuit, camera: Object) -> tuple[str, str, str]:
    """The distance that sets the subject's size, and the two zooms as suffixes to it."""
    reach = circuit.read(camera, controls.path("distance"))
    if solved.has(camera, "pull"):
        reach += "*" + circuit.read(camera, solved.PULL_PATH)
    if not _zooms(camera):
        return reach, "", ""
    dolly, blend = (circuit.read(camera, controls.path(n)) for n in ("dolly_zoom", "ortho_blend"))
    return reach, f"*{dolly}", f"/(1-{1 - 1 / _LONGEST_ZOOM}*clamp({blend}))"


def _take_lens(data: Any) -> None:
    data[_LENS], data[_TYPE] = data.lens, data.type
    data.id_properties_ui(_LENS).update(
        description="Focal length in millimetres, before any zoom", min=1, max=1e5, default=50
    )
    _move_curves(data, "lens", _LENS_PATH)


def _return_lens(data: Any) -> None:
    _move_curves(data, _LENS_PATH, "lens")
    data.type, data.lens = data.pop(_TYPE, "PERSP"), data.pop(_LENS)


def _move_curves(data: Any, old: str, new: str) -> None:
    for curve in curves.every(data):
        if curve.data_path == old:
            curve.data_path = new
