"""Compiles the GLSL files for whichever backend Blender runs on.

Blender wants a shader's interface declared through `GPUShaderCreateInfo` and not in its text, so
the declarations are lifted out. Each stands at the start of its own line, in one of these forms:

    struct Name { ... };
    layout(std140) uniform AnyName { Name name; };
    uniform sampler2D name;
    uniform vec4 name;
    [flat] in vec3 name;
    [flat] out vec3 name;
"""

import re
from functools import cache
from typing import Any

import gpu
from gpu.types import GPUShader, GPUShaderCreateInfo, GPUStageInterfaceInfo

from . import source

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_STRUCT = re.compile(r"^struct \w+\s*\{.*?\};", re.MULTILINE | re.DOTALL)
_BLOCK = re.compile(r"^layout\(std140\) uniform \w+\s*\{\s*(\w+) (\w+);\s*\};", re.MULTILINE)
_UNIFORM = re.compile(r"^uniform (\w+) (\w+);", re.MULTILINE)
_INPUT = re.compile(r"^(flat )?in (\w+) (\w+);", re.MULTILINE)
_OUTPUT = re.compile(r"^(flat )?out (\w+) (\w+);", re.MULTILINE)
_SAMPLERS = {
    "sampler2D": "FLOAT_2D",
    "sampler2DArray": "FLOAT_2D_ARRAY",
    "isampler2D": "INT_2D",
    "usampler2D": "UINT_2D",
}


@cache
def shader(vertex: str, fragment: str, *defines: str) -> GPUShader:
    """The shader made of two files, with these names defined."""
    return compile_text(source.read(vertex), source.read(fragment), *defines)


def compile_text(vertex: str, fragment: str, *defines: str) -> GPUShader:
    vertex, fragment = _COMMENT.sub("", vertex), _COMMENT.sub("", fragment)
    both = f"{vertex}\n{fragment}"
    info: Any = GPUShaderCreateInfo()
    for name in defines:
        info.define(name, "1")
    if structs := _once(_STRUCT, both):
        info.typedef_source("\n".join(structs))
    for slot, (kind, name) in enumerate(_once(_BLOCK, both)):
        info.uniform_buf(slot, kind, name)
    uniforms = _once(_UNIFORM, both)
    for slot, (kind, name) in enumerate(item for item in uniforms if item[0] in _SAMPLERS):
        info.sampler(slot, _SAMPLERS[kind], name)
    for kind, name in uniforms:
        if kind not in _SAMPLERS:
            info.push_constant(kind.upper(), name)
    for slot, (_, kind, name) in enumerate(_once(_INPUT, vertex)):
        info.vertex_in(slot, kind.upper(), name)
    if varyings := _once(_OUTPUT, vertex):
        interface: Any = GPUStageInterfaceInfo("perilune_varyings")
        for flat, kind, name in varyings:
            (interface.flat if flat else interface.smooth)(kind.upper(), name)
        info.vertex_out(interface)
    for slot, (_, kind, name) in enumerate(_once(_OUTPUT, fragment)):
        info.fragment_out(slot, kind.upper(), name)
    if "gl_FragDepth" in fragment:
        info.depth_write("ANY")
    info.vertex_source(_without_declarations(vertex))
    info.fragment_source(_without_declarations(fragment))
    return gpu.shader.create_from_info(info)


def _once(pattern: re.Pattern[str], text: str) -> list[Any]:
    return list(dict.fromkeys(pattern.findall(text)))


def _without_declarations(text: str) -> str:
    for pattern in (_STRUCT, _BLOCK, _UNIFORM, _INPUT, _OUTPUT):
        text = pattern.sub("", text)
    return text
