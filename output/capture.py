"""The viewport's picture as an array."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from bpy.types import Object

from ..common.blender import arguments, current, jobs
from ..common.blender.view import View, render_size
from ..common.gpu import gpu_data, passes
from ..common.gpu.frame import Frame
from ..common.maths.arrays import Floats
from ..common.maths.colour import linear_to_display
from . import depth_of_field, offscreen

MAX_SIDE = 8192
# Anti-aliasing sums in half precision, which leaves opaque pixels a little short of 1.
_OPAQUE = 0.995


def capture(*, camera: Object | None = None, size: tuple[int, int] | None = None) -> Floats:
    """Solid shading with mirrors and craters and no overlays, with or without a window.

    Returns float32 (height, width, 4): display colours in 0..1, bottom row first. `camera`
    defaults to the scene's, and `size`, as (width, height), to the render size. The shading
    settings are those of the active 3D viewport, else the first one, else Blender's defaults.
    """
    checked_camera(camera)
    checked_size(size)
    jobs.finish(jobs.Need.VIEW)
    with offscreen.scene_drawn(view_of(camera, size)) as frame:
        return finish(frame, checked_camera(camera))


def view_of(camera: Object | None, size: Sequence[int] | None) -> View:
    return View.from_camera(checked_camera(camera), None if size is None else checked_size(size))


def finish(frame: Frame, focused: Object | None, *, is_transparent: bool = False) -> Floats:
    """Draw mirrors and craters, and read the picture: display colours with straight alpha.

    `focused` is the camera whose depth of field counts.
    """
    # A mirror's blending adds to the alpha along its edges.
    before = gpu_data.read_colour(frame.framebuffer, frame.view.size) if is_transparent else None
    for draw_pass in passes.PASSES.values():
        passes.run(draw_pass, frame)
    linear = gpu_data.read_colour(frame.framebuffer, frame.view.size)
    if before is not None:
        linear[..., 3] = before[..., 3]
    if focused:
        linear = depth_of_field.applied(linear, frame, focused)
    if is_transparent:
        linear[..., :3] /= np.maximum(linear[..., 3:], 1e-3)
    pixels = linear_to_display(linear)
    pixels[..., 3] = (linear[..., 3] / _OPAQUE).clip(0, 1) if is_transparent else 1
    return pixels


def checked_camera(camera: Object | None) -> Object:
    if camera is None and current.scene().camera is None:
        raise ValueError("camera is needed, because the scene has none")
    chosen = current.scene().camera if camera is None else camera
    return arguments.existing_object("camera", chosen, "CAMERA")


def checked_size(size: Sequence[int] | None) -> tuple[int, int]:
    size = render_size() if size is None else size
    if not hasattr(size, "__len__") or not all(isinstance(side, Integral) for side in size):
        raise TypeError("size must be (width, height) in whole pixels")
    if len(size) != 2 or not all(1 <= side <= MAX_SIDE for side in size):
        raise ValueError(f"size must be (width, height), each from 1 to {MAX_SIDE}, not {size}")
    return int(size[0]), int(size[1])
