"""Pictures are float arrays (height, width, channels) of display colours, bottom row first."""

import tempfile
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

EEVEE = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"


def from_image(image):
    return np.asarray(image.convert("RGB"), dtype=np.float32)[::-1] / 255


def save(pixels, path):
    levels = (pixels[::-1, :, :3].clip(0, 1) * 255 + 0.5).astype(np.uint8)
    Image.fromarray(levels).save(path, quality=88)


def render(engine, size, samples=16):
    """A render of the current frame under the Standard view transform."""
    scene = bpy.context.scene
    scene.render.engine = engine
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.dither_intensity = 0
    scene.cycles.samples = scene.eevee.taa_render_samples = samples
    scene.cycles.use_denoising = False
    scene.view_settings.view_transform = "Standard"
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder) / "render.png")
        bpy.ops.render.render(write_still=True)
        with Image.open(scene.render.filepath) as image:
            return from_image(image)


def render_frame(engine, frame):
    """A frame of an animation with the last render's settings, while the scene stays on its own."""
    scene = bpy.context.scene
    scene.render.engine, scene.frame_start, scene.frame_end = engine, frame, frame
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder) / "render")
        bpy.ops.render.render(animation=True)
        with Image.open(scene.render.frame_path(frame=frame)) as image:
            return from_image(image)


def centroid(weights):
    """The pixel position (x, y) of the middle of a mask, with pixel centres at halves."""
    assert weights.any(), "nothing to take the middle of"
    y, x = np.indices(weights.shape) + 0.5
    return np.array([np.average(x, weights=weights), np.average(y, weights=weights)])
