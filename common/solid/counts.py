"""How much drawing has been done, for tests and benchmarks to read."""

from collections import Counter
from typing import Literal

from ..blender import state

Work = Literal["passes", "bakes", "draw calls", "uploaded vertices", "drawn triangles"]

counts: state.Slot[Counter[Work]] = state.Slot(Counter)
