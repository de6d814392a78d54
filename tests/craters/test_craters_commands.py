"""Join, Duplicate, Delete, Paste and the like on a ground, and several sets on one."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import roles
from bl_ext.user_default.perilune.common.nodes import owned
from support import scenes, sidebar
from support.crater_data import grid


def cratered(**settings):
    ground = grid(cells=6)
    ground.location, ground.rotation_euler, ground.scale = (3, 1, -2), (0.2, 0, 1), (2, 2, 2)
    api.scatter(ground, count=200, **settings).add((3, 1, -2), 0.7, 1.0)
    api.update()
    return ground


def sets():
    """Each ground's sets, as rows of place and diameter."""
    api.update()
    found = {}
    for craters in map(api.get, roles.find("CRATERS")):
        assert craters.object.users_collection == craters.ground.users_collection
        rows = np.column_stack((craters.locations, craters.diameters))
        found.setdefault(craters.ground.name, []).append(rows)
    return found


def assert_sets(expected):
    found = sets()
    assert found.keys() == expected.keys()
    for name, rows in expected.items():
        assert np.array(found[name]) == pytest.approx(np.array(rows), abs=1e-4)


def users_objects():
    """Less the tables that a ground's modifier reads."""
    objects = (obj for obj in bpy.data.objects if not owned.kind_of(obj))
    return sorted(obj.name for obj in objects if not roles.role_of(obj))


def through_undo(command, expected):
    """In a window, the undo step is recorded before any handler hears of the command."""
    before = sets()
    bpy.ops.ed.undo_push()
    handlers = bpy.app.handlers.depsgraph_update_post
    held = handlers[:]
    handlers.clear()
    try:
        command()
        bpy.ops.ed.undo_push()
    finally:
        handlers.extend(held)
    assert_sets(expected)
    for _ in range(2):
        bpy.ops.ed.undo()
        assert_sets(before)
        bpy.ops.ed.redo()
        assert_sets(expected)


def at_once(command, expected):
    command()
    assert_sets(expected)


both_ways = pytest.mark.parametrize("check", [at_once, through_undo])


def select_all(active):
    scenes.select(active)
    bpy.ops.object.select_all(action="SELECT")


@both_ways
@pytest.mark.parametrize("into", ["Grid", "Cube"])
def test_select_all_and_join_gives_blenders_mesh_with_the_craters_on_it(into, check):
    cratered()
    scenes.add("cube", location=(0, 0, 9), rotation=(1, 2, 3)).scale = 3, 3, 3
    select_all(bpy.data.objects[into])
    check(bpy.ops.object.join, {into: sets()["Grid"]})
    mesh = bpy.data.objects[into].data
    assert len(mesh.vertices) == 49 + 8 and "diameter" not in mesh.attributes
    assert users_objects() == [into]


def test_joined_tiles_keep_their_own_craters_through_a_change_of_count():
    cratered()
    bpy.ops.object.duplicate()
    bpy.context.object.location.x += 40
    before = sets()
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.join()
    assert_sets({"Grid.001": before["Grid"] + before["Grid.001"]})
    craters = api.get(bpy.data.objects["Craters"])
    craters.settings.count = 300
    assert craters.locations[:200] == pytest.approx(before["Grid"][0][:200, :3], abs=1e-4)


def test_a_masked_ground_is_joined_along_with_its_parent():
    ground = cratered()
    ground.vertex_groups.new(name="Half").add(range(25), 1, "REPLACE")
    api.get(ground).settings.vertex_group = "Half"
    ground.parent = scenes.add("cube", location=(0, 0, 20))
    select_all(scenes.add("monkey", location=(0, 0, -20)))
    at_once(bpy.ops.object.join, {"Suzanne": sets()["Grid"]})


@pytest.mark.parametrize("set_is_active", [False, True])
def test_delete_loose_on_all_keeps_the_craters(set_is_active):
    ground = cratered()
    before = sets()
    scenes.select(api.get(ground).object if set_is_active else ground)
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.delete_loose()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert_sets(before)


@both_ways
@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_gets_sets_of_its_own(linked, check):
    api.scatter(cratered(), count=201)
    rows = sets()["Grid"]
    check(lambda: bpy.ops.object.duplicate(linked=linked), {"Grid": rows, "Grid.001": rows})
    api.get(bpy.data.objects["Grid.001"]).settings.count = 5
    assert np.array_equal(sets()["Grid"], rows)


def test_a_script_that_copies_ground_and_set_gets_no_third_set(empty_scene):
    ground = cratered()
    rows = sets()["Grid"]
    copies = ground.copy(), api.get(ground).object.copy()
    copies[1].parent = copies[0]
    for obj in copies:
        empty_scene.collection.objects.link(obj)
    assert_sets({"Grid": rows, "Grid.001": rows})


def test_a_separated_part_takes_only_the_craters_that_lie_on_it():
    ground = grid(cells=2)
    api.scatter(ground, count=200).add((4, 4, 0), 0.5)
    before = sets()["Grid"][0]
    for part in (ground.data.vertices, ground.data.edges, ground.data.polygons):
        part.foreach_set("select", [False] * len(part))
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.object.mode_set(mode="OBJECT")
    for vertex in ground.data.vertices:
        vertex.select = max(vertex.co.xy) < 0.1
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.separate()
    bpy.ops.object.mode_set(mode="OBJECT")
    on_part = before[before[:, :2].max(axis=1) < 0.02 * before[:, 3]]
    assert sets()["Grid.001"][0] == pytest.approx(on_part, abs=0.02)


def _select_corner(ground):
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    bpy.ops.object.mode_set(mode="OBJECT")
    for vertex in ground.data.vertices:
        vertex.select = max(vertex.co.xy) < 0.1
    bpy.ops.object.mode_set(mode="EDIT")


@pytest.mark.parametrize("smoothed", [False, True])
def test_separate_leaves_each_crater_on_one_part_only(smoothed):
    ground = grid(cells=4)
    if smoothed:
        ground.modifiers.new("Smooth", "SUBSURF")
    # The last two lie on either side of the cut, and reach far across it.
    places = [(-2, -2, 0), (3, 3, 0), (-0.02, -2, 0), (0.02, -2, 0)]
    api.scatter(ground, count=200, diameter=(0.1, 0.4)).add(places, [0.5, 0.6, 3, 4])
    before = sets()["Grid"][0]
    _select_corner(ground)
    bpy.ops.mesh.separate()
    bpy.ops.object.mode_set(mode="OBJECT")
    (rest,), (part,) = sets()["Grid"], sets()["Grid.001"]
    stayed, left = (rows[rows[:, 3] > 0.45, 3] for rows in (rest, part))
    assert sorted([*stayed, *left]) == pytest.approx([0.5, 0.6, 3, 4])
    assert (stayed[0], left[0]) == pytest.approx((0.6, 0.5))
    if not smoothed:  # smoothing bends the cut
        on_part = before[:, :2].max(axis=1) < 0
        assert_sets({"Grid": [before[~on_part]], "Grid.001": [before[on_part]]})


def test_undoing_separate_in_edit_mode_brings_the_craters_back():
    ground = grid(cells=4)
    api.scatter(ground, count=200).add([(-2, -2, 0), (3, 3, 0)], 0.5)
    before = sets()["Grid"][0]
    _select_corner(ground)
    bpy.ops.ed.undo_push()
    bpy.ops.mesh.separate()
    bpy.ops.ed.undo_push()
    assert len(sets()["Grid"][0]) < len(before)
    bpy.ops.ed.undo()
    assert sets()["Grid"][0] == pytest.approx(before, abs=1e-4)


@both_ways
@pytest.mark.parametrize("everywhere", [False, True])
def test_deleting_a_ground_deletes_its_sets(everywhere, check):
    cratered(carve_above=1, viewport_faces=5000)
    check(lambda: bpy.ops.object.delete(use_global=everywhere), {})
    assert not bpy.data.objects and not bpy.data.node_groups


def test_deleting_a_ground_under_its_duplicate_is_no_join():
    ground = cratered()
    rows = sets()["Grid"]
    bpy.ops.object.duplicate()
    with bpy.context.temp_override(selected_objects=[ground]):
        at_once(bpy.ops.object.delete, {"Grid.001": rows})


def test_a_lookalike_does_not_take_the_sets_of_a_ground_that_leaves_the_scene(empty_scene):
    craters = api.scatter(ground := grid(), count=10)
    grid()
    bpy.data.collections.new("Elsewhere").objects.link(ground)
    empty_scene.collection.objects.unlink(ground)
    api.update()
    assert craters.ground == ground


def test_a_ground_is_joined_into_an_empty_mesh():
    cratered()
    select_all(scenes.link("All", bpy.data.meshes.new("All")))
    at_once(bpy.ops.object.join, {"All": sets()["Grid"]})


def test_a_set_that_is_given_another_ground_stays_when_the_first_is_deleted():
    ground, other = cratered(), grid()
    api.get(ground).object.parent = other
    scenes.select(ground)
    bpy.ops.object.delete()
    assert list(sets()) == [other.name]


@pytest.mark.parametrize("way", ["paste", "append", "link", "libraries.load"])
def test_a_ground_from_another_file_brings_its_sets(way, tmp_path):
    cratered()
    before, path = sets(), tmp_path / "ground.blend"
    area, region, _ = scenes.viewport()
    if way == "paste":
        with bpy.context.temp_override(area=area, region=region):
            bpy.ops.view3d.copybuffer()
            bpy.ops.view3d.pastebuffer()
        before["Grid.001"] = before["Grid"]
    else:
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
        scenes.reset()
    if way == "libraries.load":
        with bpy.data.libraries.load(str(path)) as (_, wanted):
            wanted.objects = ["Grid"]
        bpy.context.scene.collection.objects.link(wanted.objects[0])
    elif way != "paste":
        getattr(bpy.ops.wm, way)(directory=f"{path}/Object/", filename="Grid")
    assert_sets(before)
    assert not any(map(roles.role_of, bpy.context.selected_objects))


def test_sets_of_format_1_are_protected_once_the_file_is_open():
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[1] / "files" / "format-1.blend"))
    ground = roles.find("CRATERS")[0].parent
    bpy.ops.object.select_all(action="SELECT")
    assert not set(roles.find("CRATERS")) & set(bpy.context.selected_objects)
    before = sets()
    scenes.select(ground)
    bpy.ops.object.duplicate()
    assert_sets(before | {bpy.context.object.name: before[ground.name]})


def test_a_second_scatter_gives_other_craters():
    ground = grid()
    bpy.ops.perilune.scatter(count=100)
    bpy.ops.perilune.scatter(count=100)
    api.scatter(ground, count=100)
    bpy.ops.perilune.craters_choose(name="Craters")
    bpy.ops.perilune.craters_new_seed()
    assert len(np.unique(np.vstack(sets()["Grid"])[:, :2], axis=0)) == 300
    assert api.scatter(ground, count=1, seed=1).settings.seed == 1


def test_buttons_act_on_the_chosen_set_which_is_the_newest_at_first():
    ground = grid()
    first, second, third = (api.scatter(ground, count=10) for _ in range(3))
    bpy.ops.perilune.craters_choose(name=first.object.name)
    bpy.ops.perilune.craters_preset(preset="BATTLEFIELD")
    fourth = api.scatter(ground, count=10)
    bpy.ops.perilune.craters_preset(preset="MARE")
    bpy.ops.perilune.craters_remove(name=second.object.name)
    assert [len(it) for it in (first, third, fourth)] == [500, 10, 3000]
    assert len(ground.children) == 3
    with pytest.raises(RuntimeError, match="no crater set named"):
        bpy.ops.perilune.craters_remove(name="Grid")


def _two_sets_and_a_cube():
    cube = scenes.add("cube", location=(0, 0, 3))
    ground = scenes.add("grid", size=10)
    for count in (30, 40):
        api.scatter(ground, count=count)
    api.update()
    bpy.ops.ed.undo_push()
    return cube.name


def _counts():
    api.update()
    return [(obj.parent.name, len(api.get(obj))) for obj in roles.find("CRATERS")]


def _activate(name):
    bpy.context.view_layer.objects.active = bpy.data.objects[name]


def test_the_list_and_the_keys_in_a_window(window):
    cube = window.run(_two_sets_and_a_cube)
    sidebar.press(window, "perilune.craters_choose")  # the first row
    window.run(_reseed)
    assert window.run(_seeds) == [2, 1]
    window.move(400, 400)
    on_grid, on_cube = ([(name, 30), (name, 40)] for name in ("Grid", cube))
    window.key("shift+d")
    window.move(450, 400)
    window.key("Return")
    assert window.run(_counts) == [*on_grid, ("Grid.001", 30), ("Grid.001", 40)]
    window.key("Delete")
    assert window.run(_counts) == on_grid
    window.run(_activate, cube)
    for keys, expected in (
        ("a", on_grid),
        ("ctrl+j", on_cube),
        ("ctrl+z", on_grid),
        ("ctrl+shift+z", on_cube),
    ):
        window.key(keys)
        assert window.run(_counts) == expected


def _reseed():
    bpy.ops.perilune.craters_new_seed()


def _seeds():
    return [api.get(obj).settings.seed for obj in roles.find("CRATERS")]
