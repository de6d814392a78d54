"""A height map of hills that tile, with a set that wraps, and four of it side by side."""

import math
import tempfile
from pathlib import Path

import numpy as np

import scratch_profile
from bl_ext.user_default.perilune import api
from support import elevation, pictures, rendering, scenes

SIZE = 601

scenes.reset()
ground = rendering.hills(size=200, cuts=128, height=0)
for vertex in ground.data.vertices:
    x, y, _ = vertex.co * (math.pi / 100)
    vertex.co.z = 2.5 * math.sin(x + 1) * math.cos(y + 2) + 1.2 * math.sin(2 * y - x)
api.scatter(ground, count=700, diameter=(2.5, 60), wrap=True)
with tempfile.TemporaryDirectory() as folder:
    heights = elevation.heights_in(api.export_heightmap(ground, Path(folder) / "map.png", SIZE))

heights = heights[:0:-1, :-1]
north, east = np.gradient(np.tile(heights, (2, 2)), 200 / (SIZE - 1))
lit = (0.5 - 0.8 * east - 0.3 * north) / np.sqrt(1 + east**2 + north**2)
halved = lit.reshape(SIZE - 1, 2, SIZE - 1, 2).mean(axis=(1, 3))
greys = np.hstack(((heights - heights.min()) / np.ptp(heights), halved)).clip(0, 1)
path = scratch_profile.REPOSITORY / "docs/images/terrain-tiling.jpg"
pictures.save(np.dstack((greys, greys, greys, np.ones_like(greys))), path)
