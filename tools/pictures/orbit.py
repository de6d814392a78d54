"""The pictures of docs/orbit.md."""

import math
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object
from PIL import Image, ImageDraw, ImageFont

from bl_ext.user_default.perilune import api
from support import orbits, scenes

FOLDER = Path(__file__).parent.parent.parent / "docs" / "images"
TILE = (400, 225)
GOLD, STONE, BLUE = (0.9, 0.45, 0.08), (0.62, 0.6, 0.56), (0.1, 0.35, 0.9)
FONT = ImageFont.load_default(30)


def stage() -> Object:
    """A golden monkey over a chequered floor."""
    scenes.reset()
    shading = scenes.viewport()[2].shading
    shading.background_type, shading.background_color = "VIEWPORT", (0.02, 0.025, 0.04)
    shading.show_object_outline = False
    floor = scenes.add("grid", (0.2, 0.21, 0.24), size=80, x_subdivisions=40, y_subdivisions=40)
    scenes.paint(floor, (0.3, 0.31, 0.34))
    for face in floor.data.polygons:
        face.material_index = (face.index + face.index // 40) % 2
    monkey = scenes.add("monkey", GOLD, location=(0, 0, 1.2))
    monkey.modifiers.new("Smooth", "SUBSURF").levels = 2
    monkey.data.shade_smooth()
    return monkey


def colonnade(count: int) -> bpy.types.Collection:
    ring = orbits.pillars(count, ring=6.5, radius=0.45)
    for pillar in ring.objects:
        scenes.paint(pillar, STONE)
        pillar.data.shade_smooth()
        pillar.data.set_sharp_from_angle(angle=0.6)
    return ring


def picture(label: str, size: tuple[int, int] = TILE, paths: tuple = ()) -> Image.Image:
    """What the camera sees, with a caption and with (points, colour) paths drawn over it."""
    doubled = 2 * size[0], 2 * size[1]
    pixels = api.capture(size=doubled)[::-1, :, :3]
    image = Image.fromarray((pixels * 255 + 0.5).astype(np.uint8))
    pen = ImageDraw.Draw(image)
    view = api.View.from_camera(bpy.context.scene.camera, doubled)
    for points, colour in paths:
        xy = (view.project(points)[:, :2] * (1, -1) + (0, 1)) * doubled
        pen.line([tuple(point) for point in xy], colour, width=6, joint="curve")
    pen.text((18, 12), label, "white", FONT, stroke_width=3, stroke_fill="black")
    return image.resize(size, Image.Resampling.LANCZOS)


def save(name: str, *rows: list[Image.Image]) -> None:
    sheet = np.vstack([np.hstack([np.asarray(image) for image in row]) for row in rows])
    Image.fromarray(sheet).save(FOLDER / f"orbit-{name}.jpg", quality=88)


def eyes(rig: api.Rig) -> np.ndarray:
    frames = np.arange(1, rig.settings.frame_end + 1.1, 0.5)
    return orbits.poses(rig.camera, frames)[:, :3, 3]


def avoidance() -> None:
    rig, ring = api.orbit(stage(), distance=11, elevation=0.15, frame_end=240), colonnade(3)
    free, rows = eyes(rig), []
    for avoid, label in ((None, "Without Avoid"), (ring, "With Avoid")):
        rig.settings.avoid = avoid
        rig.update()
        rows.append([])
        for frame in (15, 28, 40):
            orbits.go_to(frame)
            rows[-1].append(picture(f"{label}, frame {frame}"))
    save("avoid", *rows)
    paths = (free, "#b0b0b0"), (eyes(rig), "#ffa028")
    scenes.camera((0, -3, 60), (0, 0, 0), lens=48)
    save("path", [picture("The camera's path, without and with Avoid", (960, 540), paths)])


def damping() -> None:
    monkey = stage()
    hops = {
        frame: (frame / 6 - 10, 3 * math.sin(frame / 30), 1.2 + abs(math.sin(frame / 3)))
        for frame in range(1, 121)
    }
    orbits.key(monkey, "location", hops)
    rig = api.orbit(monkey, distance=8, elevation=0.4, turns=0, frame_end=120)
    raw = eyes(rig)
    rig.settings.damping = 0.5
    rig.update()
    paths = (raw, "#b0b0b0"), (eyes(rig), "#ffa028")
    orbits.go_to(60)
    scenes.camera((0, -32, 14), (0, -4, 3), lens=38)
    save("damping", [picture("The camera's path, without and with Damping", (960, 400), paths)])


def lens() -> None:
    rig = api.orbit(stage(), distance=9, azimuth=0.5, elevation=0.3, turns=0, lens=35)
    for x, y in ((-4, 1), (-4, 6), (2, 3), (2, 8)):
        scenes.add("cube", BLUE, size=1.2, location=(x, y, 0.6))
    tiles = []
    for label, dolly, blend in (
        ("Dolly Zoom 0.5", 0.5, 0),
        ("Neither", 1, 0),
        ("Orthographic 1", 1, 1),
    ):
        rig.settings.dolly_zoom, rig.settings.ortho_blend = dolly, blend
        tiles.append(picture(label))
    save("lens", tiles)


avoidance()
damping()
lens()
