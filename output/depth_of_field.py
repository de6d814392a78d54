"""A camera's depth of field, over the finished picture with its craters and reflections."""

from typing import Any

import gpu
import numpy as np
from bpy.types import Object
from gpu.types import GPUTexture

from ..common.gpu import gpu_data, screen
from ..common.gpu.frame import Frame
from ..common.maths.arrays import Floats
from ..common.maths.screen_bounds import Rectangle
from . import offscreen

# In pixels: a circle of confusion with a smaller radius stays within its pixel.
_SHARP = 0.5
# The greatest radius, as a share of the picture's longer side.
_WIDEST = 1 / 24
_LEAST_SAMPLES, _MOST_SAMPLES = 48, 512


def applied(linear: Floats, frame: Frame, camera: Object) -> Floats:
    """The frame's linear, premultiplied colours, blurred by the depths in its buffer."""
    evaluated: Any = camera.evaluated_get(frame.depsgraph)
    shading, view = frame.space.shading, frame.view
    # X-ray leaves no depth.
    if not evaluated.data.dof.use_dof or (shading.show_xray and shading.xray_alpha < 1):
        return linear
    radii = _circles_of_confusion(frame, evaluated)
    widest = float(np.abs(radii).max())
    # An anamorphic lens, or pixels that are not square, make the circle an ellipse.
    focal = np.diag(view.projection)[:2] * view.size
    stretch = focal[0] / focal[1] / evaluated.data.dof.aperture_ratio
    if widest * max(stretch, 1) < _SHARP:
        return linear
    inputs: gpu_data.Inputs = {
        "colour": gpu_data.texture(linear, "RGBA16F"),
        "radii": gpu_data.texture(radii, "R32F"),
        "reach": widest + 0.5,
        "stretch": stretch,
        "samples": float(np.clip(round(3 * widest**2), _LEAST_SAMPLES, _MOST_SAMPLES)),
    }
    result = GPUTexture(view.size, format="RGBA16F")
    with gpu_data.restored_state(), screen.drawing_into(result) as framebuffer:
        gpu.state.blend_set("NONE")
        screen.cover(Rectangle(-1, -1, 1, 1), "output/depth_of_field", inputs)
        return gpu_data.read_colour(framebuffer, view.size)


def _circles_of_confusion(frame: Frame, camera: Any) -> Floats:
    """Each pixel's vertical radius, by Cycles' thin lens. It is negative in front of the focus."""
    view, data = frame.view, camera.data
    focus = max(_focus_distance(frame, data.dof), 1e-5)
    depths = offscreen.linear_depths(view, _nearest_around(offscreen.read_depth_buffer(frame)))
    aperture = (data.lens * 1e-3 if view.is_perspective else 1) / (
        2 * data.dof.aperture_fstop + 1e-9
    )
    scale = aperture / focus * view.projection[1, 1] * view.size[1] / 2
    radii = scale * (1 - focus / depths if view.is_perspective else depths - focus)
    widest = max(view.size) * _WIDEST
    return radii.clip(-widest, widest)


def _nearest_around(depths: Floats) -> Floats:
    """Anti-aliasing spreads a subject a pixel past its depths. Blurred, that would be a halo."""
    for _ in range(2):
        padded = np.pad(depths, ((1, 1), (0, 0)), mode="edge")
        depths = np.minimum(np.minimum(padded[:-2], padded[2:]), depths).T
    return depths


def _focus_distance(frame: Frame, dof: Any) -> float:
    target = dof.focus_object
    if not target:
        return dof.focus_distance
    bone = target.pose and target.pose.bones.get(dof.focus_subtarget)
    matrix = target.matrix_world @ bone.matrix if bone else target.matrix_world
    return abs(float(frame.view.project(matrix.translation)[0, 2]))
