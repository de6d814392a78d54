"""Render data stays right while Blender is not evaluating its objects, as in another scene."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.craters.render import ground_tree, tables
from support import extension, pictures, rendering, scenes

HOME = "Scene"


def build():
    """A carved ground and a cratered mirror, whose modifiers move and repaint them."""
    scene = bpy.context.scene
    rendering.resolution(96, 64)
    collection = bpy.data.collections.new("Shot")
    scene.collection.children.link(collection)
    subject = scenes.add("cube", (0.9, 0.1, 0.1), location=(0, 1, 2))
    floor = scenes.add("plane", (0.2, 0.2, 0.8))
    floor.name, floor.scale = "Floor", (6, 4, 1)
    floor.modifiers.new("Lift", "DISPLACE")
    ground = scenes.add("grid", (0.6, 0.6, 0.6), location=(0, 7, 0))
    ground.name, ground.scale = "Ground", (6, 3, 2)
    repaint(ground, (0.2, 0.7, 0.2))
    scenes.sun((1, -0.3, 0.5))
    api.orbit(subject, damping=0.3)
    scene.camera = scenes.camera((0, -12, 9), (0, 2, 0), lens=35)
    api.mirror(floor, strength=0.6)
    api.scatter(floor, count=10, diameter=(1, 2), seed=1)
    api.scatter(ground, count=10, diameter=(1, 3), seed=2, carve_above=1.5, viewport_faces=5000)
    for obj in list(scene.collection.objects):
        collection.objects.link(obj)
        scene.collection.objects.unlink(obj)
    api.update()


def repaint(obj, colour):
    """Nodes give the object another material, and a UV map."""
    material = obj.active_material.copy()
    material.name = "Repainted"
    set_colour(material, colour)
    tree = bpy.data.node_groups.new("Repaint", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    first, paint, last = map(
        tree.nodes.new, ("NodeGroupInput", "GeometryNodeSetMaterial", "NodeGroupOutput")
    )
    paint.inputs["Material"].default_value = material
    store, position = map(
        tree.nodes.new, ("GeometryNodeStoreNamedAttribute", "GeometryNodeInputPosition")
    )
    store.data_type, store.domain = "FLOAT2", "CORNER"
    store.inputs["Name"].default_value = "Made"
    tree.links.new(position.outputs[0], store.inputs["Value"])
    tree.links.new(first.outputs[0], store.inputs[0])
    tree.links.new(store.outputs[0], paint.inputs[0])
    tree.links.new(paint.outputs[0], last.inputs[0])
    obj.modifiers.new("Repaint", "NODES").node_group = tree


def set_colour(material, colour):
    material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*colour, 1)


def recolour():
    set_colour(bpy.data.objects["Floor"].active_material, (0.9, 0.8, 0.1))
    set_colour(bpy.data.materials["Repainted"], (0.8, 0.1, 0.7))


def another_scene():
    bpy.context.window.scene = bpy.data.scenes.new("Edit")


def another_view_layer():
    layer = bpy.context.scene.view_layers.new("Without")
    layer.layer_collection.children["Shot"].exclude, layer.use = True, False
    bpy.context.window.view_layer = layer


def disabled_collection():
    bpy.data.collections["Shot"].hide_viewport = True


def disabled_objects():
    for obj in bpy.data.collections["Shot"].objects:
        obj.hide_viewport = True


def disabled_sets():
    for name in ("Craters", "Craters.001"):
        bpy.data.objects[name].hide_viewport = True


def read_by_a_constraint():
    """Blender then evaluates their places, but not their meshes."""
    another_scene()
    for name in ("Floor", "Ground"):
        scenes.link("Follower").constraints.new("COPY_LOCATION").target = bpy.data.objects[name]


def trees_built_by(action):
    before = {tree.session_uid for tree in bpy.data.node_groups}
    action()
    return [tree.name for tree in bpy.data.node_groups if tree.session_uid not in before]


def rendered_without_perilune(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    with extension.disabled():
        bpy.ops.wm.open_mainfile(filepath=str(path))
        bpy.context.window.scene = bpy.data.scenes[HOME]
        return pictures.render("CYCLES", (96, 64), samples=8)


@pytest.mark.parametrize(
    "hide",
    [
        another_scene,
        another_view_layer,
        disabled_collection,
        disabled_objects,
        disabled_sets,
        read_by_a_constraint,
    ],
)
def test_a_shot_saved_out_of_sight_renders_as_if_it_were_in_view(hide, tmp_path):
    build()
    bpy.ops.wm.save_as_mainfile(filepath=(start := str(tmp_path / "start.blend")))
    recolour()
    expected = rendered_without_perilune(tmp_path / "shown.blend")

    bpy.ops.wm.open_mainfile(filepath=start)
    hide()
    assert not trees_built_by(lambda: bpy.ops.wm.save_as_mainfile(filepath=start))
    bpy.ops.wm.open_mainfile(filepath=start)
    assert not trees_built_by(api.update)
    recolour()
    assert trees_built_by(api.update)
    assert not scenes.changed_by(api.update)
    picture = rendered_without_perilune(tmp_path / "hidden.blend")
    assert np.abs(picture - expected).max() < 3 / 255


def listed(_folder):
    craters = api.get(bpy.data.objects["Ground"])
    return np.column_stack((craters.locations, craters.diameters))


def baked(_folder):
    return np.array(api.bake(bpy.data.objects["Ground"], size=64).normal.pixels)


def exported_quads(folder):
    path = api.export_gltf(folder / "quads.glb", craters="QUADS")
    scenes.reset()
    bpy.ops.import_scene.gltf(filepath=str(path))
    quads = bpy.data.objects["Craters Quads"]
    return np.array([quads.matrix_world @ vertex.co for vertex in quads.data.vertices])


@pytest.mark.parametrize("read", [listed, baked, exported_quads])
def test_a_disabled_set_still_tells_where_its_craters_are(read, tmp_path):
    build()
    bpy.ops.wm.save_as_mainfile(filepath=(shown := str(tmp_path / "shown.blend")))
    disabled_sets()
    bpy.ops.wm.save_as_mainfile(filepath=(disabled := str(tmp_path / "disabled.blend")))
    bpy.ops.wm.open_mainfile(filepath=shown)
    expected = read(tmp_path)
    bpy.ops.wm.open_mainfile(filepath=disabled)
    assert np.allclose(read(tmp_path), expected)


def test_a_set_that_follows_its_ground_to_another_scene_takes_the_sun_there():
    ground = scenes.add("grid")
    craters = api.scatter(ground, count=5)
    api.update()
    other = bpy.data.scenes.new("Other")
    sun = scenes.sun((1, 0, 0.3))
    for obj in (ground, sun):
        other.collection.objects.link(obj)
        bpy.context.scene.collection.objects.unlink(obj)
    api.update()
    assert craters.object.users_scene == (other,)
    stored = tables.read(ground.modifiers[0].node_group, ground_tree.POSES, ground_tree.SUN.name)
    assert stored[0] == pytest.approx(np.array((1, 0, 0.3)) / np.hypot(1, 0.3), abs=1e-4)
