"""Seeded craters on a surface.

A seed gives an endless sequence of candidates, whose place in it is their id. A scatter takes from
the start of the sequence, so a higher count only adds craters.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...common import progress
from ...common.maths.arrays import Floats
from ...common.maths.chunks import CHUNK, in_chunks
from ...common.maths.generic import mix, smoothstep
from ..model import random_numbers
from ..model.crater_arrays import CraterArrays
from ..model.triangle_mesh import TriangleMesh
from .flyover import Patches
from .sizes import SizeLaw

# The chance, from 0 to 1, that each candidate is kept.
Mask = Callable[[CraterArrays], Floats]

# The search for candidates that pass the masks gives up after this many a crater, within limits.
_TRIES, _LEAST_TRIES, _MOST_TRIES = 100, 1_000_000, 20_000_000


@dataclass
class Scatter:
    mesh: TriangleMesh
    # Picks triangles or, if there are any, patches.
    sampler: random_numbers.WeightedSampler
    law: SizeLaw
    seed: int
    masks: Sequence[Mask] = ()
    patches: Patches | None = None
    # An earlier scatter of this seed, by rising id. Its craters stay where they are, as they are
    # turned, although the surface may have been edited since.
    earlier: CraterArrays = field(default_factory=CraterArrays.blank)

    def thinned(self, count: int) -> CraterArrays:
        """Those of the first `count` candidates that pass the masks."""
        if self.masks:
            return CraterArrays.joined(in_chunks(self._passed, count))
        craters = CraterArrays.blank(count)
        in_chunks(lambda rows: self._fill(craters[rows], rows.start), count)
        return craters

    def exactly(self, count: int) -> CraterArrays:
        """The first `count` candidates that pass the masks, unless those leave almost no room."""
        if not self.masks:
            return self.thinned(count)
        parts, found = [], 0
        tries = min(max(_TRIES * count, _LEAST_TRIES), _MOST_TRIES)
        for start in range(0, tries, CHUNK):
            if found >= count:
                break
            progress.report(max(found / count, start / tries))
            parts.append(self._passed(slice(start, start + CHUNK))[: count - found])
            found += len(parts[-1])
        return CraterArrays.joined(parts)

    def _passed(self, rows: slice) -> CraterArrays:
        start, count = rows.start, rows.stop - rows.start
        craters = CraterArrays.blank(count)
        self._fill(craters, start)
        chances = np.prod([mask(craters) for mask in self.masks], axis=0)
        return craters[random_numbers.uniform(self.seed, start, count, stream=1)[0] < chances]

    def _fill(self, craters: CraterArrays, start: int) -> None:
        coarse, fine, u, v, size, spins = random_numbers.uniform(self.seed, start, len(craters), 6)
        picked = self.sampler.pick(coarse + fine.astype(float) * 2**-24)
        root, shares = np.sqrt(u), 1 - size
        u, v = root * v, root * (1 - v)
        if self.patches:
            a, b, c = self.patches.corners.take(picked, axis=0).transpose(1, 2, 0)
            u, v = a + (b - a) * u + (c - a) * v
            shares = shares * self.patches.shares.take(picked)
            picked = self.patches.triangles.take(picked)
        craters.ids[:] = np.arange(start, start + len(craters))
        craters.diameters[:] = self.law.diameters(shares)
        craters.triangles[:], craters.weights[:, 0], craters.weights[:, 1] = picked, u, v
        ends = np.array([start, start + len(craters)], dtype=np.intc)
        low, high = self.earlier.ids.searchsorted(ends)
        earlier = self.earlier[low:high]
        rows = earlier.ids - start
        craters.triangles[rows], craters.weights[rows] = earlier.triangles, earlier.weights
        craters.bind(self.mesh, spins * math.tau)
        craters.colours[rows, 0], craters.births[rows] = earlier.colours[:, 0], earlier.births


def wear_by_age(count: int, mean: float) -> Floats:
    """Wear that falls from the oldest crater to the youngest, with this mean.

    On well-worn ground, where craters lose their edge quickly and then linger, a few stay fresh.
    """
    if mean in (0, 1):
        return np.full(count, mean, dtype=np.float32)
    age = np.arange(count - 0.5, 0, -1, dtype=np.float32) / count
    wear = age ** np.float32(1 / mean - 1)
    if share := np.float32(smoothstep(0.65, 0.8, mean)):
        wear = mix(wear, 1 - (1 - age) ** np.float32(mean / (1 - mean)), share)
    return wear
