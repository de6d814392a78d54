"""Values packed by name, against what a real shader reads."""

import gpu
import numpy as np
import pytest
from gpu_extras.batch import batch_for_shader

from bl_ext.user_default.perilune.common.gpu import gpu_context, gpu_data
from bl_ext.user_default.perilune.common.maths.view import View
from bl_ext.user_default.perilune.gpu_shaders import loader, source, uniform_blocks


def block_file(tmp_path, body):
    path = tmp_path / "block.glsl"
    path.write_text(f"struct Data {{ {body} }};\nlayout(std140) uniform Block {{ Data data; }};\n")
    return str(path)


def test_a_shader_reads_each_type_where_it_was_packed(tmp_path):
    gpu_context.ensure()
    file = block_file(tmp_path, "float a; vec3 b; vec2 c; float d; vec2 e; mat4 m; vec4 v[2];")
    matrix, vectors = np.arange(20, 36).reshape(4, 4), np.arange(40, 48).reshape(2, 4)
    values = {"v": vectors, "m": matrix, "e": (8, 9), "d": 7, "c": (5, 6), "b": (2, 3, 4), "a": 1}
    expected = {
        "vec4(data.a, data.b)": (1, 2, 3, 4),
        "vec4(data.c, data.d, 0.0)": (5, 6, 7, 0),
        "data.e.xyxy": (8, 9, 8, 9),
        "data.m * vec4(1.0, 2.0, 3.0, 4.0)": matrix @ (1, 2, 3, 4),
        "data.v[1]": vectors[1],
    }
    choices = "".join(f"if (x == {i}) {{ value = {code}; }}\n" for i, code in enumerate(expected))
    shader = loader.compile_text(
        "in vec2 corner;\nvoid main() { gl_Position = vec4(corner, 0.0, 1.0); }",
        source.read(file)
        + f"out vec4 value;\nvoid main() {{ int x = int(gl_FragCoord.x);\n{choices}}}",
    )
    size, block = (len(expected), 1), gpu_data.uniform_buffer(file, values)
    offscreen = gpu.types.GPUOffScreen(*size, format="RGBA32F")
    with offscreen.bind():
        shader.bind()
        shader.uniform_block("data", block)
        batch_for_shader(shader, "TRIS", {"corner": [(-1, -1), (3, -1), (-1, 3)]}).draw(shader)
        read = gpu_data.read_colour(gpu.state.active_framebuffer_get(), size)[0]
    offscreen.free()
    assert np.array_equal(read, list(expected.values()))


def test_a_missing_misspelt_or_misshapen_field_is_named():
    fields = View(np.eye(4), np.eye(4)).uniform_fields()
    without_eye = {name: value for name, value in fields.items() if name != "eye"}
    for values, message in (
        (without_eye, r"missing fields \['eye'\]"),
        (fields | {"eyes": 1}, r"unknown fields \['eyes'\]"),
        (fields | {"eye": 1}, "eye in view.glsl has shape"),
        (fields | {"projection": np.zeros(16)}, "projection in view.glsl has shape"),
    ):
        with pytest.raises(ValueError, match=message):
            uniform_blocks.pack("view.glsl", values)


@pytest.mark.parametrize("body", ["vec3 a; float b;", "float b[2];", "mat3 b;", "float a, b;"])
def test_a_struct_that_it_cannot_pack_for_every_backend_is_refused(tmp_path, body):
    with pytest.raises(ValueError, match=r"b(\[2\])? in "):
        uniform_blocks.pack(block_file(tmp_path, body), {})
