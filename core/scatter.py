"""Seeded craters on a surface."""

import math

import numpy as np

from . import billboard, chance
from .crater_arrays import CraterArrays
from .surface import CHUNK, Surface


def scatter(
    surface: Surface, seed: int, count: int, least: float, greatest: float, exponent: float
) -> CraterArrays:
    lottery = chance.Lottery(surface.areas)
    craters = CraterArrays.blank(count)
    for start in range(0, count, CHUNK):
        part = craters[start : start + CHUNK]
        coarse, fine, u, v, size, spin = chance.uniform(seed, start, len(part), 6)
        part.triangles[:] = lottery.pick(coarse + fine.astype(float) * 2**-24)
        root = np.sqrt(u)
        part.weights[:, 0], part.weights[:, 1] = root * v, root * (1 - v)
        part.positions[:], normals = surface.at(part.triangles, part.weights)
        part.colours[:, :3] = billboard.encode(normals, spin * math.tau)
        part.diameters[:] = least * (1 - size * (1 - (least / greatest) ** exponent)) ** (
            -1 / exponent
        )
    craters.ids[:] = np.arange(count)
    craters.colours[:, 3] = np.linspace(1, 0, count)
    return craters
