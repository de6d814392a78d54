"""A meteor shower that leaves craters. Run it in Blender's Text Editor, in an empty file."""

import math
import random

import bpy
from mathutils import Vector

from bl_ext.user_default.perilune import api

scene = bpy.context.scene
scene.frame_end = 120
chance = random.Random(4)

bpy.ops.mesh.primitive_circle_add(radius=170, vertices=128, fill_type="TRIFAN")
ground = bpy.context.object
ground.name = "Desert"
sand = bpy.data.materials.new("Sand")
sand.diffuse_color = 0.55, 0.27, 0.13, 1
ground.data.materials.append(sand)
bpy.ops.object.light_add(type="SUN", rotation=(math.radians(65), 0, math.radians(-70)))
bpy.context.object.data.energy = 3

glow = bpy.data.materials.new("Glow")
glow.diffuse_color = 4, 2.6, 0.9, 1
velocity = Vector((0.9, 0.3, -1))  # a frame
meteors = []
for _ in range(70):
    radius = 0.12 + 0.55 * chance.random() ** 3
    bpy.ops.mesh.primitive_uv_sphere_add(radius=radius, segments=12, ring_count=6)
    meteor = bpy.context.object
    meteor.name = "Meteor"
    meteor.data.shade_smooth()
    meteor.data.materials.append(glow)
    meteor.rotation_euler = velocity.to_track_quat("Z", "Y").to_euler()
    meteor.scale.z = 5
    arrival = chance.randint(5, 115)
    spot = Vector((chance.uniform(-32, 32), chance.uniform(-25, 35), 0))
    for frame in (arrival - 120, arrival + 120):
        meteor.location = spot + velocity * (frame - arrival)
        meteor.keyframe_insert("location", frame=frame)
    meteors.append(meteor)

craters = api.scatter(ground, count=30_000, diameter=(0.35, 9), wear=0.9)
craters.add_impacts(meteors, size=0.7)
api.orbit(ground, turns=0.1, distance=62, elevation=0.36, lens=28, pan=(0, 0, 5))
