"""Reads the GLSL files. They are plain GLSL but for `#include`, so any OpenGL can run them."""

import re
from pathlib import Path

FOLDER = Path(__file__).parent
_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


def read(name: str, included: set[str] | None = None) -> str:
    """The text of a file under this folder, with each file that it includes put in once."""
    included = set() if included is None else included
    if name in included:
        return ""
    included.add(name)
    text = (FOLDER / name).read_text(encoding="utf-8")
    return _INCLUDE.sub(lambda match: read(match[1], included), text)
