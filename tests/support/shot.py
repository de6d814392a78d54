"""A small shot with all three tools. The files in tests/files hold it, so it must not change."""

import bpy
import numpy as np

from bl_ext.user_default.perilune import api
from support import scenes

COLLECTION, SUBJECT, FLOOR, GROUND = "Shot", "Würfel", "床", "Луна"


def build(scale=1, offset=0):
    def place(obj, name, location, size):
        obj.name, obj.scale = name, np.array(size) * scale
        obj.location = np.array(location) * scale + (offset, offset, 0)
        return obj

    scene = bpy.context.scene
    scene.frame_end = 24
    collection = bpy.data.collections.new(COLLECTION)
    scene.collection.children.link(collection)
    subject = place(scenes.add("cube", (0.9, 0.3, 0.1)), SUBJECT, (-1, 0, 0.7), (-0.6, 0.5, 0.7))
    subject.keyframe_insert("location", frame=1)
    subject.location.x += 2 * scale
    subject.keyframe_insert("location", frame=24)
    floor = place(scenes.add("plane", (0.3, 0.3, 0.4)), FLOOR, (0, -1, 0), (6, -3, 1))
    ground = place(scenes.add("grid", (0.6, 0.6, 0.6)), GROUND, (0, 4, 1), (-7, 3, 2))
    ground.rotation_euler.x = 0.6
    scenes.sun((1, -0.3, 0.3))

    api.orbit(subject, turns=0.1, damping=0.3, distance=12 * scale, elevation=0.3, follow="HEADING")
    api.mirror(floor, strength=0.9, roughness=0.05, tint=(1, 0.9, 0.8))
    look = {"depth": 1.2, **scenes.CRISP}
    craters = api.scatter(ground, count=60, diameter=(0.5 * scale, 3 * scale), seed=7, **look)
    craters.erase(ground.location, 0.5 * scale)
    craters.add(ground.location, 1.5 * scale, 1.0, births=5)
    for obj in list(scene.collection.objects):
        collection.objects.link(obj)
        scene.collection.objects.unlink(obj)


def add_relief():
    """What format-2.blend has besides."""
    settings = api.get(bpy.data.objects[GROUND]).settings
    settings.viewport_faces, settings.max_faces, settings.dicing = 10_000, 100_000, 1.5
    settings.relief = True


def picture():
    bpy.context.scene.frame_set(9)
    return api.capture(size=(160, 90))


def state():
    """What the user set and made."""
    scene = bpy.context.scene
    rig, mirror, craters = (
        api.get(obj) for obj in (scene.camera, bpy.data.objects[FLOOR], bpy.data.objects[GROUND])
    )
    scene.frame_set(9)
    numbers = (
        np.array(rig.camera.matrix_world),
        [rig.settings.turns, rig.settings.damping, rig.settings.distance, rig.settings.frame_end],
        [mirror.settings.strength, mirror.settings.roughness, *mirror.settings.tint],
        [craters.settings.count, craters.settings.seed, craters.settings.depth],
        craters.locations,
        craters.diameters,
        craters.rotations,
        craters.births,
    )
    values = np.concatenate([np.ravel(part) for part in numbers])
    return State(rig.settings.target.name, rig.settings.follow, values)


class State:
    def __init__(self, *parts):
        *self.names, self.values = parts

    def __eq__(self, other):
        same_shape = self.names == other.names and self.values.shape == other.values.shape
        return same_shape and np.allclose(self.values, other.values, rtol=0, atol=1e-4)
