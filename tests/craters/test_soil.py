"""Soil and colour maps replace the ground's colour, wherever the craters are shown."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.maths.colour import display_to_linear, linear_to_display
from support import gltf, pictures, relief, rendering, scenes
from support.looks import disc

SIDE = 64
GREEN, YELLOW, BROWN = (0.05, 0.4, 0.05), (0.5, 0.5, 0.05), (0.2, 0.08, 0.03)
ROUTES = ["viewport", "CYCLES", pictures.EEVEE, "baked", "baked under a mix", "quads"]


def lawn(is_mixed=False):
    """Green on the left and yellow on the right, under a sun that shows colours as they are."""
    ground = scenes.add("plane")
    shader = rendering.matte(ground)
    tree, texels = ground.active_material.node_tree, np.ones((8, 8, 4))
    texels[:, :4, :3], texels[:, 4:, :3] = linear_to_display(np.array((GREEN, YELLOW)))
    image = tree.nodes.new("ShaderNodeTexImage")
    image.image, image.interpolation = relief.image_of(texels), "Closest"
    image.image.pack()
    tree.nodes.active = image
    tree.links.new(image.outputs[0], shader.inputs["Base Color"])
    if is_mixed:
        both, other = (tree.nodes.new(f"ShaderNode{it}") for it in ("MixShader", "BsdfDiffuse"))
        tree.links.new(image.outputs[0], other.inputs[0])
        for source, socket in zip((shader, other), both.inputs[1:], strict=True):
            tree.links.new(source.outputs[0], socket)
        tree.links.new(both.outputs[0], tree.nodes["Material Output"].inputs[0])
    rendering.from_above(2, (0, 0, 1)).data.energy = np.pi
    shading = scenes.viewport()[2].shading
    shading.color_type, shading.show_specular_highlight = "TEXTURE", False
    return ground


def shown(route, ground, tmp_path):
    if route == "viewport":
        return display_to_linear(api.capture(size=(SIDE, SIDE))[..., :3])
    if route.startswith("baked"):
        api.bake(ground, size=128, use_in_material=True)
    if route == "quads":
        path = api.export_gltf(tmp_path / "lawn.glb", craters="QUADS", size=64)
        assert not gltf.errors(path)
        gltf.reimport(path)
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type != "MESH"])
        rendering.from_above(2, (0, 0, 1)).data.energy = np.pi
    engine = route if route.isupper() else "CYCLES"
    return display_to_linear(pictures.render(engine, (SIDE, SIDE), 8))


def assert_colour(picture, x, y, colour, radius=0.1):
    assert np.abs(picture[disc(x, y, radius, SIDE)] - colour).mean() < 0.02


@pytest.mark.parametrize("route", ROUTES)
def test_fresh_craters_expose_soil_and_worn_ones_do_not(route, tmp_path):
    ground = lawn(route.endswith("mix"))
    craters = api.craters(
        ground, soil=1, soil_colour=BROWN, rays=0, depth=0.1, ambient=0, specular=0
    )
    craters.add([(0, 0.5, 0), (-0.5, -0.5, 0), (0.5, -0.5, 0)], 0.5, wear=[0.1, 0.9, 0.9])
    picture = shown(route, ground, tmp_path)
    assert_colour(picture, 0, 0.5, BROWN, 0.2)
    assert_colour(picture, -0.5, -0.5, GREEN)
    assert_colour(picture, 0.5, -0.5, YELLOW)
    assert_colour(picture, -0.7, 0.7, GREEN)


@pytest.mark.parametrize("route", ROUTES[:4] + ROUTES[5:])
def test_a_decal_s_colour_map_covers_the_ground_s_texture(route, tmp_path):
    texels = np.zeros((32, 32, 4))
    texels[16:, :, :3], texels[:16, :, :3] = linear_to_display(np.array((BROWN, (0.1, 0.1, 0.6))))
    texels[..., 3] = disc(0, 0, 1, 32)
    ground = lawn()
    decals = api.craters(ground, colour_map=relief.image_of(texels), ambient=0, specular=0)
    decals.add((0, 0, 0), 1.4, 0)
    picture = shown(route, ground, tmp_path)
    assert_colour(picture, 0, 0.35, BROWN, 0.2)
    assert_colour(picture, 0, -0.35, (0.1, 0.1, 0.6), 0.2)
    assert_colour(picture, -0.64, 0.64, GREEN, 0.05)


def test_soil_buries_the_ground_s_own_bumps():
    ground = scenes.add("plane")
    shader, tree = rendering.matte(ground), ground.active_material.node_tree
    bricks, bump = tree.nodes.new("ShaderNodeTexWave"), tree.nodes.new("ShaderNodeBump")
    bump.inputs["Distance"].default_value = 0.02
    tree.links.new(bricks.outputs[1], bump.inputs["Height"])
    tree.links.new(bump.outputs[0], shader.inputs["Normal"])
    rendering.from_above(2, (1, 0, 0.6))
    api.craters(ground, soil=1, depth=0, rays=0).add((0, 0, 0), 1.0)
    render = rendering.cycles((SIDE, SIDE))[..., 0]
    api.bake(ground, size=128, use_in_material=True)
    for picture in (render, rendering.cycles((SIDE, SIDE))[..., 0]):
        assert picture[disc(0, 0, 0.4, SIDE)].std() < 0.1 * picture[~disc(0, 0, 0.9, SIDE)].std()


def test_battlefield_on_grass_is_not_green():
    craters = api.scatter(lawn(), preset="BATTLEFIELD")
    red, green, _ = np.moveaxis(api.capture(size=(SIDE * 2, SIDE * 2))[:, :SIDE, :3], -1, 0)
    assert 0.1 < (red > green).mean() < 0.8 and craters.settings.small_depth == 1
