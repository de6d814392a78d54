"""The shaders on backends that the other tests do not use: Metal, and Vulkan on 4.5."""

import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest

import check_shaders
import scratch_profile
from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.gpu_shaders import loader
from support import scenes

# A file, some of its text, and valid GLSL in place of that which Metal or Vulkan refuses.
FAULTS = {
    "vectors compared in an if": (
        "mirror/reflected.glsl",
        "any(notEqual(uv, clamp(uv, finish.content.xy, finish.content.zw)))",
        "uv != clamp(uv, finish.content.xy, finish.content.zw)",
    ),
    "vectors compared after &&": (
        "solid/shading.glsl",
        "any(notEqual(uv, clamp(uv, 0.0, 1.0)))",
        "uv != clamp(uv, 0.0, 1.0)",
    ),
    "vectors compared to choose a vector": (
        "solid/shading.glsl",
        "all(equal(point_normal, vec3(0.0)))",
        "point_normal == vec3(0.0)",
    ),
    "a matrix from a larger one": (
        "solid/shading.glsl",
        "(view.view_matrix * vec4(normal, 0.0)).xyz",
        "mat3(view.view_matrix) * normal",
    ),
    "a parameter named like a push constant": ("mirror/distance.glsl", "climb_row", "climb"),
    "a local named like the other stage's push constant": ("solid/shading.glsl", "rise", "origin"),
    "level beside textureLod": ("craters/relief.glsl", "lod", "level"),
    "a keyword of Metal": ("craters/edges.glsl", "misfit", "kernel"),
    "a keyword of C++": ("craters/edges.glsl", "misfit", "new"),
    "a vector from a longer one": ("craters/ground.vert", "point.xyz", "vec3(point)"),
    "an implicit conversion": ("craters/edges.glsl", "vec2(offset)", "offset"),
    "only in one variant": (
        "craters/bake_map.frag",
        "texelFetch(base_map, pixel, 0).xyz",
        "vec3(texelFetch(base_map, pixel, 0))",
    ),
}
# The same, as whole functions.
FUNCTIONS = {
    "a swizzle as an out argument": (
        "void set(out vec2 v) { v = vec2(0.0); } void f() { vec4 a; set(a.xy); }"
    ),
    "an array constructor as a value": "float f(int i) { return float[2](1.0, 2.0)[i]; }",
    "a struct constructor": "void f() { struct Pair { int a; int b; }; Pair p = Pair(1, 2); }",
}


def edit(monkeypatch, file, old, new):
    read = check_shaders.source.read

    def edited(name, included=None):
        text = read(name, included)
        return text.replace(old, new) if name == file else text

    assert old in read(file)
    monkeypatch.setattr(check_shaders.source, "read", edited)


def test_every_shader_passes_the_check():
    assert not check_shaders.faults() and not check_shaders.unlisted()


# The check does not use Blender, so one version is enough.
once = pytest.mark.skipif(bpy.app.version[:2] != (5, 2), reason="the same on every version")


@once
@pytest.mark.parametrize("fault", FAULTS)
def test_the_check_catches(monkeypatch, fault):
    edit(monkeypatch, *FAULTS[fault])
    assert check_shaders.faults()


@once
@pytest.mark.parametrize("fault", FUNCTIONS)
def test_the_check_catches_the_function(monkeypatch, fault):
    edit(monkeypatch, "craters/clear.frag", "void main", FUNCTIONS[fault] + "\nvoid main")
    assert "craters/clear.frag" in check_shaders.faults()[0]


@once
def test_the_check_allows_what_blender_translates(monkeypatch):
    function = (
        "void f(in int i, inout float a[2]) { float b[2] = float[2](1., .2e1); a[i] = b[i]; }"
    )
    edit(monkeypatch, "craters/clear.frag", "void main", function + "\nvoid main")
    assert not check_shaders.faults()


def test_no_shader_escapes_the_check(monkeypatch):
    with pytest.raises(ValueError, match="not listed"):
        loader.shader("mirror/mirror.vert", "craters/clear.frag")
    others = [pair for pair in check_shaders.programs.PROGRAMS if pair[0] != "craters/ground.vert"]
    monkeypatch.setattr(check_shaders.programs, "PROGRAMS", others)
    assert [message.split(":")[0] for message in check_shaders.unlisted()] == [
        "craters/ground.frag",
        "craters/ground.vert",
    ]


@pytest.mark.skipif(bpy.app.version >= (5, 0), reason="5.2's window and 5.3's wheel run on Vulkan")
def test_vulkan_on_4_5_compiles_every_program_and_draws_as_opengl_does(empty_scene, tmp_path):
    empty_scene.render.resolution_x, empty_scene.render.resolution_y = 240, 160
    floor = scenes.add("plane", (0.3, 0.3, 0.3), size=12)
    moon = scenes.add("uv_sphere", (0.8, 0.5, 0.3), location=(0, 0, 1.1))
    scenes.sun((1, -0.5, 0.4))
    scenes.camera((0, -8, 2))
    bare = api.capture()
    api.scatter(moon, count=300)
    cratered = api.capture()
    api.mirror(floor)
    opengl = api.capture()

    file, picture = tmp_path / "scene.blend", tmp_path / "vulkan.npy"
    bpy.ops.wm.save_as_mainfile(filepath=str(file), copy=True)
    script = Path(__file__).parents[1] / "support" / "vulkan.py"
    command = [sys.executable, scratch_profile.__file__, script, file, picture]
    subprocess.run(command, env=scratch_profile.CLEAN_ENVIRONMENT, check=True, timeout=300)
    error = np.abs(np.load(picture) - opengl).max(axis=2)
    for without, with_it in ((bare, cratered), (cratered, opengl)):
        changed = np.abs(with_it - without).max(axis=2) > 10 / 255
        assert changed.sum() > 500
        assert error[changed].mean() < 1 / 255
