"""Long arrays, worked on a chunk at a time and on several cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

# Rows in a chunk: few enough for the temporaries to stay in the processor's cache.
CHUNK = 1 << 15
# NumPy lets go of Python's lock while it computes. More threads would only queue for it.
_THREADS = min(os.cpu_count() or 1, 4)


def in_chunks(work: Callable[[slice], Result], count: int) -> list[Result]:
    """The results of `work` on each chunk of `count` rows. It must not touch Blender's data."""
    return in_pieces(work, [slice(i, min(i + CHUNK, count)) for i in range(0, count, CHUNK)])


def in_pieces(work: Callable[[slice], Result], pieces: Sequence[slice]) -> list[Result]:
    if len(pieces) < 3:
        return [work(piece) for piece in pieces]
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(work, pieces))
