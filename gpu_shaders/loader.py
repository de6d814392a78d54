"""Compiles the GLSL files for whichever backend Blender runs on."""

from typing import Any

import gpu
from gpu.types import GPUShader, GPUShaderCreateInfo, GPUStageInterfaceInfo

from . import declarations, source
from .programs import PROGRAMS

_SAMPLERS = {
    "sampler2D": "FLOAT_2D",
    "sampler2DArray": "FLOAT_2D_ARRAY",
    "isampler2D": "INT_2D",
    "usampler2D": "UINT_2D",
}


def shader(vertex: str, fragment: str, *defines: str) -> GPUShader:
    """Compile the shader made of two files, with these names defined."""
    if (vertex, fragment) not in PROGRAMS:
        raise ValueError(f"{vertex} with {fragment} is not listed in its folder's PROGRAMS")
    return compile_text(source.read(vertex), source.read(fragment), *defines)


def compile_text(vertex_text: str, fragment_text: str, *defines: str) -> GPUShader:
    vertex, fragment = declarations.parse(vertex_text), declarations.parse(fragment_text)
    both = declarations.parse(f"{vertex_text}\n{fragment_text}")
    info: Any = GPUShaderCreateInfo()
    for name in defines:
        info.define(name, "1")
    if both.structs:
        info.typedef_source(both.struct_source)
    for slot, block in enumerate(both.blocks):
        info.uniform_buf(slot, block.type, block.name)
    for slot, sampler in enumerate(both.samplers):
        info.sampler(slot, _SAMPLERS[sampler.type], sampler.name)
    for constant in both.push_constants:
        info.push_constant(constant.type.upper(), constant.name)
    for slot, attribute in enumerate(vertex.inputs):
        info.vertex_in(slot, attribute.type.upper(), attribute.name)
    if vertex.outputs:
        interface: Any = GPUStageInterfaceInfo("perilune_varyings")
        for kind, name, is_flat in vertex.outputs:
            (interface.flat if is_flat else interface.smooth)(kind.upper(), name)
        info.vertex_out(interface)
    for slot, output in enumerate(fragment.outputs):
        info.fragment_out(slot, output.type.upper(), output.name)
    if "gl_FragDepth" in fragment.code:
        info.depth_write("ANY")
    info.vertex_source(vertex.code)
    info.fragment_source(fragment.code)
    return gpu.shader.create_from_info(info)
