"""Relief and large craters in glTF files, read back by Blender's importer and compared by value."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.craters.model.heights import Shaping
from support import relief, rendering, scenes
from support.gltf import errors, parsed, reimport


def cratered(**settings):
    rendering.resolution(96)
    ground = scenes.add("plane")
    ground.data.uv_layers.remove(ground.data.uv_layers[0])
    rendering.matte(ground)
    options = {"viewport_faces": 20_000, "shadows": False, **settings}
    craters = api.scatter(ground, count=12, diameter=(0.2, 0.8), seed=2, **options)
    craters.add((-0.4, 0.3, 0), 0.6)
    return ground, craters


def picture():
    rendering.from_above(1.9, sun=(1, 0.5, 0.9))
    return rendering.cycles((96, 96))


def imported_ground(path):
    reimport(path)
    (ground,) = (obj for obj in bpy.data.objects if obj.type == "MESH")
    return ground


@pytest.mark.parametrize("kind", ["relief", "previewed", "carved", "carved and baked", "two sets"])
def test_relief_goes_out_as_geometry_and_is_shaded_once(kind, tmp_path):
    is_carved = "carved" in kind or kind == "two sets"
    ground, craters = cratered(relief=not is_carved, carve_above=0.45 * is_carved)
    craters.settings.render_in_viewport = kind == "previewed"
    if kind == "two sets":
        api.craters(ground, relief=True, viewport_faces=1000).add((-0.5, -0.5, 0), 0.4)
    expected, places = picture(), np.random.default_rng(0).uniform(-0.9, 0.9, (200, 3)) * (1, 1, 0)
    heights = craters.surface(places)[:, 2]
    if kind == "carved and baked":
        api.bake(ground, size=256, use_in_material=True)
    before = rendering.census()
    path = api.export_gltf(tmp_path / "relief.glb", objects=[ground], size=256)
    assert rendering.census() == before
    assert not errors(path)
    document, _ = parsed(path)
    assert "perilune" not in str(document["meshes"]).lower()
    assert [material["name"][0] for material in document["materials"]] == ["P"]

    found = rendering.heights_under(imported_ground(path), places)
    assert np.abs(found - heights).mean() < 0.1 * np.abs(heights).mean()
    contrast = np.abs(expected - np.median(expected)).mean()
    assert rendering.error(picture(), expected) < 0.25 * contrast


def test_a_set_that_renders_leave_out_leaves_the_ground_flat(tmp_path):
    _, craters = cratered(relief=True, render_in_viewport=True)
    craters.object.hide_render = True
    ground = imported_ground(api.export_gltf(tmp_path / "flat.glb"))
    assert len(ground.data.vertices) == 4 and bpy.data.materials.keys() == ["Plane"]


def test_relief_is_that_of_the_current_frame_also_in_an_instance(tmp_path, empty_scene):
    ground = scenes.add("plane")
    craters = api.craters(ground, relief=True, viewport_faces=5000, small_depth=1)
    craters.add([(-0.5, 0, 0), (0.5, 0, 0)], [0.4, 0.4], births=[3, 8])
    source = bpy.data.collections.new("Island")
    for obj in (ground, craters.object):
        source.objects.link(obj)
        empty_scene.collection.objects.unlink(obj)
    bpy.ops.object.collection_instance_add(collection="Island", location=(0, 0, 0))
    empty_scene.frame_end = 2
    empty_scene.frame_set(5)
    ground = imported_ground(api.export_gltf(tmp_path / "born.glb", size=32))
    born, unborn = rendering.heights_under(ground, [(-0.5, 0, 0), (0.5, 0, 0)])
    assert born == pytest.approx(-0.16 * 0.4, rel=0.2) and abs(unborn) < 1e-4


@pytest.mark.parametrize("complex_above", [10, 0.9, 0.5, 0.1])
def test_quads_of_large_craters_are_shallower(complex_above, tmp_path):
    craters = api.craters(scenes.add("plane"), complex_above=complex_above, depth=1.3)
    craters.add([(0, 0, 0), (0.9, 0.9, 0)], [1, 0.02], [0, 0])
    expected = relief.sums_over_plane(craters, 64, Shaping(1.3, complex_above)).slopes
    reimport(api.export_gltf(tmp_path / "quads.glb", craters="QUADS"))
    mesh = bpy.data.objects["Craters Quads"].data
    corners = [(*mesh.vertices[it.vertex_index].co.xy, 1) for it in mesh.loops][:6]
    to_uv = np.linalg.lstsq(corners, [it.vector for it in mesh.uv_layers[0].uv][:6], rcond=None)[0]
    axis = (np.arange(64) + 0.5) / 32 - 1
    x, y = (each.ravel() for each in np.meshgrid(axis, axis))
    inside = np.hypot(x, y) < 0.7
    (image,) = (image for image in bpy.data.images if "Normal" in image.name)
    texels = np.column_stack((x, y, np.ones_like(x)))[inside] @ to_uv * image.size[:]
    pixels = relief.pixels_of(image) * 2 - 1
    red, green, blue = (relief.sample(pixels[..., each], *texels.T) for each in range(3))
    slopes, expected = -np.column_stack((red, green)) / blue[:, None], expected[inside, :2]
    assert np.abs(slopes - expected).mean() < 0.05 * np.abs(expected).mean()
