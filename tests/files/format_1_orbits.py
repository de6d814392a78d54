"""Makes format-1-orbits.blend. Run it with `tools/python 4.5` in a checkout of commit cfc1524.

Each rig's camera is saved with its poses, as that version played them, in its property "poses".
"""

import math
import sys

import bpy
import numpy as np

from bl_ext.user_default.perilune import api
from support import orbits, scenes
from support.orbits import key

FRAMES = np.arange(-4, 36, 1.5)
PAN = '["orbit_pan"]'
PANS = {1: (0, 0, 0), 9: (0.5, -1, 2), 16: (2, 1, 2.5), 24: (1, 1, 0)}


def rig(name, target=None, **settings):
    if target is None:
        target = scenes.add("cube")
        target.scale = 1, 2, -0.5
        key(target, "rotation_euler", {1: (0.3, 0.5, 1), 24: (0.5, 0, 2)})
    made = api.orbit(target, **{"distance": 10, "pan": (0.3, 0.2, 0.7)} | settings)
    made.camera.name = name
    return made


scenes.reset()
scene = bpy.context.scene
scene.frame_end = 24
rig("Still")
keyed = rig("Keys")
key(keyed.settings, "pan", PANS, "BEZIER")
keyed.camera.keyframe_insert("location", frame=7)
imported = orbits.arm()
imported.scale, imported.rotation_euler.x = (0.01,) * 3, math.pi / 2
single = rig("One Channel", imported, pan=(10, 0, 20), frame_end=12)
for frame, height in ((1, 0), (10, 80), (20, 50)):
    single.settings.pan.y = height
    single.settings.keyframe_insert("pan", index=1, frame=frame)
key(rig("Bone", imported, bone="Hand", follow="FULL").settings, "pan", PANS, "BEZIER")
uneven = rig("Uneven Keys")
key(uneven.settings, "pan", PANS, "BEZIER")
uneven.settings.keyframe_insert("pan", index=0, frame=5)
noisy = rig("Modifier")
key(noisy.settings, "pan", PANS)
noisy.camera.animation_data.action.fcurves[2].modifiers.new("CYCLES")
rig("Driver").settings.driver_add("pan", 2).driver.expression = "sin(frame/5)"
strips = rig("Strip")
key(strips.settings, "pan", PANS)
animation = strips.camera.animation_data
animation.nla_tracks.new().strips.new("Pan", 5, animation.action)
animation.action = None
shared = rig("Shared Action", imported).camera.animation_data
shared.action = keyed.camera.animation_data.action
shared.action_slot = shared.action.slots[0]
read = rig("Read by a Driver")
driver = read.settings.driver_add("roll").driver
driver.type, source = "SUM", driver.variables.new().targets[0]
source.id, source.data_path = read.camera, f"{PAN}[2]"
popping = scenes.add("cube")
key(popping, "scale", {1: (0, 0, 0), 10: (2, 2, 2)})
rig("No Size", popping)
rig("Avoiding", avoid=orbits.pillars(3), damping=0.2)

api.update()
for camera in (obj for obj in scene.objects if obj.type == "CAMERA"):
    camera["poses"] = orbits.poses(camera, FRAMES).ravel().tolist()
scene["frames"] = FRAMES.tolist()
scene.frame_set(7)
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[-1], compress=True)
