"""The truth about a reflection: a mirrored copy of the scene, drawn by Blender itself.

This module is also imported inside the real Blender.
"""

import bpy
import numpy as np
from mathutils import Matrix, Vector

from bl_ext.user_default.perilune import api
from support import scenes

SIZE = (200, 150)
RED, GREEN, BLUE = (0.8, 0.03, 0.03), (0.03, 0.8, 0.03), (0.03, 0.03, 0.8)


def perfect(obj, **settings):
    return api.mirror(obj, strength=1, roughness=0, **settings)


def floor(size=40, **arguments):
    """A perfect mirror."""
    obj = scenes.add("plane", size=size, **arguments)
    perfect(obj)
    return obj


def shading(**values):
    """The viewport's shading, less the outline, which reflections do not have."""
    found = scenes.viewport()[2].shading
    for name, value in {"show_object_outline": False, **values}.items():
        setattr(found, name, value)
    return found


def capture(size=SIZE):
    return api.capture(size=size)[..., :3]


def flip_of(mirror):
    """The reflection in the XY plane of an object."""
    bpy.context.view_layer.update()
    place, turn, _ = mirror.matrix_world.decompose()
    pose = Matrix.LocRotScale(place, turn, None)
    return pose @ Matrix.Diagonal(Vector((1, 1, -1, 1))) @ pose.inverted()


def mirrored_copy(mirror, size=SIZE):
    """Pictures of the scene without its mirror: as it is, and with a mirrored copy added."""
    scene = bpy.context.scene
    flip = flip_of(mirror)
    collection = bpy.data.collections.new("Copied")
    for obj in scene.objects:
        if obj != mirror and obj.visible_get():
            collection.objects.link(obj)
    mirror.hide_set(True)
    plain = capture(size)
    copy = scenes.link("Copy")
    copy.instance_type, copy.instance_collection, copy.matrix_world = "COLLECTION", collection, flip
    doubled = capture(size)
    bpy.data.batch_remove([copy, collection])
    mirror.hide_set(False)
    return plain, doubled


def grown(mask, pixels=1):
    padded = np.pad(mask, pixels)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * pixels + 1,) * 2)
    return windows.any(axis=(2, 3))


def edges(picture, step=0.06):
    jumps = np.zeros(picture.shape[:2], dtype=bool)
    jumps[1:] |= np.abs(np.diff(picture, axis=0)).max(axis=2) > step
    jumps[:, 1:] |= np.abs(np.diff(picture, axis=1)).max(axis=2) > step
    return grown(jumps)


def difference(ours, plain, truth):
    """The mean difference in 1/255 over the reflected objects alone, away from edges."""
    changed = (np.abs(truth - plain).max(axis=2) > 0.01) | (np.abs(ours - plain).max(axis=2) > 0.01)
    compared = changed & ~edges(truth)
    assert compared.sum() > 100, "too little is reflected to judge"
    return float(np.abs(ours - truth)[compared].mean() * 255)


def error(mirror, size=SIZE):
    """How far the reflection is from the mirrored copy, in 1/255."""
    ours = capture(size)
    return difference(ours, *mirrored_copy(mirror, size))


def coloured(picture, colour):
    """The pixels in which this primary colour stands out."""
    channel = int(np.argmax(colour))
    return picture[..., channel] > np.delete(picture[..., :3], channel, axis=2).max(axis=2) + 0.15


def miss(picture, colour, expected, reach=14):
    """How many pixels a marker of this colour is from where it is expected."""
    y, x = np.indices(picture.shape[:2])
    x, y = x + 0.5 - expected[0], y + 0.5 - expected[1]
    marker = coloured(picture, colour) & (np.hypot(x, y) < reach)
    assert marker.any(), "no marker is near the place"
    return float(np.hypot(x[marker].mean(), y[marker].mean()))


def instances_on(obj, radius=0.1, subdivisions=2):
    """Replace an object's mesh by an instanced ball on each vertex, with Geometry Nodes."""
    tree = bpy.data.node_groups.new("Balls", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeMeshIcoSphere", "GeometryNodeInstanceOnPoints"
    source, sphere, placer, result = map(tree.nodes.new, (*kinds, "NodeGroupOutput"))
    sphere.inputs["Radius"].default_value = radius
    sphere.inputs["Subdivisions"].default_value = subdivisions
    tree.links.new(source.outputs[0], placer.inputs["Points"])
    tree.links.new(sphere.outputs["Mesh"], placer.inputs["Instance"])
    tree.links.new(placer.outputs[0], result.inputs[0])
    obj.modifiers.new("Balls", "NODES").node_group = tree
    return obj


def principled(obj):
    return obj.active_material.node_tree.nodes["Principled BSDF"].inputs


def node(obj, kind, into=None, **inputs):
    """Add a node to an object's material, and return its first output.

    Keywords feed its inputs, with an underscore for a space. `into` is an input to link it to.
    """
    tree = obj.active_material.node_tree
    made = tree.nodes.new(f"ShaderNode{kind}")
    for name, value in inputs.items():
        socket = made.inputs[name.replace("_", " ")]
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, socket)
        else:
            socket.default_value = value
    if into:
        tree.links.new(made.outputs[0], into)
    return made.outputs[0]


def noise(obj, scale, detail=1):
    """Noise in the object's own units, which needs no UVs."""
    place = node(obj, "TexCoord").node.outputs["Object"]
    return node(obj, "TexNoise", Vector=place, Scale=scale, Detail=detail)


def add_puddles(obj, scale=0.6, dry=0.7, edge=0.02):
    """Smooth where a noise is low, and rough elsewhere."""
    ends = {"From_Min": 0.5, "From_Max": 0.5 + edge, "To_Min": 0, "To_Max": dry}
    return node(obj, "MapRange", principled(obj)["Roughness"], Value=noise(obj, scale, 2), **ends)


def add_ripples(obj, scale=1.5, height=0.05):
    principled(obj)["Roughness"].default_value = 0
    return node(obj, "Bump", principled(obj)["Normal"], Height=noise(obj, scale), Distance=height)


def glowing(obj):
    """Make Cycles show an object as Flat lighting does."""
    shader = principled(obj)
    shader["Emission Color"].default_value = obj.active_material.diffuse_color
    shader["Emission Strength"].default_value = 1
    shader["Base Color"].default_value, shader["Specular IOR Level"].default_value = (0, 0, 0, 1), 0
    return obj


def sweep(colour, width=8, depth=6, radius=1, height=3):
    """A cyclorama, whose floor ends at y = 1."""
    angles = np.linspace(0, np.pi / 2, 13)
    curve = zip(1 + radius * np.sin(angles), radius * (1 - np.cos(angles)), strict=True)
    profile = [(1 - depth, 0), *curve, (1 + radius, height)]
    corners = [(x * width / 2, y, z) for y, z in profile for x in (-1, 1)]
    mesh = bpy.data.meshes.new("Sweep")
    mesh.from_pydata(corners, [], [(i, i + 1, i + 3, i + 2) for i in range(0, len(corners) - 2, 2)])
    mesh.shade_smooth()
    obj = scenes.link("Sweep", mesh)
    scenes.paint(obj, colour)
    return obj


def overlap(one, other):
    """Intersection over union."""
    return float((one & other).sum() / (one | other).sum())
