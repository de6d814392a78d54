"""Makes the picture of docs/labels.md."""

import runpy
from pathlib import Path

import bpy
import numpy as np
from PIL import Image, ImageDraw

from bl_ext.user_default.perilune import api
from support import pictures, rendering, scenes

REPOSITORY = Path(__file__).parents[2]
SIZE = 480, 480
# Pillow's lines are not anti-aliased, so they are drawn larger.
ZOOM = 3
GREY = 0.4, 0.4, 0.4


def labelled(craters: api.CraterSet) -> np.ndarray:
    levels = (api.capture(size=SIZE)[::-1, :, :3] * 255).round().astype(np.uint8)
    image = Image.fromarray(levels).resize([side * ZOOM for side in SIZE], Image.BICUBIC)
    labels, pen = api.labels(craters, size=SIZE, min_pixels=12), ImageDraw.Draw(image)
    is_whole = np.minimum(labels.visible, labels.intact) > 0.95
    for outline, whole in zip(labels.outlines() * ZOOM - 0.5, is_whole, strict=True):
        pen.polygon(outline.ravel().tolist(), outline="#40ff70" if whole else "#ffa030", width=2)
    return pictures.from_image(image.resize(SIZE, Image.LANCZOS))


def from_orbit() -> np.ndarray:
    scenes.reset()
    craters = runpy.run_path(str(REPOSITORY / "examples" / "data_set.py"))["craters"]
    bpy.context.scene.frame_set(5)
    return labelled(craters)


def moon() -> np.ndarray:
    scenes.reset()
    ball = scenes.add("ico_sphere", subdivisions=6)
    ball.data.shade_smooth()
    scenes.paint(ball, GREY)
    scenes.sun((1, -0.7, 0.3))
    scenes.camera((0, -3.3, 0))
    return labelled(api.scatter(ball, count=900, diameter=(0.03, 0.6), wear=0.4, seed=2))


def relief() -> np.ndarray:
    scenes.reset()
    rendering.resolution(*SIZE)
    ground = rendering.hills(size=40, cuts=64, height=0.03)
    scenes.add("cube", (0.7, 0.3, 0.1), location=(1, -9, 0.8), size=1.6)
    scenes.paint(ground, GREY)
    scenes.sun((1, 0.2, 0.5))
    scenes.camera((0, -19, 7), (0, -7, 0), lens=40)
    options = {"relief": True, "viewport_faces": 150_000, "wear": 0.4, "small_depth": 1}
    return labelled(api.scatter(ground, count=700, diameter=(0.4, 6), seed=4, **options))


gap = np.ones((SIZE[1], 4, 3))
row = np.hstack((from_orbit(), gap, moon(), gap, relief()))
pictures.save(row, REPOSITORY / "docs" / "images" / "labels.jpg")
