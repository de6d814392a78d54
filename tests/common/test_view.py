import bpy
import gpu
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from bpy_extras.view3d_utils import location_3d_to_region_2d, region_2d_to_vector_3d
from gpu_extras.batch import batch_for_shader
from mathutils import Vector

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.gpu import gpu_context, gpu_data
from bl_ext.user_default.perilune.common.maths.queues import Queue, build_queues
from bl_ext.user_default.perilune.gpu_shaders import loader, source
from support import scenes

both_projections = pytest.mark.parametrize("ortho_scale", [None, 8], ids=["persp", "ortho"])


def random_camera(random):
    render = bpy.context.scene.render
    render.resolution_x, render.resolution_y = random.integers(50, 3000, 2).tolist()
    render.resolution_percentage = int(random.integers(10, 200))
    render.pixel_aspect_x, render.pixel_aspect_y = random.uniform(1, 2.5, 2)
    camera = scenes.camera((0, 0, 1), lens=random.uniform(10, 200))
    camera.parent = scenes.link("Parent")
    for obj in (camera, camera.parent):
        obj.location = random.uniform(-5, 5, 3)
        obj.rotation_euler = random.uniform(-3, 3, 3)
        obj.scale = random.uniform(0.5, 2, 3) * random.choice([1, 1, -1], 3)
    lens = camera.data
    lens.type = str(random.choice(["PERSP", "ORTHO"]))
    lens.ortho_scale = random.uniform(2, 20)
    lens.sensor_fit = str(random.choice(["AUTO", "HORIZONTAL", "VERTICAL"]))
    lens.sensor_width, lens.sensor_height = random.uniform(10, 70, 2)
    lens.shift_x, lens.shift_y = random.uniform(-0.5, 0.5, 2)
    bpy.context.view_layer.update()
    return camera


def test_projection_and_rays_agree_with_blender_on_random_cameras(empty_scene):
    random = np.random.default_rng(5)
    for _ in range(200):
        camera = random_camera(random)
        pose = camera.matrix_world.normalized()
        points = [pose @ Vector(p) for p in random.uniform((-1, -1, -20), (1, 1, -4), (8, 3))]
        expected = np.array([world_to_camera_view(empty_scene, camera, p) for p in points])
        view = api.View.from_camera(camera)
        assert np.abs(view.project(points) - expected).max() < 1e-4
        origins, directions = view.rays(expected[:, :2])
        offsets = np.array(points) - origins
        assert np.allclose(np.linalg.norm(directions, axis=1), 1)
        assert np.abs(np.cross(offsets, directions)).max() < 1e-3
        assert ((offsets * directions).sum(axis=1) > 0).all()


@pytest.mark.parametrize("mode", ["PERSP", "ORTHO", "CAMERA"])
def test_a_region_agrees_with_blender(window, mode):
    def aim(mode):
        scenes.camera((4, -7, 3)).data.shift_x = 0.2
        scenes.look((5, -3, 6))
        scenes.viewport()[2].region_3d.view_perspective = mode

    def compare():
        _, region, space = scenes.viewport()
        data = space.region_3d
        points = np.random.default_rng(2).uniform(-1, 1, (20, 3))
        pixels = np.array([location_3d_to_region_2d(region, data, p) for p in points])
        directions = np.array([region_2d_to_vector_3d(region, data, p) for p in pixels])
        view = api.View.from_region(region, data)
        return view.project(points)[:, :2] - view.from_pixels(pixels), (
            view.pixel_rays(pixels)[1] - directions
        )

    window.first_redraw(aim, mode)
    positions, directions = window.run(compare)
    assert np.abs(positions).max() < 1e-4
    assert np.abs(directions).max() < 1e-3  # Blender unprojects in single precision


@both_projections
def test_a_shader_reads_every_field_of_the_uniform_buffer(ortho_scale):
    gpu_context.ensure()
    view = api.View.from_camera(scenes.camera((3, -8, 5), ortho_scale=ortho_scale), (320, 200))
    matrices = [
        "view_matrix",
        "projection",
        "view_projection",
        "inverse_view",
        "inverse_projection",
    ]
    fields = [f"view.{name}[{column}]" for name in matrices for column in range(4)]
    fields += ["view.eye", "view.forward", "view.size"]
    choices = "".join(f"if (x == {i}) {{ value = {field}; }}\n" for i, field in enumerate(fields))
    shader = loader.compile_text(
        "in vec2 corner;\nvoid main() { gl_Position = vec4(corner, 0.0, 1.0); }",
        source.read("view.glsl")
        + f"out vec4 value;\nvoid main() {{ int x = int(gl_FragCoord.x);\n{choices}}}",
    )
    offscreen = gpu.types.GPUOffScreen(len(fields), 1, format="RGBA32F")
    block = gpu_data.uniform_buffer("view.glsl", view.uniform_fields())
    with offscreen.bind():
        shader.bind()
        shader.uniform_block("view", block)
        batch_for_shader(shader, "TRIS", {"corner": [(-1, -1), (3, -1), (-1, 3)]}).draw(shader)
        read = gpu_data.read_colour(gpu.state.active_framebuffer_get(), (len(fields), 1))[0]
    offscreen.free()
    for index, name in enumerate(matrices):
        assert np.allclose(read[index * 4 : index * 4 + 4].T, getattr(view, name), atol=1e-5)
    assert np.allclose(read[20], (3, -8, 5, ortho_scale is None), atol=1e-5)
    assert np.allclose(read[21, :3], Vector((-3, 8, -5)).normalized(), atol=1e-5)
    assert np.allclose(read[22], (320, 200, 1 / 320, 1 / 200))


@both_projections
def test_queues_are_masked_culled_and_sorted(ortho_scale):
    view = api.View.from_camera(scenes.camera((0, -10, 0), ortho_scale=ortho_scale))
    # The first is nearer along the view axis, the second nearer to the eye.
    three = [(3, -0.2, 0), (0, 0, 0), (0, 9, 0)]
    centres = np.array([*three * 3, (0, 1, 0), (90, 0, 0), (0, -20, 0)])
    kinds = np.repeat([Queue.OPAQUE, Queue.ALPHA_TESTED, Queue.TRANSPARENT, Queue.OPAQUE], 3)
    mask = np.arange(12) != 9
    queues = build_queues(view, centres - 0.1, centres + 0.1, kinds, mask)
    near_to_far = np.array([0, 1, 2] if ortho_scale else [1, 0, 2])
    assert queues.opaque.tolist() == near_to_far.tolist()
    assert queues.alpha_tested.tolist() == (near_to_far + 3).tolist()
    assert queues.transparent.tolist() == (near_to_far + 6).tolist()[::-1]


@both_projections
def test_culling_of_points_is_exact_and_can_be_turned_off(empty_scene, ortho_scale):
    camera = scenes.camera((2, -6, 1), ortho_scale=ortho_scale)
    camera.data.clip_start, camera.data.clip_end = 2, 9
    view = api.View.from_camera(camera)
    points = np.random.default_rng(3).uniform(-8, 8, (2000, 3))
    seen = np.array([world_to_camera_view(empty_scene, camera, Vector(p)) for p in points])
    inside = ((seen >= (0, 0, 2)) & (seen <= (1, 1, 9))).all(axis=1)
    assert 20 < inside.sum() < 1000
    assert np.array_equal(view.sees(points, points), inside)
    assert view.sees((-99, -99, -99), (99, 99, 99)).all()
    view.culling = False
    assert view.sees(points, points).all()


def test_planes_are_rebuilt_only_when_the_view_changes():
    camera = scenes.camera((0, -6, 0))
    view = api.View.from_camera(camera)
    planes = view.planes
    view.refresh()
    assert view.planes is planes
    camera.location.x = 50
    view.refresh()
    assert not view.sees((-1, -1, -1), (1, 1, 1))[0]


def test_a_hand_set_projection_is_kept_until_it_is_reset():
    camera = scenes.camera((0, -6, 0))
    view = api.View.from_camera(camera)
    by_hand = np.diag((0.1, 0.1, -0.01, 1))
    view.set_projection(by_hand)
    camera.data.lens = 20
    view.refresh()
    assert np.array_equal(view.projection, by_hand) and not view.is_perspective
    view.reset_projection()
    assert np.array_equal(view.projection, api.View.from_camera(camera).projection)


def test_blending_holds_the_focus_plane_and_ends_at_blenders_orthographic():
    camera = scenes.camera((0, -6, 0))
    camera.data.shift_x = 0.1
    view = api.View.from_camera(camera)
    at_focus, behind = (1, 0, 0.5), (1, 6, 0.5)
    start = view.project(at_focus)
    heights = []
    for amount in np.linspace(0, 1, 5):
        view.blend_to_orthographic(amount, 6)
        assert np.allclose(view.project(at_focus), start)
        origin, direction = view.rays(view.project(behind)[:, :2])
        assert np.allclose(np.cross(behind - origin, direction), 0, atol=1e-6)
        heights.append(view.project(behind)[0, 1])
    assert (np.diff(heights) > 0).all()
    camera.data.type, camera.data.ortho_scale = "ORTHO", 6 * 36 / 50
    assert np.allclose(view.projection, api.View.from_camera(camera).projection, atol=1e-4)


@pytest.mark.parametrize("points", [[(1, 2)], "points", [(0, 0, float("nan"))], None])
def test_bad_points_are_named(points):
    with pytest.raises((ValueError, TypeError), match="points"):
        api.View.from_camera(scenes.camera((0, -6, 0))).project(points)
