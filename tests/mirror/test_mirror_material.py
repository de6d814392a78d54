"""The viewport's preview of a material's own finish, against Cycles."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.maths.colour import display_to_linear
from bl_ext.user_default.perilune.common.solid.counts import counts
from support import mirrors, pictures, rendering, scenes
from support.mirrors import node, principled

SIZE = (160, 120)


@pytest.fixture
def floor(empty_scene):
    """A black floor without UVs, in the dark. Only its reflection shows."""
    mirrors.shading(light="FLAT", background_type="VIEWPORT", background_color=(0, 0, 0))
    scenes.camera((0.5, -8, 2), (0, -2, -0.3), lens=40)
    empty_scene.cycles.filter_width = 1
    return scenes.add("plane", (0, 0, 0), size=200, calc_uvs=False)


def lamps():
    for x, y, size in ((-1.6, 0, (1, 1, 2.4)), (1.2, 3, (2.5, 1, 3)), (0, -1, (0.3, 0.3, 1.5))):
        lamp = scenes.add("cube", (1, 1, 1), size=1, location=(x, y, size[2] / 2 + 0.01))
        mirrors.glowing(lamp).scale = size


def white_sky():
    mirrors.shading(background_color=(1, 1, 1))
    rendering.sky()


def ours():
    return display_to_linear(mirrors.capture(SIZE))


def cycles(samples=16):
    return display_to_linear(pictures.render("CYCLES", SIZE, samples))


def on_floor(floor):
    floor.hide_set(True)
    direct = mirrors.grown(ours()[..., 0] > 0.01, 2)
    floor.hide_set(False)
    return ~direct


def compared(floor, least):
    """With Cycles: the overlap of what is brighter than `least`, and the error over the mean."""
    where, truth = on_floor(floor), cycles()[..., 0]
    api.mirror(floor, preset="MATERIAL")
    shown = ours()[..., 0]
    assert (truth[where] > least).sum() > 800
    overlap = mirrors.overlap(shown[where] > least, truth[where] > least)
    error = np.abs(shown - truth)[where].mean() / truth[where].mean()
    print(f"IoU {overlap:.3f}, error {error:.3f}")
    return overlap, error


def test_a_puddled_street_reflects_where_cycles_has_it(floor):
    lamps()
    mirrors.add_puddles(floor)
    overlap, error = compared(floor, 0.08)
    assert overlap > 0.9 and error < 0.3


@pytest.mark.parametrize("ortho_scale", [None, 7])
def test_a_rippled_lake_reflects_where_cycles_has_it(floor, ortho_scale):
    if ortho_scale:
        scenes.camera((1.5, -24, 6), (0, -2, 0), ortho_scale)
    lamps()
    mirrors.add_ripples(floor, height=0.08)
    floor.rotation_euler.z, floor.scale.x = 0.6, -1.5
    principled(floor)["Metallic"].default_value = 1
    principled(floor)["Base Color"].default_value = 1, 1, 1, 1
    overlap, error = compared(floor, 0.5)
    assert overlap > 0.9 and error < 0.12
    rippled, where = ours()[..., 0], on_floor(floor)
    floor.active_material.node_tree.nodes["Bump"].inputs["Strength"].default_value = 0
    flat = np.abs(ours()[..., 0] - rippled)[where].mean() / rippled[where].mean()
    assert flat > 2 * error, "a flat reflection would do as well"


def normal_map(floor):
    floor.data.uv_layers.new()
    node(floor, "NormalMap", principled(floor)["Normal"], Color=(0.56, 0.48, 1, 1))


def displacement(floor):
    output = floor.active_material.node_tree.nodes["Material Output"].inputs["Displacement"]
    node(floor, "Displacement", output, Height=mirrors.noise(floor, 1), Scale=0.1)


@pytest.mark.parametrize("bump", [normal_map, displacement])
def test_other_kinds_of_bump(floor, bump):
    lamps()
    principled(floor)["Roughness"].default_value = 0
    bump(floor)
    assert compared(floor, 0.05)[0] > 0.88


def gold(floor):
    principled(floor)["Metallic"].default_value = 1
    principled(floor)["Base Color"].default_value = 1, 0.7, 0.2, 1


def tinted_specular(floor):
    principled(floor)["Specular IOR Level"].default_value = 1
    principled(floor)["IOR"].default_value = 2
    principled(floor)["Specular Tint"].default_value = 1, 0.4, 0.1, 1


def no_specular(floor):
    principled(floor)["Specular IOR Level"].default_value = 0


def coat(floor):
    principled(floor)["Specular IOR Level"].default_value = 0
    principled(floor)["Coat Weight"].default_value = 1


def rough(floor):
    principled(floor)["Roughness"].default_value = 0.5


def metal_tiles(floor):
    gold(floor)
    place = node(floor, "NewGeometry")
    tiles = node(
        floor,
        "TexChecker",
        Vector=node(floor, "Mapping", Vector=place, Location=(0, 0, 1)),
        Scale=0.4,
    )
    floor.active_material.node_tree.links.new(tiles.node.outputs[1], principled(floor)["Metallic"])
    mask = tiles.node.outputs[1]
    node(floor, "CombineColor", principled(floor)["Base Color"], Red=mask, Green=mask)


def glossy_by_fresnel(floor):
    black = node(floor, "BsdfDiffuse", Color=(0, 0, 0, 1))
    glossy = node(floor, "BsdfAnisotropic", Color=(1, 1, 1, 1), Roughness=0)
    tree = floor.active_material.node_tree
    mix = node(floor, "MixShader", tree.nodes["Material Output"].inputs["Surface"]).node
    for source, target in zip((node(floor, "Fresnel"), black, glossy), mix.inputs, strict=True):
        tree.links.new(source, target)


@pytest.mark.parametrize(
    "finish", [gold, tinted_specular, no_specular, coat, rough, metal_tiles, glossy_by_fresnel]
)
def test_the_reflectance_is_that_of_cycles(floor, finish):
    white_sky()
    principled(floor)["Roughness"].default_value = 0
    finish(floor)
    truth = cycles(4)[:90]
    api.mirror(floor, preset="MATERIAL")
    # Averages along rows, against Cycles' noise.
    error = np.abs((ours()[:90] - truth).mean(axis=1)).mean()
    print(f"differs by {error:.3f} of {truth.mean():.3f}")
    assert error < 0.03


@pytest.mark.parametrize("preset", ["MATERIAL", "MIRROR"])
def test_only_the_puddle_of_a_cut_out_card_reflects(floor, preset):
    white_sky()
    bpy.data.objects.remove(floor)
    rendering.from_above()
    card = scenes.add("plane", (0, 0, 0), size=2)
    gold(card)
    image = bpy.data.images.new("Puddle", 2, 1, alpha=True)
    image.pixels = 1, 1, 1, 1, 1, 1, 1, 0
    texture = node(card, "TexImage").node
    texture.image, texture.interpolation = image, "Closest"
    card.active_material.node_tree.links.new(texture.outputs["Alpha"], principled(card)["Alpha"])
    api.mirror(card, preset=preset)
    red = ours()[10:-10, :, 0]
    assert red[:, 5:75].min() > 0.95 and red[:, 85:-5].max() < 0.01

    image.pixels = 1, 1, 1, 0, 1, 1, 1, 1
    image.update()
    image.update_tag()
    red = ours()[10:-10, :, 0]
    assert red[:, 5:75].max() < 0.01 and red[:, 85:-5].min() > 0.95


def test_a_layered_finish_keeps_the_materials_ripples(floor):
    lamps()
    gold(floor)
    mirrors.add_ripples(floor, height=0.08)
    where, truth = on_floor(floor), cycles()[..., 0] > 0.5
    api.mirror(floor, preset="MIRROR")
    assert mirrors.overlap((ours()[..., 0] > 0.5) & where, truth & where) > 0.9


def test_each_face_has_the_finish_of_its_own_material(floor):
    white_sky()
    bpy.data.objects.remove(floor)
    rendering.from_above()
    grid = scenes.add("grid", (0, 0, 0), size=2, x_subdivisions=2, y_subdivisions=1)
    grid.data.materials.append(None)
    scenes.paint(grid, (0, 0, 0))
    grid.active_material_index = grid.data.polygons[1].material_index = 2
    gold(grid)
    api.mirror(grid, preset="MATERIAL")
    assert ours()[60, (40, 120), 0] == pytest.approx((0.04, 1), abs=0.01)


def test_it_is_baked_again_only_when_it_would_differ_and_leaves_nothing(floor, empty_scene):
    def bakes():
        counts().clear()
        picture = ours()
        return counts()["bakes"], picture

    lamps()
    waves = mirrors.add_ripples(floor).node.inputs["Height"].links[0].from_node
    waves.noise_dimensions = "4D"
    for frame in (1, 5):
        waves.inputs["W"].default_value = frame
        waves.inputs["W"].keyframe_insert("default_value", frame=frame)
    empty_scene.frame_set(1)
    api.mirror(floor, preset="MATERIAL")
    before = scenes.census()
    count, first = bakes()
    assert count and scenes.census() == before
    bpy.data.objects["Cube"].location.x += 1e-4
    empty_scene.camera.location.x += 1e-4
    floor.perilune_mirror.bounces = 3
    assert not bakes()[0]
    empty_scene.frame_set(5)
    assert np.abs(bakes()[1] - first).mean() > 0.002
    empty_scene.frame_set(6)
    assert not bakes()[0]
    empty_scene.frame_set(1)
    assert np.abs(bakes()[1] - first).mean() < 0.0005


def test_a_plain_material_under_a_layered_finish_needs_no_bake(floor):
    api.mirror(floor, preset="POLISHED")
    counts().clear()
    ours()
    assert not counts()["bakes"]


def in_edit_mode(floor):
    bpy.ops.object.mode_set(mode="EDIT")


def with_modifiers(floor):
    floor.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    floor.modifiers.new("Slab", "SOLIDIFY")


def with_every_uv_map_taken(floor):
    while floor.data.uv_layers.new():
        pass


def with_craters(floor):
    api.craters(floor).add([(50, 50, 0)], [1])


def seen_from_behind(floor):
    floor.data.flip_normals()


@pytest.mark.parametrize(
    "change",
    [in_edit_mode, with_modifiers, with_every_uv_map_taken, with_craters, seen_from_behind],
)
def test_the_preview_is_the_same(floor, change):
    white_sky()
    gold(floor)
    principled(floor)["Roughness"].default_value = 0
    # By default a texture is mapped by Generated coordinates.
    node(floor, "TexChecker", principled(floor)["Base Color"], Scale=99)
    api.mirror(floor, preset="MATERIAL")
    before = ours()[:70]
    change(floor)
    principled(floor)["Sheen Roughness"].default_value = 0.4  # it has no effect but a new bake
    assert before.std() > 0.1 and np.abs(ours()[:70] - before).mean() < 0.01
