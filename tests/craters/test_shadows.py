"""Cast shadows in Solid shading, against those of Cycles."""

import bpy
import numpy as np
import pytest
from mathutils import Vector

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.maths.colour import display_to_linear
from bl_ext.user_default.perilune.craters.viewport import shadow_heights, shadow_maps
from support import pictures, rendering, scenes

SIZE = (192, 192)
GREY = (0.5, 0.5, 0.5)
# Less than this share of the full light is shadow.
DARK = 0.025


def cratered(ground, places=(), diameters=(), **settings):
    rendering.matte(ground, GREY)
    rendering.resolution(*SIZE)
    shading = scenes.viewport()[2].shading
    shading.show_object_outline = False
    shading.background_type, shading.background_color = "VIEWPORT", (1, 1, 1)
    craters = api.craters(ground, ambient=0, specular=0, rays=0, viewport_faces=30_000, **settings)
    if len(places):
        craters.add(places, diameters, np.arange(len(places)))
    return craters


def crowd(count, span, diameters):
    random = np.random.default_rng(4)
    places = random.uniform(-span / 2, span / 2, (count, 3)) * (1, 1, 0)
    return places, np.geomspace(*diameters[::-1], count)


def side_by_side(span):
    """Places and diameters of nine large craters, each with a small one just past its rim."""
    grid = np.column_stack((np.indices((3, 3)).reshape(2, 9).T - 1, np.zeros(9))) / 3
    places = np.vstack((grid, grid - (0.165, 0.05, 0)))
    return places * span, np.repeat((0.22, 0.07), 9) * span


def sun(towards):
    lamp = scenes.sun(towards, np.pi)
    lamp.data.angle = 0
    return lamp


def block(location, size):
    obj = scenes.add("cube", location=location, size=1)
    obj.scale = size
    rendering.matte(obj, GREY)
    return obj


def ours(size=SIZE):
    return display_to_linear(api.capture(size=size)[..., 1]) / GREY[1]


def cycles():
    """Direct light alone, under a white sky that lights nothing."""
    scene = bpy.context.scene
    rendering.sky()
    scene.world.cycles_visibility.diffuse = scene.world.cycles_visibility.glossy = False
    scene.cycles.max_bounces = 0
    api.update()
    return display_to_linear(pictures.render("CYCLES", SIZE, 4)[..., 1]) / GREY[1]


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def assert_shadows_as_in_cycles(craters, *, in_relief=False, edge=None):
    """With `in_relief`, Cycles gets true relief where the viewport had none."""
    shadowed = ours()
    craters.settings.shadows = False
    unshadowed = ours()
    craters.settings.shadows = True
    craters.settings.relief |= in_relief
    rendered = cycles()
    # A shadow's edge is where half of a typical lit pixel's light is gone. A curved ground needs
    # less, or most of what counts as shadow would merely face away from the light.
    edge = edge or np.median(rendered[(rendered > DARK) & (rendered < 1.5)]) / 2
    expected = rendered < edge
    found, without = overlap(shadowed < edge, expected), overlap(unshadowed < edge, expected)
    print(f"intersection over union {found:.3f}, and {without:.3f} with shadows off")
    assert 0.03 < expected.mean() < 0.8 and without < 0.8
    assert found >= 0.9


def test_hills_cast_shadows():
    craters = cratered(rendering.hills())
    sun((1, 0.4, 0.16))
    scenes.camera((0.3, -2.2, 2))
    assert_shadows_as_in_cycles(craters, edge=DARK)


@pytest.mark.parametrize("relief", [False, True])
def test_rims_shadow_their_neighbours(relief):
    craters = cratered(scenes.add("plane"), *side_by_side(1.8), relief=relief)
    rendering.from_above(1.8).hide_render = True
    craters.settings.light = sun((1, 0.3, 0.07))
    assert_shadows_as_in_cycles(craters, in_relief=True)


def test_a_lamp_among_hills_and_objects_casts_shadows_all_round():
    ground = rendering.hills(height=0.04)
    lamp = scenes.link("Lamp", bpy.data.lights.new("Lamp", "POINT"))
    lamp.location, lamp.data.energy, lamp.data.shadow_soft_size = (0.05, 0, 0.3), 300, 0
    for angle in np.arange(5) * 1.26:
        block((0.4 * np.cos(angle), 0.4 * np.sin(angle), 0), (0.12, 0.12, 0.4))
    scenes.camera((0, -0.01, 3), ortho_scale=1.9)
    # Only in Cycles does a lamp weaken with distance, so there it is made to overexpose.
    assert_shadows_as_in_cycles(cratered(ground, light=lamp), edge=0.05)


def scatter_instances(source, count):
    """Geometry Nodes instances of an object, at random places of the plane z = 0."""
    mesh = bpy.data.meshes.new("Points")
    mesh.from_pydata(crowd(count, 1.6, (1, 1))[0].tolist(), [], [])
    tree = bpy.data.node_groups.new("Instances", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput GeometryNodeObjectInfo GeometryNodeInstanceOnPoints NodeGroupOutput"
    points, info, instances, output = map(tree.nodes.new, kinds.split())
    info.inputs["Object"].default_value = source
    tree.links.new(points.outputs[0], instances.inputs["Points"])
    tree.links.new(info.outputs["Geometry"], instances.inputs["Instance"])
    tree.links.new(instances.outputs[0], output.inputs[0])
    obj = scenes.link("Points", mesh)
    obj.modifiers.new("Instances", "NODES").node_group = tree
    return obj


def test_objects_and_instances_cast_shadows():
    craters = cratered(scenes.add("plane"))
    stone = scenes.add("ico_sphere", radius=0.09, subdivisions=1, location=(0, 0, -1))
    rendering.matte(stone, GREY)
    scatter_instances(stone, 16)
    block((0.6, 0, 0.2), (0.1, 0.3, 0.1))
    sun((1, 0.2, 0.2))
    scenes.camera((0.6, -0.9, 1.8))
    assert_shadows_as_in_cycles(craters)


def test_a_ground_with_overhangs_shadows_itself():
    torus = scenes.add("torus", major_segments=96, minor_segments=32, minor_radius=0.4)
    sun((1, 0, 0.25))
    scenes.camera((0.6, -0.3, 1.8), (-0.6, 0, 0), lens=60)
    assert_shadows_as_in_cycles(cratered(torus))


def test_carved_craters_shadow_a_sphere_near_its_terminator():
    ball = scenes.add("ico_sphere", subdivisions=5)
    bpy.ops.object.shade_smooth()
    places, diameters = side_by_side(0.4)
    places += (0.2, 0, 1)
    craters = cratered(
        ball, places / np.linalg.norm(places, axis=1)[:, None], diameters, carve_above=0.01
    )
    sun((1, 0, 0))
    scenes.camera((0.2, -0.001, 4), (0.2, 0, 0), ortho_scale=0.4)
    assert_shadows_as_in_cycles(craters, edge=DARK)


@pytest.mark.parametrize("towards", [(1, 0.3, -1.5), (-1, 0.3, -1.5), (0.3, 1, 0.2)])
def test_a_smooth_sphere_casts_no_shadow_on_its_lit_side(towards):
    ball = scenes.add("uv_sphere")
    bpy.ops.object.shade_smooth()
    craters = cratered(ball)
    sun(towards)
    scenes.camera((0.6, 0.3, 5), ortho_scale=2.1)
    shadowed = ours((96, 96))
    craters.settings.shadows = False
    assert np.abs(shadowed - ours((96, 96))).max() < 0.03


def site():
    """60 km wide. A far crater's rim shadows the north, and a mast the plain by the origin."""
    ground = scenes.add("grid", size=60_000, x_subdivisions=64, y_subdivisions=64)
    craters = cratered(ground, [(9000, 9000, 0)], [12_000])
    block((3, 6, 1), (0.5, 1.5, 2))
    sun((1, 0, 0.08))
    return craters


@pytest.mark.parametrize(
    ("eye", "target"), [((0, 0, 1.7), (0, 6, 0)), ((4000, 8999, 36_000), (4000, 9000, 0))]
)
def test_a_large_site_has_shadows_at_eye_level_and_from_orbit(eye, target):
    craters = site()
    scenes.camera(eye, target).data.clip_end = 100_000
    assert_shadows_as_in_cycles(craters, in_relief=eye[2] > 100)


def test_a_rim_kilometres_out_of_sight_shadows_a_footstep_and_what_stands_there():
    craters = site()
    block((1500, 9000, 0.5), (1, 1, 1))
    scenes.camera((1503, 8999, 1.7), (1500, 9000, 0)).data.clip_end = 100_000
    assert np.quantile(ours()[:150], 0.99) < DARK
    craters.settings.depth = 0.1
    assert np.median(ours()[:150]) > 2 * DARK and ours()[96, 96] > 0.5


def test_shadows_stay_in_place_as_the_view_moves(monkeypatch):
    cratered(rendering.hills(), *crowd(24, 1.6, (0.1, 0.5)))
    block((0.4, 0, 0.2), (0.1, 0.3, 0.1))
    sun((1, 0.3, 0.15))
    camera = scenes.camera((0, 0, 3), ortho_scale=1)
    camera.rotation_euler = 0, 0, 0
    first = ours()
    drawn = []
    for owner, name in ((shadow_heights._Terrain, "draw"), (shadow_maps, "_draw")):
        draw = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *it, draw=draw: drawn.append(1) or draw(*it))
    for pixels, is_drawn in ((3, False), (70, True)):
        camera.location.y = pixels / SIZE[1]
        change = np.abs(ours()[4 : -pixels - 4] - first[pixels + 4 : -4])
        assert change.max() < 0.02 and bool(drawn) == is_drawn


def test_an_object_is_lit_by_the_craters_light_unless_the_ground_is_not():
    craters = cratered(scenes.add("plane", size=10))
    block((0, 0, 0.5), (1, 1, 1))
    light = sun((0.8, 0, 0.6))
    scenes.camera((0, -0.001, 5), ortho_scale=0.8)
    assert ours((32, 32)) == pytest.approx(0.6, abs=0.02)
    light.rotation_euler = Vector((0.96, 0, 0.28)).to_track_quat("Z", "Y").to_euler()
    assert ours((32, 32)) == pytest.approx(0.28, abs=0.02)
    craters.settings.relight = False
    plain = ours((32, 32))
    craters.object.hide_set(True)
    assert np.array_equal(ours((32, 32)), plain)


def test_shadows_follow_edits_frames_and_switches_at_once(empty_scene):
    craters = cratered(scenes.add("plane", size=10))
    caster, light = block((2, 0, 2), (1, 1, 1)), sun((1, 0, 1))
    scenes.camera((0, -0.001, 5), ortho_scale=0.5)

    def is_shadowed():
        return np.median(ours((16, 16))) < DARK

    assert is_shadowed()
    for owner, name in (
        (caster, "visible_shadow"),
        (light.data, "use_shadow"),
        (craters.settings, "shadows"),
    ):
        setattr(owner, name, False)
        assert not is_shadowed(), name
        setattr(owner, name, True)
        assert is_shadowed(), name
    caster.visible_glossy = False
    assert is_shadowed()
    for frame, y in ((1, 0), (2, 3)):
        caster.location.y = y
        caster.keyframe_insert("location", frame=frame)
    for frame in (2, 1):
        empty_scene.frame_set(frame)
        assert is_shadowed() == (frame == 1)


def test_one_small_ground_shadows_another_and_a_mirror_shows_it():
    cratered(scenes.add("plane", size=1, rotation=(np.pi / 2, 0, 0), location=(0, 0, 1)))
    cratered(scenes.add("ico_sphere", radius=0.2, location=(1, -1, 1)))
    sun((1, -1, 0))
    api.mirror(scenes.add("plane", size=20), strength=1, roughness=0)
    view = api.View.from_camera(scenes.camera((0, -8, 0.5), lens=50), SIZE)
    picture = ours()
    for side in (1, -1):
        places = view.to_pixels(view.project([(0, 0, side), (-0.4, 0, side)])[:, :2]).astype(int)
        shadowed, lit = picture[places[:, 1], places[:, 0]]
        assert shadowed < DARK and lit == pytest.approx(0.707, abs=0.05)


def stage():
    """A block whose shadow falls on the origin, in the viewport."""
    api.craters(scenes.add("plane", GREY, size=6))
    scenes.add("cube", size=1, location=(2, 0, 2))
    scenes.sun((1, 0, 1))
    scenes.look((0, -6, 6))
    scenes.viewport()[2].overlay.show_overlays = False


def middle_of_viewport():
    region = scenes.viewport()[1]
    return region.x + region.width // 2, region.y + region.height // 2


def test_a_shadow_moves_in_the_first_redraw(any_window):
    def move_the_block():
        bpy.data.objects["Cube"].location.y += 2

    any_window.run(stage)
    x, y = any_window.run(middle_of_viewport)
    shadowed = any_window.screenshot()[y, x, 1]
    assert any_window.first_redraw(move_the_block)[y, x, 1] > 2 * shadowed
