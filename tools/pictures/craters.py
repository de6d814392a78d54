"""The pictures of docs/craters.md, docs/crater-shading.md and docs/baking.md."""

import sys
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

from bl_ext.user_default.perilune import api
from support import relief, scenes

FOLDER = Path(__file__).parent.parent.parent / "docs" / "images"
SIZE = (960, 540)
REGOLITH = (0.62, 0.6, 0.57)


def save(name: str, *pictures: np.ndarray) -> None:
    """Pictures side by side."""
    pixels = np.hstack([picture[::-1, :, :3] for picture in pictures]).clip(0, 1)
    Image.fromarray((pixels * 255 + 0.5).astype(np.uint8)).save(FOLDER / f"{name}.jpg", quality=84)


def in_space() -> None:
    scenes.reset()
    shading = scenes.viewport()[2].shading
    shading.background_type, shading.background_color = "VIEWPORT", (0, 0, 0)
    shading.show_object_outline = False


def hills() -> bpy.types.Object:
    """Rolling ground, 20 units across."""
    ground = scenes.add("grid", REGOLITH, size=20, x_subdivisions=256, y_subdivisions=256)
    points = np.empty((len(ground.data.vertices), 3))
    ground.data.vertices.foreach_get("co", points.ravel())
    random = np.random.default_rng(4)
    for length in np.geomspace(14, 0.4, 90):
        turn, phase = random.uniform(0, 2 * np.pi, 2)
        along = points[:, :2] @ (np.cos(turn), np.sin(turn))
        points[:, 2] += 0.0016 * length**1.3 * np.sin(along * 2 * np.pi / length + phase)
    ground.data.vertices.foreach_set("co", points.ravel())
    ground.data.shade_smooth()
    return ground


def landscape() -> None:
    in_space()
    craters = api.scatter(hills(), count=600_000, diameter=(0.008, 2.4), seed=4, ambient=0.012)
    craters.add((1.1, -1.9, 0), [0.55])
    scenes.sun((1, 0.25, 0.38))
    for name, eye, target in (
        ("far", (0, -3, 22), (0, 0, 0)),
        ("close", (0.9, -3.3, 2.9), (0.9, -1.95, 0)),
        ("grazing", (0, -7.5, 1.1), (0.4, -2, -0.05)),
    ):
        scenes.camera(eye, target)
        save(f"craters-{name}", api.capture(size=SIZE))


def moon() -> None:
    in_space()
    ball = scenes.add("uv_sphere", REGOLITH, segments=192, ring_count=96)
    ball.data.shade_smooth()
    api.scatter(
        ball, count=70_000, diameter=(0.005, 0.4), seed=2, complex_above=0.075, ambient=0.004
    )
    scenes.sun((1, -0.32, 0.3))
    scenes.camera((0, -5.4, 0))
    save("craters-moon", api.capture(size=SIZE))


def one_crater() -> None:
    """Fresh to worn, a complex crater and a basin; then the two displays."""
    in_space()
    ground, places = scenes.add("plane", REGOLITH, size=20), (-4.9, -3.3, -1.9, -0.5, 0.9, 2.6, 4.8)
    craters = api.craters(ground, complex_above=1.2)
    wear = 0, 0.15, 0.45, 0.7, 0.9, 0.1
    craters.add([(x, 0, 0) for x in places[:-1]], [0.9] * 5 + [1.4], wear=wear)
    basin = api.craters(ground, complex_above=0.1)
    basin.add((places[-1], 0, 0), 1.5)
    scenes.sun((1, 0.3, 0.3))
    scenes.camera((0, -0.01, 9), ortho_scale=12.4)
    save("crater-shading-kinds", api.capture(size=(1240, 260)))
    basin.remove()
    scenes.camera((2.6, -0.01, 2.6), (2.6, 0, 0))
    displays = []
    for craters.settings.display in ("LIT", "N_DOT_L", "N_DOT_H"):
        displays.append(api.capture(size=(320, 320)))
    save("crater-shading-displays", *displays)


def baked_maps() -> None:
    in_space()
    ground = scenes.add("plane", (0.3, 0.28, 0.25))
    api.scatter(ground, count=2500, diameter=(0.015, 0.6), seed=5).add((0.3, -0.2, 0), [0.3])
    colour, normal, height = map(relief.pixels_of, api.bake(ground, size=360)[:3])
    save("baking-maps", colour, normal, (height - height.min()) / np.ptp(height[..., 0]))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for make in (landscape, moon, one_crater, baked_maps):
        if make.__name__ in sys.argv or len(sys.argv) < 2:
            make()
