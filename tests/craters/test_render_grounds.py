"""In Cycles, craters go along with all that is done to their ground."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from support import scenes
from support.rendering import correlation, cycles, from_above, matte


def collection_with(obj, scene):
    collection = bpy.data.collections.new("Other")
    scene.collection.children.link(collection)
    scene.collection.objects.unlink(obj)
    collection.objects.link(obj)
    return collection


def cratered(**settings):
    ground = scenes.add("plane", size=2)
    matte(ground)
    craters = api.scatter(ground, count=30, diameter=(0.2, 0.6), **settings)
    api.update()
    return ground, craters


def test_small_craters_show_where_a_render_subdivides_more_than_the_viewport():
    ground = scenes.add("cube")
    matte(ground)
    smooth = ground.modifiers.new("Smooth", "SUBSURF")
    smooth.levels, smooth.render_levels = 1, 3
    from_above(width=0.8, sun=(1, 0, 0.4))
    craters = api.scatter(ground, count=1500, diameter=(0.03, 0.05))
    coarse = cycles((96, 96))
    smooth.levels = 3
    craters.object.hide_render = True
    bare = cycles((96, 96))
    craters.object.hide_render = False
    assert correlation(coarse - bare, cycles((96, 96)) - bare) > 0.9


@pytest.mark.parametrize("how", ["exclude", "holdout", "hide_render"])
def test_a_collection_that_hides_the_ground_hides_its_craters(how, empty_scene):
    from_above()
    ground, _ = cratered()
    collection = collection_with(ground, empty_scene)
    assert cycles().mean() > 0.2
    layer = bpy.context.view_layer.layer_collection.children[collection.name]
    setattr(collection if how == "hide_render" else layer, how, True)
    assert cycles().max() < 0.01


def test_a_set_stays_in_a_collection_that_the_user_chose(empty_scene):
    ground, craters = cratered()
    own = collection_with(craters.object, empty_scene)
    api.update()
    collection_with(ground, empty_scene)
    api.update()
    assert craters.object.users_collection == (own,)


@pytest.mark.parametrize("state", ["INCLUDE", "EXCLUDE"])
def test_light_linking_counts_for_the_craters_too(state):
    sun = from_above()
    ground, _ = cratered()
    lit = cycles()
    receivers = sun.light_linking.receiver_collection = bpy.data.collections.new("Receivers")
    receivers.objects.link(ground)
    receivers.collection_objects[0].light_linking.link_state = state
    assert np.abs(cycles() - lit * (state == "INCLUDE")).mean() < 0.005


def test_a_set_does_not_follow_its_ground_into_the_rigid_body_world():
    ground, craters = cratered()
    scenes.select(ground)
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    api.update()
    assert len(ground.users_collection) == 2 and len(craters.object.users_collection) == 1


@pytest.mark.parametrize("source", ["Random", "tint", "amount", "location"])
def test_the_material_still_reads_the_grounds_object(source):
    from_above(width=1.8, at=(0.2, 0.6, 0.3))
    ground, craters = cratered(depth=0, rays=0, regolith=0)
    ground.name, ground.location = "Луна", (0.2, 0.6, 0.3)
    ground["tint"], ground.data["amount"] = (0.1, 0.5, 0.2), 0.3
    tree = ground.active_material.node_tree
    if source == "Random":
        output = tree.nodes.new("ShaderNodeObjectInfo").outputs[source]
    else:
        node = tree.nodes.new("ShaderNodeAttribute")
        node.attribute_type, node.attribute_name, output = "OBJECT", source, node.outputs["Color"]
    tree.links.new(output, tree.nodes["Principled BSDF"].inputs["Base Color"])
    covered = cycles(samples=32)
    craters.object.hide_render = True
    assert covered.mean() > 0.1 and np.abs(covered - cycles(samples=32)).mean() < 0.005


def test_light_linking_does_not_keep_a_deleted_set_alive():
    sun = from_above()
    ground, craters = cratered(carve_above=0.3)
    sun.light_linking.receiver_collection = bpy.data.collections.new("Receivers")
    sun.light_linking.receiver_collection.objects.link(ground)
    api.update()
    with bpy.context.temp_override(selected_objects=[craters.object]):  # as the Outliner does
        bpy.ops.object.delete()
    api.update()
    assert not ground.modifiers and sun.light_linking.receiver_collection.objects[:] == [ground]


def _grounds_of_one_material(count):
    grounds = [scenes.add("plane", location=(3 * number, 0, 0)) for number in range(count)]
    material = scenes.paint(grounds[0], (0.5, 0.5, 0.5))
    for ground in grounds[1:]:
        ground.data.materials.append(material)
    for number, ground in enumerate(grounds):
        api.scatter(ground, count=10 + number)
    api.update()
    return grounds


def _rendered_roughness(ground):
    nodes = ground.modifiers[-1].node_group.nodes
    (copy,) = (it.inputs["Material"].default_value for it in nodes if it.type == "SET_MATERIAL")
    return copy.node_tree.nodes["Principled BSDF"].inputs["Roughness"].default_value


def test_grounds_share_a_copy_of_their_material_and_keep_their_trees_when_it_is_edited():
    grounds = _grounds_of_one_material(3)
    trees, shared = [it.modifiers[-1].node_group for it in grounds], grounds[0].active_material
    counts = [
        len(it.nodes["Table Craters 0"].inputs[0].default_value.data.vertices) for it in trees
    ]
    assert counts == [10, 11, 12]
    shared.node_tree.nodes["Principled BSDF"].inputs["Roughness"].default_value = 0.25
    api.update()
    assert [_rendered_roughness(it) for it in grounds] == [0.25] * 3
    assert len(bpy.data.materials) == 2

    own = grounds[1].active_material = shared.copy()
    own.node_tree.nodes["Principled BSDF"].inputs["Roughness"].default_value = 0.75
    api.update()
    assert [_rendered_roughness(it) for it in grounds] == [0.25, 0.75, 0.25]
    assert [it.modifiers[-1].node_group for it in grounds] == trees
