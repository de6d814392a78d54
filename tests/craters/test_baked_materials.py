"""Materials of every build through a bake and a glTF export, against Cycles' own picture."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.maths.colour import display_to_linear
from support import scenes
from support.relief import pixels_of
from support.rendering import census, cycles, from_above, sky

RUST, BLUE = (0.5, 0.2, 0.05, 1), (0.1, 0.2, 0.6, 1)


def node(tree, kind, *inputs, **named):
    made = tree.nodes.new(kind if kind.startswith("Node") else f"ShaderNode{kind}")
    sockets = [*zip(made.inputs, inputs, strict=False)]
    sockets += [(made.inputs[name.replace("_", " ")], value) for name, value in named.items()]
    for socket, value in sockets:
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, socket)
        else:
            socket.default_value = value
    return made.outputs[0] if made.outputs else made


def grouped(tree, build, colour):
    """A group that takes a colour and gives a shader."""
    group = bpy.data.node_groups.new("Rock", "ShaderNodeTree")
    group.interface.new_socket("Color", socket_type="NodeSocketColor")
    group.interface.new_socket("Surface", in_out="OUTPUT", socket_type="NodeSocketShader")
    node(group, "NodeGroupOutput", build(group, node(group, "NodeGroupInput")))
    made = tree.nodes.new("ShaderNodeGroup")
    made.node_tree = group
    if isinstance(colour, tuple):
        made.inputs[0].default_value = colour
    else:
        tree.links.new(colour, made.inputs[0])
    return made.outputs[0]


def metal(tree, colour=RUST):
    return node(tree, "BsdfPrincipled", colour, Metallic=1, Roughness=0.6)


def diffuse(tree, colour=RUST):
    return node(tree, "BsdfDiffuse", colour)


def ramp(tree):
    """0 at the left edge and 1 at the right."""
    return node(tree, "TexGradient").node.outputs[1]


# Each with the colour that its map should have in the middle, if that is plain to say.
BUILDS = {
    "diffuse": (diffuse, RUST),
    "emission": (lambda tree: node(tree, "Emission", RUST, 1.5), RUST),
    "bare colour": (lambda tree: node(tree, "CombineColor", *RUST[:3]), RUST),
    "glossy": (lambda tree: node(tree, "BsdfAnisotropic", RUST, 0.6), RUST),
    "metal in a group": (lambda tree: grouped(tree, metal, RUST), RUST),
    "nested and rerouted": (
        lambda tree: node(
            tree, "NodeReroute", grouped(tree, lambda inner, it: grouped(inner, diffuse, it), RUST)
        ),
        RUST,
    ),
    "masked mix": (
        lambda tree: node(tree, "MixShader", ramp(tree), diffuse(tree), diffuse(tree, BLUE)),
        (0.3, 0.2, 0.325),
    ),
    "added glow": (
        lambda tree: node(
            tree, "AddShader", diffuse(tree), node(tree, "Emission", BLUE, ramp(tree))
        ),
        RUST,
    ),
    "half clear": (
        lambda tree: node(tree, "MixShader", 0.5, node(tree, "BsdfTransparent"), diffuse(tree)),
        RUST,
    ),
    "procedural metallic": (
        lambda tree: node(tree, "BsdfPrincipled", RUST, Metallic=ramp(tree), Roughness=0.6),
        RUST,
    ),
}


def dressed(build, kind="plane"):
    obj = scenes.add(kind, (1, 1, 1))
    tree = obj.active_material.node_tree
    tree.nodes.clear()
    node(tree, "OutputMaterial", build(tree))
    return obj


def picture():
    """Linear light in 4 by 4 blocks, under a sun and a sky."""
    if not bpy.context.scene.camera:
        from_above(sun=(1, 0.3, 1)).data.energy = 2
        sky(0.3)
    for obj in bpy.data.objects:
        obj.visible_shadow = False  # as blended surfaces are in a viewer
    return display_to_linear(cycles((32, 32), 12)).reshape(4, 8, 4, 8, 3).mean(axis=(1, 3))


def reimported(path):
    scenes.reset()
    bpy.ops.import_scene.gltf(filepath=str(path))
    return picture()


@pytest.mark.parametrize("build", BUILDS)
def test_a_bake_and_an_export_keep_the_look(build, tmp_path):
    make, colour = BUILDS[build]
    ground = dressed(make)
    bare = picture()
    # With no depth and no rays, a crater leaves the ground as it is.
    api.craters(ground, depth=0, rays=0).add((0.4, 0.4, 0), [0.6])
    before = census()
    paths = [
        api.export_gltf(tmp_path / f"{mode}.glb", objects=[ground], craters=mode, size=32)
        for mode in ("BAKED", "QUADS")
    ]
    assert census() == before
    baked = api.bake(ground, size=32, use_in_material=True)
    middle = display_to_linear(pixels_of(baked.colour)[4, 15:17, :3]).mean(axis=0)
    assert middle == pytest.approx(colour[:3], abs=0.01)
    assert np.abs(picture() - bare).max() < 0.02
    if build in ("diffuse", "masked mix"):
        paths.append(api.export_gltf(tmp_path / "wired.glb", objects=[ground], size=32))
    for path in paths:
        error = np.abs(reimported(path) - bare)
        if path.stem == "QUADS" and build in ("masked mix", "added glow", "half clear"):
            error[2:, 2:] = 0  # a quad has the ground's mean look, and lies on top of it
        assert error.max() < 0.05, path.stem


@pytest.mark.parametrize("build", ["metal in a group", "masked mix"])
def test_craters_show_in_any_build_and_its_groups_are_left_alone(build, tmp_path):
    ground = dressed(BUILDS[build][0])
    groups = {group: len(group.nodes) for group in bpy.data.node_groups}
    bare = picture()
    api.scatter(ground, count=6, diameter=(0.6, 0.9), rays=1, shadows=False)
    rendered = picture()
    path = api.export_gltf(tmp_path / "shot.glb", objects=[ground], size=64)
    for _ in range(2):
        api.bake(ground, size=64, use_in_material=True)
    assert all(len(group.nodes) == count for group, count in groups.items())
    for result in (picture(), reimported(path)):
        assert np.abs(result - rendered).mean() < 0.3 * np.abs(bare - rendered).mean()


@pytest.mark.parametrize("build", ["diffuse", "masked mix"])
def test_an_object_without_craters_keeps_its_look_and_is_left_as_it_was(build, tmp_path):
    prop = dressed(BUILDS[build][0])
    prop.data.uv_layers.remove(prop.data.uv_layers[0])
    bare, before, material = picture(), census(), prop.active_material
    path = api.export_gltf(tmp_path / "prop.glb", objects=[prop], size=32)
    assert census() == before and prop.active_material == material and not prop.data.uv_layers
    assert np.abs(reimported(path) - bare).max() < 0.03


def test_a_linked_object_keeps_its_look(tmp_path):
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {dressed(diffuse)})
    bare = picture()
    scenes.reset()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.objects = ["Plane"]
    (prop,) = wanted.objects
    bpy.context.scene.collection.objects.link(prop)
    material = prop.active_material
    path = api.export_gltf(tmp_path / "prop.glb")
    assert prop.active_material == material
    assert np.abs(reimported(path) - bare).max() < 0.03


def cratered():
    ground = scenes.add("plane", RUST[:3])
    return ground, api.scatter(ground, count=10, diameter=(0.3, 0.6))


def maps(ground, **options):
    baked = api.bake(ground, size=32, use_in_material=True, **options)
    return baked, np.array([pixels_of(image) for image in baked[:2]])


def test_baking_again_keeps_the_edits_and_renews_the_maps():
    ground, craters = cratered()
    _, first = maps(ground)
    material = ground.active_material
    tree, shader = material.node_tree, material.node_tree.nodes["Principled BSDF"]
    shader.inputs["Roughness"].default_value = 0.123
    texture = shader.inputs["Base Color"].links[0].from_node
    tree.links.new(node(tree, "Invert", 1, texture.outputs[0]), shader.inputs["Base Color"])
    tree.nodes["Normal Map"].inputs["Strength"].default_value = 2
    nodes = tree.nodes.keys()
    assert np.array_equal(maps(ground)[1], first), "neither craters nor edits are baked in twice"
    craters.settings.seed = 9
    maps(ground, convention="DIRECTX")
    baked, other = maps(ground)
    assert np.abs(other - first).mean() > 0.005
    assert ground.active_material == material and tree.nodes.keys() == nodes
    assert shader.inputs["Roughness"].default_value == pytest.approx(0.123)
    assert shader.inputs["Base Color"].links[0].from_node.type == "INVERT"
    assert texture.image == baked.colour


def test_a_colour_that_replaces_the_baked_one_is_the_start_of_the_next_bake():
    ground, _ = cratered()
    maps(ground)
    tree = ground.active_material.node_tree
    socket = tree.nodes["Principled BSDF"].inputs["Base Color"]
    tree.links.remove(socket.links[0])
    socket.default_value = BLUE
    for _ in range(2):
        colour = display_to_linear(maps(ground)[1][0, ..., :3])
        assert np.median(colour, axis=(0, 1)) == pytest.approx(BLUE[:3], abs=0.03)


def test_an_edit_of_the_original_alone_reaches_the_next_bake():
    ground, _ = cratered()
    original = ground.active_material
    maps(ground)
    maps(ground)
    original.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = BLUE
    colour = display_to_linear(maps(ground)[1][0, ..., :3])
    assert np.median(colour, axis=(0, 1)) == pytest.approx(BLUE[:3], abs=0.03)


def test_baking_again_leaves_another_user_of_the_baked_material_alone():
    ground, _ = cratered()
    first, _ = maps(ground)
    other = scenes.add("cube")
    other.data.materials.append(ground.active_material)
    maps(ground)
    assert other.active_material.node_tree.nodes.active.image == first.colour


def test_a_material_that_the_first_release_wired_bakes_again():
    ground = dressed(lambda tree: node(tree, "BsdfPrincipled", node(tree, "TexGradient")))
    api.scatter(ground, count=10, diameter=(0.3, 0.6))
    _, first = maps(ground)
    # That release left neither tags nor holder nodes.
    material = ground.active_material
    del material["perilune_checksums"]
    for each in list(material.node_tree.nodes):
        each.pop("perilune_map", None)
        if each.type == "REROUTE":
            material.node_tree.nodes.remove(each)
    assert np.array_equal(maps(ground)[1], first) and ground.active_material == material
