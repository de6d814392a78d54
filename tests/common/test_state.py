"""Run-time state is dropped on load, on undo and when the extension is disabled."""

import bpy
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import state, undo_guard
from support import extension, scenes


def use_every_tool():
    """Returns each slot that is then filled, with its value."""
    api.orbit(scenes.add("cube"), damping=0.3)
    api.mirror(scenes.add("plane", size=6, location=(0, 0, -1)))
    api.scatter(scenes.add("grid", size=8, location=(0, 0, -2)), count=5)
    api.capture(size=(16, 16))
    filled = {slot: slot() for slot in state.filled()}
    assert len(filled) > 8
    return filled


def survivors(before):
    return {slot for slot in state.filled() if slot in before and slot() is before[slot]}


def record():
    bpy.context.view_layer.update()
    bpy.ops.ed.undo_push(message="Edit")


def next_undo_reloads_everything():
    cube, bystander = scenes.add("cube"), scenes.link("Bystander")
    for _ in range(4):
        cube.location.z += 1
        record()
    bpy.ops.ed.undo()
    try:
        return not bystander.name
    except ReferenceError:
        return True


def test_opening_a_file_drops_every_value(tmp_path):
    path = str(tmp_path / "empty.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    before = use_every_tool()
    bpy.ops.wm.open_mainfile(filepath=path)
    assert not survivors(before)


def test_undo_keeps_only_what_is_declared_to_outlast_it():
    record()
    before = use_every_tool()
    record()
    bpy.ops.ed.undo()
    assert survivors(before) == {slot for slot in before if slot.outlasts_undo}


def test_disabling_leaves_no_slot_filled():
    use_every_tool()
    with extension.disabled():
        assert not state.filled()


def test_a_slot_that_is_filled_while_another_closes_is_dropped_too():
    closed = []
    inner = state.Slot(list, close=closed.append)
    outer = state.Slot(list, close=lambda _: inner().append("late"))
    outer()
    state.reset()
    assert closed == [["late"]] and not state.filled()


@pytest.mark.parametrize("opens", [False, True])
def test_the_need_for_a_full_reload_ends_with_the_file(tmp_path, opens):
    path = str(tmp_path / "empty.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    with undo_guard.watching():
        bpy.data.materials.new("Unrecorded")
    if opens:
        bpy.ops.wm.open_mainfile(filepath=path)
    assert next_undo_reloads_everything() != opens


def test_undo_stays_guarded_when_a_file_fails_to_open(tmp_path):
    path = tmp_path / "broken.blend"
    path.write_text("Not a Blender file")
    with undo_guard.watching():
        bpy.data.materials.new("Unrecorded")
    with pytest.raises(RuntimeError):
        bpy.ops.wm.open_mainfile(filepath=str(path))
    assert next_undo_reloads_everything()
