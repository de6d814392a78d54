"""Makes the picture of docs/rocks.md."""

import numpy as np

import scratch_profile
from bl_ext.user_default.perilune import api
from support import pictures, rendering, scenes

scenes.reset()
ground = scenes.add("plane", size=600)
rendering.matte(ground, (0.2, 0.195, 0.19))
craters = api.scatter(
    ground, count=5000, diameter=(1.5, 80), relief=True, rocks=0.03, viewport_faces=1000
)
eye = craters.surface([(0, 0, 0)])[0] + (0, 0, 1.7)
scenes.camera(eye, np.add(eye, (3, 10, -2.6)), lens=32)
scenes.sun((-1, -0.35, 0.3), 11)
picture = pictures.render("CYCLES", (960, 540), 8)
pictures.save(picture, scratch_profile.REPOSITORY / "docs" / "images" / "rocks.jpg")
