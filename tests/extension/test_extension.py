"""The zip, registration, and what every operator and setting owes the user."""

import re
import zipfile
from pathlib import Path, PurePosixPath

import bpy
import gpu
import pytest

import scratch_profile
from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import faults, roles
from support import extension, scenes

DOCS = [scratch_profile.REPOSITORY / "README.md", *scratch_profile.REPOSITORY.glob("docs/*.md")]


def operators():
    return {name: getattr(bpy.ops.perilune, name) for name in dir(bpy.ops.perilune)}


def our_handlers():
    lists = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
    found = (handler for listed in lists if isinstance(listed, list) for handler in listed)
    return [handler for handler in found if handler.__module__.startswith(scratch_profile.MODULE)]


def test_the_zip_is_valid_and_holds_only_what_runs(archive):
    scratch_profile.extension_command("validate", archive)
    with zipfile.ZipFile(archive) as opened:
        files = [PurePosixPath(name) for name in opened.namelist() if not name.endswith("/")]
    others = {str(path) for path in files if path.suffix not in {".py", ".glsl", ".vert", ".frag"}}
    assert others == {"LICENSE", "blender_manifest.toml"}
    assert not {path.parts[0] for path in files} & {"tests", "tools", "benchmarks", "examples"}
    assert not Path(api.__file__).is_relative_to(scratch_profile.REPOSITORY)


def test_disabling_leaves_nothing_registered():
    api.mirror(scenes.add("plane"))
    api.capture(camera=scenes.camera((0, -4, 2)), size=(16, 16))
    assert our_handlers()
    with extension.disabled():
        assert not our_handlers()
        assert not [name for name in dir(bpy.types) if name.startswith("PERILUNE")]
        assert not [
            name for name in bpy.types.Object.bl_rna.properties.keys() if "perilune" in name
        ]


def test_every_operator_and_setting_has_a_tooltip():
    structs = [operator.get_rna_type() for operator in operators().values()]
    assert len(structs) > 10 and all(struct.description for struct in structs)
    for tool in ("orbit", "mirror", "craters"):
        structs.append(bpy.types.Object.bl_rna.properties[f"perilune_{tool}"].fixed_type)
    shown = [
        (struct.identifier, prop)
        for struct in structs
        for prop in struct.properties
        if prop.is_runtime and not prop.is_hidden and prop.identifier != "name"
    ]
    assert not [(owner, prop.identifier) for owner, prop in shown if not prop.description]


def test_with_nothing_selected_every_operator_says_what_it_needs():
    unavailable = [operator for operator in operators().values() if not operator.poll()]
    assert len(unavailable) > 8
    for operator in unavailable:
        with pytest.raises(RuntimeError) as refusal:
            operator()
        assert "context is incorrect" not in str(refusal.value)


def test_get_finds_each_tool():
    cube, floor, ground = scenes.add("cube"), scenes.add("plane"), scenes.add("grid")
    rig, craters = api.orbit(cube), api.scatter(ground, count=7)
    api.mirror(floor, strength=0.25)
    assert api.get(rig.camera).camera == rig.camera
    assert api.get(floor).settings.strength == 0.25
    assert len(api.get(craters.object)) == len(api.get(ground)) == 7
    assert api.get(scenes.link("Empty")) is None
    with pytest.raises(TypeError, match="obj"):
        api.get("Cube")


def test_a_fault_in_a_pass_is_told_once_and_blender_goes_on(window):
    def break_the_crater_pass():
        from bl_ext.user_default.perilune.common.gpu import passes

        def broken(_frame):
            gpu.state.blend_set("MULTIPLY")
            raise ZeroDivisionError("on purpose")

        api.mirror(scenes.add("plane"))
        states = []
        handle = bpy.types.SpaceView3D.draw_handler_add(
            lambda: states.append(gpu.state.blend_get()), (), "WINDOW", "POST_VIEW"
        )
        working = passes.PASSES["Craters"]
        passes.PASSES["Craters"] = working._replace(draw=broken)
        try:
            bpy.ops.wm.redraw_timer(type="DRAW_SWAP", iterations=3)
        finally:
            passes.PASSES["Craters"] = working
            bpy.types.SpaceView3D.draw_handler_remove(handle, "WINDOW")
        return states, faults.messages(), bpy.types.PERILUNE_PT_notices.poll(bpy.context)

    states, messages, is_shown = window.run(break_the_crater_pass)
    assert len(states) >= 3 and "MULTIPLY" not in states
    assert messages == ["Craters: on purpose"] and is_shown
    assert window.console().count("Traceback") == 1
    window.reset()


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_the_docs_examples_run_and_their_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    names = {}
    for block in re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        exec(compile(block, str(page), "exec"), names)
    links = re.findall(r"\]\((?!http|#)([^)#]+)", text)
    assert not [link for link in links if not (page.parent / link).exists()]


def test_an_object_from_a_newer_format_is_left_alone(tmp_path):
    rig = api.orbit(scenes.add("cube"), damping=0.3)
    floor = scenes.add("plane")
    api.mirror(floor)
    ground = scenes.add("grid")
    craters = api.scatter(ground, count=9)
    api.update()
    ours = rig.camera, floor, craters.object
    for obj in ours:
        obj.perilune_format = roles.FORMAT + 1
    names, before = [obj.name for obj in ours], scenes.census()
    path = str(tmp_path / "newer.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    api.capture(size=(16, 16))
    assert scenes.census() == before
    assert bpy.context.scene.eevee.use_raytracing
    assert bpy.types.PERILUNE_PT_notices.poll(bpy.context)
    for name in names:
        with pytest.raises(ValueError, match="newer Perilune"):
            api.get(bpy.data.objects[name])
    with pytest.raises(ValueError, match="newer Perilune"):
        api.mirror(bpy.data.objects[names[1]])
