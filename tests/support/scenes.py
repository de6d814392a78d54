"""Small scenes. This module is also imported inside the real Blender."""

import math

import bpy
import bmesh
import numpy as np
from mathutils import Vector

# Deep craters of all ages on smooth ground, for tests that measure the craters themselves.
CRISP = {"wear": 0.55, "regolith": 0, "small_depth": 1, "rays": 1}


def reset():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def link(name, data=None):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def add(kind, colour=None, **arguments):
    """A mesh primitive, such as add("cube", size=1), made the active object."""
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**arguments)
    obj = bpy.context.view_layer.objects.active
    if kind == "uv_sphere":
        _sort_faces(obj.data)
    if colour:
        paint(obj, colour)
    return obj


def _sort_faces(mesh):
    """A UV sphere's faces come in another order each time, and so would its craters."""
    edited = bmesh.new()
    edited.from_mesh(mesh)
    order = sorted(edited.faces, key=lambda face: face.calc_center_median().to_tuple(6))
    ranks = {face: rank for rank, face in enumerate(order)}
    edited.faces.sort(key=ranks.get)
    edited.to_mesh(mesh)


def paint(obj, colour):
    """Give an object one colour in Solid shading and in renders."""
    material = bpy.data.materials.new(obj.name)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    obj.color = material.diffuse_color = (*colour, 1)[:4]
    material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = obj.color
    obj.data.materials.append(material)
    return material


def set_modifier_input(modifier, identifier, value):
    if bpy.app.version >= (5, 2):
        getattr(modifier.properties.inputs, identifier).value = value
    else:
        modifier[identifier] = value


def select(obj, *others):
    """The first becomes the active object."""
    for each in bpy.context.view_layer.objects:
        each.select_set(each in (obj, *others))
    bpy.context.view_layer.objects.active = obj


def camera(location, target=(0, 0, 0), ortho_scale=None, lens=50):
    """The scene's camera, looking at a point."""
    obj = link("Camera", bpy.data.cameras.new("Camera"))
    obj.location = location
    obj.rotation_euler = (Vector(location) - Vector(target)).to_track_quat("Z", "Y").to_euler()
    obj.data.lens = lens
    if ortho_scale:
        obj.data.type, obj.data.ortho_scale = "ORTHO", ortho_scale
    bpy.context.scene.camera = obj
    return obj


def sun(towards, strength=3.0):
    """A sun that lies in this direction."""
    obj = link("Sun", bpy.data.lights.new("Sun", "SUN"))
    obj.data.energy = strength
    obj.rotation_euler = Vector(towards).to_track_quat("Z", "Y").to_euler()
    return obj


def viewport():
    """The first window's 3D viewport: (area, main region, space)."""
    screen = bpy.context.window_manager.windows[0].screen
    area = next(area for area in screen.areas if area.type == "VIEW_3D")
    region = next(region for region in area.regions if region.type == "WINDOW")
    return area, region, area.spaces.active


def look(location, target=(0, 0, 0), region_data=None):
    """Put a viewport's eye at a place."""
    region_data = region_data or viewport()[2].region_3d
    offset = Vector(location) - Vector(target)
    region_data.view_location = target
    region_data.view_rotation = offset.to_track_quat("Z", "Y")
    region_data.view_distance = offset.length


def _imported(path):
    before = set(bpy.data.objects)
    bpy.ops.import_scene.gltf(filepath=str(path))
    return sorted(set(bpy.data.objects) - before, key=lambda obj: obj.name)


def fox(data, scale=1.0):
    """The Fox's armature, running on the spot without end. It faces −Y and is 140 units long."""
    armature = next(obj for obj in _imported(data / "Fox.glb") if obj.type == "ARMATURE")
    animation = armature.animation_data
    for track in list(animation.nla_tracks):
        animation.nla_tracks.remove(track)
    animation.action = next(action for action in bpy.data.actions if action.name.startswith("Run"))
    animation.action_slot = animation.action.slots[0]
    for curve in animation.action.layers[0].strips[0].channelbags[0].fcurves:
        curve.modifiers.new("CYCLES")
    armature.scale = (scale,) * 3
    return armature


def running_fox(data, scale=1.0, frames=120):
    """The Fox, carried by a parent along an arc ten body lengths long from the origin."""
    armature = fox(data, scale)
    carrier = armature.parent = link("Carrier")
    sweep = math.radians(100)
    radius = 1400 * scale / sweep
    bpy.context.scene.frame_end = frames
    for frame, angle in enumerate(np.linspace(0, sweep, frames), start=1):
        carrier.location = radius * (1 - math.cos(angle)), -radius * math.sin(angle), 0
        carrier.rotation_euler.z = angle
        carrier.keyframe_insert("location", frame=frame)
        carrier.keyframe_insert("rotation_euler", frame=frame)
    bpy.context.scene.frame_set(1)
    return armature


def mountains(data):
    """One of the two meshes of Mountains.gltf, 2 × 2 units."""
    kept, *others = (obj for obj in _imported(data / "Mountains.gltf") if obj.type == "MESH")
    bpy.data.batch_remove(others)
    return kept


def census():
    """The names of all data-blocks, to show that nothing was left behind."""
    kinds = "objects meshes cameras materials node_groups images actions collections scenes"
    return {
        kind: sorted(getattr(bpy.data, kind).keys()) for kind in [*kinds.split(), "lightprobes"]
    }


def changed_by(action):
    """The names of the data-blocks that Blender evaluates again because of an action."""
    names = set()

    def note(_scene, depsgraph):
        names.update(update.id.name for update in depsgraph.updates)

    bpy.context.view_layer.update()
    bpy.app.handlers.depsgraph_update_post.append(note)
    try:
        action()
        bpy.context.view_layer.update()
    finally:
        bpy.app.handlers.depsgraph_update_post.remove(note)
    return names
