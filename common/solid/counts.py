"""How much work the mirrors have done, for tests and benchmarks to read."""

from collections import Counter
from typing import Literal

counts: Counter[Literal["passes", "draw calls", "uploaded vertices", "drawn triangles"]] = Counter()
