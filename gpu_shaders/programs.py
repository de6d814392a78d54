"""Every shader that Perilune can build.

The loader refuses a pair of files that is not listed, so none escapes tools/check_shaders.py.
"""

import re
from collections.abc import Iterator
from itertools import combinations

from . import craters, mirror, output, shadows, solid, source

# Each folder lists its pairs: a vertex shader, and a fragment shader that is linked with it.
PROGRAMS = (
    *craters.PROGRAMS,
    *mirror.PROGRAMS,
    *output.PROGRAMS,
    *shadows.PROGRAMS,
    *solid.PROGRAMS,
)

_CONDITION = re.compile(r"^\s*#\s*(?:if|ifdef|ifndef|elif)\b(.*)", re.MULTILINE)
_DEFINITION = re.compile(r"^\s*#\s*define (\w+)", re.MULTILINE)


def defined_names(text: str) -> list[str]:
    """The macros that a shader defines itself."""
    return _DEFINITION.findall(text)


def variants() -> Iterator[tuple[str, ...]]:
    """The arguments of `loader.shader`: each pair, with each set of the names that it tests."""
    for vertex, fragment in PROGRAMS:
        text = source.read(vertex) + source.read(fragment)
        tested = re.findall(r"\b[A-Za-z_]\w*", " ".join(_CONDITION.findall(text)))
        switches = sorted(set(tested) - {"defined", *defined_names(text)})
        for count in range(len(switches) + 1):
            for defines in combinations(switches, count):
                yield vertex, fragment, *defines
