"""The ground is diced for the camera: any ground, any camera, within a budget, with no leak."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from support import pictures, rendering, scenes
from support.rendering import cycles, error, evaluated, from_above, matte, points_of

SMALL = {"viewport_faces": 3000}


def face_sizes(craters):
    """The middles of a render's faces in world space, and the longest edge of each."""
    craters.settings.render_in_viewport = True
    mesh = evaluated(craters.ground)
    matrix = np.array(craters.ground.matrix_world)
    points = points_of(mesh) @ matrix[:3, :3].T + matrix[:3, 3]
    starts, vertices = np.empty(len(mesh.polygons), np.intc), np.empty(len(mesh.loops), np.intc)
    mesh.polygons.foreach_get("loop_start", starts)
    mesh.loops.foreach_get("vertex_index", vertices)
    a, b, c = (points[vertices[starts + corner]] for corner in range(3))
    return (a + c) / 2, np.linalg.norm([b - a, c - b], axis=2).max(axis=0)


def pixels_of_faces(craters):
    """The longest edge of each face in the picture, in pixels if it faced the camera."""
    middles, sizes = face_sizes(craters)
    view = api.View.from_camera(bpy.context.scene.camera)
    places = view.project(middles)
    seen = (np.abs(places[:, :2] - 0.5) < 0.5).all(axis=1) & (places[:, 2] > 0)
    depths = 1 if view.projection[3, 3] else places[seen, 2]
    return sizes[seen] / depths * view.projection[0, 0] * view.size[0] / 2


def crowded(ground, **settings):
    matte(ground)
    return api.scatter(ground, **SMALL | settings)


@pytest.mark.parametrize("kind", ["one face", "strip", "telephoto", "orthographic"])
def test_faces_are_about_as_large_as_the_setting(kind):
    ground = scenes.add("plane", size=2000 if kind == "one face" else 2)
    if kind == "strip":
        ground.scale.y = 300
    craters = crowded(ground, count=50_000 if kind == "strip" else 6000, dicing=2)
    craters.add([(0, 0, 0)], [4])
    rendering.resolution(160, 90)
    if kind == "telephoto":
        scenes.camera((0, -300, 400), lens=20_000)
    else:
        scenes.camera((0, -1.5, 2), ortho_scale=1 if kind == "orthographic" else None)
    sizes = pixels_of_faces(craters)
    assert 1.5 < np.median(sizes) < 4.5 and np.percentile(sizes, 99) < 8
    assert len(evaluated(ground).polygons) < 8 * 160 * 90 / 2**2


def test_only_what_craters_touch_is_diced():
    ground = scenes.add("grid", size=10, x_subdivisions=10, y_subdivisions=10)
    craters = api.craters(ground)
    craters.add([(2.5, 2.5, 0)], [0.5], wear=0.5)
    from_above(10)
    rendering.resolution(400)
    middles, sizes = face_sizes(craters)
    distances = np.linalg.norm(middles - (2.5, 2.5, 0), axis=1)
    assert sizes[distances < 0.3].max() < 0.06 and sizes[distances > 2.5].min() > 0.99


@pytest.mark.parametrize("budget", ["max_faces", "viewport_faces"])
def test_no_view_exceeds_the_budget(budget):
    ground = scenes.add("plane", size=1000)
    craters = crowded(ground, relief=True, render_in_viewport=budget == "max_faces")
    setattr(craters.settings, budget, 40_000)
    rendering.resolution(16_000, 9000)
    scenes.camera(craters.surface([(0, 0, 0)])[0] + (0, 0, 1), (0, 100, 0), lens=12)
    assert 10_000 < len(evaluated(ground).polygons) < 40_000


def test_each_frame_is_diced_for_its_own_camera_and_playback_dices_nothing(empty_scene):
    ground = scenes.add("plane", size=40)
    crowded(ground, count=4000, diameter=(0.3, 1))
    from_above(3, at=(-15, 0, 0))
    first, second = empty_scene.camera, scenes.camera((15, -3, 4), (15, 0, 0))
    alone = cycles()
    for frame, camera in ((1, first), (5, second)):
        empty_scene.timeline_markers.new("Cut", frame=frame).camera = camera
    empty_scene.frame_set(5)
    assert error(cycles(), alone) < 1e-3
    empty_scene.frame_set(2)
    empty_scene.frame_set(3)
    evaluations = []

    def note(_scene, depsgraph):
        evaluations.extend(it.id.name for it in depsgraph.updates if it.is_updated_geometry)

    bpy.app.handlers.frame_change_post.append(note)
    empty_scene.frame_set(4)
    bpy.app.handlers.frame_change_post.remove(note)
    assert ground.name not in evaluations
    empty_scene.frame_set(6)
    assert error(cycles(), alone) < 1e-3


def finest(craters, *arguments, **options):
    """A render that is diced four times as finely."""
    craters.settings.dicing = 0.25
    picture = cycles(*arguments, **options)
    craters.settings.dicing = 1
    return picture


@pytest.mark.parametrize("kind", ["panorama", "instances", "mirror", "inside a crater"])
def test_what_the_picture_shows_is_diced_finely_enough(kind, empty_scene):
    ground = scenes.add("plane", size=4)
    craters = crowded(ground, count=1500, rays=0, relief=kind == "inside a crater")
    scenes.sun((1, 0.3, 0.4), 5)
    camera = scenes.camera((0, -1, 1))
    if kind == "panorama":
        camera.data.type, camera.data.panorama_type = "PANO", "EQUIRECTANGULAR"
        camera.location, camera.rotation_euler = (0, 0, 0.15), (np.pi / 2, 0, 0)
    elif kind == "instances":
        site = bpy.data.collections.new("Site")
        for obj in (ground, craters.object):
            site.objects.link(obj)
            empty_scene.collection.objects.unlink(obj)
        for number in range(9):
            instance = scenes.link("Instance")
            instance.instance_type, instance.instance_collection = "COLLECTION", site
            instance.location.x, instance.scale = 50 + 8 * number, (2, 2, 2)
        camera.location = 90, -2, 2
    elif kind == "mirror":  # it shows the ground behind the camera
        pane = scenes.add("plane", location=(0, 0, 1), rotation=(2.2, 0, 0))
        api.mirror(pane, strength=1, roughness=0)
        scenes.camera((0, -0.5, 1), (0, 0, 1))
    else:
        craters.settings.complex_above = 1e3
        craters.add([(0, 0, 0)], [8], wear=0.5)
        craters.add(np.random.default_rng(0).uniform(-0.3, 0.3, (300, 3)) * (1, 1, 0), 0.02)
        floor = craters.surface([(0, 0, 0)])[0]
        scenes.camera(floor + (0, -0.1, 0.1), floor).data.clip_start = 0.001
    picture, truth = cycles((80, 48)), finest(craters, (80, 48))
    craters.settings.dicing = 6
    coarse = error(cycles((80, 48)), truth)
    print("error", error(picture, truth), "and with 6 px", coarse)
    assert error(picture, truth) < 0.5 * coarse


@pytest.mark.parametrize("kind", ["hills", "cube"])
def test_no_light_leaks_through_relief(kind):
    ground = scenes.add("cube") if kind == "cube" else rendering.hills(size=20, cuts=4)
    matte(ground, (0, 0, 0))
    api.scatter(ground, count=3000, relief=True, **SMALL)
    if kind == "cube":
        scenes.add("cube", (0, 0, 0), size=1.3)
        scenes.camera((2, -2, 2), (1, -1, 1))
    else:
        scenes.add("plane", (0, 0, 0), size=100, location=(0, 0, -4))
        scenes.camera((0, -6, 3), (0, -3, 0))
    shader = bpy.context.object.active_material.node_tree.nodes["Principled BSDF"]
    shader.inputs["Emission Strength"].default_value = 100
    assert (cycles((200, 120), samples=4) > 0.5).mean() < 1e-4


def test_a_figure_stands_on_a_huge_flat_site_with_one_shadow():
    ground = scenes.add("plane", size=20_000)
    craters = crowded(ground, rays=0)
    x, y, _ = craters.locations[craters.diameters.argmax()]
    scenes.add("cylinder", (1, 0, 0), radius=0.25, depth=1.8, location=(x, y, 0.9))
    scenes.camera((x, y - 6, 1.7), (x, y, 0.7))
    scenes.sun((1, 0, 1.2), 4)
    picture = cycles((96, 96))
    craters.object.hide_render = True
    bare = cycles((96, 96))
    for part in (lambda it: it[..., 0] > it[..., 1] + 0.1, lambda it: it.max(axis=2) < 0.2):
        assert part(bare)[:60].sum() > 40
        assert (part(picture) ^ part(bare))[:60].sum() < 0.15 * part(bare)[:60].sum()


def test_small_craters_of_a_later_set_show_inside_large_ones():
    ground = scenes.add("plane", size=2)
    matte(ground)
    api.craters(ground).add([(0, 0, 0)], [1.8], wear=0.5)
    from_above(0.3, sun=(1, 0, 1))
    alone = cycles()
    api.craters(ground).add([(0, 0, 0)], [0.15], wear=0.3)
    change = cycles() - alone
    assert change[28:36, 19:24].mean() > 0.03 > -0.03 > change[28:36, 40:45].mean()


@pytest.mark.parametrize("is_raised", [False, True])
@pytest.mark.parametrize("caster", ["crater", "object"])
def test_small_craters_in_a_shadow_are_dark_under_a_low_sun(caster, is_raised, empty_scene):
    ground = scenes.add("plane", size=4)
    matte(ground)
    craters = api.craters(ground, relief=is_raised, **SMALL, small_depth=1)
    if caster == "crater":
        craters.add([(0, 0, 0)], [2], wear=0.1)
    else:
        scenes.add("cube", size=2, location=(1.7, 0, 0))
    craters.add(np.random.default_rng(1).uniform(-0.5, 0.5, (200, 3)) * (1, 1, 0), 0.06, wear=0.1)
    from_above(0.8, sun=(1, 0, np.tan(np.radians(5))))
    empty_scene.cycles.max_bounces = 0
    assert cycles().max() < 0.03


def test_a_mark_with_no_depth_or_stain_leaves_a_clear_pane_alone():
    pane = scenes.add("plane", size=2)
    matte(pane).inputs["Alpha"].default_value = 0.5
    rendering.sky(0.5)
    from_above()
    before = cycles(samples=32)
    mask = bpy.data.images.new("Mask", 8, 8)
    mask.pixels = [1.0] * 256
    api.craters(pane, mask=mask, depth=0).add([(0, 0, 0)], [1.5])
    assert abs((cycles(samples=32) - before)[20:44, 20:44].mean()) < 0.003


def test_renders_follow_keys_on_the_grounds_colour_and_visibility(empty_scene):
    ground = scenes.add("plane", size=2)
    shader = matte(ground)
    info = shader.id_data.nodes.new("ShaderNodeObjectInfo")
    shader.id_data.links.new(info.outputs["Color"], shader.inputs["Base Color"])
    api.scatter(ground, count=100, diameter=(0.2, 0.6))
    from_above()
    for frame, colour in enumerate(((0.5, 0, 0, 1), (0, 0, 0.5, 1), (0, 0, 0.5, 1)), start=1):
        ground.color, ground.visible_camera = colour, frame < 3
        for path in ("color", "visible_camera"):
            ground.keyframe_insert(path, frame=frame)
    for frame, lit in ((1, [0]), (2, [2]), (3, [])):
        empty_scene.frame_set(frame)
        assert np.flatnonzero(cycles().max(axis=(0, 1)) > 0.02).tolist() == lit


@pytest.mark.parametrize("is_subdivided", [False, True])
def test_craters_ride_on_a_shape_key(is_subdivided, empty_scene):
    """The key lifts the ground and slides it sideways, and the camera goes along."""
    ground = rendering.hills(cuts=8)
    matte(ground)
    if is_subdivided:
        ground.modifiers.new("Finer", "SUBSURF")
    api.scatter(ground, count=80, diameter=(0.15, 0.5), **scenes.CRISP)
    ground.shape_key_add()
    key = ground.shape_key_add()
    for point in key.points:
        point.co.x, point.co.z = point.co.x + 0.4, point.co.z + 0.7
    from_above(1.6)
    for frame in (1, 2):
        key.value, empty_scene.camera.location.x = frame - 1, 0.4 * (frame - 1)
        key.keyframe_insert("value", frame=frame)
        empty_scene.camera.keyframe_insert("location", frame=frame)
    empty_scene.frame_set(1)
    before = cycles()
    api.update()
    assert error(pictures.render_frame("CYCLES", 2), before) < 0.004 and before.std() > 0.05


def test_relief_shows_in_workbench_and_under_a_material_override():
    ground = scenes.add("plane", size=2)
    api.scatter(ground, count=100, diameter=(0.2, 0.6), relief=True, **SMALL, **scenes.CRISP)
    from_above()
    # After a capture, 4.5's first Workbench render is now and then black, also of a bare plane.
    pictures.render("BLENDER_WORKBENCH", (64, 64))
    assert pictures.render("BLENDER_WORKBENCH", (64, 64)).std() > 0.015
    bpy.context.view_layer.material_override = bpy.data.materials.new("Clay")
    assert cycles().std() > 0.1
