"""Every setting of a mirror reaches the viewport and both engines, still or animated."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import faults, roles
from bl_ext.user_default.perilune.mirror import flat_part
from bl_ext.user_default.perilune.mirror.render import ray_visibility
from support import extension, mirrors, pictures, rendering, scenes, shot
from support.mirror_renders import (
    HAS_RAYCAST,
    PERFECT,
    glowing,
    linear,
    middle,
    needs_eevee,
    reflecting_faces,
    stage,
)

EEVEE = pytest.param(pictures.EEVEE, marks=needs_eevee)


def collection_of(*objects):
    collection = bpy.data.collections.new("Chosen")
    bpy.context.scene.collection.children.link(collection)
    for obj in objects:
        collection.objects.link(obj)
    return collection


def switches():
    names = "visible_glossy", "hide_probe_plane", "visible_raycast"
    return {obj.name: [getattr(obj, it, None) for it in names] for obj in bpy.data.objects}


def hidden():
    bpy.context.view_layer.update()
    return {obj.name for obj in bpy.data.objects if not obj.visible_glossy}


def tile(number):
    """A red board on a blue mirror, in a row of them. Returns its settings and the board."""
    board = scenes.add("cube", location=(2 * number, 0, 1), scale=(0.5, 0.05, 1))
    floor = scenes.add("plane", location=(2 * number, -4, 0))
    floor.scale = 0.99, 5, 1
    floor.data.materials.append(bpy.data.materials["Blue"])
    board.data.materials.append(bpy.data.materials["Red"])
    return api.mirror(floor, strength=0.5, roughness=0, fresnel=0).settings, board


@pytest.mark.parametrize("engine", ["viewport", "CYCLES", EEVEE])
def test_each_setting_changes_the_picture_as_it_says(engine):
    """EEVEE is slow to start, so there is a mirror for each change, all in one picture."""
    for name, colour in (("Red", (1, 0, 0)), ("Blue", (0, 0, 1))):
        obj = scenes.add("plane", location=(0, 0, 500))
        glowing(obj, colour)
        obj.active_material.name, obj.active_material.diffuse_color = name, (*colour, 1)
    names = [
        "same",
        "strength",
        "fresnel",
        "tint",
        "roughness",
        "fade",
        "material",
        "leave_out",
        "only",
        "glossy",
    ]
    tiles = {name: tile(number) for number, name in enumerate(names)}
    mirrors.shading(light="FLAT", background_type="VIEWPORT", background_color=(0, 0, 0))
    scenes.camera((9, -8, 2), (9, 0, 0), ortho_scale=20)
    bpy.context.scene.view_settings.view_transform = "Standard"
    api.update()

    tiles["strength"][0].strength = 0.2
    tiles["fresnel"][0].fresnel = 1
    tiles["tint"][0].tint = 0.5, 1, 1
    tiles["roughness"][0].roughness = 0.4
    tiles["fade"][0].fade_distance = 4
    tiles["material"][0].preset = "MATERIAL"
    tiles["leave_out"][0].exclude = collection_of(tiles["leave_out"][1])
    tiles["only"][0].include = collection_of(*set(bpy.data.objects) - {tiles["only"][1]})
    tiles["glossy"][1].visible_glossy = False
    bpy.data.materials["Blue"].node_tree.nodes["Principled BSDF"].inputs["IOR"].default_value = 1
    if engine == "viewport":
        picture = mirrors.capture((160, 24))
    else:
        picture = pictures.render(engine, (160, 24), 64 if engine == "CYCLES" else 2)
    # These rows show each board at a height of 1.03, and beside it the black background.
    rows = dict(zip(names, linear(picture[3:5]).mean(axis=0).reshape(10, 16, 3), strict=True))

    grazing, faded = 0.5 + 0.5 * (1 - 2 / np.hypot(8, 2)) ** 5, 0.5 * (1 - 1.03 / 4) ** 2
    expected = {
        "same": (0.5, 0.5),
        "strength": (0.2, 0.8),
        "fresnel": (grazing, 1 - grazing),
        "tint": (0.25, 0.5),
        "fade": (faded, 1 - faded),
        "material": (0, 1),
        **dict.fromkeys(("leave_out", "only", "glossy"), (0, 0.5)),
    }
    if HAS_RAYCAST or engine == "viewport":
        assert rows["fade"][2] == pytest.approx((0, 0, 1), abs=0.02)
    else:
        expected["fade"] = expected["same"]
    for name, (red, blue) in expected.items():
        assert rows[name][6:10].mean(axis=0) == pytest.approx((red, 0, blue), abs=0.04), name
    assert np.abs(rows["roughness"] - rows["same"]).max() > 0.1


def test_what_one_mirror_leaves_out_all_do_until_it_is_removed():
    first, second, third, unseen = (scenes.add("cube") for _ in range(4))
    unseen.visible_glossy, second.hide_probe_plane = False, True
    scenes.sun((0, 0, 1))
    floor, wall = scenes.add("plane"), scenes.add("plane")
    before = switches()
    one = api.mirror(floor, exclude=collection_of(first, unseen), fade_distance=1)
    other = api.mirror(wall, include=collection_of(first, third, unseen, floor, wall))
    assert hidden() == {first.name, second.name, unseen.name} and unseen.hide_probe_plane
    one.remove()
    assert hidden() == {second.name, unseen.name}
    other.remove()
    assert switches() == before
    assert not any(obj.is_property_set("perilune_switches") for obj in bpy.data.objects)


def test_the_switches_follow_the_collection_and_a_deleted_mirror(tmp_path):
    cube, floor = scenes.add("cube"), scenes.add("plane")
    left_out = collection_of()
    api.mirror(floor, exclude=left_out)
    left_out.objects.link(cube)
    assert hidden() == {"Cube"}
    left_out.objects.unlink(cube)
    assert not hidden()
    left_out.objects.link(cube)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.data.objects.remove(bpy.data.objects["Plane"])
    api.update()
    assert not hidden() and not bpy.data.objects["Cube"].hide_probe_plane


@pytest.mark.parametrize(
    ("kind", "engine"),
    [
        ("collection", "CYCLES"),
        ("nodes", "CYCLES"),
        pytest.param("collection", pictures.EEVEE, marks=needs_eevee),
    ],
)
def test_instances_go_with_the_object_that_makes_them(kind, engine):
    floor = stage()
    ball = bpy.data.objects["Sphere"]
    ball.location = 0, 0, 100
    if kind == "collection":
        instancer = scenes.link("Instancer")
        instancer.instance_type, instancer.instance_collection = "COLLECTION", collection_of(ball)
    else:
        instancer = scenes.add("plane")
        tree = mirrors.instances_on(instancer).modifiers[0].node_group
        source = tree.nodes.new("GeometryNodeObjectInfo")
        source.transform_space, source.inputs[0].default_value = "ORIGINAL", ball
        source.inputs["As Instance"].default_value = True
        tree.links.new(source.outputs["Geometry"], tree.nodes["Group Output"].inputs[0])
    instancer.location = 0, 2, -98 if kind == "collection" else 2
    chosen = collection_of(instancer)
    mirror = api.mirror(floor, include=chosen, **PERFECT)
    assert middle(1)[0] > 0.9
    bpy.context.scene.collection.objects.unlink(ball)
    for collection in ball.users_collection:
        bpy.context.scene.collection.children.unlink(collection)
    assert middle(1)[0] > 0.9
    mirror.settings.include, mirror.settings.exclude = None, chosen
    assert middle(1, engine)[0] < 0.1


def test_a_linked_object_is_named_and_an_overridden_one_is_put_back(tmp_path):
    cubes = {scenes.add("cube") for _ in range(2)}
    bpy.data.libraries.write(library := str(tmp_path / "library.blend"), cubes)
    scenes.reset()
    with bpy.data.libraries.load(library, link=True) as (held, wanted):
        wanted.objects = sorted(held.objects)
    left_out = collection_of(*wanted.objects)
    wanted.objects[1].override_create(remap_local_usages=True)
    api.mirror(scenes.add("plane"), exclude=left_out)
    assert hidden() == {"Cube.001"} and ray_visibility.out_of_reach() == ["Cube"]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert hidden() == {"Cube.001"}
    api.get(bpy.data.objects["Plane"]).remove()
    assert not hidden()


def keyed(settings):
    for frame, strength in ((1, 0), (11, 1)):
        settings.strength = strength
        settings.keyframe_insert("strength", frame=frame)


def driven(settings, expression, target=None, path=None):
    driver = settings.driver_add("strength").driver
    driver.expression = expression
    if target:
        source = driver.variables.new().targets[0]
        source.id, source.data_path = target, path


def by_a_property(settings):
    control = scenes.link("Control")
    for frame, x in ((1, 0), (11, 2)):
        control.location.x = x
        control.keyframe_insert("location", frame=frame)
    driven(settings, "var / 2", control, "location[0]")


def by_python(settings):
    driven(settings, "((frame - 1) / 10) ** 1")


def by_another_mirror(settings):
    other = api.mirror(scenes.add("plane", location=(50, 0, 0)), strength=1)
    keyed(other.settings)
    driven(settings, "var", other.object, "perilune_mirror.strength")


def by_a_strip(settings):
    """It plays the keys backwards, and twice as fast."""
    for frame, strength in ((1, 1), (21, 0)):
        settings.strength = strength
        settings.keyframe_insert("strength", frame=frame)
    animation = settings.id_data.animation_data
    strip = animation.nla_tracks.new().strips.new("Strip", 1, animation.action)
    strip.use_reverse, strip.scale, animation.action = True, 0.5, None


@pytest.mark.parametrize("animate", [by_a_property, by_python, by_another_mirror, by_a_strip])
def test_drivers_and_strips_render_with_no_extension(animate, tmp_path):
    bpy.context.scene.frame_end = 11
    animate(api.mirror(stage(), roughness=0, fresnel=0).settings)
    bpy.ops.wm.save_as_mainfile(filepath=(path := str(tmp_path / "a.blend")))
    assert not faults.messages()
    with extension.disabled():
        bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
        for frame, red in ((11, 1), (1, 0), (6, 0.5)):
            bpy.context.scene.frame_set(frame)
            assert middle(64)[0] == pytest.approx(red, abs=0.05)


def test_animated_mirrors_settle_and_a_removed_driver_lets_go():
    bpy.context.scene.frame_end = 11
    mirror = api.mirror(stage(), roughness=0, fresnel=0)
    by_a_property(mirror.settings)
    for x in (50, 60):
        by_a_strip(api.mirror(scenes.add("plane", location=(x, 0, 0))).settings)
    api.update()
    assert not faults.messages() and middle()[0] < 0.05
    mirror.settings.driver_remove("strength")
    mirror.settings.strength = 1
    assert middle()[0] > 0.95


def moved_by_a_bone(obj):
    bpy.ops.object.armature_add()
    armature = obj.modifiers.new("Rig", "ARMATURE").object = bpy.context.object
    obj.vertex_groups.new(name="Bone").add(range(len(obj.data.vertices)), 1, "REPLACE")
    bone = armature.pose.bones[0]
    bone.rotation_mode = "XYZ"
    for frame, lift, tilt in ((3, -1, 0.2), (2, 0.01, 0), (1, 0, 0)):
        bone.location.y, bone.rotation_euler.z = lift, tilt
        bone.keyframe_insert("location", frame=frame)
        bone.keyframe_insert("rotation_euler", frame=frame)


def moved_by_a_shape_key(obj):
    obj.shape_key_add()
    key = obj.shape_key_add()
    for point in key.data:
        point.co.z += 1
    for frame, value in ((3, 1), (2, 0.01), (1, 0)):
        key.value = value
        key.keyframe_insert("value", frame=frame)


@pytest.mark.parametrize("preset", ["MIRROR", "MATERIAL"])
@pytest.mark.parametrize("move", [moved_by_a_bone, moved_by_a_shape_key])
def test_finish_and_probe_go_with_a_plane_that_is_deformed(move, preset):
    slab = scenes.add("cube", scale=(2, 2, 0.005))
    move(slab)
    finer = slab.modifiers.new("Finer", "SUBSURF")
    finer.subdivision_type, finer.levels = "SIMPLE", 0
    before = rendering.census()
    mirror = api.mirror(slab, preset=preset)
    if preset == "MIRROR":
        reflecting_faces(slab)
    (probe,) = (obj for obj in slab.children_recursive if obj.type == "LIGHT_PROBE")
    with extension.disabled():
        finer.levels = 2  # as in a render
        for frame in (1, 2, 3):
            bpy.context.scene.frame_set(frame)
            mesh = slab.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
            top = [face for face in mesh.polygons if face.normal.z > 0.9]
            if preset == "MIRROR":
                assert [face for face in mesh.polygons if face.material_index] == top
            local = np.array([probe.matrix_world.inverted() @ face.center for face in top])
            assert np.abs(local[:, :2]).max() == pytest.approx(0.75, abs=0.01)
            assert -1e-3 < local[:, 2].min() <= local[:, 2].max() < 0
    api.get(mirror.object).remove()
    assert rendering.census() == before


@pytest.mark.parametrize("engine", ["CYCLES", EEVEE])
def test_a_mirror_that_a_bone_has_lifted_renders_in_an_animation(engine):
    floor = stage()
    moved_by_a_bone(floor)
    api.mirror(floor, **PERFECT)
    assert middle(1)[0] > 0.9
    assert pictures.render_frame(engine, 2)[16, 16] == pytest.approx((1, 0, 0), abs=0.1)


@needs_eevee
def test_eevees_reflection_has_cleaner_edges_than_at_blenders_default():
    api.mirror(stage(), **PERFECT)
    truth = rendering.cycles((48, 48), 32)
    clean = rendering.error(pictures.render(pictures.EEVEE, (48, 48), 2), truth)
    bpy.context.scene.eevee.ray_tracing_options.resolution_scale = "2"
    assert clean < 0.75 * rendering.error(pictures.render(pictures.EEVEE, (48, 48), 2), truth)


def test_a_mirror_of_format_1_keeps_its_finish_and_gets_the_new_render_data():
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[1] / "files" / "format-1.blend"))
    floor = bpy.data.objects[shot.FLOOR]
    assert roles.format_of(floor) == 1
    api.update()
    settings = api.get(floor).settings
    assert (settings.preset, settings.strength) == ("CUSTOM", pytest.approx(0.9))
    assert roles.format_of(floor) == roles.FORMAT and not floor.modifiers[0].show_viewport
    assert len(reflecting_faces(floor)) == 1 and len(floor.children) == 1


def test_saving_does_not_search_an_unchanged_mesh_but_finds_an_unannounced_edit(monkeypatch):
    floor, cube = scenes.add("plane"), scenes.add("cube")
    api.mirror(floor)
    api.update()
    searches, find = [], flat_part.find
    monkeypatch.setattr(flat_part, "find", lambda *given: searches.append(1) or find(*given))
    cube.location.x = 3
    api.update()
    assert not searches
    for vertex in floor.data.vertices:
        vertex.co.z = 1
    bpy.context.scene.frame_set(2)
    api.update()
    assert floor.children[0].matrix_world.translation.z == pytest.approx(1, abs=0.01)
