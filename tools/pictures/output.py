"""Makes the pictures of docs/output.md and docs/relief.md."""

from pathlib import Path

import numpy as np

from bl_ext.user_default.perilune import api
from support import pictures, rendering, scenes

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def side_by_side(name: str, *views: np.ndarray) -> None:
    gap = np.ones((len(views[0]), 4, 3))
    row = [part for view in views for part in (gap, view[..., :3])]
    pictures.save(np.hstack(row[1:]), IMAGES / name)


def engines() -> None:
    scenes.reset()
    ground = rendering.hills(size=12, cuts=48, height=0.02)
    rendering.matte(ground, (0.45, 0.42, 0.38))
    api.scatter(ground, count=900, diameter=(0.16, 1.8), seed=3)
    slab = scenes.add("cylinder", radius=1.3, depth=0.5, vertices=96, location=(1.2, -2.4, 0.1))
    rendering.matte(slab, (0.03, 0.04, 0.06))
    api.mirror(slab, strength=0.7, roughness=0.03)
    ring = scenes.add(
        "torus",
        major_radius=0.45,
        minor_radius=0.17,
        location=(1.1, -2, 0.97),
        rotation=(1.5, 0, 0.5),
    )
    ring.data.shade_smooth()
    rendering.matte(ring, (0.9, 0.3, 0.06))
    scenes.sun((1, -0.45, 0.5), 4.5)
    rendering.sky(0.05)
    scenes.camera((0.6, -7.5, 4.6), (0.3, -1.2, 0), lens=48)
    size = 400, 340
    side_by_side(
        "output-engines.jpg",
        api.capture(size=size),
        pictures.render(pictures.EEVEE, size, 24),
        pictures.render("CYCLES", size, 64),
    )


def relief() -> None:
    scenes.reset()
    ground = scenes.add("plane", size=60)
    rendering.matte(ground, (0.45, 0.42, 0.38))
    craters = api.scatter(ground, count=30_000, diameter=(0.12, 9), seed=5, viewport_faces=1000)
    scenes.sun((1, 0.1, 0.22), 6)
    scenes.camera((0, -22, 3.2), (0, -8, 0), lens=35)
    size = 600, 340
    flat = pictures.render("CYCLES", size, 48)
    craters.settings.relief = True
    side_by_side("relief.jpg", flat, pictures.render("CYCLES", size, 48))


engines()
relief()
