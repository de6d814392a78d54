"""Scenes and measurements for the orbit rig. This module is also imported inside Blender."""

import math
from itertools import pairwise

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from bl_ext.user_default.perilune import api
from support import scenes


def key(owner, path, values, interpolation="LINEAR"):
    """Key a property at each of {frame: value}."""
    bpy.context.preferences.edit.keyframe_new_interpolation_type = interpolation
    for frame, value in values.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)
    bpy.context.preferences.edit.keyframe_new_interpolation_type = "BEZIER"
    for layer in owner.id_data.animation_data.action.layers:
        for curve in layer.strips[0].channelbags[0].fcurves:
            if path in curve.data_path:
                for point in curve.keyframe_points:
                    point.interpolation = interpolation


def go_to(frame):
    bpy.context.scene.frame_set(math.floor(frame), subframe=frame % 1)


def over(frames, read):
    """What `read` gives on each of the frames."""
    found = []
    for frame in frames:
        go_to(frame)
        found.append(np.array(read()))
    return np.array(found)


def poses(camera, frames):
    return over(frames, lambda: camera.matrix_world)


def seen(camera, point):
    """Blender's own projection: x and y in 0..1, and depth."""
    return np.array(world_to_camera_view(bpy.context.scene, camera, Vector(point)))


def corners(obj):
    """An object's evaluated vertices in world space."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return [evaluated.matrix_world @ vertex.co for vertex in evaluated.data.vertices]


def steps_in_degrees(matrices):
    """The angle turned from each pose to the next."""
    chords = np.linalg.norm(np.diff(matrices[:, :3, :3], axis=0), axis=(1, 2))
    return np.degrees(2 * np.arcsin(np.minimum(chords / math.sqrt(8), 1)))


def rms_acceleration(positions):
    return np.sqrt((np.diff(positions, 2, axis=0) ** 2).sum(axis=1).mean())


def collect(name, objects):
    collection = bpy.data.collections.new(name)
    bpy.context.scene.collection.children.link(collection)
    for obj in objects:
        collection.objects.link(obj)
    return collection


def pillars(count, ring=5.0, radius=0.4):
    angles = (np.arange(count) + 0.5) * 2 * math.pi / count
    places = [(ring * math.sin(angle), -ring * math.cos(angle), 2) for angle in angles]
    made = [scenes.add("cylinder", radius=radius, depth=8, location=place) for place in places]
    return collect("Pillars", made)


def bobbing_cube(frames=48, speed=0.2):
    """A cube that runs along X, and bobs every six frames."""
    bpy.context.scene.frame_end = frames
    cube = scenes.add("cube", size=1)
    path = {f: (speed * f, 0, 0.15 * math.sin(f * math.pi / 3)) for f in range(1, frames + 1)}
    key(cube, "location", path)
    go_to(1)
    return cube


def arm():
    """An armature with one slanted bone, "Hand", under a parent bone."""
    armature = scenes.link("Arm", bpy.data.armatures.new("Arm"))
    scenes.select(armature)
    bpy.ops.object.mode_set(mode="EDIT")
    upper, hand = (armature.data.edit_bones.new(name) for name in ("Upper", "Hand"))
    upper.tail = hand.head = (0.3, 0.2, 1)
    hand.tail, hand.roll, hand.parent = (1, 0.5, 1.4), 0.7, upper
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def simulation_zone():
    """A cube that each step of a simulation moves on, so that extra steps would show."""
    cube = scenes.add("cube")
    bpy.ops.node.new_geometry_nodes_modifier()
    tree = cube.modifiers[0].node_group
    kinds = ("SimulationInput", "Transform", "SimulationOutput")
    start, move, end = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
    start.pair_with_output(end)
    move.inputs["Translation"].default_value = (0, 0, -0.2)
    chain = tree.nodes["Group Input"], start, move, end, tree.nodes["Group Output"]
    for before, after in pairwise(chain):
        tree.links.new(before.outputs["Geometry"], after.inputs["Geometry"])
    return cube


def hidden_subject(frames):
    """A red subject under an avoiding rig, and a pillar that hides it on frame 1 once at x = 0."""
    scene = bpy.context.scene
    scene.frame_end = frames
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising = 1, False
    scene.render.resolution_x = scene.render.resolution_y = 16
    scenes.sun((0, -0.5, 1))
    cube = scenes.add("cube", colour=(1, 0, 0))
    pillar = scenes.add("cylinder", colour=(0, 0, 1), location=(50, -8, 0), depth=20)
    api.orbit(cube, avoid=collect("Pillars", [pillar]), distance=12, elevation=0)
    api.update()
    return pillar


def shows_subject(path):
    image = bpy.data.images.load(str(path))
    middle = np.array(image.pixels).reshape(16, 16, 4)[6:10, 6:10].mean(axis=(0, 1))
    bpy.data.images.remove(image)
    return middle[0] > 0.2 > middle[2] - middle[1] and middle[0] > 2 * middle[2]
