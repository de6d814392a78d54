"""Where a reflection lies, for any view and any plane, and what it holds."""

import bpy
import bmesh
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.mirror.viewport import drawing
from support import mirrors, pictures, scenes
from support.mirrors import BLUE, GREEN, RED, SIZE


@pytest.fixture(autouse=True)
def flat_light(empty_scene):
    mirrors.shading(light="FLAT")
    empty_scene.render.resolution_x, empty_scene.render.resolution_y = SIZE


def marker(location, radius=0.12, colour=RED):
    return scenes.add("ico_sphere", colour, location=location, radius=radius)


def pixel_of(point):
    bpy.context.view_layer.update()
    scene = bpy.context.scene
    return np.array(world_to_camera_view(scene, scene.camera, Vector(point))[:2]) * SIZE


def miss(mirror, obj):
    expected = pixel_of(mirrors.flip_of(mirror) @ obj.location)
    missed = mirrors.miss(mirrors.capture(), RED, expected, reach=9)
    print(f"misses by {missed:.2f} px")
    return missed


def shows(point, colour=RED):
    x, y = pixel_of(point).astype(int)
    return bool(mirrors.coloured(mirrors.capture(), colour)[y, x])


@pytest.mark.parametrize(
    ("location", "lens", "camera_data"),
    [
        ((2, -6, 2), 50, {}),
        ((2, -6, 2), 50, {"type": "ORTHO", "ortho_scale": 6}),
        ((0, -5, 3), 30, {"shift_x": 0.2, "shift_y": -0.1}),
        ((0, -600, 200), 5000, {"clip_start": 500, "clip_end": 700}),
        ((0, -6, 0.05), 50, {}),
        ((0, -6, 0.001), 50, {"clip_start": 0.001}),
        ((0, -4, 4), 50, {"clip_end": 6}),
        ((0, -4, 4), 50, {"type": "ORTHO", "ortho_scale": 6, "clip_end": 6.4}),
    ],
    ids=["plain", "ortho", "shift", "long", "grazing", "near", "far plane", "ortho far plane"],
)
def test_a_marker_is_on_the_predicted_pixel(location, lens, camera_data):
    camera = scenes.camera(location, lens=lens)
    for name, value in camera_data.items():
        setattr(camera.data, name, value)
    assert miss(mirrors.floor(), marker((0.5, 0.3, 0.8))) < 0.5


@pytest.mark.parametrize("resolution", [0.5, 2])
def test_resolution_does_not_move_it(resolution):
    scenes.camera((2, -6, 2))
    floor = mirrors.floor()
    api.get(floor).settings.resolution = resolution
    assert miss(floor, marker((0.5, 0.3, 0.8))) < 1


@pytest.mark.parametrize(("scale", "offset"), [(0.01, 0), (1000, 0), (1, 100_000)])
def test_any_size_and_place(scale, offset):
    origin = Vector((offset, offset, offset / 100))
    camera = scenes.camera(origin + Vector((2, -6, 2)) * scale, origin)
    camera.data.clip_start, camera.data.clip_end = 0.1 * scale, 100 * scale
    floor = mirrors.floor(40 * scale, location=origin)
    assert miss(floor, marker(origin + Vector((0.5, 0.3, 0.8)) * scale, 0.12 * scale)) < 1
    assert np.ptp(mirrors.capture()[:20]) < 0.02, "the floor's own colour fights through"


def test_a_sheet_reflects_on_the_side_of_the_eye():
    scenes.camera((2, -6, -2))
    floor = mirrors.floor()
    marker((0, 0, 0.5), colour=GREEN)
    assert miss(floor, marker((0.5, 0.3, -0.8))) < 0.5
    assert not mirrors.coloured(mirrors.capture(), GREEN).any()


@pytest.mark.parametrize("ortho_scale", [None, 6])
def test_an_eye_on_the_plane_sees_no_reflection(ortho_scale):
    scenes.camera((0, -6, 0), ortho_scale=ortho_scale)
    marker((0, 0, 0.8))
    plain = mirrors.capture()
    mirrors.floor()
    assert np.abs(mirrors.capture() - plain)[: SIZE[1] // 2 - 2].max() < 0.01


def test_a_tilted_mirror_with_its_rotation_applied_lacks_the_cube_behind_it():
    scenes.camera((1, -7, 2))
    mirror = scenes.add("plane", size=12, rotation=(1.1, 0.2, 0.4))
    flip = mirrors.flip_of(mirror)
    scenes.add("cube", GREEN, size=1, location=mirror.matrix_world @ Vector((0, 0, -1.2)))
    ball = marker(mirror.matrix_world @ Vector((0.5, 0, 1.5)))
    scenes.select(mirror)
    bpy.ops.object.transform_apply()
    mirrors.perfect(mirror)
    picture = mirrors.capture()
    assert not mirrors.coloured(picture, GREEN).any()
    assert mirrors.miss(picture, RED, pixel_of(flip @ ball.location), reach=9) < 0.5


@pytest.mark.parametrize("culling", [False, True])
def test_an_object_through_the_plane_is_cut_there_with_no_gap(culling):
    mirrors.shading(show_backface_culling=culling)
    scenes.camera((0, -6, 2))
    mirrors.floor()
    post = scenes.add("cube", RED, size=1)
    post.scale.z = 2
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.subdivide(number_cuts=3)
    bpy.ops.object.mode_set(mode="OBJECT")
    scenes.paint(post, GREEN)
    for polygon in post.data.polygons:
        polygon.material_index = polygon.center.z < -0.25
    picture = mirrors.capture()
    assert not mirrors.coloured(picture, GREEN).any()
    (x, low), (_, high) = (
        pixel_of((0, -0.5, -0.9)).astype(int),
        pixel_of((0, -0.5, 0.9)).astype(int),
    )
    assert mirrors.coloured(picture, RED)[low:high, x - 5 : x + 5].all()


def test_the_silhouette_is_that_of_a_true_mirror_in_cycles(empty_scene):
    size = 320, 240
    mirrors.shading(background_type="VIEWPORT", background_color=(0, 0, 0))
    scenes.camera((2, -6, 2.5), (0, 0, -1), lens=70)
    monkey = scenes.add("monkey", (1, 1, 1), location=(0, 0, 1.6), rotation=(0.3, 0, 0.4))
    shader = monkey.active_material.node_tree.nodes["Principled BSDF"].inputs
    shader["Emission Color"].default_value, shader["Emission Strength"].default_value = (1,) * 4, 1
    shader["Base Color"].default_value = 0, 0, 0, 1
    floor = scenes.add("plane", (1, 1, 1), size=30, rotation=(0.05, 0.1, 0))
    shader = floor.active_material.node_tree.nodes["Principled BSDF"].inputs
    shader["Metallic"].default_value, shader["Roughness"].default_value = 1, 0
    empty_scene.cycles.filter_width = 1
    truth = pictures.render("CYCLES", size, samples=8)[..., 0] > 0.73
    floor.hide_set(True)
    direct = mirrors.grown(mirrors.capture(size)[..., 0] > 0.1, 2)
    floor.hide_set(False)
    mirrors.perfect(floor)
    ours, truth = (mirrors.capture(size)[..., 0] > 0.73) & ~direct, truth & ~direct
    overlap = (ours & truth).sum() / (ours | truth).sum()
    print(f"IoU {overlap:.3f}")
    assert truth.sum() > 3000 and overlap >= 0.97


@pytest.mark.parametrize("view_transform", ["Standard", "AgX"])
def test_a_grey_card_and_its_image_are_the_same_grey(empty_scene, view_transform):
    empty_scene.view_settings.view_transform = view_transform
    scenes.camera((0, -6, 1))
    mirrors.floor()
    scenes.add("plane", (0.18,) * 3, size=1, location=(0, 0, 0.7), rotation=(1.57, 0, 0))
    picture = mirrors.capture()
    card, image = (picture[tuple(pixel_of((0, 0, z)).astype(int))[::-1]] for z in (0.7, -0.7))
    assert card[0] > 0.4 and np.abs(card - image).max() < 0.5 / 255


def test_an_animated_mirror_is_followed_in_any_order_of_frames(empty_scene):
    scenes.camera((2, -6, 2))
    floor, ball = mirrors.floor(), marker((0.5, 0.3, 0.8))
    for frame in (1, 10):
        floor.keyframe_insert("rotation_euler", frame=frame)
        ball.keyframe_insert("location", frame=frame)
        floor.rotation_euler.y, ball.location.x = 0.3, -1
    for frame in (10, 1, 6):
        empty_scene.frame_set(frame)
        assert miss(floor, ball) < 0.5


def test_a_mirror_that_is_edited_gets_its_new_plane_and_may_lose_it():
    scenes.camera((2, -6, 2))
    marker((0, 0, 0.8))
    floor = scenes.add("grid", size=20)
    mirrors.perfect(floor)
    assert shows((0, 0, -0.8))
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.transform.translate(value=(0, 0, -0.3))
    assert shows((0, 0, -1.4)) and not shows((0, 0, -0.8))
    heights = np.random.default_rng(1).uniform(-1, 0, 121)
    for vertex, height in zip(bmesh.from_edit_mesh(floor.data).verts, heights, strict=True):
        vertex.co.z = height
    bmesh.update_edit_mesh(floor.data)
    assert not shows((0, 0, -1.4)) and drawing.has_lost_its_plane(floor)


def test_a_studio_sweep_reflects_its_own_wall_and_with_one_bounce_a_mirror_is_plain():
    scenes.camera((0, -6, 2))
    corners = [(x, y, z) for y, z in ((-6, 0), (1, 0), (1.5, 0.3), (1.5, 2)) for x in (-1, 1)]
    mesh = bpy.data.meshes.new("Sweep")
    mesh.from_pydata(corners, [], [(i, i + 1, i + 3, i + 2) for i in (0, 2, 4)])
    mesh.shade_flat()
    sweep = scenes.link("Sweep", mesh)
    scenes.paint(sweep, GREEN)
    scenes.paint(sweep, RED)
    mesh.polygons[2].material_index = 1
    mirrors.perfect(sweep, bounces=1)
    mirrors.perfect(
        scenes.add("plane", BLUE, size=0.5, location=(0.5, 0, 1), rotation=(1.57, 0, 0))
    )
    assert shows((-0.5, 1.5, -1)) and shows((0.5, 0, -1), BLUE) and not shows((0.5, 0, 1), BLUE)


def hide_in_viewports(obj, collection):
    obj.hide_viewport = True


def hide_by_eye(obj, collection):
    obj.hide_set(True)


def hide_collection(obj, collection):
    bpy.context.view_layer.layer_collection.children[0].hide_viewport = True


def exclude_collection(obj, collection):
    bpy.context.view_layer.layer_collection.children[0].exclude = True


def show_as_wire(obj, collection):
    obj.display_type = "WIRE"


def delete(obj, collection):
    bpy.data.objects.remove(obj)


def hide_by_key(obj, collection):
    obj.keyframe_insert("hide_viewport", frame=1)
    obj.hide_viewport = True
    obj.keyframe_insert("hide_viewport", frame=2)
    bpy.context.scene.frame_set(1)
    assert shows((0, 0, -0.8))
    bpy.context.scene.frame_set(2)


def hide_from_glossy_rays(obj, collection):
    obj.visible_glossy = False


def leave_out(obj, collection):
    api.get(bpy.data.objects["Plane"]).settings.exclude = collection


def include_another(obj, collection):
    other = bpy.data.collections.new("Other")
    api.get(bpy.data.objects["Plane"]).settings.include = other
    assert not shows((1, 0, -0.8), GREEN)
    other.objects.link(bpy.data.objects["Kept"])


@pytest.mark.parametrize(
    "hide",
    [
        hide_in_viewports,
        hide_by_eye,
        hide_collection,
        exclude_collection,
        show_as_wire,
        delete,
        hide_by_key,
        hide_from_glossy_rays,
        leave_out,
        include_another,
    ],
)
@pytest.mark.parametrize("then_set_frame", [False, True])
def test_what_is_hidden_is_not_reflected(empty_scene, hide, then_set_frame):
    scenes.camera((2, -6, 2))
    mirrors.floor()
    marker((1, 0, 0.8), colour=GREEN).name = "Kept"
    ball, collection = marker((0, 0, 0.8)), bpy.data.collections.new("Balls")
    empty_scene.collection.children.link(collection)
    collection.objects.link(ball)
    empty_scene.collection.objects.unlink(ball)
    assert shows((0, 0, -0.8))
    hide(ball, collection)
    if then_set_frame:
        empty_scene.frame_set(3)
    assert not shows((0, 0, -0.8)) and shows((1, 0, -0.8), GREEN)


def test_a_change_of_material_or_of_an_instanced_source_shows_at_once():
    scenes.camera((2, -6, 2))
    mirrors.floor()
    ball, collection = marker((0, 0, 0.8)), bpy.data.collections.new("Source")
    collection.objects.link(ball)
    bpy.context.scene.collection.objects.unlink(ball)
    empty = scenes.link("Instancer")
    empty.instance_type, empty.instance_collection = "COLLECTION", collection
    assert shows((0, 0, -0.8))
    ball.active_material.diffuse_color = *GREEN, 1
    assert shows((0, 0, -0.8), GREEN)
    ball.location.x = 1
    assert shows((1, 0, -0.8), GREEN)
    scenes.viewport()[2].show_object_viewport_empty = False
    assert shows((1, 0, -0.8), GREEN) == shows((1, 0, 0.8), GREEN)
    scenes.viewport()[2].show_object_viewport_mesh = False
    assert not shows((1, 0, -0.8), GREEN)


def test_a_background_set_is_reflected(empty_scene):
    scenes.camera((2, -6, 2))
    mirrors.floor()
    ball = marker((0, 0, 0.8))
    empty_scene.background_set = bpy.data.scenes.new("Set")
    empty_scene.background_set.collection.objects.link(ball)
    empty_scene.collection.objects.unlink(ball)
    assert shows((0, 0, -0.8))


def test_what_cannot_be_drawn_is_named():
    scenes.camera((2, -6, 2))
    mirrors.floor()
    smoke = scenes.link("Rauch ü", bpy.data.volumes.new("Smoke"))
    mirrors.capture()
    assert drawing.undrawn() == ["Rauch ü (volume)"]
    smoke.hide_set(True)
    mirrors.capture()
    assert not drawing.undrawn()


def test_craters_show_in_a_mirror_and_follow_their_edits():
    mirrors.shading(light="STUDIO")
    scenes.camera((0, -7, 1))
    scenes.sun((1, -0.4, 0))
    mirrors.floor()
    wall = scenes.add("plane", size=2, location=(0, 0, 1.01), rotation=(np.pi / 2, 0, 0))
    craters = api.craters(wall)
    craters.add([(0.8, 0, 1.8)], [0.1])
    before = mirrors.capture()
    craters.add([(-0.3, 0, 0.8)], [0.7])
    change = np.abs(mirrors.capture() - before).max(axis=2)
    horizon = int(pixel_of((0, 0, 0))[1])
    above, below = change.copy(), change.copy()
    above[:horizon], below[horizon:] = 0, 0
    assert below.sum() > 0.6 * above.sum() > 5
    assert np.linalg.norm(pictures.centroid(below) - pixel_of((-0.3, 0, -0.8))) < 5


def test_a_mirror_in_a_collection_instance_reflects_where_the_instance_puts_it(empty_scene):
    scenes.camera((2, -6, 2))
    floor, collection = mirrors.floor(), bpy.data.collections.new("Set")
    collection.objects.link(floor)
    empty_scene.collection.objects.unlink(floor)
    empty = scenes.link("Instancer")
    empty.instance_type, empty.instance_collection = "COLLECTION", collection
    empty.location.z, empty.rotation_euler.y = -0.2, 0.1
    assert miss(empty, marker((0.5, 0.3, 0.6))) < 0.5


def test_the_underside_of_what_stands_on_a_mirror_does_not_fight_its_plane():
    scenes.camera((2, -6, 2))
    mirrors.floor()
    cube = scenes.add("cube", RED, location=(0.1, 0, 0.7), rotation=(0, 0, 0.4))
    cube.scale = -0.6, 0.5, 0.7
    scenes.paint(cube, GREEN)
    next(face for face in cube.data.polygons if face.normal.z < -0.5).material_index = 1
    picture = mirrors.capture((400, 300))
    assert (picture[..., 1] - picture[..., 2]).max() < 0.02


def test_an_object_that_a_script_adds_before_setting_the_frame_is_reflected(empty_scene):
    scenes.camera((2, -6, 2))
    mirrors.floor()
    ball = marker((0, 0, 0.8))
    mirrors.capture()
    scenes.link("Copy", ball.data).location = 1, 0, 0.8
    empty_scene.frame_set(3)
    assert shows((1, 0, -0.8))


def test_an_image_may_be_repainted_and_deleted():
    mirrors.shading(color_type="TEXTURE")
    scenes.camera((2, -6, 2))
    mirrors.floor()
    image = bpy.data.images.new("Paint", 1, 1)
    image.pixels = *GREEN, 1
    marker((0, 0, 0.8)).active_material.node_tree.nodes.new("ShaderNodeTexImage").image = image
    assert shows((0, 0, -0.8), GREEN)
    image.pixels = *BLUE, 1
    image.update()
    assert shows((0, 0, 0.8), BLUE) and shows((0, 0, -0.8), BLUE)
    bpy.data.images.remove(image)
    assert shows((0, 0, -0.8), RED)


def test_what_a_mirror_instances_is_reflected_in_it():
    scenes.camera((2, -6, 2))
    floor = scenes.add("grid", size=20, x_subdivisions=2, y_subdivisions=2)
    marker((0, 0, 0.8)).parent, floor.instance_type = floor, "VERTS"
    mirrors.perfect(floor)
    assert shows((0, 0, -0.8))
