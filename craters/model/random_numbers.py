"""Random numbers that are the same on every version of NumPy, however many are drawn."""

import numpy as np

from ...common.maths.arrays import Floats, Ints


def uniform(seed: int, start: int, count: int, width: int = 2, *, stream: int = 0) -> Floats:
    """Columns `start` onwards of an endless table of `width` rows of float32 in 0..1.

    NumPy keeps a bit generator's raw stream stable, which it does not promise of distributions.
    `width` is even, because each raw number gives two.
    """
    generator = np.random.PCG64([seed, stream])
    generator.advance(start * width // 2)
    raw = generator.random_raw(count * width // 2).view(np.uint32)
    raw >>= 8
    table = raw.view(np.intc).reshape(count, width).T.astype(np.float32, order="C")
    table *= np.float32(2**-24)
    return table


class WeightedSampler:
    """Picks items with chances in proportion to their weights, through a guide table.

    It gives what `np.searchsorted` would, several times sooner: see benchmarks/crater_sets.py.
    """

    def __init__(self, weights: Floats) -> None:
        self._ends = np.cumsum(weights)
        self._ends /= self._ends[-1]
        # The first item that reaches into each of many equal slots, which spares a binary search.
        self._slots = 1 << (2 * len(weights)).bit_length()
        slot_ends = np.ceil(self._ends * self._slots).astype(np.intp)
        self._guide = np.repeat(
            np.arange(len(weights), dtype=np.intc), np.diff(slot_ends, prepend=0)
        )

    def pick(self, chances: Floats) -> Ints:
        """The items at these places in 0..1."""
        items = self._guide.take((chances * self._slots).astype(np.intp))
        items += self._ends.take(items) <= chances
        short = np.flatnonzero(self._ends.take(items) <= chances)
        items[short] = np.searchsorted(self._ends, chances[short], side="right")
        return items
