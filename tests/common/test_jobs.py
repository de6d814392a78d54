"""Work that waits for an edit to end is all done, and comes to an end."""

import bpy
import pytest
from mathutils import Matrix

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import faults, jobs, state
from support import scenes


def test_jobs_that_set_each_other_off_do_not_hold_up_a_save(tmp_path):
    def ask(mine, other):
        jobs.request(mine, "Ping", lambda: ask(other, mine))

    ask("a", "b")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    assert (tmp_path / "a.blend").exists()
    assert faults.messages() == ["Ping: Stopped, because it kept starting again"]
    state.reset()


def test_an_edit_of_very_many_mirrors_is_followed_for_each():
    floors = [scenes.add("plane", location=(3 * index, 0, 0)) for index in range(120)]
    for floor in floors:
        api.mirror(floor)
    for floor in floors:
        floor.data.transform(Matrix.Translation((0, 0, 1)))
        floor.data.update()
    api.update()
    heights = [floor.children[0].matrix_world.translation.z for floor in floors]
    assert heights == pytest.approx([1] * 120, abs=0.01) and not faults.messages()
