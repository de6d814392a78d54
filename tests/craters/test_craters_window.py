"""The crater brush under a real mouse, and what follows an edit in a real window."""

import time

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d

from bl_ext.user_default.perilune import api
from support import scenes


def _prepare(count):
    ground = scenes.add("grid", size=10)
    if count:
        api.scatter(ground, count=count)
    scenes.look((0, -6, 14))
    bpy.ops.wm.tool_set_by_id(name="perilune.crater_tool")
    bpy.ops.ed.undo_push()


def _on_screen(point):
    _, region, space = scenes.viewport()
    x, y = location_3d_to_region_2d(region, space.region_3d, point)
    return region.x + x, region.y + y


def _craters():
    if "Craters" not in bpy.data.objects:
        return np.empty((0, 4))
    craters = api.CraterSet(bpy.data.objects["Craters"])
    return np.column_stack([craters.locations, craters.diameters])


def _drag(window, points, key=None):
    start, *rest = (window.run(_on_screen, point) for point in points)
    window.move(*start)
    window.xdotool(*(("keydown", key) if key else ()), "mousedown", 1)
    for place in rest:
        window.move(*place)
    window.xdotool("mouseup", 1, *(("keyup", key) if key else ()))


def test_a_click_places_a_drag_sizes_and_each_is_one_undo_step(window):
    window.run(_prepare, 0)
    window.settle()
    _drag(window, [(-2, 1, 0)])
    _drag(window, [(2, -1, 0), (2.5, -1, 0), (3.5, -1, 0)])
    clicked, dragged = window.run(_craters)
    assert np.allclose(clicked[:3], (-2, 1, 0), atol=0.04)
    left, right = (window.run(_on_screen, (-2 + side * clicked[3] / 2, 1, 0)) for side in (-1, 1))
    assert abs(right[0] - left[0] - 60) < 2  # the ring's width
    assert np.allclose(dragged, (2, -1, 0, 3), atol=0.1)
    for remaining in (1, 0):
        window.key("ctrl+z")
        assert len(window.run(_craters)) == remaining


def test_shift_paints_and_ctrl_erases_along_the_stroke(window):
    window.run(_prepare, 1000)
    window.settle()
    before = window.run(_craters)
    _drag(window, [(-3, 2, 0), (0, 2, 0), (3, 2, 0)], "shift")
    painted = window.run(_craters)
    new = painted[1000:]
    assert len(new) > 50 and np.abs(new[:, 1] - 2).max() < 1
    assert new[:, 0].min() < -2.5 and new[:, 0].max() > 2.5
    _drag(window, [(-3, -2, 0), (3, -2, 0)], "ctrl")
    erased = window.run(_craters)

    def count(craters, near, far):
        off = np.abs(craters[:, 1] + 2)
        return ((off >= near) & (off < far) & (np.abs(craters[:, 0]) < 3)).sum()

    assert count(painted, 0, 0.4) > 20 and count(erased, 0, 0.4) == 0
    assert count(erased, 0.9, 9) == count(painted, 0.9, 9)
    for expected in (painted, before):
        window.key("ctrl+z")
        assert np.array_equal(window.run(_craters), expected)


def _lift_in_edit_mode():
    api.scatter(scenes.add("grid", size=10), count=200)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.transform.translate(value=(0, 0, 2))


def _stored_height():
    return bpy.data.objects["Craters"].data.vertices[0].co.z


def test_craters_follow_an_edit_by_themselves(window):
    window.run(_lift_in_edit_mode)
    deadline = time.monotonic() + 20
    while window.run(_stored_height) == 0 and time.monotonic() < deadline:
        time.sleep(0.1)
    assert window.run(_stored_height) == 2
