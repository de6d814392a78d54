"""Craters in Cycles, and what their nodes leave alone."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from support import rendering, scenes
from support.rendering import census, correlation, cycles, evaluated, from_above, matte, points_of


def level_ground(**settings):
    ground = scenes.add("plane", size=2)
    matte(ground)
    return ground, api.craters(ground, small_depth=1, **settings)


def walls(picture):
    """The brightness of the left and right wall of a crater that is half as wide as the picture."""
    return picture[28:36, 19:24].mean(), picture[28:36, 40:45].mean()


def bare(craters, **options):
    craters.object.hide_render = True
    picture = cycles(**options)
    craters.object.hide_render = False
    return picture


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1.5, 1, 2)])
def test_cycles_shades_as_the_viewport_does(scale):
    ground = scenes.add("plane", size=2)
    ground.scale, ground.rotation_euler = scale, (0.1, 0, 0.5)
    matte(ground)
    api.scatter(ground, count=150, diameter=(0.08, 0.5))
    sun = from_above(1.3)
    shown = api.capture(size=(96, 96))
    assert correlation(shown, cycles((96, 96))) > 0.9
    sun.rotation_euler.z += np.pi
    assert correlation(shown, cycles((96, 96))) < 0


def test_a_sphere_far_from_the_origin_shades_as_in_the_viewport():
    at = (100_000, 0, 0)
    ground = scenes.add("ico_sphere", subdivisions=5, radius=100, location=at)
    ground.data.shade_smooth()
    matte(ground)
    craters = api.scatter(ground, count=200, diameter=(15, 80), **scenes.CRISP)
    from_above(120, sun=(1, 0, 1.2), at=at)
    shown = api.capture(size=(96, 96))
    assert (
        correlation(shown, cycles((96, 96)))
        > 0.9
        > correlation(shown, bare(craters, size=(96, 96)))
    )


def test_twelve_stacked_craters_show_no_black():
    _, craters = level_ground()
    from_above(sun=(0.2, 0, 1))
    craters.add(np.zeros((12, 3)), np.linspace(1.0, 0.9, 12))
    picture = cycles()
    assert picture.min() > 0.7 * bare(craters).mean()
    left, right = walls(picture)
    assert left > right + 0.02


def test_the_younger_of_two_lies_on_top():
    ground, craters = level_ground(rays=0)
    from_above()
    craters.add([(0.3, 0, 0), (0, 0, 0)], [1.0, 1.0], [0, 0])
    both = cycles()
    craters.remove()
    alone = api.craters(ground, rays=0, small_depth=1)
    alone.add([(9, 9, 0), (0, 0, 0)], [1e-3, 1.0], [0, 0])
    assert np.abs(both - cycles())[24:40, 24:40].mean() < 0.01


def test_small_craters_leave_a_dark_wall_dark():
    _, craters = level_ground()
    from_above(sun=(1, 0, 0.25))
    craters.add([(0, 0, 0)], [1.0])
    points = np.random.default_rng(1).uniform(-0.5, 0.5, (400, 3)) * (1, 1, 0)
    craters.add(points, np.full(400, 0.05))
    left, right = walls(cycles(samples=16))
    assert right < 0.25 * left


def textured(shader, kind):
    tree = shader.id_data
    checker = tree.nodes.new("ShaderNodeTexChecker")
    if kind == "IMAGE":
        checker = tree.nodes.new("ShaderNodeTexImage")
        checker.image = bpy.data.images.new("Grid", 64, 64)
        checker.image.generated_type = "COLOR_GRID"
    elif kind == "COLOURS":
        checker = tree.nodes.new("ShaderNodeVertexColor")
    elif kind != "GENERATED":
        tree.links.new(tree.nodes.new("ShaderNodeTexCoord").outputs[kind], checker.inputs[0])
    tree.links.new(checker.outputs["Color"], shader.inputs["Base Color"])


@pytest.mark.parametrize("kind", ["GENERATED", "Object", "IMAGE", "COLOURS"])
def test_dicing_alone_changes_nothing(kind):
    ground = rendering.hills(cuts=16)
    textured(matte(ground), kind)
    matte(ground, (0.1, 0.6, 0.1))
    for face in ground.data.polygons:
        face.material_index = face.center.x > 0.5
        if face.center.y > 0:  # a seam
            for corner in face.loop_indices:
                ground.data.uv_layers[0].uv[corner].vector.x += 0.37
    colours = ground.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    colours.data.foreach_set("color", np.random.default_rng(0).random(4 * len(colours.data)))
    ground.data.attributes.default_color_name = "Paint"
    finer = ground.modifiers.new("Finer", "SUBSURF")
    finer.levels, finer.render_levels = 0, 1
    wave = ground.modifiers.new("Wave", "WAVE")
    wave.height, wave.width, wave.narrowness = 0.1, 1, 2
    twist = ground.modifiers.new("Twist", "SIMPLE_DEFORM")
    twist.deform_method, twist.deform_axis, twist.factor = "TAPER", "Y", 0.5
    scenes.add("cube", size=0.3, location=(0, -0.4, 0.4))
    rendering.sky(0.3)
    from_above(sun=(1, 0.3, 1))
    craters = api.scatter(
        ground, count=60, diameter=(0.2, 0.6), depth=0, **scenes.CRISP | {"rays": 0}
    )
    plain = bare(craters, samples=16)
    difference = np.abs(cycles(samples=16) - plain).mean()
    assert difference < 0.012
    if kind == "GENERATED":
        craters.settings.depth = 1
        assert np.abs(cycles(samples=16) - plain).mean() > 2 * difference


@pytest.mark.parametrize("kind", ["NormalMap", "Displacement"])
def test_the_ground_keeps_its_own_bumps_in_a_crater(kind):
    ground, craters = level_ground(depth=0, rays=0)
    tree = ground.active_material.node_tree
    noise, bumps = tree.nodes.new("ShaderNodeTexNoise"), tree.nodes.new(f"ShaderNode{kind}")
    if kind == "NormalMap":
        tree.links.new(noise.outputs["Color"], bumps.inputs["Color"])
        tree.links.new(bumps.outputs[0], tree.nodes["Principled BSDF"].inputs["Normal"])
    else:
        bumps.inputs["Scale"].default_value = 0.2
        tree.links.new(noise.outputs[0], bumps.inputs["Height"])
        tree.links.new(bumps.outputs[0], tree.nodes["Material Output"].inputs["Displacement"])
    from_above(0.6, sun=(1, 0.4, 1))
    craters.add([(0, 0, 0)], [1.0], [1.0])
    plain = bare(craters)
    assert plain.std() > 0.02
    assert correlation(plain, cycles()) > 0.98


def test_renders_follow_edits_of_the_material_even_in_a_group():
    ground, craters = level_ground()
    from_above()
    craters.add([(0, 0, 0)], [1.0])
    cycles()
    tree = ground.active_material.node_tree
    inner = bpy.data.node_groups.new("Inner", "ShaderNodeTree")
    inner.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    diffuse = inner.nodes.new("ShaderNodeBsdfDiffuse")
    inner.links.new(diffuse.outputs[0], inner.nodes.new("NodeGroupOutput").inputs[0])
    group = tree.nodes.new("ShaderNodeGroup")
    group.node_tree = inner
    tree.links.new(group.outputs[0], tree.nodes["Material Output"].inputs[0])
    for channel in (0, 2):
        diffuse.inputs["Color"].default_value = (*np.eye(3)[channel] * 0.5, 1)
        picture = cycles()
        left, right = walls(picture[..., channel])
        assert left > 2 * right
        assert np.delete(picture, channel, axis=2).max() < 0.02
    assert len(inner.nodes) == 2


def test_birth_frames_and_keyed_depth_hold():
    _, craters = level_ground()
    from_above()
    craters.add([(0, 0, 0)], [1.0])
    craters.object.data.attributes["birth"].data[0].value = 5
    craters.object.data.update()
    for frame, depth in ((5, 1), (9, 0)):
        craters.settings.depth = depth
        craters.settings.keyframe_insert("depth", frame=frame)
    contrasts = []
    for frame in (5, 4, 9):
        bpy.context.scene.frame_set(frame)
        contrasts.append(np.subtract(*walls(cycles())))
    assert contrasts[0] > 0.3
    assert abs(contrasts[1]) < 0.01
    assert abs(contrasts[2]) < 0.05


@pytest.mark.parametrize("convention", ["OPENGL", "DIRECTX"])
def test_own_images_turn_with_the_colour(convention):
    """An oblong whose normal leans towards +V."""
    image = bpy.data.images.new("Ramp", 8, 8, alpha=True, is_data=True)
    image.pixels = [0.5, 0.8 if convention == "OPENGL" else 0.2, 0.9, 1] * 64
    _, craters = level_ground(normal_map=image, aspect=4, convention=convention)
    from_above(sun=(-1, 0, 0.7))
    craters.add([(0, 0, 0)], [1.0], [0])
    craters.object.data.attributes["orientation"].data[0].color[0] = 0.25
    craters.object.data.update()
    lighter = (cycles() - bare(craters)).mean(axis=2) > 0.05
    assert abs(lighter.any(axis=1).sum() - 32) <= 2
    assert abs(lighter.any(axis=0).sum() - 8) <= 2


def test_a_ground_that_is_hidden_takes_its_craters_along():
    ground, craters = level_ground()
    from_above()
    craters.add([(0, 0, 0)], [1.0])
    ground.hide_render = True
    assert cycles().max() == 0


def test_the_render_s_dicing_is_in_the_viewport_only_on_request():
    ground = rendering.hills()
    craters = api.scatter(ground, count=50, diameter=(0.2, 0.8))
    from_above()
    rendering.resolution(96)
    assert len(evaluated(ground).polygons) == len(ground.data.polygons)
    craters.settings.render_in_viewport = True
    assert len(evaluated(ground).polygons) > 4000
    assert not points_of(evaluated(ground), "perilune_offset").any()
    assert not evaluated(craters.object).vertices


def test_nothing_is_rebuilt_when_only_the_craters_change():
    ground = rendering.hills()
    craters = api.scatter(ground, count=50)
    assert len(bpy.data.node_groups) == 1 and not bpy.data.images
    api.update()
    built = {block.session_uid for block in (*bpy.data.node_groups, *bpy.data.materials)}
    craters.settings.seed += 1
    craters.settings.depth = 0.5
    craters.add([(0, 0, 0)], [0.1])
    ground.location.x = 3
    api.update()
    assert built == {block.session_uid for block in (*bpy.data.node_groups, *bpy.data.materials)}
    assert all(image.packed_file for image in bpy.data.images)


@pytest.mark.parametrize("how", ["remove", "delete"])
def test_nothing_is_left_behind(how):
    ground = rendering.hills()
    textured(matte(ground), "GENERATED")
    ground.modifiers.new("Wave", "WAVE")
    before = census()
    craters = api.scatter(
        ground, count=20, diameter=(0.2, 0.8), carve_above=0.3, viewport_faces=5000
    )
    api.update()
    assert ground.add_rest_position_attribute
    if how == "remove":
        craters.remove()
    else:
        mesh = craters.object.data
        bpy.data.objects.remove(craters.object)
        bpy.data.meshes.remove(mesh)
    assert census() == before
    assert ground.modifiers.keys() == ["Wave"]
    assert not ground.add_rest_position_attribute
    assert not ground.keys()


def test_a_deleted_ground_and_sun_are_gone():
    ground, craters = level_ground()
    sun = from_above()
    craters.add([(0, 0, 0)], [1.0])
    api.update()
    for obj in (sun, ground):
        scenes.select(obj)
        bpy.ops.object.delete()
    assert not {"Sun", "Plane"} & set(census()["objects"])
