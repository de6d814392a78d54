"""Mirrors in a real window. The fixtures fail a test that leaves a fault in the console."""

import importlib
import time

import bpy
import numpy as np
from bpy_extras import view3d_utils

from bl_ext.user_default.perilune.common.maths.colour import display_to_linear
from support import mirrors, scenes
from support.mirrors import GREEN, RED

MARKER = (0.6, 0.4, 0.9)


def build():
    mirrors.shading(light="FLAT")
    scenes.viewport()[2].overlay.show_overlays = False
    scenes.viewport()[2].show_gizmo = False
    mirrors.floor(12)
    scenes.add("ico_sphere", RED, location=MARKER, radius=0.12).name = "Marker"
    scenes.look((3, -6, 3))


def views():
    """Each 3D view of each window: (window, area, region)."""
    return [
        (window, area, region)
        for window in bpy.context.window_manager.windows
        for area in window.screen.areas
        if area.type == "VIEW_3D"
        for region in area.regions
        if region.type == "WINDOW"
    ]


def on_screen(point):
    """Where Blender's own projection puts a point in each view, in its window's pixels."""
    return [
        np.array(view3d_utils.location_3d_to_region_2d(region, region.data, point))
        + np.array((region.x, region.y))
        for _, _, region in views()
    ]


def image_of_marker():
    x, y, z = bpy.data.objects["Marker"].matrix_world.translation
    return on_screen((x, y, -z))


def assert_reflected(window, picture=None, colour=RED):
    picture = window.screenshot() if picture is None else picture
    for expected in window.run(image_of_marker):
        missed = mirrors.miss(picture, colour, expected, reach=25)
        print(f"misses by {missed:.2f} px")
        assert missed < 1.5


def viewports_with_buffers():
    drawing = importlib.import_module("bl_ext.user_default.perilune.mirror.viewport.drawing")
    return len(drawing._viewports())


def test_right_in_the_first_redraw_after_a_jump_of_the_view_or_of_an_object(any_window):
    def jump():
        scenes.look((-5, 4, 2), (0.5, 0, 0))
        scenes.viewport()[2].lens = 35

    def to_orthographic():
        scenes.viewport()[2].region_3d.view_perspective = "ORTHO"

    def through_camera():
        scenes.camera((-2, -8, 2)).data.shift_x = 0.1
        scenes.viewport()[2].region_3d.view_perspective = "CAMERA"

    def move():
        bpy.data.objects["Marker"].location = -1, 0, 0.6

    any_window.run(build)
    any_window.settle()
    for change in (jump, to_orthographic, through_camera, move):
        assert_reflected(any_window, any_window.first_redraw(change))
    assert_reflected(any_window)


def test_each_view_of_quad_view_has_its_own_reflection(any_window):
    def open_quad_view():
        bpy.ops.screen.region_quadview()

    def look_four_ways():
        eyes = (5, -5, 3), (-6, -2, 2), (1, 7, 4), (-3, 3, 3)
        for (_, _, region), eye in zip(views(), eyes, strict=True):
            scenes.look(eye, region_data=region.data)

    any_window.run(build)
    any_window.run(open_quad_view)
    any_window.settle()
    assert_reflected(any_window, any_window.first_redraw(look_four_ways))
    assert any_window.run(viewports_with_buffers) == 4


def test_two_windows_at_once(window):
    def open_window():
        bpy.ops.wm.window_new()

    def look_two_ways():
        for (_, area, region), eye in zip(views(), ((5, -5, 3), (-6, -2, 2)), strict=True):
            scenes.look(eye, (0, 0, 0), region.data)
            area.spaces.active.shading.light = "FLAT"
            area.spaces.active.overlay.show_overlays = False

    def second_height():
        return bpy.context.window_manager.windows[1].height

    window.run(build)
    window.run(open_window)
    window.settle()
    second = "search", "--name", "^3D Viewport"
    window.xdotool(*second, "windowsize", "%1", 400, 300, "windowmove", "%1", 0, 0)
    window.run(look_two_ways)
    picture = window.screenshot()

    first, other = window.run(image_of_marker)
    other += (0, window.size[1] - window.run(second_height))
    for expected in (first, other):
        assert mirrors.miss(picture, RED, expected, reach=25) < 1.5


def test_outlines_edit_mode_edges_and_gizmos_stay_visible_on_the_mirror(any_window):
    def show_overlays():
        space = scenes.viewport()[2]
        space.overlay.show_overlays = space.show_gizmo = space.show_gizmo_object_translate = True
        space.overlay.show_floor = space.overlay.show_axis_x = space.overlay.show_axis_y = False
        scenes.add("cube", GREEN, size=0.8, location=(-1, 0, 0.5))

    def edit_floor():
        scenes.select(bpy.data.objects["Plane"])
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.subdivide(number_cuts=5)

    def set_strength(strength):
        bpy.data.objects["Plane"].perilune_mirror.strength = strength

    def orange_and_blue(strength):
        any_window.run(set_strength, strength)
        red, green, blue = any_window.screenshot()[120:680, 100:1000].transpose(2, 0, 1)
        orange = (red > 0.85) & (green > 0.45) & (blue < 0.25)
        return np.array((orange.sum(), ((blue > 0.7) & (red < 0.35)).sum()))

    any_window.run(build)
    for step in (show_overlays, edit_floor):
        any_window.run(step)
        plain, mirrored = orange_and_blue(0), orange_and_blue(1)
        assert plain.min() > 20 and (mirrored > 0.8 * plain).all()


def test_a_materials_finish_follows_an_edit_and_an_undo_and_then_rests(any_window):
    def use_material():
        floor = bpy.data.objects["Plane"]
        scenes.paint(floor, (0, 0, 0))
        shader = mirrors.principled(floor)
        shader["Base Color"].default_value, shader["Metallic"].default_value = (1, 1, 1, 1), 1
        mirrors.add_ripples(floor, height=0.0001)
        texture = mirrors.node(floor, "TexImage", shader["Roughness"]).node
        texture.image = bpy.data.images.new("Black", 2, 2)
        floor.perilune_mirror.preset = "MATERIAL"
        bpy.ops.ed.undo_push()

    def cut_out():
        mirrors.principled(bpy.data.objects["Plane"])["Alpha"].default_value = 0
        bpy.ops.ed.undo_push()

    def progress():
        package = "bl_ext.user_default.perilune.common"
        counts = importlib.import_module(f"{package}.solid.counts").counts()
        return importlib.import_module(f"{package}.blender.jobs").any_pending(), counts["bakes"]

    def at_rest():
        any_window.screenshot()
        deadline = time.monotonic() + 120
        while any_window.run(progress)[0]:
            assert time.monotonic() < deadline, "the bakes never end"
            time.sleep(0.1)
        before, picture = any_window.run(progress), any_window.screenshot()
        assert any_window.run(progress) == before
        return picture

    any_window.run(build)
    any_window.run(use_material)
    assert_reflected(any_window, at_rest())
    any_window.run(cut_out)
    x, y = any_window.run(image_of_marker)[0].astype(int)
    assert not mirrors.coloured(at_rest(), RED)[y, x]
    any_window.move(x, y)
    any_window.key("ctrl+z")
    assert_reflected(any_window, at_rest())


def test_a_moving_view_has_no_more_fringe_than_one_at_rest(window):
    def black_on_black():
        mirrors.shading(background_type="VIEWPORT", background_color=(0, 0, 0))
        bpy.data.objects["Marker"].hide_set(True)
        bpy.data.objects["Plane"].scale = 9, 9, 9
        scenes.add("cube", (0, 0, 0), size=1, location=(0, 0, 0.6), rotation=(0.1, 0.2, 0.3))

    def turn():
        scenes.look((4, -5, 4))

    window.run(build)
    window.run(black_on_black)
    window.settle()
    x, y = window.run(on_screen, (0, 0, 0.6))[0].astype(int)
    moving, resting = (
        display_to_linear(picture[y - 150 : y + 150, x - 150 : x + 150])
        for picture in (window.first_redraw(turn), window.screenshot())
    )
    assert moving.sum() <= 1.1 * resting.sum() and moving.max() < 0.8 / 3


def test_it_holds_through_playback(window):
    def play():
        marker = bpy.data.objects["Marker"]
        for frame, x in ((1, -1.5), (30, 1.5)):
            marker.location.x = x
            marker.keyframe_insert("location", frame=frame)
        bpy.ops.screen.animation_play()

    def frame():
        return bpy.context.scene.frame_current

    def stop():
        bpy.ops.screen.animation_cancel(restore_frame=False)

    window.run(build)
    window.run(play)
    while window.run(frame) < 5:
        pass
    assert_reflected(window, window.first_redraw(stop))


def test_it_holds_through_box_select_edits_and_undo(window):
    def selected():
        return bpy.context.object.data.total_vert_sel

    def lift():
        bpy.ops.transform.translate(value=(-1, 0, 0))
        bpy.ops.ed.undo_push()

    def remember():
        bpy.ops.ed.undo_push()

    window.run(build)
    window.run(remember)
    x, y = window.run(on_screen, MARKER)[0]
    window.move(x - 60, y - 40)
    window.key("Tab")
    window.key("alt+a")
    assert window.run(selected) == 0
    window.xdotool("mousedown", 1)
    window.move(x, y)
    window.move(x + 60, y + 40)
    window.xdotool("mouseup", 1)
    assert window.run(selected) > 10
    assert_reflected(window)
    window.key("a")
    picture = window.first_redraw(lift)
    (moved,) = window.run(on_screen, (MARKER[0] - 1, MARKER[1], -MARKER[2]))
    assert mirrors.miss(picture, RED, moved, reach=25) < 1.5
    window.key("ctrl+z")
    assert_reflected(window)
    window.key("Tab")
    window.key("ctrl+z")
    assert_reflected(window)


def test_a_sculpt_shows_once_the_stroke_ends(window):
    def sculpt():
        scenes.add("uv_sphere", GREEN, location=(-1, 0, 0.9), radius=0.5)
        bpy.ops.object.mode_set(mode="SCULPT")

    def take_grab_brush():
        brush = "brushes/essentials_brushes-mesh_sculpt.blend/Brush/Grab"
        bpy.ops.brush.asset_activate(
            asset_library_type="ESSENTIALS", relative_asset_identifier=brush
        )

    def farthest_vertex():
        obj = bpy.context.object
        tip = max(obj.data.vertices, key=lambda vertex: vertex.co.length).co
        x, y, z = obj.matrix_world @ (tip * 0.85)
        return tip.length, on_screen((x, y, -z))[0].astype(int)

    window.run(build)
    window.run(sculpt)
    window.settle()
    window.run(take_grab_brush)
    x, y = window.run(on_screen, (-1, 0, 0.9))[0]
    window.move(x - 35, y)
    before = window.screenshot()
    window.xdotool("mousedown", 1)
    for step in (60, 100, 140):
        window.move(x - step, y)
    window.xdotool("mouseup", 1)
    after = window.screenshot()
    length, (x, y) = window.run(farthest_vertex)
    assert length > 0.8
    assert mirrors.coloured(after, GREEN)[y, x] and not mirrors.coloured(before, GREEN)[y, x]


def test_split_areas_differ_in_local_view_and_their_buffers_go_when_they_join(window):
    def split():
        bpy.ops.screen.area_split(direction="VERTICAL", factor=0.5)

    def isolate_floor_in_first():
        scenes.select(bpy.data.objects["Plane"])
        own, area, region = views()[0]
        with bpy.context.temp_override(window=own, area=area, region=region):
            bpy.ops.view3d.localview(frame_selected=False)

    def join():
        (_, gone, _), (_, kept, _) = views()
        middles = [(area.x + area.width // 2, area.y + area.height // 2) for area in (kept, gone)]
        bpy.ops.screen.area_join(source_xy=middles[0], target_xy=middles[1])

    window.run(build)
    window.run(split)
    assert_reflected(window)
    assert window.run(viewports_with_buffers) == 2
    window.run(isolate_floor_in_first)
    red = mirrors.coloured(window.screenshot(), RED)
    shown = [bool(red[int(y), int(x)]) for x, y in window.run(image_of_marker)]
    assert shown == [False, True]
    window.run(join)
    window.screenshot()
    assert window.run(viewports_with_buffers) == 1


def test_it_holds_through_opening_another_file(window, tmp_path):
    def save_and_change(path):
        bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
        bpy.data.objects["Marker"].location.x = -2

    def open_file(path):
        bpy.ops.wm.open_mainfile(filepath=path)

    window.run(build)
    window.run(save_and_change, str(tmp_path / "other.blend"))
    assert_reflected(window)
    window.run(open_file, str(tmp_path / "other.blend"))
    assert_reflected(window)
