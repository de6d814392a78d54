"""A lunar lander for the demo, 7 m high, made of Blender's primitives. Its feet are at Z = 0."""

import math
from collections.abc import Sequence
from typing import Any

import bpy
from mathutils import Matrix, Vector

from support import scenes

# Colour, metallic and roughness.
FINISHES = {
    "Foil": ((0.85, 0.5, 0.09), 0.55, 0.4),
    "Skin": ((0.62, 0.62, 0.6), 0.2, 0.5),
    "White": ((0.85, 0.85, 0.85), 0, 0.5),
    "Black": ((0.025, 0.025, 0.028), 0, 0.45),
    "Red": ((0.7, 0.06, 0.03), 0, 0.5),
}


def material(name: str) -> bpy.types.Material:
    if name not in bpy.data.materials:
        made = bpy.data.materials.new(name)
        colour, made.metallic, made.roughness = FINISHES[name]
        inputs = made.node_tree.nodes["Principled BSDF"].inputs
        inputs["Base Color"].default_value = made.diffuse_color = (*colour, 1)
        inputs["Metallic"].default_value = made.metallic
        inputs["Roughness"].default_value = made.roughness
    return bpy.data.materials[name]


def part(
    kind: str,
    finish: str,
    location: Sequence[float],
    scale: Sequence[float] = (1, 1, 1),
    **shape: Any,
) -> bpy.types.Object:
    obj = scenes.add(kind, location=location, **shape)
    obj.scale = scale
    obj.data.materials.append(material(finish))
    return obj


def strut(start: Vector, end: Vector, radius: float, finish: str) -> None:
    along = end - start
    rod = part("cylinder", finish, (start + end) / 2, radius=radius, depth=along.length, vertices=8)
    rod.rotation_euler = along.to_track_quat("Z", "Y").to_euler()


def crumple(obj: bpy.types.Object, depth: float) -> None:
    """Foil, as real facets, so that it glints in Solid shading too."""
    scenes.select(obj)
    obj.modifiers.new("Cut", "REMESH").voxel_size = 0.11
    obj.modifiers.new("Facets", "TRIANGULATE")
    wrinkles = obj.modifiers.new("Wrinkles", "DISPLACE")
    wrinkles.texture, wrinkles.strength = bpy.data.textures.new("Wrinkles", "CLOUDS"), depth
    wrinkles.texture.noise_scale = 0.22
    bpy.ops.object.convert(target="MESH")


def descent_stage() -> None:
    octagon = {"vertices": 8, "rotation": (0, 0, math.pi / 8)}
    crumple(part("cylinder", "Foil", (0, 0, 2.35), radius=2.25, depth=1.65, **octagon), 0.09)
    part("cylinder", "Black", (0, 0, 3.2), radius=2.15, depth=0.12, **octagon)
    part("cone", "Black", (0, 0, 1.05), radius1=0.8, radius2=0.35, depth=1.1)
    for quarter in range(4):
        turn = Matrix.Rotation(quarter * math.pi / 2, 3, "Z")
        hip, knee, foot = (
            turn @ Vector(it) for it in ((3, 0, 2.95), (3.85, 0, 1.25), (4.4, 0, 0.2))
        )
        strut(hip, knee, 0.13, "Foil")
        strut(knee, foot, 0.075, "Skin")
        part("cone", "Foil", foot - Vector((0, 0, 0.12)), radius1=0.33, radius2=0.5, depth=0.2)
        for side in (-0.8, 0.8):
            strut(turn @ Vector((2.05, side, 3.1)), hip, 0.045, "Black")
            strut(turn @ Vector((2.05, side, 1.6)), hip, 0.04, "Black")
            strut(turn @ Vector((2.05, side, 1.6)), knee, 0.06, "Foil")
        slant = (quarter + 0.5) * math.pi / 2
        panel = turn @ Vector((1.5, 1.5, 2.4))
        finish = "Black" if quarter % 2 else "White"
        part("cube", finish, panel, (0.03, 0.55, 0.5), rotation=(0, 0, slant))
    top, bottom = Vector((0, -3.2, 3.1)), Vector((0, -4.1, 1.1))
    part("cube", "Skin", (0, -2.55, 3.22), (0.42, 0.65, 0.025))
    half = Vector((0.27, 0, 0))
    for side in (half, -half):
        strut(top + side, bottom + side, 0.028, "White")
    for rung in range(9):
        middle = top.lerp(bottom, rung / 8)
        strut(middle - half, middle + half, 0.02, "White")


def ascent_stage() -> None:
    upright = {"rotation": (math.pi / 2, 0, 0)}
    part("ico_sphere", "Skin", (0, 0.2, 4.6), (1.6, 1.45, 1.5), subdivisions=2)
    part("cylinder", "Skin", (0, -0.9, 4.55), vertices=10, radius=1.2, depth=1.3, **upright)
    part("cube", "Black", (0, 1.5, 4.7), (1.25, 0.4, 0.7))
    part("cube", "Black", (0, -1.56, 3.85), (0.4, 0.03, 0.42))
    part("cube", "White", (0, -1.55, 5), (0.13, 0.2, 0.65))
    part("cylinder", "White", (0, 0.2, 6.05), radius=0.5, depth=0.35)
    for side in (-1, 1):
        window = part(
            "cone",
            "Black",
            (0.6 * side, -1.56, 5),
            vertices=3,
            radius1=0.42,
            radius2=0.42,
            depth=0.04,
        )
        window.rotation_euler = math.pi / 2, -0.75 * side + math.pi, 0
        part("ico_sphere", "White", (1.55 * side, 0.1, 3.95), radius=0.8, subdivisions=1)
        for y in (-1.35, 1.45):
            pod = Vector((1.8 * side, y, 4.75))
            strut(Vector((0.9 * side, y * 0.7, 4.6)), pod, 0.05, "Skin")
            part("cube", "Skin", pod, size=0.28)
            for axis in ((0, 0, 1), (0, 0, -1), (side, 0, 0), (0, y / abs(y), 0)):
                nozzle = part(
                    "cone",
                    "Black",
                    pod + Vector(axis) * 0.27,
                    radius1=0.04,
                    radius2=0.11,
                    depth=0.28,
                )
                nozzle.rotation_euler = Vector(axis).to_track_quat("Z", "Y").to_euler()
    for base, tip in (((-1, 0.4, 5.5), (-1.6, 0.5, 6.6)), ((0, -1.2, 5.6), (0, -1.45, 6.2))):
        strut(Vector(base), Vector(tip), 0.04, "Skin")
        part("cone", "White", tip, radius1=0.06, radius2=0.38, depth=0.16, rotation=(0.9, 0, -0.3))
    strut(Vector((0.8, 0.9, 5.6)), Vector((1.1, 1.2, 7)), 0.018, "White")
    part("ico_sphere", "Red", (1.1, 1.2, 7), radius=0.07)


def build() -> bpy.types.Object:
    """Call it in an empty scene."""
    descent_stage()
    ascent_stage()
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.join()
    bpy.ops.object.transform_apply()
    bpy.context.object.name = "Lander"
    return bpy.context.object
