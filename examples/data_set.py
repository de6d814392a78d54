"""A varied data set for crater detection. Run it in the Text Editor, in an empty file."""

import math
import random
from pathlib import Path

import bpy
from mathutils import Matrix, Vector

from bl_ext.user_default.perilune import api

FOLDER = Path.home() / "crater_data_set"
IMAGES = 200

chance = random.Random(0)
scene = bpy.context.scene
scene.frame_end = IMAGES
scene.render.resolution_x = scene.render.resolution_y = 640

# Twelve kilometres of rolling ground.
bpy.ops.mesh.primitive_grid_add(size=12_000, x_subdivisions=120, y_subdivisions=120)
ground = bpy.context.object
ground.data.shade_smooth()
soil = bpy.data.materials.new("Soil")
soil.diffuse_color, soil.roughness = (0.4, 0.4, 0.4, 1), 1
ground.data.materials.append(soil)
hills = ground.modifiers.new("Hills", "DISPLACE")
hills.texture = bpy.data.textures.new("Hills", "CLOUDS")
hills.texture.noise_scale, hills.texture.noise_depth, hills.strength = 2200, 1, 260
# Old ground is mostly craters that can hardly be seen, so these are fresher than usual.
craters = api.scatter(ground, count=60_000, diameter=(12, 900), wear=0.4, small_depth=1, seed=1)

bpy.ops.object.light_add(type="SUN")
sun = bpy.context.object
bpy.ops.object.camera_add()
camera = scene.camera = bpy.context.object
camera.data.clip_start, camera.data.clip_end = 50, 30_000


def leaning(azimuth: float, tilt: float, roll: float = 0) -> Matrix:
    """A rotation whose Z axis leans away from straight up. Suns and cameras look down that axis."""
    turn = Matrix.Rotation
    return turn(azimuth, 3, "Z") @ turn(tilt, 3, "X") @ turn(roll, 3, "Z")


def degrees(least: float, most: float) -> float:
    return math.radians(chance.uniform(least, most))


# Each frame has a place, a height, a slant, a lens and a sun of its own.
for frame in range(1, IMAGES + 1):
    aim = Vector((chance.uniform(-3500, 3500), chance.uniform(-3500, 3500), 0))
    rotation = leaning(degrees(0, 360), degrees(0, 40), degrees(0, 360))
    camera.location = aim + rotation @ Vector((0, 0, 700 * 4 ** chance.random()))
    camera.rotation_euler = rotation.to_euler()
    camera.data.lens = chance.uniform(40, 70)
    sun.rotation_euler = leaning(degrees(0, 360), degrees(45, 84)).to_euler()
    camera.keyframe_insert("location", frame=frame)
    camera.keyframe_insert("rotation_euler", frame=frame)
    camera.data.keyframe_insert("lens", frame=frame)
    sun.keyframe_insert("rotation_euler", frame=frame)
scene.frame_set(1)

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    # Ground that fills the picture has no outline to smooth.
    files = api.playblast(FOLDER / "moon.png", labels="COCO", min_pixels=10, anti_aliasing=False)
    print(f"Wrote {files[-1]}")
