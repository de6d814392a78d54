"""Type-checks every variant of every shader as Blender's Metal backend would present it.

Each stage becomes a C++ class, as it does in Blender, and clang reads it after metal.hh. That is an
imitation of Apple's compiler: it finds what the language forbids, and runs nothing.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(REPOSITORY))

from gpu_shaders import declarations, programs, source  # noqa: E402

_CLANG = [
    *("clang++", "-x", "c++", "-std=c++17", "-fsyntax-only", "-ferror-limit=0"),
    *("-flax-vector-conversions=none", "-Werror=return-type", "-Werror=macro-redefined"),
    *("-include", str(Path(__file__).with_name("metal.hh")), "-"),
]
_ERROR = re.compile(r"^(?:<stdin>:(\d+):\d+|.*): (?:fatal )?error: (.*)", re.MULTILINE)
_REWRITES = (
    # Metal has no double, so a number with a point is a float.
    (r"(?<![\w.])((\d+\.\d*|\.\d+)(e[-+]?\d+)?|\d+e[-+]?\d+)(?![\w.])", r"\1f"),
    # An `out` parameter is a reference, which cannot bind to a swizzle.
    (r"\b(?:in)?out\s+(\w+)\s+(\w+)", r"Same<\1> (&\2)"),
    # Blender translates an array's constructor only where it follows an equals sign.
    (r"=\s*\w+\s*\[[^\]]*\]\s*\(([^;]*)\);", r"= {\1};"),
    (r"\?", "|| ScalarCondition() ?"),
)
_VERTEX_BUILT_INS = "vec4 gl_Position; int gl_VertexID, gl_InstanceID;"
_FRAGMENT_BUILT_INS = "vec4 gl_FragCoord; bool gl_FrontFacing; float gl_FragDepth;"


def faults() -> list[str]:
    """One message for each distinct error, with the first variant that has it."""
    lines, owners = [], []
    for number, (vertex, fragment, *defines) in enumerate(programs.variants()):
        texts = source.read(vertex), source.read(fragment)
        added = "\n".join(_as_cpp(f"Shader{number}", *texts, defines)).splitlines()
        lines += added
        owners += [" ".join((vertex, fragment, *defines))] * len(added)
    # All in one run, because clang takes longer to start than to check a shader.
    result = subprocess.run(_CLANG, input="\n".join(lines), capture_output=True, text=True)
    found: dict[tuple[str, str], str] = {}
    for line, message in _ERROR.findall(result.stderr):
        if not line:
            raise RuntimeError(result.stderr)
        found.setdefault((message, lines[int(line) - 1].strip()), owners[int(line) - 1])
    if result.returncode and not found:
        raise RuntimeError(result.stderr)
    return [f"{owner}: {message}\n    {code}" for (message, code), owner in found.items()]


def unlisted() -> list[str]:
    """A message for each stage's file that no program uses."""
    used = {name for variant in programs.variants() for name in variant[:2]}
    paths = (path for path in source.FOLDER.rglob("*") if path.suffix in (".vert", ".frag"))
    names = {path.relative_to(source.FOLDER).as_posix() for path in paths}
    return [f"{name}: not listed in its folder's PROGRAMS" for name in sorted(names - used)]


def _as_cpp(name: str, vertex_text: str, fragment_text: str, defines: list[str]) -> Iterator[str]:
    vertex, fragment = declarations.parse(vertex_text), declarations.parse(fragment_text)
    both = declarations.parse(f"{vertex_text}\n{fragment_text}")
    # On 4.5 the name of a push constant is a macro, in both stages and with Vulkan too. With
    # Metal, so is that of a uniform block.
    uniforms = both.push_constants + both.blocks
    macros = {each.name: f"this->{each.name}_" for each in uniforms} | dict.fromkeys(defines, "1")
    for suffix, stage, built_ins, own in (
        ("Vertex", vertex, _VERTEX_BUILT_INS, vertex.inputs),
        ("Fragment", fragment, _FRAGMENT_BUILT_INS, fragment.outputs),
    ):
        yield f"struct {name}{suffix} {{ {built_ins}"
        yield from (f"{each.type} {each.name};" for each in both.samplers + vertex.outputs + own)
        yield from (f"#define {macro} {value}" for macro, value in macros.items())
        yield both.struct_source
        yield from (f"const {each.type} {each.name}_;" for each in uniforms)
        code = stage.code
        for pattern, replacement in _REWRITES:
            code = re.sub(pattern, replacement, code)
        yield code
        yield "};"
        yield from (f"#undef {macro}" for macro in (*macros, *programs.defined_names(code)))


if __name__ == "__main__":
    messages = unlisted() + faults()
    print("\n".join(messages) or f"{len(list(programs.variants()))} shader variants pass")
    sys.exit(bool(messages))
