"""glTF files, read by Khronos's validator, by hand, and by Blender's importer."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from support import scenes
from support.gltf import errors, parsed, reimport
from support.rendering import census, correlation, cycles, error, from_above, matte


def degrees_apart(first, second):
    return np.degrees(np.abs(np.angle(np.exp(1j * (first - second)))))


def test_360_angles_come_back_and_tint_nothing(tmp_path):
    craters = api.craters(scenes.add("plane", size=800))
    spins = np.radians(np.arange(360))
    craters.add(np.arange(360)[:, None] * (1, 0, 0), np.full(360, 0.1), spins)
    path = api.export_gltf(tmp_path / "angles.glb", craters="QUADS")
    assert not errors(path)
    document, floats = parsed(path)
    quads = next(mesh for mesh in document["meshes"] if mesh["name"].startswith("Craters"))
    attributes = quads["primitives"][0]["attributes"]
    assert set(attributes) == {"POSITION", "NORMAL", "TANGENT", "TEXCOORD_0", "TEXCOORD_1"}
    expected = spins[np.rint(floats(attributes["POSITION"])[:, 0]).astype(int)]
    assert len(expected) == 4 * 360
    turns, wear = floats(attributes["TEXCOORD_1"]).T
    assert degrees_apart(turns * 2 * np.pi, expected).max() < 0.1
    assert not wear.any()
    x, _, z, handedness = floats(attributes["TANGENT"]).T
    assert degrees_apart(np.arctan2(-z, x), expected).max() < 0.1
    assert (handedness == 1).all()

    reimport(path)
    mesh = bpy.data.objects["Craters Quads"].data
    turns = np.array([corner.vector.x for corner in mesh.uv_layers[1].uv])
    index = [round(mesh.vertices[loop.vertex_index].co.x) for loop in mesh.loops]
    assert degrees_apart(turns * 2 * np.pi, spins[index]).max() < 0.1


@pytest.mark.parametrize(("mode", "name"), [("QUADS", "shot.gltf"), ("BAKED", "Kräter.glb")])
def test_the_file_looks_like_the_scene_which_is_left_as_it_was(tmp_path, mode, name):
    ground = scenes.add("plane", size=2, location=(3, 0, 0), rotation=(0, 0, 0.4))
    ground.scale = 1.5, 1, 1
    ground.data.uv_layers.remove(ground.data.uv_layers[0])
    matte(ground)
    api.scatter(ground, count=25, diameter=(0.2, 0.4), shadows=False, **scenes.CRISP)
    view = {"width": 1.4, "sun": (1, 0.5, 0.6), "at": (3, 0, 0)}
    from_above(**view)
    original, before = cycles(), census()
    path = api.export_gltf(tmp_path / name, objects=[ground], craters=mode, size=256)
    assert census() == before
    assert not ground.data.uv_layers
    assert not errors(path)
    reimport(path)
    for obj in bpy.data.objects:
        obj.visible_shadow = False  # as blended surfaces are in a viewer
    from_above(**view)
    imported = cycles()
    assert correlation(original, imported) > 0.9
    # Quads cover one another where craters would add up, and fade out over the ejecta.
    share = 0.5 if mode == "QUADS" else 0.3
    assert error(original, imported) < share * np.abs(original - np.median(original)).mean()


def test_the_camera_moves_as_the_rig_does_and_a_mirror_keeps_its_material(tmp_path):
    scene = bpy.context.scene
    scene.frame_end = 8
    floor = scenes.add("plane", (0.2, 0.4, 0.6))
    scenes.viewport()[2].shading.type = "MATERIAL"
    api.mirror(floor)
    rig = api.orbit(scenes.add("cube"), turns=1)
    poses, before = [], census()
    for frame in (2, 6):
        scene.frame_set(frame)
        poses.append(np.array(rig.camera.matrix_world))
    assert bpy.ops.perilune.export_gltf(filepath=str(tmp_path / "shot.glb")) == {"FINISHED"}
    assert census() == before
    assert scene.camera == rig.camera and scene.frame_current == 6
    assert floor.modifiers[0].show_viewport
    assert not errors(tmp_path / "shot.glb")
    document, _ = parsed(tmp_path / "shot.glb")
    assert [material["name"] for material in document["materials"]] == ["Plane"]
    assert len(document["nodes"]) == 3

    reimport(tmp_path / "shot.glb")
    (camera,) = (obj for obj in bpy.data.objects if obj.type == "CAMERA")
    for frame, pose in zip((2, 6), poses, strict=True):
        bpy.context.scene.frame_set(frame)
        assert np.array(camera.matrix_world) == pytest.approx(pose, abs=1e-3)


def test_real_models_pass_the_validator(tmp_path, data):
    bpy.context.scene.frame_end = 4
    api.orbit(scenes.fox(data, 0.005), bone="b_Head_05")
    api.scatter(scenes.mountains(data), count=200)
    path = api.export_gltf(tmp_path / "real.glb", size=128)
    assert not errors(path)
    document, _ = parsed(path)
    assert document["skins"] and document["cameras"] and len(document["animations"]) == 1


def test_a_refused_export_leaves_the_old_file(tmp_path):
    ground = scenes.add("plane", (1, 1, 1))
    mask = bpy.data.images.new("Mask", 8, 8)
    api.scatter(ground, count=5, mask=mask)
    mask.source, mask.filepath = "FILE", str(tmp_path / "missing.png")
    path, before = tmp_path / "old.glb", census()
    path.write_text("old")
    for kind, match, target, options in (
        (ValueError, "path", tmp_path / "old.obj", {}),
        (TypeError, "path", 3, {}),
        (ValueError, "craters", path, {"craters": "CUBES"}),
        (ValueError, "size", path, {"size": 100_000}),
        (TypeError, "objects", path, {"objects": ["Plane"]}),
        (ValueError, "objects", path, {"objects": []}),
        (OSError, "folder", tmp_path / "no" / "such.glb", {}),
        (ValueError, "no pixels", path, {}),
    ):
        with pytest.raises(kind, match=match):
            api.export_gltf(target, **options)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]
    assert census() == before


def test_a_set_that_renders_leave_out_is_not_baked(tmp_path):
    ground = scenes.add("plane", (0.5, 0.5, 0.5))
    api.craters(ground).add((-0.5, 0, 0), 0.3)
    hidden = api.craters(ground)
    hidden.add((0.5, 0, 0), 0.3)
    hidden.object.hide_render = True
    reimport(api.export_gltf(tmp_path / "one.glb", size=32))
    (normals,) = (image for image in bpy.data.images if "Normal" in image.name)
    red = np.reshape(normals.pixels[:], (32, 32, 4))[..., 0]
    assert np.ptp(red[:, :16]) > 0.2 and np.ptp(red[:, 20:]) < 0.01


def exported(tmp_path, **options):
    path = api.export_gltf(tmp_path / "shot.glb", size=32, **options)
    assert not errors(path)
    return parsed(path)


@pytest.mark.parametrize("is_baked_first", [False, True])
def test_a_modified_ground_with_tiled_uvs_gets_maps_and_tangents_that_agree(
    is_baked_first, tmp_path
):
    ground = scenes.add("grid", (0.5, 0.5, 0.5))
    for corner in ground.data.uv_layers[0].uv:
        corner.vector = -3 * corner.vector
    ground.modifiers.new("Finer", "SUBSURF")
    api.scatter(ground, count=20)
    if is_baked_first:
        api.bake(ground, size=32, use_in_material=True)
    document, floats = exported(tmp_path)
    attributes = document["meshes"][0]["primitives"][0]["attributes"]
    uv_map = document["materials"][0]["normalTexture"]["texCoord"]
    u, points = floats(attributes[f"TEXCOORD_{uv_map}"])[:, 0], floats(attributes["POSITION"])
    rise = np.linalg.lstsq(points - points.mean(axis=0), u - u.mean(), rcond=1e-4)[0]
    assert np.median(floats(attributes["TANGENT"])[:, :3] @ rise) > 0.99 * np.linalg.norm(rise)


@pytest.mark.parametrize("kind", ["solidified", "node group", "instanced"])
def test_any_ground_goes_out_with_its_craters(kind, tmp_path, empty_scene):
    ground = scenes.add("plane", (0.5, 0.5, 0.5))
    craters = api.scatter(ground, count=20)
    if kind == "solidified":
        ground.modifiers.new("Thick", "SOLIDIFY")
    elif kind == "node group":
        group = bpy.data.node_groups.new("Rock", "ShaderNodeTree")
        group.interface.new_socket("Surface", in_out="OUTPUT", socket_type="NodeSocketShader")
        inner, end = map(group.nodes.new, ("ShaderNodeBsdfDiffuse", "NodeGroupOutput"))
        group.links.new(inner.outputs[0], end.inputs[0])
        tree = ground.active_material.node_tree
        tree.nodes.remove(tree.nodes["Principled BSDF"])
        node = tree.nodes.new("ShaderNodeGroup")
        node.node_tree = group
        tree.links.new(node.outputs[0], tree.nodes["Material Output"].inputs[0])
    else:
        source = bpy.data.collections.new("Rock")
        for obj in (ground, craters.object):
            source.objects.link(obj)
            empty_scene.collection.objects.unlink(obj)
        bpy.ops.object.collection_instance_add(collection="Rock", location=(5, 0, 0))
    before = census()
    document, _ = exported(tmp_path)
    assert len(document["meshes"]) == 1 and "normalTexture" in document["materials"][0]
    assert census() == before and ground.data.uv_layers.keys() == ["UVMap"]


def test_a_character_keeps_its_skin_and_its_shape_keys(tmp_path):
    bpy.ops.object.armature_add()
    armature, body = bpy.context.object, scenes.add("cube")
    scenes.select(armature, body)
    bpy.ops.object.parent_set(type="ARMATURE_AUTO")
    armature.hide_render = True
    body.shape_key_add()
    body.shape_key_add().data[0].co.z += 1
    smooth = body.modifiers.new("Smooth", "SUBSURF")
    document, _ = exported(tmp_path)
    assert len(document["skins"]) == len(document["meshes"][0]["primitives"][0]["targets"]) == 1
    assert smooth.show_viewport


def test_modifiers_are_applied_to_animated_shape_keys(tmp_path, empty_scene):
    def points(obj, frame):
        bpy.context.scene.frame_set(frame)
        mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        return np.array([vertex.co for vertex in mesh.vertices])

    empty_scene.frame_end = 4
    body = scenes.add("cube", (0.2, 0.4, 0.6))
    body.shape_key_add()
    key = body.shape_key_add()
    key.data[0].co.z -= 1
    for frame, key.value in ((1, 0), (4, 1)):
        key.keyframe_insert("value", frame=frame)
    body.modifiers.new("Twice", "ARRAY").relative_offset_displace = 2, 0, 0
    body.modifiers.new("Smooth", "SUBSURF")
    expected, before, mesh = {at: points(body, at) for at in (1, 4)}, census(), body.data
    document, _ = exported(tmp_path)
    assert census() == before and body.data == mesh and len(bpy.data.shape_keys) == 1
    assert np.array_equal(points(body, 4), expected[4]) and not body.show_only_shape_key
    assert "TEXCOORD_0" in document["meshes"][0]["primitives"][0]["attributes"]
    assert len(document["materials"]) == 1
    reimport(tmp_path / "shot.glb")
    for frame, own in expected.items():
        apart = np.linalg.norm(points(bpy.data.objects["Cube"], frame)[:, None] - own, axis=2)
        assert max(apart.min(axis=0).max(), apart.min(axis=1).max()) < 1e-3


def test_two_files_in_one_folder_keep_their_own_maps(tmp_path):
    craters = api.scatter(scenes.add("plane"), count=20)
    api.export_gltf(tmp_path / "first.gltf", size=32)
    first = {path: path.read_bytes() for path in tmp_path.iterdir()}
    craters.settings.seed = 1
    api.export_gltf(tmp_path / "second.gltf", size=32)
    assert len(first) == 4 and all(path.read_bytes() == data for path, data in first.items())


def test_what_stands_on_an_instanced_ground_keeps_its_place(tmp_path, empty_scene):
    ground, rock = scenes.add("plane", location=(0, 1, 0)), scenes.add("cube", location=(0, 0, 2))
    rock.parent = ground
    source = bpy.data.collections.new("Island")
    for obj in (ground, rock, api.scatter(ground, count=9).object):
        source.objects.link(obj)
        empty_scene.collection.objects.unlink(obj)
    bpy.ops.object.collection_instance_add(collection="Island", location=(5, 0, 0))
    reimport(api.export_gltf(tmp_path / "island.glb", size=16))
    places = [obj.matrix_world.translation[:] for obj in bpy.data.objects if obj.type == "MESH"]
    assert np.allclose(sorted(places), [(5, 1, 0), (5, 1, 2)], atol=1e-5)


def test_a_set_that_was_parented_to_an_empty_is_left_out(tmp_path):
    craters = api.scatter(scenes.add("plane"), count=5)
    craters.object.parent = scenes.link("Holder")
    path = api.export_gltf(tmp_path / "a.glb")
    scenes.reset()
    bpy.ops.import_scene.gltf(filepath=str(path))
    assert sorted(bpy.data.objects.keys()) == ["Holder", "Plane"]


@pytest.mark.parametrize("craters", ["BAKED", "QUADS"])
def test_a_cratered_ground_keeps_its_shape_keys(tmp_path, craters):
    ground = scenes.add("grid", (0.5, 0.4, 0.3))
    ground.shape_key_add()
    key = ground.shape_key_add(name="Quake")
    key.data[0].co.z, key.value = 0.3, 0
    api.scatter(ground, count=20)
    before = census()
    path = api.export_gltf(tmp_path / "ground.glb", craters=craters, size=32)
    assert not errors(path) and census() == before and len(bpy.data.shape_keys) == 1
    document, _ = parsed(path)
    (mesh,) = (mesh for mesh in document["meshes"] if "weights" in mesh)
    (target,) = mesh["primitives"][0]["targets"]
    assert document["accessors"][target["POSITION"]]["max"][1] == pytest.approx(0.3)
