"""Hair, points, Grease Pencil and other mirrors in a reflection, and Alt+B clipping."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.mirror.viewport import drawing
from support import mirrors, pictures, scenes
from support.mirrors import BLUE, GREEN, RED

SIZE = (240, 180)


@pytest.fixture
def floor():
    mirrors.shading(light="FLAT", background_type="VIEWPORT", background_color=(0, 0, 0))
    scenes.camera((0.5, -6, 1.5), (0, 0, -1.2), lens=70)
    return mirrors.floor()


def images(floor):
    """The reflection alone, and Blender's mirrored copy alone."""
    ours = mirrors.capture(SIZE)
    plain, doubled = mirrors.mirrored_copy(floor, SIZE)
    is_free = ~mirrors.grown(plain.max(axis=2) > 0.05, 2)[..., None]
    assert not drawing.undrawn()
    return ours * is_free, doubled * is_free


@pytest.mark.parametrize("hair_type", ["STRAND", "STRIP"])
def test_hair_curves(floor, empty_scene, hair_type):
    empty_scene.render.hair_type = hair_type
    curves = bpy.data.hair_curves.new("Hair")
    curves.add_curves([9] * 5)
    x, z = np.meshgrid(np.linspace(-1, 1, 5), np.linspace(0.2, 2, 9), indexing="ij")
    points = np.dstack((x + 0.2 * np.sin(2 * z), 0 * x, z))
    curves.attributes["position"].data.foreach_set("vector", points.ravel())
    radii = np.tile(np.linspace(0.08, 0, 9), 5)  # Blender 4.5 draws every tip as a point
    curves.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", radii)
    scenes.paint(scenes.link("Hair", curves), RED)
    ours, truth = (mirrors.coloured(picture, RED) for picture in images(floor))
    assert truth.sum() > 300 and 0.6 < ours.sum() / truth.sum() < 1.6
    assert (ours & mirrors.grown(truth)).sum() > 0.97 * ours.sum()
    assert (truth & mirrors.grown(ours)).sum() > 0.97 * truth.sum()


def test_a_point_cloud_from_geometry_nodes(floor):
    cube = mirrors.instances_on(scenes.add("cube", size=1.2, location=(0, 0, 1.2)))
    tree = cube.modifiers[0].node_group
    points = tree.nodes.new("GeometryNodeMeshToPoints")
    points.inputs["Radius"].default_value = 0.2
    tree.links.new(tree.nodes["Group Input"].outputs[0], points.inputs[0])
    tree.links.new(points.outputs[0], tree.nodes["Group Output"].inputs[0])
    ours, truth = (picture[..., 0] > 0.6 for picture in images(floor))
    assert truth.sum() > 1000 and mirrors.overlap(ours, truth) > 0.8


def test_grease_pencil_follows_its_frames_layers_and_materials(floor, empty_scene):
    bpy.ops.object.grease_pencil_add(type="MONKEY", location=(0, 0, 1.2))
    pencil = bpy.context.object

    def check():
        ours, truth = images(floor)
        drawn = truth.max(axis=2) > 0.2
        assert drawn.sum() > 1000 and mirrors.overlap(ours.max(axis=2) > 0.2, drawn) > 0.9
        assert np.abs(ours - truth)[drawn & ~mirrors.edges(truth)].mean() < 3 / 255

    check()
    bpy.data.materials["Skin"].grease_pencil.fill_color = *BLUE, 1
    pencil.data.layers["Lines"].translation.x = 0.3
    check()
    for layer in pencil.data.layers:
        layer.frames.new(5)
    mirrors.capture(SIZE)
    empty_scene.frame_set(5)
    assert mirrors.capture(SIZE)[:150].max() < 0.05


def test_an_instance_is_left_out_by_its_own_glossy_switch_or_by_its_instancers(floor):
    ball = scenes.add("ico_sphere", RED, radius=0.4, location=(0, 0, 1.5))
    collection = bpy.data.collections.new("Source")
    collection.objects.link(ball)
    bpy.context.scene.collection.objects.unlink(ball)
    empty = scenes.link("Instancer")
    empty.instance_type, empty.instance_collection = "COLLECTION", collection
    shown = []
    for switches in ((True, True), (False, True), (True, False), (True, True)):
        ball.visible_glossy, empty.visible_glossy = switches
        shown.append(bool(mirrors.coloured(mirrors.capture(SIZE), RED).any()))
    assert shown == [True, False, False, True]


@pytest.mark.parametrize("bounces", [1, 2, 4])
def test_two_facing_mirrors_agree_with_cycles_up_to_the_chosen_bounce(empty_scene, bounces):
    size = 320, 200
    mirrors.shading(light="FLAT", background_type="VIEWPORT", background_color=(0, 0, 0))
    scenes.camera((2.6, -1.4, 1.6), (0.6, 1.5, 1), lens=35)
    mirrors.glowing(scenes.add("monkey", (1, 1, 1), size=1.1, location=(-0.4, 0, 1)))
    direct = mirrors.grown(mirrors.capture(size)[..., 0] > 0.1, 2)
    walls = [
        scenes.add("plane", (0, 0, 0), size=9, location=(0, y, 1), rotation=(np.pi / 2, 0, y / 50))
        for y in (-1.5, 1.5)
    ]
    for wall in walls:
        shader = mirrors.principled(wall)
        shader["Metallic"].default_value, shader["Roughness"].default_value = 1, 0
        shader["Base Color"].default_value = 1, 1, 1, 1
    # Cycles counts the bounces after the first.
    empty_scene.cycles.glossy_bounces, empty_scene.cycles.filter_width = bounces - 1, 1
    truth = (pictures.render("CYCLES", size, samples=8)[..., 0] > 0.73) & ~direct
    for wall in walls:
        mirrors.perfect(wall, bounces=bounces)
    ours = (mirrors.capture(size)[..., 0] > 0.73) & ~direct
    print(f"IoU {mirrors.overlap(ours, truth):.3f} over {truth.sum()} px")
    assert truth.sum() > 600 and mirrors.overlap(ours, truth) >= 0.97


def test_a_mirror_in_a_mirror_follows_its_own_settings(floor):
    scenes.camera((0, -6, 2), (0, 0, -1))
    mirrors.shading(background_color=(1, 1, 1))
    wall = scenes.add("plane", BLUE, location=(0, 0, 1.01), rotation=(np.pi / 2, 0, 0))
    settings = mirrors.perfect(wall, fresnel=0).settings
    for tint in (RED, GREEN):
        settings.tint = tint
        assert mirrors.coloured(mirrors.capture(SIZE), tint)[90, 120]
    wall.visible_glossy = False
    assert mirrors.capture(SIZE)[90, 120].min() > 0.99


def test_alt_b_clips_the_mirror_and_what_it_reflects(floor):
    scenes.camera((0, -6, 3), ortho_scale=6)
    api.get(floor).settings.tint = 1, 1, 0
    mirrors.shading(background_color=(0.5, 0.5, 0.5))
    scenes.add("cube", GREEN, size=1, location=(0, 0, 1))
    whole = mirrors.capture(SIZE)
    area, region, space = scenes.viewport()
    with bpy.context.temp_override(area=area, region=region):
        bpy.ops.view3d.clip_border(xmin=0, xmax=9, ymin=0, ymax=9)
    # Only what is left of x = 0 and lower than z = 1.
    space.region_3d.clip_planes = [(-1, 0, 0, 0), (0, 0, -1, 1), *[(0, 0, 0, 1)] * 4]
    clipped = mirrors.capture(SIZE)
    assert np.ptp(whole[:, 124:], axis=2).min() > 0.3 and np.ptp(clipped[:, 124:]) < 0.01
    assert np.abs(clipped - whole)[:, :90].max() < 0.01
    before, after = (mirrors.coloured(it, GREEN)[:90, :116].sum() for it in (whole, clipped))
    assert 0.4 < after / before < 0.8
