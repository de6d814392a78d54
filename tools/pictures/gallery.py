"""The README's picture of each example."""

import runpy

import bpy

import scratch_profile
from bl_ext.user_default.perilune import api
from support import pictures, scenes

IMAGES = scratch_profile.REPOSITORY / "docs" / "images"
FRAMES = {"turntable": 1, "flyover": 60, "meteor_shower": 85}

for name, frame in FRAMES.items():
    scenes.reset()
    runpy.run_path(str(scratch_profile.REPOSITORY / "examples" / f"{name}.py"))
    shading = scenes.viewport()[2].shading
    shading.background_type, shading.background_color = "VIEWPORT", (0.006, 0.007, 0.01)
    bpy.context.scene.frame_set(frame)
    pictures.save(api.capture(size=(960, 540)), IMAGES / f"{name.replace('_', '-')}.jpg")
