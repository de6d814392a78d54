"""Makes the pictures of docs/mirror.md."""

import math
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

from bl_ext.user_default.perilune import api
from support import scenes

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def smooth(obj: bpy.types.Object, roughness: float = 0.25) -> bpy.types.Object:
    obj.data.shade_smooth()
    obj.active_material.roughness = roughness
    return obj


def still_life() -> api.Mirror:
    scenes.reset()
    shading = scenes.viewport()[2].shading
    shading.background_type, shading.background_color = "VIEWPORT", (0.012, 0.014, 0.02)
    shading.studio_light, shading.show_object_outline = "studio.sl", False

    cube = scenes.add("cube", (0.8, 0.08, 0.05), size=1.1, location=(-1.9, 0.3, 0.55))
    cube.rotation_euler.z = 0.55
    bevel = cube.modifiers.new("Bevel", "BEVEL")
    bevel.width, bevel.segments, bevel.harden_normals = 0.05, 4, True
    smooth(cube)
    monkey = scenes.add("monkey", (0.95, 0.6, 0.12), location=(-0.1, 0.4, 0.72), size=1.6)
    monkey.rotation_euler = -0.25, 0, 0.25
    monkey.modifiers.new("Smooth", "SUBSURF").levels = 2
    smooth(monkey)
    ring = {"major_radius": 0.62, "minor_radius": 0.16, "major_segments": 72, "minor_segments": 24}
    pose = {"location": (1.9, 0.6, 0.78), "rotation": (math.pi / 2, 0, -0.5)}
    smooth(scenes.add("torus", (0.05, 0.35, 0.85), **ring, **pose))
    ball = {"segments": 48, "ring_count": 24, "radius": 0.28}
    smooth(scenes.add("uv_sphere", (0.9, 0.9, 0.9), location=(-1, -0.9, 0.28), **ball))
    glass = scenes.add("cylinder", (0.1, 0.8, 0.5, 0.35), vertices=64, radius=0.25, depth=0.9)
    glass.location = 1.05, -0.8, 0.451
    smooth(glass).data.set_sharp_from_angle(angle=0.5)

    scenes.camera((0.4, -8, 1.7), (0, 0, 0), lens=45)
    return api.mirror(scenes.add("circle", (0.1, 0.11, 0.14), radius=30, fill_type="NGON"))


def save(pixels: np.ndarray, name: str) -> None:
    image = Image.fromarray((pixels[::-1, :, :3] * 255 + 0.5).astype(np.uint8))
    image.save(IMAGES / name, quality=93, subsampling=0)


mirror = still_life()
save(api.capture(size=(1200, 660)), "mirror.jpg")
finishes = []
for preset, fade in (("MIRROR", 0), ("SATIN", 0), ("POLISHED", 1.5)):
    mirror.settings.preset, mirror.settings.fade_distance = preset, fade
    finishes.append(api.capture(size=(420, 250)))
save(np.hstack(finishes), "mirror-finishes.jpg")
