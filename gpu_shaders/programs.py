"""Every shader that Perilune can build.

The loader refuses a pair of files that is not listed here, so none escapes tools/check_shaders.py.
"""

import re
from collections.abc import Iterator
from itertools import combinations

from . import source

# The fragment shaders that each vertex shader is linked with.
PROGRAMS = {
    "screen.vert": (
        "craters/add.frag",
        "craters/composite.frag",
        "craters/composite_antialiased.frag",
        "craters/clear.frag",
        "craters/light.frag",
        "mirror/blur_down.frag",
        "mirror/blur_start.frag",
        "mirror/blur_up.frag",
        "mirror/fade.frag",
        "mirror/resolve_transparency.frag",
        "mirror/edge_blend.frag",
        "mirror/edge_find.frag",
    ),
    "craters/bake_billboard.vert": ("craters/bake_billboard.frag",),
    "craters/bake_ground.vert": ("craters/bake_ground.frag", "craters/bake_count.frag"),
    "craters/bake_map.vert": ("craters/bake_map.frag",),
    "craters/billboard.vert": ("craters/billboard.frag",),
    "craters/diced_ground.vert": ("craters/diced_ground.frag",),
    "craters/ground.vert": ("craters/ground.frag",),
    "solid/instanced.vert": ("solid/opaque.frag", "solid/transparent.frag"),
    "solid/merged.vert": ("solid/opaque.frag", "solid/transparent.frag"),
    "mirror/mirror.vert": ("mirror/mirror.frag", "mirror/edge_mask.frag"),
}

_CONDITION = re.compile(r"^\s*#\s*(?:if|ifdef|ifndef|elif)\b(.*)", re.MULTILINE)
_DEFINITION = re.compile(r"^\s*#\s*define (\w+)", re.MULTILINE)


def defined_names(text: str) -> list[str]:
    """The macros that a shader defines itself."""
    return _DEFINITION.findall(text)


def variants() -> Iterator[tuple[str, ...]]:
    """The arguments of `loader.shader`: each pair, with each set of the names that it tests."""
    for vertex, fragments in PROGRAMS.items():
        for fragment in fragments:
            text = source.read(vertex) + source.read(fragment)
            tested = re.findall(r"\b[A-Za-z_]\w*", " ".join(_CONDITION.findall(text)))
            switches = sorted(set(tested) - {"defined", *defined_names(text)})
            for count in range(len(switches) + 1):
                for defines in combinations(switches, count):
                    yield vertex, fragment, *defines
