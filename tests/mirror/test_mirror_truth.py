"""A perfect mirror against a mirrored copy of the scene that Blender draws."""

import bpy
import bmesh
import numpy as np
import pytest

from bl_ext.user_default.perilune.common.maths.colour import display_to_linear
from support import mirrors, scenes
from support.mirrors import BLUE, GREEN, RED

LIMIT = 3


@pytest.fixture
def floor():
    mirrors.shading()
    scenes.camera((1, -6, 2.2), (0, 0, -0.2), lens=45)
    return mirrors.floor()


def check(floor, size=mirrors.SIZE):
    error = mirrors.error(floor, size)
    print(f"differs by {error:.2f}/255")
    assert error <= LIMIT


def ball(colour=RED, location=(0, 0, 1), radius=0.8):
    obj = scenes.add("uv_sphere", colour, location=location, radius=radius)
    obj.data.shade_smooth()
    return obj


def image_node(obj, alpha=False):
    image = bpy.data.images.new("Pattern", 16, 16, alpha=alpha)
    y, x = np.indices((16, 16)) / 15
    opacity = (x < 0.6) * 1.0 if alpha else np.ones_like(x)
    image.pixels = np.dstack((x, y, 1 - x, opacity)).ravel()
    node = obj.active_material.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = image
    return node


def still_life():
    sphere = ball(location=(-1.3, 0, 0.9))
    sphere.color = (0.9, 0.5, 0.1, 1)
    sphere.active_material.metallic, sphere.active_material.roughness = 0.7, 0.25
    colours = sphere.data.color_attributes.new("Colour", "FLOAT_COLOR", "POINT")
    for vertex, item in zip(sphere.data.vertices, colours.data, strict=True):
        item.color = (*np.abs(vertex.co), 1)
    sphere.data.color_attributes.active_color = colours
    cube = scenes.add("cube", BLUE, size=1.1, location=(1.2, 0, 1.05), rotation=(0.4, 0.3, 0.6))
    cube.color = (0.1, 0.6, 0.6, 1)
    image_node(cube)
    scenes.add("cone", radius1=0.5, depth=1.2, location=(0, -1, 0.7))


@pytest.mark.parametrize("light", ["STUDIO", "MATCAP", "FLAT"])
def test_each_lighting_in_each_colour_mode(floor, light):
    still_life()
    for colour_type in ("MATERIAL", "OBJECT", "SINGLE", "VERTEX", "TEXTURE", "RANDOM"):
        mirrors.shading(light=light, color_type=colour_type, single_color=(0.7, 0.3, 0.5))
        print(light, colour_type, end=" ")
        if colour_type not in ("OBJECT", "VERTEX"):
            check(floor)
            continue
        # An instance takes its instancer's colour, so here the copies have to be real objects.
        ours, flip = mirrors.capture(), mirrors.flip_of(floor)
        floor.hide_set(True)
        plain = mirrors.capture()
        copies = [obj.copy() for obj in bpy.context.visible_objects if obj.type == "MESH"]
        for copy in copies:
            bpy.context.scene.collection.objects.link(copy)
            copy.matrix_world = flip @ copy.matrix_world
        error = mirrors.difference(ours, plain, mirrors.capture())
        print(f"differs by {error:.2f}/255")
        assert error <= LIMIT
        bpy.data.batch_remove(copies)
        floor.hide_set(False)


@pytest.mark.parametrize(
    "settings",
    [
        {"studio_light": "rim.sl"},
        {"studio_light": "outdoor.sl", "use_world_space_lighting": True, "studiolight_rotate_z": 1},
        {"show_specular_highlight": False},
        {"light": "MATCAP", "studio_light": "metal_carpaint.exr"},
        {"light": "MATCAP", "studio_light": "ceramic_dark.exr", "show_specular_highlight": False},
        {"background_type": "VIEWPORT", "background_color": (0.3, 0.1, 0.4)},
    ],
    ids=lambda settings: "-".join(map(str, settings.values())),
)
def test_other_shading_settings(floor, settings):
    still_life()
    mirrors.shading(**settings)
    before = scenes.census()
    check(floor)
    assert scenes.census() == before


@pytest.mark.parametrize("kind", ["LINEAR", "RADIAL", "WORLD"])
def test_the_background(floor, kind):
    theme = bpy.context.preferences.themes[0].view_3d.space.gradients
    before = theme.background_type, theme.gradient[:]
    try:
        if kind == "WORLD":
            bpy.context.scene.world = bpy.data.worlds.new("World")
            bpy.context.scene.world.color = (0.1, 0.3, 0.5)
            mirrors.shading(background_type="WORLD")
        else:
            theme.background_type, theme.gradient = kind, (0.2, 0.5, 0.8)
        ours = mirrors.capture()
        floor.hide_set(True)
        assert np.abs(ours - mirrors.capture()).mean() < 1 / 255
    finally:
        theme.background_type, theme.gradient = before


@pytest.mark.parametrize("colour_type", ["TEXTURE", "MATERIAL"])
def test_the_running_fox(floor, data, colour_type):
    fox = scenes.fox(data, 0.022)
    fox.rotation_mode, fox.rotation_euler.z, fox.location.z = "XYZ", 1.2, 0.1
    mirrors.shading(color_type=colour_type)
    for frame in (1, 7):
        bpy.context.scene.frame_set(frame)
        check(floor, (320, 240))


def modified():
    obj = scenes.add("monkey", RED, location=(0, 0, 1.1))
    obj.modifiers.new("Smooth", "SUBSURF").levels = 1


def bent_faces():
    scenes.add("monkey", RED, location=(0, 0, 1.1), rotation=(0.6, 0, 0))


def shape_key():
    obj = scenes.add("cube", RED, size=1, location=(0, 0, 1))
    obj.shape_key_add()
    key = obj.shape_key_add()
    for point in key.data:
        point.co.x *= 3
    key.value = 0.7


def curve():
    bpy.ops.curve.primitive_bezier_circle_add(location=(0, 0, 1.4), rotation=(1.2, 0, 0))
    bpy.context.object.data.bevel_depth = 0.3


def text():
    bpy.ops.object.text_add(location=(-2, 0, 0.2), rotation=(1.57, 0, 0))
    bpy.context.object.data.size = 2.4
    bpy.context.object.data.extrude, bpy.context.object.data.offset = 0.1, 0.06


def nurbs_surface():
    bpy.ops.surface.primitive_nurbs_surface_sphere_add(location=(0, 0, 1.1))


def collection_instances():
    source = ball(location=(0, 0, 0), radius=0.6)
    collection = bpy.data.collections.new("Source")
    collection.objects.link(source)
    bpy.context.scene.collection.objects.unlink(source)
    for x in (-1, 1):
        empty = scenes.link("Instancer")
        empty.instance_type, empty.instance_collection = "COLLECTION", collection
        empty.location, empty.scale.x = (x, 0, 0.8), x


def particles():
    source = ball(location=(0, 1, 0.6), radius=0.4)
    emitter = scenes.add("plane", size=3, location=(0, 0, 0.8))
    settings = emitter.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
    settings.count, settings.frame_end, settings.particle_size = 6, 1, 1
    settings.render_type, settings.instance_object = "OBJECT", source
    emitter.show_instancer_for_viewport = False


def node_instances():
    mirrors.instances_on(scenes.add("plane", size=2, location=(0, 0, 0.8)), radius=0.5)


def custom_normals():
    obj = ball()
    leaning = [(vertex.normal.x, -1, vertex.normal.z * 0.2) for vertex in obj.data.vertices]
    obj.data.normals_split_custom_set_from_vertices(leaning)


def sharp_edges():
    obj = scenes.add("cylinder", RED, radius=0.7, location=(0, 0, 1.3), rotation=(1, 0.6, 0))
    obj.data.shade_smooth()
    obj.data.set_sharp_from_angle(angle=0.5)


def several_materials():
    obj = ball()
    scenes.paint(obj, GREEN)
    obj.data.materials.append(None)
    for polygon in obj.data.polygons:
        polygon.material_index = int(polygon.center.x > -0.3) + int(polygon.center.x > 0.3)


def open_shell():
    scenes.add("cylinder", RED, location=(0, 0, 1.5), rotation=(1.1, 0, 0), end_fill_type="NOTHING")


def uneven_scale():
    ball().scale = (2, 0.4, 0.8)


@pytest.mark.parametrize(
    "build",
    [
        modified,
        bent_faces,
        shape_key,
        curve,
        text,
        nurbs_surface,
        collection_instances,
        particles,
        node_instances,
        custom_normals,
        sharp_edges,
        several_materials,
        open_shell,
        uneven_scale,
    ],
)
def test_everything_with_a_surface(floor, build):
    """Once as part of a chunk, and once as an object that has just moved."""
    build()
    check(floor)
    for obj in bpy.context.scene.objects:
        if obj.type != "CAMERA" and obj != floor:
            obj.location.x += 0.3
    check(floor)


@pytest.mark.parametrize("culling", [False, True])
def test_a_subject_with_negative_scale_is_lit_and_culled_as_when_seen_directly(floor, culling):
    mirrors.shading(show_backface_culling=culling)
    open_shell()
    shell = bpy.context.object
    shell.data.shade_smooth()
    shell.scale.x = -1
    check(floor)
    shell.location.x = 0.5
    check(floor)


def test_metaballs(floor):
    for x in (-0.5, 0.5):
        bpy.ops.object.metaball_add(location=(x, 0, 1), radius=1.1)
    mirrors.capture()
    bpy.context.object.location.x = 0.9
    ours = mirrors.capture()
    bpy.ops.object.convert(target="MESH")  # Blender cannot instance a family of metaballs
    assert mirrors.difference(ours, *mirrors.mirrored_copy(floor)) <= LIMIT


def test_edit_mode(floor):
    obj = scenes.add("cube", RED, size=1, location=(0, 0, 0.8))
    obj.modifiers.new("Bevel", "BEVEL")
    mirrors.capture()
    bpy.ops.object.mode_set(mode="EDIT")
    mirrors.capture()
    for vertex in bmesh.from_edit_mesh(obj.data).verts:
        vertex.co.x *= 3
    bmesh.update_edit_mesh(obj.data)
    ours = mirrors.capture()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert mirrors.difference(ours, *mirrors.mirrored_copy(floor)) <= LIMIT


@pytest.mark.parametrize("extension", ["REPEAT", "EXTEND", "CLIP", "MIRROR"])
def test_an_alpha_tested_texture(floor, extension):
    mirrors.shading(color_type="TEXTURE")
    card = scenes.add("plane", RED, location=(0, -0.5, 1.05), rotation=(1.57, 0, 0))
    node = image_node(card, alpha=True)
    node.extension = extension
    node.interpolation = "Closest" if extension == "EXTEND" else "Linear"
    for corner in card.data.uv_layers[0].uv:
        corner.vector = np.array(corner.vector) * 1.6 - 0.3
    ball(GREEN, (0.6, 1, 0.9))
    check(floor)


@pytest.mark.parametrize("outline", [False, True])
def test_transparent_surfaces_in_the_mirror_and_before_it(floor, outline):
    """With outlines on, Blender writes their depth, and without it does not."""
    mirrors.shading(show_object_outline=outline)
    ball(location=(0, 1, 0.9))
    for colour, y in (((*GREEN, 0.5), -2), ((*BLUE, 0.3), -1)):
        scenes.add("cube", colour, size=1.2, location=(y + 1.6, y, 0.65))
    check(floor)


def test_edges_are_antialiased(floor):
    mirrors.shading(light="FLAT")
    scenes.add("plane", (1, 1, 1), size=1.2, location=(0, 0, 1), rotation=(1.57, 0.3, 0))
    image = mirrors.capture()[: mirrors.SIZE[1] // 2, :, 0]
    outline = mirrors.grown(image > 0.7) & (image <= 0.7)
    assert ((image > 0.3) & (image < 0.95)).sum() > outline.sum() / 2


def test_the_mirrors_own_colour_leaves_no_bright_fringe_round_an_object(floor):
    mirrors.shading(light="FLAT", background_type="VIEWPORT", background_color=(0, 0, 0))
    scenes.add("cube", (0, 0, 0), size=1, location=(0, 0, 0.6), rotation=(0.1, 0.2, 0.3))
    fringe = display_to_linear(mirrors.capture())[20:-20, 20:-20]
    assert fringe.max() < 0.8 / 4, "anti-aliasing alone leaves half of the floor's 0.8"
