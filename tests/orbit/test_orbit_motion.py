"""The solve, the bake and the export see the motion that playback shows, whatever makes it."""

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from support import orbits, scenes, sets
from support.orbits import go_to, key, over, poses, simulation_zone

FRAMES = range(1, 25)


@pytest.fixture(autouse=True)
def short_shot(empty_scene):
    empty_scene.frame_end = FRAMES[-1]
    paths = bpy.context.preferences.filepaths
    runs_scripts = paths.use_scripts_auto_execute
    yield
    bpy.context.preferences.filepaths.use_scripts_auto_execute = runs_scripts


def drive(owner, path, index, expression, source=None, reads=None):
    driver = owner.driver_add(path, index).driver
    driver.expression = expression
    if reads:
        variable = driver.variables.new()
        if source:
            variable.targets[0].id_type, variable.targets[0].id = source.id_type, source
        else:
            variable.type = "CONTEXT_PROP"
        variable.targets[0].data_path = reads


def by_keys(cube):
    key(cube, "location", {0: (0, 0, 0), 100: (20, 0, 0)})


def by_scene_frame(cube):
    drive(cube, "location", 0, "var / 5", bpy.context.scene, "frame_current")


def by_context_frame(cube):
    drive(cube, "location", 0, "var / 5", reads="frame_current")


def by_keyed_context_property(cube):
    key(bpy.context.scene, "audio_volume", {0: 0, 100: 20})
    drive(cube, "location", 0, "var", reads="audio_volume")


def by_way_of_a_world(cube):
    world = bpy.context.scene.world = bpy.data.worlds.new("World")
    drive(world, "color", 0, "var / 100", bpy.context.scene, "frame_current")
    drive(cube, "location", 0, "var * 20", world, "color[0]")


def by_python(cube):
    bpy.context.preferences.filepaths.use_scripts_auto_execute = True
    bpy.app.driver_namespace["elapsed"] = lambda: bpy.context.scene.frame_float
    drive(cube, "location", 0, "elapsed() / 5 + 0 * frame")


def by_handler(cube):
    def move(scene, _depsgraph):
        scene.objects["Cube"].location.x = scene.frame_current / 5

    bpy.app.handlers.frame_change_pre.append(move)


def by_late_handler(cube):
    def move(scene, _depsgraph):
        scene.objects["Cube"].location.x = scene.frame_float / 5

    bpy.app.handlers.frame_change_post.append(move)


MOVERS = [by_scene_frame, by_context_frame, by_keyed_context_property, by_way_of_a_world]
MOVERS += [by_python, by_handler, by_late_handler]


def shot(mover):
    """The poses of a damped, avoiding rig and of its bake."""
    scenes.reset()
    bpy.context.scene.frame_end = FRAMES[-1]
    wall = scenes.add("cube", location=(3, -4, 1), scale=(0.3, 0.3, 4))
    wall.name = "Wall"
    cube = scenes.add("cube", size=1)
    mover(cube)
    go_to(7)
    rig = api.orbit(cube, damping=0.2, avoid=orbits.collect("Walls", [wall]), turns=0, distance=9)
    baked = rig.bake()
    assert bpy.context.scene.frame_current == 7 and cube.location.x == pytest.approx(1.4)
    return poses(rig.camera, FRAMES), poses(baked, FRAMES)


@pytest.mark.parametrize("mover", MOVERS)
def test_damping_avoidance_and_the_bake_are_as_with_keys(mover):
    keyed, _ = shot(by_keys)
    unhindered = np.array([(frame / 5, -9 * np.cos(0.35), 9 * np.sin(0.35)) for frame in FRAMES])
    assert np.abs(keyed[:, :3, 3] - unhindered).max() > 1
    live, baked = shot(mover)
    assert np.abs(live - keyed).max() < 2e-3 and np.abs(baked - keyed).max() < 2e-3


def test_an_exported_camera_follows_a_subject_that_the_scenes_frame_drives(tmp_path):
    cube = scenes.add("cube")
    by_scene_frame(cube)
    seen = poses(api.orbit(cube, turns=0).camera, FRAMES)[:, :3, 3]
    api.export_gltf(tmp_path / "shot.glb")
    scenes.reset()
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "shot.glb"))
    (camera,) = (obj for obj in bpy.data.objects if obj.type == "CAMERA")
    assert np.ptp(seen[:, 0]) > 4
    assert np.abs(poses(camera, FRAMES)[:, :3, 3] - seen).max() < 1e-3


def test_time_stretching_does_not_shift_a_bake(empty_scene):
    empty_scene.render.frame_map_new = 200
    cube = scenes.add("cube")
    by_keyed_context_property(cube)
    rig = api.orbit(cube)
    assert np.allclose(poses(rig.bake(), [2, 20, 40]), poses(rig.camera, [2, 20, 40]), atol=1e-3)


def falling_cloth():
    sheet = scenes.add("grid", x_subdivisions=2, y_subdivisions=2)
    sheet.modifiers.new("Cloth", "CLOTH")
    return sheet


def uncached_zone():
    cube = simulation_zone()
    cube.use_simulation_cache = False
    return cube


def heights(obj):
    return over(FRAMES, lambda: [point.z for point in orbits.corners(obj)])


@pytest.mark.parametrize("make", [falling_cloth, simulation_zone, uncached_zone])
def test_a_group_is_followed_through_a_simulation_that_was_never_played(make):
    played = heights(make())
    assert np.ptp(played[:, 0]) > 2
    scenes.reset()
    bpy.context.scene.frame_end = FRAMES[-1]
    body = make()
    still = scenes.add("plane", location=(0, 0, 2))
    rig = api.orbit([still, body], elevation=0, distance=20)
    assert np.allclose(heights(body), played, atol=1e-4)
    middles = (played.min(axis=1) + 2) / 2
    assert np.allclose(poses(rig.camera, FRAMES)[:, 2, 3], middles, atol=1e-3)


def test_a_simulation_that_the_rig_ignores_is_not_spoilt():
    bystander, cube = simulation_zone(), scenes.add("cube")
    by_scene_frame(cube)
    api.orbit(cube, damping=0.2)
    assert np.allclose(np.diff(heights(bystander)[:, 0]), -0.2, atol=1e-5)


def test_handlers_never_meet_a_temporary_scene_and_their_objects_are_put_back(empty_scene):
    met = set()

    def note(scene, *_):
        met.add(scene.name)

    def creep(scene, _depsgraph):
        counter.location.z += 1
        counter["calls"] += 1

    counter = scenes.link("Counter")
    counter["calls"] = 0
    handlers = bpy.app.handlers
    for listed in (handlers.frame_change_pre, handlers.depsgraph_update_post, handlers.render_init):
        listed.append(note)
    handlers.frame_change_post.append(creep)
    api.orbit(orbits.bobbing_cube(24), damping=0.2).bake()
    counter.location.z = counter["calls"] = 0
    api.get(empty_scene.camera).update()
    api.scatter(scenes.add("grid"), count=9)
    api.capture(size=(16, 16))
    assert met == {empty_scene.name}
    assert counter.location.z == 0 and counter["calls"] == 0


@pytest.mark.parametrize("way", ["eye", "disabled", "excluded"])
def test_a_hidden_obstacle_counts_in_the_users_scene_and_stays_hidden(way):
    ring, cube = orbits.pillars(1), scenes.add("cube")
    (pillar,) = ring.objects
    for collection in set(pillar.users_collection) - {ring}:
        collection.objects.unlink(pillar)
    drive(cube, "location", 2, "var / 100", reads="frame_current")
    rig = api.orbit(cube, avoid=ring, distance=10, elevation=0, **sets.ONLY_DISTANCE)
    shown = poses(rig.camera, FRAMES)
    assert np.linalg.norm(shown[:, :2, 3], axis=1).min() < 5
    pillar.hide_set(way == "eye")
    pillar.hide_viewport = way == "disabled"
    bpy.context.view_layer.layer_collection.children[ring.name].exclude = way == "excluded"
    rig.update()
    assert np.allclose(poses(rig.camera, FRAMES), shown, atol=1e-4)
    assert not pillar.visible_get() and pillar.users_collection == (ring,)


def scene_property():
    cube, scene = scenes.add("cube"), bpy.context.scene
    drive(cube, "location", 2, "var * sin(frame)", scene, "audio_volume")
    return cube, lambda: setattr(scene, "audio_volume", 0.1)


def what_a_handler_reads():
    def move(scene, _depsgraph):
        cube.location.z = dial.location.x * np.sin(scene.frame_float - 1)

    cube, dial = scenes.add("cube"), scenes.link("Dial")
    bpy.app.handlers.frame_change_pre.append(move)
    return cube, lambda: setattr(dial.location, "x", 1)


def rigid_body():
    floor = scenes.add("plane", size=20)
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    cube = scenes.add("cube", location=(0, 0, 4))
    bpy.ops.rigidbody.object_add()
    return cube, floor


def gravity():
    return rigid_body()[0], lambda: setattr(bpy.context.scene, "gravity", (0, 0, -30))


def collider():
    cube, floor = rigid_body()
    return cube, lambda: setattr(floor.location, "z", 2)


def weights():
    cube = scenes.add("cube")
    group, lift = cube.vertex_groups.new(), cube.modifiers.new("Lift", "DISPLACE")
    group.add(range(8), 0.1, "REPLACE")
    lift.direction, lift.vertex_group, lift.strength = "Z", group.name, 4
    return cube, lambda: group.add(range(8), 1, "REPLACE")


@pytest.mark.parametrize("make", [scene_property, what_a_handler_reads, gravity, collider, weights])
def test_an_indirect_edit_is_caught_up_with_once(make):
    cube, edit = make()
    rig = api.orbit(cube, damping=0.2, distance=30, turns=0)
    api.update()
    before = poses(rig.camera, FRAMES)
    go_to(1)
    edit()
    api.update()
    assert not scenes.changed_by(api.update)
    after = poses(rig.camera, FRAMES)
    rig.update()
    assert np.allclose(poses(rig.camera, FRAMES), after, atol=1e-4)
    assert np.abs(after - before).max() > 0.02


def test_a_scripts_render_shows_the_solved_camera(empty_scene, tmp_path):
    pillar = orbits.hidden_subject(24)
    pillar.location.x = 0
    empty_scene.render.filepath = str(tmp_path / "still.png")
    bpy.ops.render.render(write_still=True)
    assert orbits.shows_subject(tmp_path / "still.png")
    assert empty_scene.frame_current == 1 and len(bpy.data.scenes) == 1
