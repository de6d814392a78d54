import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.maths.colour import display_to_linear
from bl_ext.user_default.perilune.craters.bake import maps
from bl_ext.user_default.perilune.craters.model.heights import Shaping
from support import pictures, relief, scenes
from support.relief import pixels_of


def cratered(kind="plane", count=80, **arguments):
    ground = scenes.add(kind, (0.5, 0.3, 0.1), **arguments)
    return ground, api.scatter(ground, count=count, diameter=(0.1, 0.7), seed=2, **scenes.CRISP)


def normals_of(image):
    normals = pixels_of(image)[..., :3] * 2 - 1
    return normals / np.linalg.norm(normals, axis=2, keepdims=True)


def degrees_apart(first, second):
    return np.degrees(np.arccos((first * second).sum(axis=-1).clip(-1, 1)))


def heights_of(baked):
    low, high = baked.height_range
    return low + pixels_of(baked.height)[..., 0] * (high - low)


def normal_map(ground, **options):
    return normals_of(api.bake(ground, colour=False, height=False, **options).normal)


@pytest.mark.parametrize("uvs", ["turned", "mirrored"])
def test_the_normal_map_is_within_three_degrees_of_cycles_bake(uvs):
    ground, craters = cratered(rotation=(0.5, 0.2, 1))
    for corner in ground.data.uv_layers[0].uv:
        u, v = corner.vector
        corner.vector = (v, 1 - u) if uvs == "turned" else (1 - u, v)
    ours = normal_map(ground, size=256)
    detailed = relief.displaced(craters, 400)
    craters.remove()
    cycles = normals_of(relief.cycles_normal_map(detailed, ground, 256))
    print(f"mean {degrees_apart(ours, cycles).mean():.2f}°")
    assert degrees_apart(cycles, np.array((0, 0, 1))).mean() > 6, "a flat map would not pass"
    assert degrees_apart(ours, cycles).mean() < 3


def test_the_height_is_in_scene_units_and_survives_a_save_in_32_bits(tmp_path):
    ground, craters = cratered()
    ground.scale = (3, 3, 3)
    baked = api.bake(ground, size=128)
    height = heights_of(baked)
    expected = 3 * relief.heights(craters, (np.arange(128) + 0.5) / 64 - 1)
    assert height.min() < -0.05
    assert np.abs(height - expected).mean() < 0.03 * np.abs(expected).mean()
    names, before = [image.name for image in baked[:3]], [pixels_of(i) for i in baked[:3]]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    for name, pixels in zip(names, before, strict=True):
        assert np.array_equal(pixels_of(bpy.data.images[name]), pixels)


def test_no_way_of_saving_the_height_map_clips_it(tmp_path, empty_scene):
    ground, _ = cratered(count=10)
    ground.scale = (2000, 2000, 2000)
    baked = api.bake(ground, size=32, normal=False, colour=False)
    image, heights, (low, high) = baked.height, heights_of(baked), baked.height_range
    assert heights.min() < -1 and heights.max() > 1

    def save_as(filepath):
        with bpy.context.temp_override(edit_image=image):
            bpy.ops.image.save_as(filepath=filepath, copy=True)

    for kind, suffix in {"PNG": "png", "TIFF": "tif", "BMP": "bmp", "OPEN_EXR": "exr"}.items():
        for number, save in enumerate((image.save, image.save_render, save_as)):
            image.file_format = empty_scene.render.image_settings.file_format = kind
            path = str(tmp_path / f"{number}.{suffix}")
            save(filepath=path)
            saved = bpy.data.images.load(path)
            saved.colorspace_settings.is_data = True
            misses = np.abs(low + pixels_of(saved)[..., 0] * (high - low) - heights) / (high - low)
            assert misses.max() < 1 / 255, path


@pytest.mark.parametrize("settings", [{}, {"relief": True}, {"carve_above": 0.3}], ids=str)
def test_the_maps_equal_the_surface_by_value(settings):
    ground = scenes.add("plane", (0.3, 0.3, 0.3))
    options = {"complex_above": 0.4, "viewport_faces": 2000, "depth": 1.2, **settings}
    craters = api.scatter(ground, count=30, diameter=(0.15, 0.7), seed=2, **options, **scenes.CRISP)
    craters.add((-0.4, 0.3, 0), 0.35)
    baked = api.bake(ground, size=256)
    shaping = Shaping(1.2, 0.4, applied_above=settings.get("carve_above", np.inf))
    sums = relief.sums_over_plane(craters, 256, shaping)
    height = heights_of(baked).ravel()
    assert np.abs(height - sums.heights).mean() < 0.03 * np.abs(sums.heights).mean()
    normals = normals_of(baked.normal).reshape(-1, 3)
    slopes = -normals[:, :2] / normals[:, 2:]
    assert np.abs(slopes - sums.slopes[:, :2]).mean() < 0.2 * np.abs(sums.slopes[:, :2]).mean()
    albedos = np.log(display_to_linear(pixels_of(baked.colour)[..., 0].ravel()) / 0.3)
    assert np.abs(albedos - sums.albedos).mean() < 0.2 * np.abs(sums.albedos).mean()


def test_craters_ride_on_a_ground_that_is_deformed_on_this_frame(empty_scene):
    ground = scenes.add("plane", (0.3, 0.3, 0.3))
    ground.shape_key_add()
    key = ground.shape_key_add()
    for point in key.data:
        point.co.z += 1
    for frame, key.value in ((5, 1), (1, 0)):
        key.keyframe_insert("value", frame=frame)
    api.scatter(ground, count=20, diameter=(0.2, 0.7))
    at_rest = heights_of(api.bake(ground, size=32))
    empty_scene.frame_set(5)
    assert at_rest.min() < -0.02
    assert heights_of(api.bake(ground, size=32)) == pytest.approx(at_rest, abs=1e-4)


def test_directx_flips_green_alone():
    ground, _ = cratered()
    flipped = normal_map(ground, size=64, convention="DIRECTX") * (1, -1, 1)
    assert degrees_apart(flipped, normal_map(ground, size=64)).max() < 1


def test_a_map_drawn_in_squares_is_the_same(monkeypatch):
    ground, _ = cratered()
    whole = normal_map(ground, size=100)
    monkeypatch.setattr(maps, "_SQUARE", 64)
    assert degrees_apart(whole, normal_map(ground, size=100)).max() < 1


def test_the_colour_is_the_grounds_own_with_rays():
    ground = scenes.add("plane", (0.4, 0.2, 0.1))
    api.craters(ground).add((-0.5, 0, 0), [0.2])
    colour = display_to_linear(pixels_of(api.bake(ground, size=64).colour)[..., :3])
    assert colour[:, 40:] == pytest.approx(np.tile((0.4, 0.2, 0.1), (64, 24, 1)), abs=0.005)
    assert colour[..., 0].max() > 0.5

    tree = ground.active_material.node_tree
    gradient = tree.nodes.new("ShaderNodeTexGradient").outputs["Color"]
    tree.links.new(gradient, tree.nodes["Principled BSDF"].inputs["Base Color"])
    colour = display_to_linear(pixels_of(api.bake(ground, size=64).colour)[5, 40:, 0])
    assert colour == pytest.approx((np.arange(40, 64) + 0.5) / 64, abs=0.02)


def test_the_grounds_own_normal_map_is_combined():
    ground, _ = cratered()
    plain = normal_map(ground, size=64)
    tree = ground.active_material.node_tree
    node = tree.nodes.new("ShaderNodeNormalMap")
    node.inputs["Color"].default_value = (0.64, 0.5, 0.98, 1)
    tree.links.new(node.outputs[0], tree.nodes["Principled BSDF"].inputs["Normal"])
    combined = normal_map(ground, size=64)
    added = combined[..., :2] / combined[..., 2:] - plain[..., :2] / plain[..., 2:]
    assert np.abs(added - (0.28 / 0.96, 0)).max() < 0.04


@pytest.mark.parametrize("flaw", ["missing", "overlapping", "tiled", "ngons"])
def test_unusable_uvs_get_a_new_layer_and_craters_cross_its_seams(flaw):
    ground = scenes.add("cylinder" if flaw == "ngons" else "cube", calc_uvs=flaw != "missing")
    layers = ground.data.uv_layers
    for corner in layers[0].uv if layers else ():
        corner.vector = corner.vector * 3 if flaw == "tiled" else [round(x) for x in corner.vector]
    before = [tuple(corner.vector) for layer in layers for corner in layer.uv]
    white = relief.image_of(np.ones((4, 4, 4)))
    api.craters(ground, mask=white, stain=0.9).add((0.95, 0, 1), [1])
    baked = api.bake(ground, size=256, margin=4, normal=False, height=False)
    assert baked.uv_map == "Perilune Bake" == layers[-1].name
    assert [tuple(corner.vector) for layer in layers[:-1] for corner in layer.uv] == before
    assert api.bake(ground, size=16).uv_map == baked.uv_map and len(layers) == 1 + bool(before)

    # Points all over the faces, their edges included, where the margin has to hold.
    weights = np.random.default_rng(0).dirichlet((0.3, 0.3, 0.3), 400)
    mesh, distances, colours = ground.data, [], []
    colour = pixels_of(baked.colour)[..., 0]
    for triangle in mesh.loop_triangles:
        points = weights @ [mesh.vertices[index].co for index in triangle.vertices]
        uvs = weights @ [layers[-1].uv[index].vector for index in triangle.loops]
        distances += [*np.linalg.norm(points - (0.95, 0, 1), axis=1)]
        colours += [*relief.sample(colour, *(uvs.T * 256))]
    distances, colours = np.array(distances), np.array(colours)
    assert (distances < 0.4).sum() > 20
    assert colours[distances < 0.4].max() < 0.4 and colours[distances > 0.8].min() > 0.88


@pytest.mark.parametrize("convention", ["OPENGL", "DIRECTX"])
def test_a_wired_material_renders_as_the_viewport_showed(convention):
    ground, craters = cratered("uv_sphere", count=300)
    bpy.ops.object.select_all(action="DESELECT")
    ground.data.shade_smooth()
    ground.scale, craters.settings.shadows = (1.3, 0.8, 1), False
    original, twin = ground.active_material, scenes.link("Twin", ground.data)
    twin.location.y = 50
    scenes.camera((0, -5, 0), ortho_scale=1.1)
    scenes.sun((1, -1, 0.6))
    bare = api.capture(size=(96, 96))[..., 0]
    craters.settings.depth = 0
    smooth = api.capture(size=(96, 96))[..., 0]
    craters.settings.depth = 1
    for _ in range(2):  # the second bake must not add to the first
        api.bake(ground, size=384, use_in_material=True, convention=convention)
    assert ground.active_material != original and twin.active_material == original
    assert len(original.node_tree.nodes) == 2 and craters.object.hide_render
    rendered = pictures.render("CYCLES", (96, 96), 4)[..., 0]
    ours, cycles, smooth = (display_to_linear(p).ravel() for p in (bare, rendered, smooth))
    assert np.corrcoef(ours - smooth, cycles - smooth * cycles.mean() / ours.mean())[0, 1] > 0.9


def test_the_button_bakes_and_leaves_nothing_else_behind():
    ground, _ = cratered()
    scenes.select(ground)
    api.update()
    before = scenes.census()
    assert bpy.ops.perilune.bake(size=32, height=False) == {"FINISHED"}
    before["images"] = sorted([*before["images"], "Plane Colour", "Plane Normal"])
    assert scenes.census() == before
    scenes.add("cube")
    assert not bpy.ops.perilune.bake.poll()


@pytest.mark.parametrize(
    "options",
    [
        {"size": 8193},
        {"size": 0},
        {"size": 1.5},
        {"margin": -1},
        {"convention": "VULKAN"},
        {"sizes": 4},
        {"normal": False, "colour": False, "height": False},
    ],
)
def test_bad_options_are_named_and_change_nothing(options):
    ground, _ = cratered(count=3)
    api.update()
    before = scenes.census()
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        api.bake(ground, **options)
    assert scenes.census() == before


def test_a_ground_that_cannot_be_baked_is_left_as_it_was():
    with pytest.raises(ValueError, match="no craters"):
        api.bake(scenes.add("cube"))
    ground, _ = cratered(count=3)
    ground.modifiers.new("Array", "ARRAY")
    api.update()
    before = scenes.census()
    with pytest.raises(ValueError, match="overlaps"):
        api.bake(ground, size=32)
    assert scenes.census() == before and len(ground.data.uv_layers) == 1


def test_in_a_window_it_unwraps_bakes_and_leaves_the_user_where_they_were(window):
    def work():
        ground = scenes.add("cube", (0.5, 0.5, 0.5), calc_uvs=False)
        tree = ground.active_material.node_tree
        checker = tree.nodes.new("ShaderNodeTexChecker").outputs["Color"]
        tree.links.new(checker, tree.nodes["Principled BSDF"].inputs["Base Color"])
        api.scatter(ground, count=200, **scenes.CRISP)
        other = scenes.add("monkey")
        baked = api.bake(ground, size=64, use_in_material=True)
        context = bpy.context
        place = context.mode, context.selected_objects == [other], len(bpy.data.scenes)
        return place, [relief.pixels_of(image)[..., 0].std() for image in baked[:3]]

    place, spreads = window.run(work)
    assert place == ("OBJECT", True, 1)
    assert spreads[0] > 0.1 and spreads[1] > 0.02 and spreads[2] > 0.001


def test_a_missing_image_is_named(tmp_path):
    ground, craters = cratered(count=3)
    image = craters.settings.mask = bpy.data.images.new("Lost", 4, 4)
    image.source, image.filepath = "FILE", str(tmp_path / "lost.png")
    with pytest.raises(ValueError, match="Lost"):
        api.bake(ground, size=16)
    before = scenes.census()
    with pytest.raises(ValueError, match=r"normal_map.*Lost"):
        api.craters(ground, normal_map=image)
    assert scenes.census() == before


def test_a_ground_that_is_a_mirror_bakes_in_its_own_materials():
    ground = scenes.add("plane", (0.4, 0.2, 0.1))
    scenes.paint(ground, (0, 0, 1))
    api.craters(ground).add((-0.5, 0, 0), [0.2])
    api.mirror(ground)
    colour = display_to_linear(pixels_of(api.bake(ground, size=16).colour)[8, 14, :3])
    assert colour == pytest.approx((0.4, 0.2, 0.1), abs=0.005)


def test_a_second_bake_of_a_bare_ground_equals_the_first_and_hidden_sets_stay_out():
    ground = scenes.add("plane")
    api.scatter(ground, count=20, **scenes.CRISP)
    first = pixels_of(api.bake(ground, size=32, use_in_material=True).normal)
    api.scatter(ground, count=20, seed=5, **scenes.CRISP).object.hide_render = True
    second = pixels_of(api.bake(ground, size=32, use_in_material=True).normal)
    assert first[..., 0].std() > 0.02 and np.array_equal(first, second)


def test_alpha_does_not_darken_the_colour():
    ground, _ = cratered(count=1)
    tree = ground.active_material.node_tree
    shader = tree.nodes["Principled BSDF"]
    tree.links.new(tree.nodes.new("ShaderNodeRGB").outputs[0], shader.inputs["Base Color"])
    opaque = pixels_of(api.bake(ground, size=16).colour)
    shader.inputs["Alpha"].default_value = 0.5
    assert np.array_equal(pixels_of(api.bake(ground, size=16).colour), opaque)
