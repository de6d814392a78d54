"""A lunar fly-over. Run it in Blender's Text Editor, in an empty file."""

import math

import bpy

from bl_ext.user_default.perilune import api

scene = bpy.context.scene
scene.frame_end = 240

# Eight kilometres of rolling ground. The craters add nothing to its mesh.
bpy.ops.mesh.primitive_grid_add(size=8000, x_subdivisions=160, y_subdivisions=160)
ground = bpy.context.object
ground.name = "Highlands"
ground.data.shade_smooth()
hills = ground.modifiers.new("Hills", "DISPLACE")
hills.texture = bpy.data.textures.new("Hills", "CLOUDS")
hills.texture.noise_scale, hills.strength = 1700, 330

bpy.ops.object.light_add(type="SUN", rotation=(math.radians(72), 0, math.radians(75)))
bpy.context.object.data.energy = 3

# The camera looks at a point that glides over the ground.
bpy.ops.object.empty_add()
sight = bpy.context.object
sight.name = "Sight"
for frame, place in ((1, (-300, -2300, 0)), (120, (250, -1200, 0)), (240, (0, 0, 0))):
    sight.location = place
    sight.keyframe_insert("location", frame=frame)

rig = api.orbit(sight, turns=0, distance=1100, elevation=0.42, damping=1, lens=35)
# With a camera, the small craters go only where they can be seen.
api.scatter(ground, count=150_000, diameter=(3, 900), camera=rig.camera, seed=3)
