"""The demo: a lander comes down on a polished pad among craters, and the camera circles it."""

import math
import shutil
import sys
from pathlib import Path

import bpy
from mathutils import Vector

import scratch_profile
from bl_ext.user_default.perilune import api
from support import pictures, scenes

GOLD, WHITE, DARK = (0.9, 0.52, 0.08), (0.85, 0.86, 0.9), (0.04, 0.045, 0.06)
FRAMES = 96


def strut(start: Vector, end: Vector) -> None:
    along = end - start
    rod = scenes.add("cylinder", WHITE, radius=0.055, depth=along.length, vertices=10)
    rod.location, rod.rotation_euler = (start + end) / 2, along.to_track_quat("Z", "Y").to_euler()


def lander() -> bpy.types.Object:
    scenes.add("cylinder", GOLD, vertices=8, radius=1.25, depth=0.9, location=(0, 0, 1.45))
    scenes.add("cone", DARK, radius1=0.5, radius2=0.2, depth=0.6, location=(0, 0, 0.75))
    scenes.add("ico_sphere", WHITE, radius=1, location=(0, 0, 2.5))
    scenes.add("uv_sphere", DARK, radius=0.36, location=(0, -0.72, 2.7)).data.shade_smooth()
    strut(Vector((0.5, 0.3, 3.1)), Vector((0.7, 0.4, 4)))
    scenes.add("uv_sphere", (0.9, 0.08, 0.04), radius=0.13, location=(0.7, 0.4, 4))
    for x, y in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        foot = Vector((1.6 * x, 1.6 * y, 0.05))
        strut(Vector((0.8 * x, 0.8 * y, 1.8)), foot)
        strut(Vector((0.7 * x, 0.7 * y, 1.05)), foot.lerp(Vector((0.8 * x, 0.8 * y, 1.8)), 0.3))
        scenes.add("cylinder", GOLD, radius=0.3, depth=0.1, location=foot)
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.join()
    craft = bpy.context.object
    craft.name = "Lander"
    bpy.ops.object.transform_apply()
    for frame, place in ((1, (-5, 3, 3)), (FRAMES * 3 // 4, (0, 0, 0.3))):
        craft.location = place
        craft.keyframe_insert("location", frame=frame)
    return craft


def build() -> None:
    scenes.reset()
    scene = bpy.context.scene
    scene.frame_end = FRAMES
    scene.render.resolution_x, scene.render.resolution_y = 1280, 720
    scene.world = bpy.data.worlds.new("Space")
    scene.world.color = 0.004, 0.005, 0.009
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value[:3] = scene.world.color
    craft = lander()
    pad = scenes.add("cylinder", DARK, vertices=96, radius=6, depth=0.6)
    pad.name = "Pad"
    scenes.add("torus", GOLD, major_radius=6, minor_radius=0.1, major_segments=96).location.z = 0.3
    bpy.context.object.name = "Rim"
    ground = scenes.add("grid", (0.6, 0.59, 0.57), size=220, x_subdivisions=96, y_subdivisions=96)
    ground.name = "Ground"
    ground.data.shade_smooth()
    dust = ground.active_material.node_tree.nodes["Principled BSDF"].inputs
    dust["Roughness"].default_value, dust["Specular IOR Level"].default_value = 1, 0
    for vertex in ground.data.vertices:  # a basin, with hills around it
        x, y, _ = vertex.co
        rise = min(max(math.hypot(x, y) - 22, 0) / 70, 1)
        vertex.co.z = rise**2 * (3 - 2 * rise) * (5 + 3 * math.sin(x / 13) * math.cos(y / 17))
    scenes.sun((-1, -0.45, 0.42))

    api.orbit(craft, turns=1, damping=0.5, distance=17, elevation=0.24, lens=28, pan=(0, 0, -1.3))
    api.mirror(pad, strength=0.7, roughness=0.04)
    api.scatter(ground, count=60_000, diameter=(0.3, 24), seed=2)

    scene.frame_set(FRAMES - 10)
    scenes.select(craft)
    space = scenes.viewport()[2]
    space.shading.background_type = "WORLD"
    space.region_3d.view_perspective = "CAMERA"
    space.region_3d.view_camera_zoom = 25
    space.overlay.show_floor = space.overlay.show_axis_x = space.overlay.show_axis_y = False


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    build()
    shutil.copy(scratch_profile.installed_zip(), folder / "perilune.zip")
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "demo.blend"), compress=True)
    pictures.save(api.capture(), folder / "demo.png")
    api.playblast(folder / "demo.mp4", size=(640, 360))
    for name in ("perilune.zip", "demo.blend", "demo.png", "demo.mp4"):
        print("Wrote", folder / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
