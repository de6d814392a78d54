"""Scenes and measures for the tests of renders."""

import bpy
import numpy as np
from mathutils import Vector

from bl_ext.user_default.perilune import api
from support import pictures, scenes


def correlation(first, second):
    greys = [picture[..., :3].mean(axis=2).ravel() for picture in (first, second)]
    return np.corrcoef(greys)[0, 1]


def cycles(size=(64, 64), samples=8):
    return pictures.render("CYCLES", size, samples)


def resolution(width, height=None):
    """The scene's, which a ground is diced for."""
    render = bpy.context.scene.render
    render.resolution_x, render.resolution_y = width, height or width


def error(first, second):
    """The mean difference between two pictures, in display values."""
    return np.abs(first[..., :3] - second[..., :3]).mean()


def heights_under(ground, points):
    """Where Blender's own rays from above meet the viewport's ground, or NaN."""
    api.update()
    evaluated_ground = ground.evaluated_get(bpy.context.evaluated_depsgraph_get())
    inverse, heights = ground.matrix_world.inverted(), []
    for x, y, z, *_ in np.asarray(points):
        down = inverse.to_3x3() @ Vector((0, 0, -1))
        is_hit, place, *_ = evaluated_ground.ray_cast(inverse @ Vector((x, y, z + 5)), down)
        heights.append((ground.matrix_world @ place).z if is_hit else np.nan)
    return np.array(heights)


def matte(obj, colour=(0.5, 0.5, 0.5)):
    """A material with no highlight. Returns its Principled node."""
    shader = scenes.paint(obj, colour).node_tree.nodes["Principled BSDF"]
    shader.inputs["Specular IOR Level"].default_value = 0
    return shader


def from_above(width=2.0, sun=(1, 0, 0.5), at=(0, 0, 0)):
    """An orthographic camera with +X to the right and +Y up, and a sun."""
    camera = scenes.camera((at[0], at[1], at[2] + 2 * width), at, ortho_scale=width)
    camera.rotation_euler = 0, 0, 0
    return scenes.sun(sun, 4)


def hills(size=2.0, cuts=32, height=0.06):
    ground = scenes.add("grid", size=size, x_subdivisions=cuts, y_subdivisions=cuts)
    points = np.empty((len(ground.data.vertices), 3), dtype=np.float32)
    ground.data.vertices.foreach_get("co", points.ravel())
    x, y, _ = points.T * (6 / size)
    points[:, 2] = height * size * np.sin(x + 1) * np.cos(y * 0.8)
    ground.data.vertices.foreach_set("co", points.ravel())
    ground.data.shade_smooth()
    ground.data.update()
    return ground


def sky(brightness=1.0):
    world = bpy.context.scene.world = bpy.data.worlds.new("Sky")
    if bpy.app.version < (5, 0):
        world.use_nodes = True
    world.node_tree.nodes["Background"].inputs["Color"].default_value = (*[brightness] * 3, 1)


def evaluated(obj):
    api.update()
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data


def points_of(mesh, name="position"):
    attribute = mesh.attributes[name]
    values = np.empty((len(attribute.data), 3), dtype=np.float32)
    attribute.data.foreach_get("vector", values.ravel())
    return values


def census():
    """`scenes.census`, less what Blender adds on a render."""
    api.update()
    found = scenes.census()
    found["images"] = [name for name in found["images"] if name != "Render Result"]
    return found
