"""Cratered grounds in old files and from other files, as Cycles renders them.

format-1-craters.blend has six grounds, each named after what is special about it, and
format-1-craters.png is its frame 3 as format 1's Perilune rendered it. To keep the file small, its
generated images were shrunk afterwards, and the mesh of the applied carving was thinned.
"""

from pathlib import Path

import bpy
import numpy as np
import pytest
from PIL import Image

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import roles
from bl_ext.user_default.perilune.common.nodes import owned
from support import pictures, rendering, scenes

FILES = Path(__file__).parents[1] / "files"
OLD = str(FILES / "format-1-craters.blend")
# Each ground's rows and columns in the old picture.
PLACES = {
    name: np.s_[bottom : bottom + 70, left : left + 70]
    for names, bottom in (
        (("Several", "Deformed", "Baked"), 5),
        (("Carved", "Applied", "Marked"), 85),
    )
    for name, left in zip(names, (6, 85, 164), strict=True)
}


def old_picture():
    with Image.open(FILES / "format-1-craters.png") as image:
        return pictures.from_image(image)


def lower_budgets():
    for obj in filter(roles.may_change, roles.find("CRATERS")):
        obj.perilune_craters.viewport_faces = 5000
    rendering.resolution(240, 160)


def generated():
    kinds = "objects", "meshes", "materials", "node_groups", "images", "actions"
    return [it for kind in kinds for it in getattr(bpy.data, kind) if owned.kind_of(it)]


def assert_like_old(picture, name):
    old = old_picture()[PLACES[name]]
    contrast = np.abs(old - np.median(old, axis=0)).mean()
    print(name, rendering.error(picture[PLACES[name]], old) / contrast)
    assert rendering.error(picture[PLACES[name]], old) < 0.45 * contrast, name


def assert_no_table_in_a_scene():
    api.update()
    assert not [obj for scene in bpy.data.scenes for obj in scene.objects if owned.kind_of(obj)]


def test_format_1_opens_with_its_picture_and_without_its_patches():
    bpy.ops.wm.open_mainfile(filepath=OLD)
    old = {block.session_uid for block in generated()}
    lower_budgets()
    picture = rendering.cycles((240, 160))
    for name in PLACES:
        assert_like_old(picture, name)
        assert bpy.data.objects[name].modifiers.keys() == ["Perilune Surface"]
    api.update()
    assert len(old) > 30 and not [it for it in generated() if it.session_uid in old]
    assert_no_table_in_a_scene()
    sets = roles.find("CRATERS")
    assert [obj.perilune_format for obj in sets] == [2] * 7
    assert all(obj.display_type == "TEXTURED" and obj.visible_shadow for obj in sets)
    carved = api.get(bpy.data.objects["Carved"])
    assert carved.settings.carve_above == pytest.approx(0.45)
    depths = [
        rendering.points_of(rendering.evaluated(bpy.data.objects[name]))[:, 2].min()
        for name in ("Carved", "Applied", "Baked")
    ]
    assert depths[1] < -0.03 and depths == pytest.approx([depths[1]] * 3, rel=0.1)
    for obj in sets:
        api.get(obj).remove()
    assert not generated()


@pytest.mark.parametrize("link", [False, True])
def test_a_carved_ground_from_a_file_of_format_1_renders(link):
    with bpy.data.libraries.load(OLD, link=link) as (_, loaded):
        loaded.objects = ["Carved", "Craters", "Camera", "Sun"]
    for obj in loaded.objects:
        bpy.context.scene.collection.objects.link(obj)
    bpy.context.scene.camera = loaded.objects[2]
    lower_budgets()
    assert_no_table_in_a_scene()
    ground, craters = loaded.objects[:2]
    assert ground.modifiers.keys() == ["Perilune Carve" if link else "Perilune Surface"]
    assert craters.perilune_format == (1 if link else 2)
    if not link:  # a linked one keeps its patches, and the images that they need were shrunk
        assert_like_old(rendering.cycles((240, 160)), "Carved")


def picture():
    scenes.camera((0, 0, 4), ortho_scale=1.9).rotation_euler = 0, 0, 0
    if "Sun" not in bpy.data.objects:
        scenes.sun((1, 0, 0.7), 4)
    return rendering.cycles((48, 48))


def cratered():
    ground = scenes.add("plane")
    rendering.matte(ground)
    bare = picture()
    options = {"relief": True, "viewport_faces": 2000}
    craters = api.scatter(ground, count=12, diameter=(0.3, 0.8), **options)
    collection = bpy.data.collections.new("Site")
    bpy.context.scene.collection.children.link(collection)
    for obj in (ground, craters.object):
        collection.objects.link(obj)
        bpy.context.scene.collection.objects.unlink(obj)
    expected = picture()
    return ground, expected, 0.1 * rendering.error(expected, bare)


@pytest.mark.parametrize("how", ["append", "append the object", "link", "override"])
def test_a_ground_from_another_file_renders_the_same(how, tmp_path):
    _, expected, limit = cratered()
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "library.blend"), copy=True)
    scenes.reset()
    rendering.resolution(48)
    kind, name = ("Object", "Plane") if "object" in how else ("Collection", "Site")
    load = bpy.ops.wm.append if "append" in how else bpy.ops.wm.link
    load(directory=f"{path}/{kind}/", filename=name, instance_collections=False)
    scene = bpy.context.scene
    if how == "override":
        linked = bpy.data.collections["Site"]
        linked.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
        if linked in scene.collection.children[:]:
            scene.collection.children.unlink(linked)
    assert_no_table_in_a_scene()
    assert sorted(scene.objects.keys()) == ["Craters", "Plane"]
    assert rendering.error(picture(), expected) < limit
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "user.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    assert rendering.error(picture(), expected) < limit


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_renders_the_same_once_its_original_is_deleted(linked):
    ground, expected, limit = cratered()
    scenes.select(ground)
    bpy.ops.object.duplicate(linked=linked)
    twin = bpy.context.object
    assert_no_table_in_a_scene()
    api.get(ground).settings.depth = 0
    ground.location.x = 10
    assert rendering.error(picture(), expected) < limit
    for obj in (ground, twin):
        assert rendering.error(picture(), expected) < limit
        scenes.select(obj)
        bpy.ops.object.delete()
        api.update()
    assert not generated() and not roles.find("CRATERS")
