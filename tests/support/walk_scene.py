"""The user's scene in a random walk, and the checks that Perilune has left it unharmed."""

import traceback
import zlib

import bpy
import numpy as np

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import faults, roles
from support import scenes

KINDS = ("objects", "materials", "node_groups", "images", "collections", "scenes")

printed_errors = []


def check(done):
    printed = ["".join(traceback.format_exception(error)) for error in printed_errors]
    printed_errors.clear()
    assert not printed, f"{done}: {printed[0]}"
    assert not faults.messages(), f"{done}: {faults.messages()}"
    for obj in users_objects():
        assert obj.mode != "OBJECT" or obj["shape"] == shape(obj), f"{done}: {obj.name} changed"


def handler_count():
    lists = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
    lists = [found for found in lists if isinstance(found, list)]
    # One frame handler comes and goes with the viewport's caches.
    frames = bpy.app.handlers.frame_change_post
    return sum(len(found) for found in lists if found is not frames) + max(len(frames), 1)


def is_users(block):
    return "own" in block and block.name[0] != "."  # our copy of a material inherits the mark


def users_objects():
    return [obj for obj in bpy.data.objects if "shape" in obj]


def shape(obj):
    points = np.empty(len(obj.data.vertices) * 3 if obj.type == "MESH" else 0, dtype=np.float32)
    if points.size:
        obj.data.vertices.foreach_get("co", points)
    place = [*obj.scale, *obj.rotation_euler, *([] if obj.animation_data else obj.location)]
    return str(zlib.crc32(points.tobytes() + np.array(place).tobytes()))


def dress(obj, ignoring=()):
    if obj.type != "MESH":
        return ""
    names = sorted(name for name in obj.data.attributes.keys() if name[0] != ".")
    names = [name for name in names if name != "position"]  # Edit mode gives it to an empty mesh
    slots = [(slot.link, slot.material and slot.material.name) for slot in obj.material_slots]
    modifiers = [name for name in obj.modifiers.keys() if not name.startswith(ignoring)]
    return repr((names, slots, modifiers, obj.constraints.keys()))


def _adopt():
    """Count all that is not Perilune's as the user's own."""
    for kind in KINDS:
        for block in getattr(bpy.data, kind):
            block["own"] = True
    for obj in bpy.data.objects:
        obj["shape"], obj["dress"] = shape(obj), dress(obj)


def start():
    printed_errors.clear()
    bpy.context.scene.frame_end = 8
    bpy.context.scene.render.resolution_percentage = 4
    scenes.add("plane", (0.2, 0.2, 0.3), size=6)
    scenes.add("grid", (0.5, 0.5, 0.5), size=4, location=(6, 0, 0))
    scenes.add("ico_sphere", location=(0, 4, 1)).scale = 1, -2, 0.5
    cube = scenes.add("cube", (0.8, 0.2, 0.1), size=1, location=(6, 0, 3))
    cube.keyframe_insert("location", frame=1)
    cube.location = 5, 1, 0
    cube.keyframe_insert("location", frame=6)
    bpy.data.collections.new("Obstacles").objects.link(scenes.add("cylinder", location=(3, -3, 1)))
    bpy.context.scene.collection.children.link(bpy.data.collections["Obstacles"])
    scenes.link("No Faces", bpy.data.meshes.new("No Faces"))
    bpy.ops.object.armature_add(location=(-2, 0, 0))
    scenes.sun((1, 0, 0.4))
    bpy.data.images.new("Picture", 8, 8).use_fake_user = True
    bpy.data.scenes.new("Second").collection.objects.link(cube)
    _adopt()
    bpy.ops.ed.undo_push(message="Start")


def finish():
    object_mode()
    for role in ("ORBIT", "CRATERS", "MIRROR"):
        while found := roles.find(role):
            api.get(found[0]).remove()
    api.update()
    bpy.data.orphans_purge(do_recursive=True)
    if any("gifted" in scene for scene in bpy.data.scenes):
        return
    left = [block for kind in KINDS for block in getattr(bpy.data, kind) if not is_users(block)]
    assert not left, f"left behind: {left}"
    for obj in users_objects():
        assert dress(obj) == obj["dress"], f"{obj.name}: {dress(obj)} was {obj['dress']}"
    assert not any(scene.eevee.use_raytracing for scene in bpy.data.scenes)


def object_mode():
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
