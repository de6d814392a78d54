"""Makes the pictures of docs/mirror.md."""

import math
from itertools import product
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

from bl_ext.user_default.perilune import api
from support import mirrors, scenes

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


def stage(sky: tuple[float, ...]) -> None:
    scenes.reset()
    mirrors.shading(background_type="VIEWPORT", background_color=sky, studio_light="paint.sl")


def box(
    colour: tuple[float, ...], size: tuple[float, ...], x: float, y: float, z: float = 0
) -> None:
    """Standing at a place."""
    scenes.add("cube", colour, size=1, location=(x, y, z + size[2] / 2), scale=size)


def street() -> None:
    stage((0.5, 0.62, 0.85))
    fronts = (0.7, 0.2, 0.1), (0.85, 0.6, 0.25), (0.15, 0.35, 0.45), (0.8, 0.75, 0.65)
    for index in range(10):
        side, y, height = (-1) ** index, index // 2 * 7, 6 + index * 7 % 5
        box(fronts[index * 3 // 2 % 4], (4, 6.9, height), side * 6.5, y)
        for up, along in product(np.arange(1.2, height - 1.5, 2.4), (-2, 0, 2)):
            box((1, 0.9, 0.55), (4.1, 0.9, 1.3), side * 6.5, y + along, up)
        box((0.02, 0.02, 0.02), (0.1, 0.1, 3.2), side * 3.2, y)
        smooth(scenes.add("uv_sphere", (1, 1, 0.9), radius=0.25, location=(side * 3.2, y, 3.4)))
        box((0.25, 0.25, 0.25), (1.7, 6.95, 0.12), side * 3.7, y)
    box((0.8, 0.75, 0.65), (4, 4, 14), 0, 45)
    scenes.add("cone", (0.1, 0.4, 0.35), vertices=4, radius1=3.2, depth=5, location=(0, 45, 16.5))
    for x, y in ((1, -3), (1.5, -1), (1.9, 1.5)):
        smooth(scenes.add("cone", (1, 0.2, 0.02), radius1=0.2, depth=0.7, location=(x, y, 0.35)))
    road = scenes.add("plane", (0.03, 0.03, 0.035), size=120)
    mirrors.add_puddles(road, scale=0.7, dry=0.6, edge=0.04)
    scenes.camera((-0.6, -9, 1.1), (0.2, 0, 0.9), lens=32)
    api.mirror(road, preset="MATERIAL")


def lake() -> None:
    stage((0.55, 0.72, 0.95))
    random = np.random.default_rng(3)
    for x, height in ((-38, 20), (-8, 30), (24, 22), (50, 15)):
        hill = {"vertices": 7, "radius1": 32, "depth": height, "rotation": (0, 0, x)}
        scenes.add("cone", (0.2, 0.25, 0.36), location=(x, 110, height / 2 - 0.1), **hill)
    box((0.12, 0.2, 0.05), (120, 12, 0.4), 0, 42)
    for x, y, height in random.uniform((-30, 37, 3), (30, 46, 7.5), (60, 3)):
        tree = {"vertices": 9, "radius1": height / 4, "depth": height}
        scenes.add("cone", (0.03, 0.2, 0.07), location=(x, y, height / 2 + 0.3), **tree)
    box((0.7, 0.08, 0.04), (2.6, 0.9, 0.35), 1, 5)
    for colour, x, width in (((1, 1, 1), 1.3, 1), ((1, 0.6, 0.1), 0.2, -0.6)):
        mesh = bpy.data.meshes.new("Sail")
        mesh.from_pydata(
            [(0, 0, 0), (1.5 * width, 0, 0), (0, 0, 3 * abs(width) ** 0.3)], [], [(0, 1, 2)]
        )
        sail = scenes.link("Sail", mesh)
        sail.location = 0.7 + x / 20, 5, 0.5
        scenes.paint(sail, colour)
    water = scenes.add("plane", (0.005, 0.03, 0.045), size=300)
    mirrors.add_ripples(water, scale=1.6, height=0.05)
    scenes.camera((0, -9, 1.5), (0, 5, 0.6), lens=40)
    api.mirror(water, preset="MATERIAL")


def dance_studio() -> None:
    stage((0.8, 0.8, 0.78))
    for y in (-2.5, 2.5):
        box((0.75, 0.72, 0.65), (14, 0.1, 4), 0, y * 1.03)
        box((0.3, 0.12, 0.04), (12, 0.05, 0.05), 0, y * 0.92, 1)
        for x in range(-6, 7, 2):
            box((0.05, 0.05, 0.05), (0.03, 0.03, 1), x, y * 0.92)
        glass = scenes.add("plane", location=(0, y, 1.6), rotation=(math.pi / 2, 0, 0))
        glass.scale = 6.5, 1.45, 1
        api.mirror(glass, preset="MIRROR", tint=(0.88, 0.93, 0.92), bounces=5)
    box((0.2, 0.35, 0.45), (0.1, 5.2, 4), -7, 0)
    for x, y, colour in ((0, 0, (0.9, 0.1, 0.25)), (-1.9, 0.9, (0.1, 0.35, 0.9))):
        skin = 0.85, 0.55, 0.4
        smooth(scenes.add("uv_sphere", skin, radius=0.11, location=(x, y, 1.58)))
        smooth(scenes.add("uv_sphere", colour, location=(x, y, 1.18), scale=(0.13, 0.13, 0.3)))
        smooth(scenes.add("cone", colour, radius1=0.45, depth=0.28, location=(x, y, 1)))
        arms = {"major_radius": 0.27, "minor_radius": 0.03, "rotation": (math.pi / 2, 0, 0.6)}
        smooth(scenes.add("torus", skin, location=(x, y, 1.63), **arms))
        for lean in (0, 1.2):
            place = x + 0.45 * math.sin(lean), y, 0.9 - 0.45 * math.cos(lean)
            leg = {"radius1": 0.02, "radius2": 0.07, "depth": 0.9, "rotation": (0, -lean, 0)}
            smooth(scenes.add("cone", skin, location=place, **leg))
    floor = scenes.add("plane", (0.45, 0.22, 0.08))
    floor.scale = 7, 2.55, 1
    scenes.camera((2.6, -2.1, 1.45), (-0.6, 2.5, 0.85), lens=30)
    api.mirror(floor, preset="POLISHED", strength=0.2, bounces=3)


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
materials = []
for build in (street, lake, dance_studio):
    build()
    materials.append(api.capture(size=(560, 480)))
save(np.hstack(materials), "mirror-materials.jpg")
