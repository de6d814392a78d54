"""A particle system or an instancer never picks a crater set from its ground's collection."""

import bpy
import pytest

from bl_ext.user_default.perilune import api
from support import rendering, scenes


def particles(emitter, collection):
    settings = emitter.modifiers.new("Rocks", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.count = "HAIR", 16
    settings.render_type, settings.instance_collection = "COLLECTION", collection


def nodes(emitter, collection, is_input=False):
    tree = bpy.data.node_groups.new("Pick", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    socket = tree.interface.new_socket("Rocks", socket_type="NodeSocketCollection")
    kinds = "CollectionInfo", "Points", "InstanceOnPoints"
    info, points, instance = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
    info.inputs["Separate Children"].default_value = True
    instance.inputs["Pick Instance"].default_value = True
    points.inputs["Count"].default_value = 16
    tree.links.new(points.outputs[0], instance.inputs["Points"])
    tree.links.new(info.outputs[0], instance.inputs["Instance"])
    tree.links.new(instance.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    modifier = emitter.modifiers.new("Pick", "NODES")
    modifier.node_group = tree
    if is_input:
        tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], info.inputs["Collection"])
        scenes.set_modifier_input(modifier, socket.identifier, collection)
    else:
        info.inputs["Collection"].default_value = collection
    emitter.update_tag()


def modifier_input(emitter, collection):
    nodes(emitter, collection, is_input=True)


def rock_in_a_collection(scene):
    rock, collection = scenes.add("ico_sphere"), bpy.data.collections.new("Rocks")
    scene.collection.children.link(collection)
    scene.collection.objects.unlink(rock)
    collection.objects.link(rock)
    return rock, collection


def picks():
    api.update()
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return [it.instance_object.original.name for it in instances if it.is_instance]


@pytest.mark.parametrize("pick", [particles, nodes, modifier_input])
@pytest.mark.parametrize("when", ["before", "after", "excluded", "in no scene"])
def test_every_pick_is_the_ground(empty_scene, tmp_path, pick, when):
    rock, collection = rock_in_a_collection(empty_scene)
    emitter = scenes.add("plane")
    if when == "before":
        pick(emitter, collection)
    craters = api.scatter(rock, count=5)
    api.update()
    if when == "excluded":
        bpy.context.view_layer.layer_collection.children["Rocks"].exclude = True
    if when == "in no scene":
        empty_scene.collection.children.unlink(collection)
        api.update()
    if when != "before":
        pick(emitter, collection)
    if when == "in no scene":
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "assets.blend"))
    assert picks() == [rock.name] * 16
    assert craters.object.users_collection == (empty_scene.collection,) and len(craters) == 5
    assert not scenes.changed_by(api.update)


def test_the_set_shows_with_its_ground_meanwhile_and_comes_back_afterwards(empty_scene):
    rock, collection = rock_in_a_collection(empty_scene)
    outer = bpy.data.collections.new("Assets")
    outer.children.link(collection)
    emitter = scenes.add("plane", location=(50, 0, 0))
    craters = api.scatter(rock, count=30, diameter=(0.3, 0.8))
    rendering.from_above()
    beside = api.capture(size=(32, 32))
    particles(emitter, outer)
    assert set(picks()) == {rock.name}
    assert rendering.error(api.capture(size=(32, 32)), beside) < 1e-3
    bpy.context.view_layer.layer_collection.children["Rocks"].exclude = True
    assert api.capture(size=(32, 32))[..., :3].std(axis=(0, 1)).max() < 1e-3
    emitter.modifiers.clear()
    bpy.data.batch_remove(bpy.data.particles)
    api.update()
    assert craters.object.users_collection == (collection,)
