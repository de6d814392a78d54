"""A product turntable on a polished floor. Run it in Blender's Text Editor, in an empty file."""

import bpy

from bl_ext.user_default.perilune import api

# Outlines as (radius, height), in metres.
BOTTLE = [(0, 0), (0.04, 0), (0.044, 0.004), (0.046, 0.1), (0.04, 0.14), (0.014, 0.17)]
BOTTLE += [(0.013, 0.225), (0.018, 0.227), (0.018, 0.245), (0.012, 0.247), (0, 0.247)]
VASE = [(0, 0), (0.025, 0), (0.03, 0.004), (0.07, 0.06), (0.05, 0.115), (0.018, 0.135)]
VASE += [(0.034, 0.165), (0.028, 0.165), (0.012, 0.135), (0, 0.12)]
BOWL = [(0, 0), (0.028, 0), (0.028, 0.008), (0.055, 0.02), (0.072, 0.06), (0.066, 0.06)]
BOWL += [(0.048, 0.024), (0, 0.014)]


def paint(obj: bpy.types.Object, colour: tuple[float, float, float]) -> None:
    material = bpy.data.materials.new(obj.name)
    material.diffuse_color, material.roughness = (*colour, 1), 0.25
    if material.node_tree:
        material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value[:3] = colour
    obj.data.materials.append(material)


def turned(name: str, outline: list[tuple[float, float]], x: float, y: float) -> bpy.types.Object:
    mesh = bpy.data.meshes.new(name)
    edges = [(index, index + 1) for index in range(len(outline) - 1)]
    mesh.from_pydata([(radius, 0, height) for radius, height in outline], edges, [])
    obj = bpy.data.objects.new(name, mesh)
    obj.location = x, y, 0
    bpy.context.scene.collection.objects.link(obj)
    screw = obj.modifiers.new("Turn", "SCREW")
    screw.use_merge_vertices, screw.merge_threshold, screw.use_normal_calculate = True, 1e-4, True
    obj.modifiers.new("Smooth", "SUBSURF").levels = 2
    return obj


bpy.context.scene.frame_end = 120
wares = [turned("Bottle", BOTTLE, 0, 0.05), turned("Vase", VASE, -0.12, -0.02)]
wares.append(turned("Bowl", BOWL, 0.11, -0.05))
for ware, glaze in zip(wares, [(0.03, 0.4, 0.45), (0.9, 0.3, 0.06), (0.9, 0.85, 0.7)], strict=True):
    paint(ware, glaze)
bpy.ops.mesh.primitive_plane_add(size=30)
floor = bpy.context.object
floor.name = "Floor"
paint(floor, (0.02, 0.022, 0.028))

api.mirror(floor, strength=0.55, roughness=0.08, fade_distance=0.35)
api.orbit(wares, turns=1, elevation=0.22, distance=1.1, off_centre=(0, 0.14))
