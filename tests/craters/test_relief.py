"""Relief: craters as the ground's real shape, for renders, scripts and Blender's own tools."""

import subprocess
import sys

import bpy
import numpy as np
import pytest

import scratch_profile
from bl_ext.user_default.perilune import api
from support import pictures, relief, rendering, scenes
from support.rendering import cycles, error, evaluated, from_above, heights_under, matte, points_of


def level_ground(size=2, **settings):
    ground = scenes.add("plane", size=size)
    matte(ground)
    rendering.resolution(64)
    return ground, api.craters(ground, **{"viewport_faces": 30_000, "small_depth": 1} | settings)


def grid(half, count=21, at=(0, 0, 0)):
    axis = np.linspace(-half, half, count)
    return np.stack(np.meshgrid(axis, axis, 0), axis=-1).reshape(-1, 3) + at


def test_scripts_get_the_heights_of_craters_laid_down_one_by_one():
    ground = scenes.add("plane", size=2)
    craters = api.scatter(
        ground, count=400, diameter=(0.04, 0.9), complex_above=0.5, **scenes.CRISP
    )
    points = grid(0.95, 60)
    assert np.allclose(craters.surface(points + (0, 0, 0.3)), points, atol=1e-6)
    craters.settings.relief = True
    expected = relief.heights(craters, np.linspace(-0.95, 0.95, 60)).ravel()
    assert np.ptp(expected) > 0.05
    assert np.abs(craters.surface(points)[:, 2] - expected).max() < 2e-4
    with pytest.raises(ValueError, match="points"):
        craters.surface([1, 2])


@pytest.mark.parametrize("kind", ["hills", "sphere", "cube"])
def test_nodes_and_numpy_give_one_surface(kind):
    """Under a mirroring and uneven scale, with two sets."""
    shapes = {"sphere": lambda: scenes.add("ico_sphere"), "cube": lambda: scenes.add("cube")}
    ground = shapes.get(kind, rendering.hills)()
    ground.scale, ground.rotation_euler, ground.location = (-1.5, 1, 0.8), (0.2, 0.1, 1), (3, 2, 1)
    common = {"relief": True, "viewport_faces": 120_000}
    craters = api.scatter(ground, count=30, diameter=(0.4, 1.3), **common, wear=0.55, small_depth=1)
    api.scatter(
        ground, count=10, diameter=(0.5, 0.7), depth=0.5, **common, wear=0.55, small_depth=1
    )
    mesh = evaluated(ground)
    moved, offsets = points_of(mesh)[::23], points_of(mesh, "perilune_offset")[::23]
    matrix = np.array(ground.matrix_world)
    feet, moved = (it @ matrix[:3, :3].T + matrix[:3, 3] for it in (moved - offsets, moved))
    misses = np.linalg.norm(craters.surface(feet) - moved, axis=1)
    # The rest are the skirts under seams.
    assert np.percentile(misses, 85) < 0.002 and np.abs(offsets).max() > 0.08


def test_a_crater_has_its_published_depth_and_carving_takes_only_the_large():
    ground, craters = level_ground(carve_above=0.5)
    craters.add([(0, 0, 0), (0.75, 0.75, 0)], [1.0, 0.2], wear=0.05)
    locations = craters.locations
    assert np.ptp(heights_under(ground, grid(0.6, 41))) == pytest.approx(0.196, rel=0.1)
    assert heights_under(ground, [(0.75, 0.75, 0)])[0] > -0.005
    craters.settings.relief = True
    assert craters.surface([(0.75, 0.75, 0)])[0, 2] > -0.005
    craters.settings.carve_above = 0
    assert heights_under(ground, [(0.75, 0.75, 0)])[0] < -0.025
    assert len(ground.data.vertices) == 4 and np.allclose(craters.locations, locations)
    craters.settings.relief = False
    assert len(evaluated(ground).vertices) == 4


def test_a_render_of_relief_equals_one_of_an_evenly_displaced_mesh():
    ground = scenes.add("plane", size=2)
    matte(ground)
    craters = api.scatter(
        ground, count=60, diameter=(0.15, 0.8), viewport_faces=5000, **scenes.CRISP | {"rays": 0}
    )
    scenes.camera((0, -2.2, 1.2), (0, -0.1, 0))
    scenes.sun((1, 0.2, 0.2), 5)
    flat = cycles((128, 72))
    craters.settings.relief = True
    raised = cycles((128, 72))
    relief.displaced(craters, 400).data.materials.append(ground.active_material)
    ground.hide_render = True
    truth = cycles((128, 72))
    print("error of relief", error(raised, truth), "and of shading", error(flat, truth))
    assert error(raised, truth) < 0.02 < 0.05 < error(flat, truth)


def test_a_small_crater_lies_on_the_floor_of_a_carved_one():
    _, craters = level_ground(carve_above=0.5, rays=0)
    from_above(0.3, sun=(1, 0, 1))
    craters.add([(0, 0, 0)], [1.6], wear=0.3)
    alone = cycles()
    craters.add([(0, 0, 0)], [0.15], wear=0.3)
    change = cycles() - alone
    assert change[28:36, 19:24].mean() > 0.02 > -0.02 > change[28:36, 40:45].mean()


def test_relief_is_round_under_uneven_scale_and_waits_for_birth(empty_scene):
    ground, craters = level_ground(relief=True)
    ground.scale = 3, 1, 0.5
    bpy.context.view_layer.update()
    craters.add([(0, 0, 0)], [1.0], births=5, wear=0.05)
    assert not points_of(evaluated(ground))[:, 2].any()
    empty_scene.frame_set(5)
    points = grid(0.6, 41)
    heights = heights_under(ground, points)
    width, length, _ = np.ptp(points[heights < -0.05], axis=0)
    assert width == pytest.approx(length, rel=0.1)
    assert np.ptp(heights) == pytest.approx(0.196, rel=0.1)


@pytest.mark.parametrize("settings", [{"carve_above": 0.5}, {"relief": True}])
def test_applied_relief_is_not_raised_or_shaded_again(settings):
    ground, craters = level_ground(**settings)
    from_above()
    craters.add([(0, 0, 0)], [1.0], wear=0.3)
    before, picture = heights_under(ground, grid(0.6)), cycles()
    scenes.select(ground)
    bpy.ops.object.modifier_apply(modifier=ground.modifiers[0].name)
    assert np.allclose(heights_under(ground, grid(0.6)), before, atol=1e-5)
    assert error(cycles(), picture) < 0.015


def test_geometry_follows_only_when_the_edit_has_ended():
    ground, craters = level_ground(relief=True)
    craters.add([(0, 0, 0)], [1.0])
    floor = heights_under(ground, [(0, 0, 0)])[0]
    craters.settings.depth = 0.5
    bpy.context.view_layer.update()
    assert ground.evaluated_get(bpy.context.evaluated_depsgraph_get()).dimensions.z > -floor
    assert heights_under(ground, [(0, 0, 0)])[0] == pytest.approx(floor / 2, rel=0.01)


def test_what_earlier_modifiers_scatter_rises_and_sinks():
    ground, craters = level_ground(relief=True)
    tree = bpy.data.node_groups.new("Rocks", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "DistributePointsOnFaces", "InstanceOnPoints", "MeshCube", "JoinGeometry"
    points, instances, cube, join = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
    start, end = tree.nodes.new("NodeGroupInput"), tree.nodes.new("NodeGroupOutput")
    for source, socket in (
        *((start, node.inputs[0]) for node in (points, join)),
        (points, instances.inputs[0]),
        (cube, instances.inputs["Instance"]),
        (instances, join.inputs[0]),
        (join, end.inputs[0]),
    ):
        tree.links.new(source.outputs[0], socket)
    ground.modifiers.new("Rocks", "NODES").node_group = tree
    craters.add([(0, 0, 0)], [1.5])
    api.update()
    found = bpy.context.evaluated_depsgraph_get().object_instances
    places = np.array([it.matrix_world.translation[:] for it in found if it.is_instance])
    assert len(places) > 20 and places[:, 2].min() < -0.1
    assert np.abs(craters.surface(places * (1, 1, 0)) - places).max() < 0.005


def test_a_rigid_body_comes_to_rest_in_a_bowl(empty_scene):
    ground, craters = level_ground(size=10, relief=True, viewport_faces=4000)
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    ground.rigid_body.collision_shape = "MESH"
    craters.add([(0, 0, 0)], [8], wear=0.3)
    ball = scenes.add("ico_sphere", radius=0.3, location=(0, 0, 0.5))
    bpy.ops.rigidbody.object_add()
    api.update()
    for frame in range(1, 40):
        empty_scene.frame_set(frame)
    place = np.array(ball.matrix_world.translation)
    assert place[2] < -0.5
    assert place[2] - craters.surface(place * (1, 1, 0))[0, 2] == pytest.approx(0.3, abs=0.12)
    craters.remove()
    assert ground.rigid_body.mesh_source == "DEFORM"


ROVER = """
import bpy, numpy as np
from bl_ext.user_default.perilune import api
from support import scenes

scenes.reset()
scene = bpy.context.scene
scene.frame_end = 20
ground = scenes.add("plane", size=60_000)
craters = api.scatter(ground, count=2000, relief=True, viewport_faces=60_000, small_depth=1)
site = np.array((3000.0, 2000, 0))
craters.add([site], [5], wear=0.1)
height = craters.surface(site + [(2.5, 0, 0), (-2.5, 0, 0)])[:, 2].mean()
rover = scenes.add("cube", size=0.5)
for frame, x in ((1, -10), (20, 0)):
    rover.location = site + (x, 0, height + 20)
    rover.keyframe_insert("location", frame=frame)
wrap = rover.constraints.new("SHRINKWRAP")
wrap.target, wrap.shrinkwrap_type, wrap.project_axis = ground, "PROJECT", "NEG_Z"
api.orbit(rover, distance=8, turns=0, damping=0.2)
api.update()
assert not scenes.changed_by(api.update)
scene.frame_set(20)
assert not scenes.changed_by(api.update) - {"Plane", "Cube", scene.camera.name, ".Perilune Surface"}
floor = craters.surface([site])[0, 2]
print("RESULT", rover.matrix_world.translation.z - floor, height - floor)
from bl_ext.user_default.perilune.common.blender import faults
assert not faults.messages()
"""


def test_a_tracked_rover_drives_into_a_small_crater_on_a_huge_site(tmp_path):
    """In a process of its own, because Blender reports a dependency cycle only on its console."""
    script = tmp_path / "rover.py"
    script.write_text(ROVER)
    environment = scratch_profile.CLEAN_ENVIRONMENT | {"PYTHONPATH": pictures.__file__ + "/../.."}
    command = [sys.executable, scratch_profile.__file__, script]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert "cycle" not in (done.stdout + done.stderr).lower()
    miss, depth = map(float, done.stdout.split("RESULT")[1].split()[:2])
    assert abs(miss) < 0.05 and depth > 0.5
