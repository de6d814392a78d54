"""Separates a shader's declarations from its code.

Blender wants a shader's interface declared through `GPUShaderCreateInfo` and not in its text.
Each declaration stands at the start of its own line, in one of these forms:

    struct Name { ... };
    layout(std140) uniform AnyName { Name name; };
    uniform sampler2D name;
    uniform vec4 name;
    [flat] in vec3 name;
    [flat] out vec3 name;
"""

import re
from typing import NamedTuple

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_STRUCT = re.compile(r"^struct (\w+)\s*\{(.*?)\};", re.MULTILINE | re.DOTALL)
_BLOCK = re.compile(r"^layout\(std140\) uniform \w+\s*\{\s*(\w+) (\w+);\s*\};", re.MULTILINE)
_UNIFORM = re.compile(r"^uniform (\w+) (\w+);", re.MULTILINE)
_INPUT = re.compile(r"^(flat )?in (\w+) (\w+);", re.MULTILINE)
_OUTPUT = re.compile(r"^(flat )?out (\w+) (\w+);", re.MULTILINE)


class Variable(NamedTuple):
    type: str
    name: str
    is_flat: bool = False


class Declarations(NamedTuple):
    # The text between each struct's braces, by its name.
    structs: dict[str, str]
    blocks: list[Variable]
    samplers: list[Variable]
    push_constants: list[Variable]
    inputs: list[Variable]
    outputs: list[Variable]
    # All the rest, without comments.
    code: str

    @property
    def struct_source(self) -> str:
        return "\n".join(f"struct {name} {{{body}}};" for name, body in self.structs.items())


def parse(text: str) -> Declarations:
    """What is declared twice, as by both stages of a shader, is listed once."""
    code = text = _COMMENT.sub("", text)
    for pattern in (_STRUCT, _BLOCK, _UNIFORM, _INPUT, _OUTPUT):
        code = pattern.sub("", code)
    blocks, uniforms = (
        [Variable(*found) for found in dict.fromkeys(pattern.findall(text))]
        for pattern in (_BLOCK, _UNIFORM)
    )
    inputs, outputs = (
        [Variable(kind, name, bool(flat)) for flat, kind, name in dict.fromkeys(each.findall(text))]
        for each in (_INPUT, _OUTPUT)
    )
    samplers = [uniform for uniform in uniforms if "sampler" in uniform.type]
    constants = [uniform for uniform in uniforms if uniform not in samplers]
    structs = dict(_STRUCT.findall(text))
    return Declarations(structs, blocks, samplers, constants, inputs, outputs, code)
