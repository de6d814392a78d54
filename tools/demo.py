"""The demo: a lander comes down on the floor of a large crater, and the camera follows it in.

The ground is one flat square. Everything on it, to the mountains, is Perilune's.
"""

import math
import shutil
import sys
from pathlib import Path

import bpy
import numpy as np

import lander
import scratch_profile
from bl_ext.user_default.perilune import api
from support import pictures, rendering, scenes

FRAMES, TOUCHDOWN = 96, 80
# Where it starts, from where it lands.
START = np.array((-14, 24, 30))


def build() -> None:
    scenes.reset()
    scene = bpy.context.scene
    scene.frame_end = FRAMES
    scene.render.resolution_x, scene.render.resolution_y = 1280, 720
    scene.render.engine, scene.cycles.samples, scene.cycles.max_bounces = "CYCLES", 32, 2
    scene.cycles.caustics_reflective, scene.cycles.sample_clamp_indirect = False, 1
    scene.view_settings.view_transform = "Standard"
    scene.world = bpy.data.worlds.new("Space")
    scene.world.color = 0, 0, 0
    scene.world.node_tree.nodes["Background"].inputs["Strength"].default_value = 0
    craft = lander.build()
    ground = scenes.add("plane", size=16_000)
    ground.name = "Ground"
    rendering.matte(ground, (0.9, 0.87, 0.82))
    scenes.sun((-1, -0.62, 0.36), math.pi)

    # The large crater is a set of its own, so that it does not wipe out the small ones.
    basin = api.craters(ground, relief=True, complex_above=6000, depth=1.2, rays=0)
    basin.add((-620, 1800, 0), 9000, 1.0, wear=0.45)
    site = basin.surface([(0, 0, 0)])[0]
    craft.location = site
    rig = api.orbit(
        craft,
        turns=0.1,
        azimuth=-0.5,
        distance=21,
        elevation=0.06,
        lens=35,
        ease=1,
        pan=(0, 0, -0.6),
    )
    rig.camera.data.clip_end = 20_000
    craters = api.scatter(
        ground,
        preset="LANDING_SITE",
        rocks=0.025,
        wear=0.78,
        count=80_000,
        diameter=(0.7, 700),
        camera=rig.camera,
        seed=4,
    )
    # It stands on the plane through its four feet.
    turn = 0.75 + np.arange(4) * math.pi / 2
    feet = craters.surface(np.column_stack((np.cos(turn), np.sin(turn), 0 * turn)) * 4.4)
    pitch, roll = np.arctan((feet[:2, 2] - feet[2:, 2]) / 8.8)
    site, craft.rotation_euler = feet.mean(axis=0), (roll, -pitch, turn[0])
    for frame, place in ((1, site + START), (TOUCHDOWN, site)):
        craft.location = place
        craft.keyframe_insert("location", frame=frame)

    scene.frame_set(FRAMES - 6)
    api.update()
    scenes.select(craft)
    space = scenes.viewport()[2]
    space.shading.background_type, space.shading.show_object_outline = "WORLD", False
    space.clip_end = 20_000
    space.region_3d.view_perspective = "CAMERA"
    space.region_3d.view_camera_zoom = 25
    space.overlay.show_floor = space.overlay.show_axis_x = space.overlay.show_axis_y = False


def side_by_side(size: tuple[int, int], samples: int) -> np.ndarray:
    """Solid shading on the left, and Cycles on the right."""
    both = api.capture(size=size)[..., :3], pictures.render("CYCLES", size, samples)
    return np.hstack((both[0], np.ones((size[1], 4, 3)), both[1]))


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    build()
    shutil.copy(scratch_profile.installed_zip(), folder / "perilune.zip")
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "demo.blend"), compress=True)
    api.playblast(folder / "demo.mp4", size=(640, 360))
    pictures.save(side_by_side((960, 540), 16), folder / "demo.png")
    for name in ("perilune.zip", "demo.blend", "demo.png", "demo.mp4"):
        print("Wrote", folder / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
