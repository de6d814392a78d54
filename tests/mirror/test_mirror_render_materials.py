"""What a mirror keeps of its object's material, in renders, exporters and bakes."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.nodes import materials
from support import pictures, rendering, scenes
from support.mirror_renders import (
    HAS_RAYCAST,
    PERFECT,
    glowing,
    linear,
    middle,
    needs_eevee,
    preview,
    stage,
)
from support.rendering import census, cycles, error, matte


def feed(socket, kind, output=0):
    """Plug a new node into an input."""
    node = socket.id_data.nodes.new(f"ShaderNode{kind}")
    socket.id_data.links.new(node.outputs[output], socket)
    return node


def ripple(shader):
    bump = feed(shader.inputs["Normal"], "Bump")
    bump.inputs["Distance"].default_value = 0.03
    feed(bump.inputs["Height"], "TexNoise").inputs["Scale"].default_value = 8


def right_half(socket):
    """1 where x is positive, and 0 elsewhere."""
    step = feed(socket, "Math")
    step.operation, step.inputs[1].default_value = "GREATER_THAN", 0
    feed(feed(step.inputs[0], "SeparateXYZ").inputs[0], "NewGeometry")


def passed_through_a_group(tree):
    """Mix the material's shader, inside a group, with a transparent one on the left half."""
    group = bpy.data.node_groups.new("Cut Out", "ShaderNodeTree")
    for side in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Shader", in_out=side, socket_type="NodeSocketShader")
    mix = feed(group.nodes.new("NodeGroupOutput").inputs[0], "MixShader")
    right_half(mix.inputs[0])
    feed(mix.inputs[1], "BsdfTransparent")
    group.links.new(group.nodes.new("NodeGroupInput").outputs[0], mix.inputs[2])
    node = tree.nodes.new("ShaderNodeGroup")
    node.node_tree = group
    tree.links.new(tree.nodes["Principled BSDF"].outputs[0], node.inputs[0])
    tree.links.new(node.outputs[0], tree.nodes["Material Output"].inputs[0])


@pytest.mark.parametrize(
    ("socket", "value", "preset"),
    [
        *((name, None, "MATERIAL") for name in ("Roughness", "Normal", "Metallic", "Alpha")),
        ("Roughness", 0.1, "MATERIAL"),
        ("Coat Weight", 1, "MATERIAL"),
        ("Roughness", 0.9, "POLISHED"),
        ("Base Color", None, "POLISHED"),
    ],
)
def test_a_material_with_a_finish_keeps_it(socket, value, preset):
    floor = scenes.add("plane")
    socket = matte(floor).inputs[socket]
    if value is None:
        feed(socket, "TexNoise")
    else:
        socket.default_value = value
    assert bpy.ops.perilune.mirror() == {"FINISHED"}
    assert api.get(floor).settings.preset == preset


def test_an_upright_surface_starts_clear_whatever_its_frame_is_made_of():
    slab = scenes.add("cube", scale=(2, 0.1, 2))
    matte(slab)
    feed(matte(slab).inputs["Roughness"], "TexNoise")
    for face in slab.data.polygons:
        face.material_index = abs(face.normal.y) < 0.5
    assert api.mirror(slab).settings.preset == "MIRROR"


def test_a_setting_of_the_finish_gives_the_layered_one():
    floor = stage()
    feed(glowing(floor, (0, 0, 1)).inputs["Roughness"], "TexNoise")
    with pytest.raises(ValueError, match="strength"):
        api.mirror(floor, preset="MATERIAL", strength=1)
    mirror = api.mirror(floor, roughness=0)
    assert middle(128) == pytest.approx((0.75, 0, 0.25), abs=0.02)
    mirror.settings.preset = "MATERIAL"
    assert middle() == pytest.approx((0, 0, 1), abs=0.02) and not floor.modifiers
    assert api.mirror(floor, resolution=0.5).settings.preset == "MATERIAL"
    mirror.settings.strength = 1
    assert middle() == pytest.approx((1, 0, 0), abs=0.02)


@pytest.mark.parametrize("surface", ["lake", "street"])
def test_the_material_preset_leaves_a_cycles_render_unchanged(surface):
    floor = stage()
    rendering.sky(0.5)
    shader = scenes.paint(floor, (0.02, 0.02, 0.02)).node_tree.nodes["Principled BSDF"]
    shader.inputs["Roughness"].default_value = 0
    if surface == "lake":
        ripple(shader)
    else:
        right_half(shader.inputs["Roughness"])
    before, picture = census(), cycles((32, 32))
    api.mirror(floor)
    assert np.array_equal(cycles((32, 32)), picture)
    added = {kind for kind, names in census().items() if names != before[kind]}
    assert added == {"objects", "lightprobes"} and not floor.modifiers


@pytest.mark.parametrize(
    ("how", "engine"),
    [
        ("alpha", "CYCLES"),
        ("group", "CYCLES"),
        pytest.param("alpha", pictures.EEVEE, marks=needs_eevee),
    ],
)
def test_only_what_is_left_of_a_cut_out_card_reflects(how, engine):
    card = stage()
    glowing(scenes.add("plane", size=20, location=(0, 0, -1)), (0, 1, 0))
    shader = glowing(card, (0, 0, 1))
    if how == "alpha":
        right_half(shader.inputs["Alpha"])
    else:
        passed_through_a_group(shader.id_data)
    before = census()
    mirror = api.mirror(card, **PERFECT)
    row = pictures.render(engine, (32, 32), 1)[16]
    assert row[13] == pytest.approx((0, 1, 0), abs=0.1)
    assert row[18] == pytest.approx((1, 0, 0), abs=0.1)
    mirror.remove()
    assert census() == before


def test_a_keyed_alpha_fades_the_reflection_too():
    card = stage()
    alpha = glowing(card, (0, 0, 1)).inputs["Alpha"]
    for frame, value in ((11, 0), (1, 1)):
        alpha.default_value = value
        alpha.keyframe_insert("default_value", frame=frame)
    api.mirror(card, **PERFECT)
    for frame, red in ((1, 1), (6, 0.5), (11, 0)):
        bpy.context.scene.frame_set(frame)
        assert middle(64) == pytest.approx((red, 0, 0), abs=0.04)
    assert alpha.default_value == 0


def test_a_layered_finish_ripples_as_a_metal_with_the_same_bump():
    floor = stage()
    shader = matte(floor, (1, 1, 1))
    shader.inputs["Metallic"].default_value, shader.inputs["Roughness"].default_value = 1, 0
    calm = cycles((32, 32), 16)
    ripple(shader)
    metal = cycles((32, 32), 16)
    shader.inputs["Metallic"].default_value = 0
    api.mirror(floor, preset="MIRROR")
    assert error(cycles((32, 32), 16), metal) < error(calm, metal) / 10


@pytest.mark.parametrize("is_catcher", [False, True])
def test_a_shadow_on_a_polished_floor_keeps_half_its_depth(is_catcher):
    floor = scenes.add("plane", size=20)
    matte(floor)
    floor.is_shadow_catcher = is_catcher
    matte(scenes.add("cube", size=1, location=(2, 0, 2)))
    rendering.from_above(width=2.5, sun=(1, 0, 1)).data.energy = 2
    rendering.sky(0.4)

    def depth():
        picture = linear(cycles((20, 20), 32))
        return 1 - picture[8:12, 8:12].mean() / picture[:3].mean()

    bare = depth()
    api.mirror(floor)
    assert depth() > bare / 2 > 0.2


def white_sweep():
    """A floor that curves up into a wall from y = 0, in the middle of the picture."""
    angles = np.linspace(0, np.pi / 2, 13)
    profile = [(-6, 0), *zip(np.sin(angles), 1 - np.cos(angles), strict=True), (1, 1.2)]
    faces = [(2 * i, 2 * i + 1, 2 * i + 3, 2 * i + 2) for i in range(len(profile) - 1)]
    mesh = bpy.data.meshes.new("Sweep")
    mesh.from_pydata([(x, y, z) for y, z in profile for x in (-4, 4)], [], faces)
    sweep = scenes.link("Sweep", mesh)
    glowing(sweep, (0.8, 0.8, 0.8))
    scenes.camera((0, -0.01, 6), ortho_scale=4)
    return sweep


def test_a_sweep_has_no_line_where_its_flat_part_ends():
    api.mirror(white_sweep(), strength=0.5, roughness=0)
    column = linear(cycles((8, 64), 64)).mean(axis=(1, 2))[:44]
    assert column[:8] == pytest.approx(0.4, abs=0.03) and column[34] == pytest.approx(0.8, abs=0.01)
    assert np.abs(np.diff(column)).max() < 0.07


@pytest.mark.skipif(not HAS_RAYCAST, reason="Fade is for the viewport only")
def test_a_white_sweep_stays_white_with_a_fade():
    api.mirror(white_sweep(), fade_distance=1)
    assert linear(cycles((8, 64)))[:44] == pytest.approx(0.8, abs=0.02)


def textured(obj, path):
    image = bpy.data.images.new(path.stem, 8, 8)
    image.generated_color, image.filepath_raw = (0.2, 0.6, 0.8, 1), str(path)
    image.save()
    shader = matte(obj)
    feed(shader.inputs["Base Color"], "TexImage").image = image
    return shader


@pytest.mark.parametrize("shading", ["SOLID", "MATERIAL"])
@pytest.mark.parametrize("kind", ["obj", "fbx"])
def test_blenders_exporters_get_the_material_and_its_texture(kind, shading, tmp_path):
    floor = scenes.add("cube", scale=(2, 2, 0.1))
    textured(floor, tmp_path / "oak.png")
    floor.active_material.name = "Parquet"
    api.mirror(floor, preset="POLISHED")
    preview(shading)
    path = str(tmp_path / f"floor.{kind}")
    (bpy.ops.wm.obj_export if kind == "obj" else bpy.ops.export_scene.fbx)(filepath=path)
    scenes.reset()
    (bpy.ops.wm.obj_import if kind == "obj" else bpy.ops.wm.fbx_import)(filepath=path)
    (material,) = bpy.data.objects["Cube"].data.materials
    colour = material.node_tree.nodes["Principled BSDF"].inputs["Base Color"]
    assert colour.links[0].from_node.image.filepath.endswith("oak.png")
    assert material.name == "Parquet" if shading == "SOLID" else "Parquet" in material.name


def test_a_bake_gets_each_of_the_users_materials_in_its_own_image():
    floor = scenes.add("grid", x_subdivisions=2, y_subdivisions=1)
    floor.data.polygons[1].material_index = 1
    images = []
    for colour in ((0.8, 0.1, 0.1), (0.1, 0.1, 0.8)):
        nodes = matte(floor, colour).id_data.nodes
        nodes.active = nodes.new("ShaderNodeTexImage")
        nodes.active.image = bpy.data.images.new("Target", 8, 8, float_buffer=True)
        images.append(nodes.active.image)
    api.mirror(floor, **PERFECT)
    bpy.context.scene.render.engine, bpy.context.scene.cycles.samples = "CYCLES", 1
    bpy.ops.object.bake(type="DIFFUSE", pass_filter={"COLOR"}, margin=0)
    left, right = (np.reshape(image.pixels, (8, 8, 4))[4, :, :3] for image in images)
    assert left[1] == pytest.approx((0.8, 0.1, 0.1), abs=0.01)
    assert right[6] == pytest.approx((0.1, 0.1, 0.8), abs=0.01)


def test_a_camera_whose_rays_are_as_long_as_a_bakes_still_sees_the_reflection():
    floor = scenes.add("plane")
    glowing(floor, (0, 0, 1))
    rendering.sky(1)
    scenes.camera((0, 0, 1.1), ortho_scale=1)
    api.mirror(floor, **PERFECT)
    assert middle(1) == pytest.approx((1, 1, 1), abs=0.02)


def test_applying_the_modifier_gives_the_users_material_back():
    floor = scenes.add("plane", (0.2, 0.3, 0.4))
    material, attributes = floor.active_material, set(floor.data.attributes.keys())
    api.mirror(floor)
    preview()
    bpy.ops.object.convert(target="MESH")
    api.update()
    assert list(floor.data.materials) == [material] and len(floor.modifiers) == 1
    assert set(floor.data.attributes.keys()) <= attributes


def test_nested_groups_are_read_once_and_not_for_another_materials_edit(monkeypatch):
    floor, other = scenes.add("plane"), matte(scenes.add("cube"))
    tree, inner = matte(floor).id_data, None
    for level in range(10):
        group = bpy.data.node_groups.new(f"Level {level}", "ShaderNodeTree")
        for _ in range(2):
            group.nodes.new("ShaderNodeGroup").node_tree = inner
        inner = group
    tree.nodes.new("ShaderNodeGroup").node_tree = inner
    assert len(materials.trees_in(tree)) == 11
    api.mirror(floor)
    preview()
    read, states = [], materials.states
    monkeypatch.setattr(materials, "states", lambda found: read.append(found) or states(found))
    for shader, is_read in ((other, False), (tree.nodes["Principled BSDF"], True)):
        shader.inputs["Metallic"].default_value = 0.5
        bpy.context.view_layer.update()
        assert bool(read) == is_read


def test_waves_are_refused():
    sea = scenes.add("plane")
    sea.modifiers.new("Ocean", "OCEAN")
    with pytest.raises(ValueError, match="Ocean"):
        api.mirror(sea)
    swell = scenes.add("grid", size=10, x_subdivisions=40, y_subdivisions=40)
    for vertex in swell.data.vertices:
        vertex.co.z = 0.02 * np.sin(2 * vertex.co.x) * np.sin(2 * vertex.co.y)
    with pytest.raises(ValueError, match="no flat part"):
        api.mirror(swell)
