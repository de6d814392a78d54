"""Scatters rocks by their law, and leaves out those that look too small from the camera's path."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...common import progress
from ...common.maths.arrays import Bools, Floats, Ints
from ..model import spacing
from ..model.crater_arrays import ALWAYS
from ..model.random_numbers import WeightedSampler
from .cells import Cells, Keys, Surface, chances, mixed
from .ejecta import FreshCraters
from .law import RockLaw

# A new rim has this many rocks more for each one on the plain.
_AT_RIM = 8
# About this many of the largest rocks get the very sizes that the law expects of their ranks.
_RANKED = 2000
# The rocks of one octave that a cell holds: as a rule, and at the least and the most.
_IN_CELL, _LEAST_IN_CELL, _MOST_IN_CELL = 4, 0.5, 64
# No rock lies nearer to the path than this many of its diameters, or the camera would be inside it.
_CLEARANCE = 0.9
_PROBES, _MOST_SURVEYED = 20_000, 100_000


@dataclass(frozen=True)
class Rocks:
    """One row for each rock."""

    triangles: Ints
    weights: Floats  # (n, 2)
    points: Floats
    keys: Keys
    diameters: Floats
    births: Floats
    distances: Floats

    @classmethod
    def joined(cls, parts: Sequence["Rocks"]) -> "Rocks":
        return cls(*map(np.concatenate, zip(*(vars(it).values() for it in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, rows: slice | Ints | Bools) -> "Rocks":
        return Rocks(*(column[rows] for column in vars(self).values()))

    @property
    def angles(self) -> Floats:
        return self.diameters / self.distances.clip(1e-30)


@dataclass(frozen=True)
class Scatter:
    surface: Surface
    areas: Floats
    law: RockLaw
    # The law at a fixed cover. Cells are sized by it, so that more cover only adds rocks.
    usual: RockLaw
    craters: FreshCraters
    seed: int

    def rocks(self, budget: int, least_angle: float) -> Generator[None, None, Rocks]:
        """At most this many, from the one that looks largest down."""
        cells, area = self.surface.whole(self.areas, self.seed), self.areas.sum()
        angle, probes = self._affordable_angle(cells, budget, least_angle), self._probes(cells)
        gaps = self.surface.distances(self.craters.centres) - self.craters.diameters
        ranked, others = list[Rocks](), list[Rocks]()
        for number, (least, greatest) in enumerate(self.law.octaves):
            progress.report(number / len(self.law.octaves))
            is_ranked = not number or self.law.count_above(least) * area < _RANKED
            reach = np.inf if is_ranked else greatest / angle
            cells = self._fitted(cells, least, greatest, reach)
            if not len(cells):
                break
            # The rocks at craters are taken from the plain, so the whole ground keeps its cover.
            share = 1 / (1 + _AT_RIM * self.craters.throwing(least).weights_at(probes)[0].mean())
            near = self.craters.only(gaps < reach).throwing(least)
            (ranked if is_ranked else others).extend(self._octave(cells, number, share, near))
            yield
        largest = Rocks.joined(ranked)
        ranks = np.argsort(np.argsort(-largest.diameters))
        # Left to chance, one boulder more or less would change a small ground's cover by half.
        largest = replace(largest, diameters=self.law.diameters((ranks + 0.5) / area))
        rocks = Rocks.joined([largest, *others])
        rocks = rocks[(rocks.angles >= angle) & (rocks.angles < 1 / _CLEARANCE)]
        return rocks[np.argsort(-rocks.angles)[:budget]]

    def _affordable_angle(self, cells: Cells, budget: int, least: float) -> float:
        """The angle that a few more rocks than the budget span."""

        def is_coarse(cells: Cells) -> Bools:
            coarse = cells.radii > np.maximum(cells.distances, self.law.octaves[-1][0]) / 2
            return coarse & (coarse.sum() < _MOST_SURVEYED)

        cells = self.surface.refined(cells, is_coarse)
        areas, edges = np.histogram(np.log(cells.distances.clip(1e-30)), 200, weights=cells.areas)
        angles = np.geomspace(least, 1, 1000)
        counts = self.law.count_above(angles[:, None] * np.exp(edges[1:])) @ areas
        return float(angles[:-1][counts[:-1] > budget * 1.1 + 10].max(initial=least))

    def _probes(self, cells: Cells) -> Floats:
        """Points that are spread evenly over the whole ground."""
        numbers = np.arange(_PROBES)
        rows = WeightedSampler(cells.areas).pick((numbers + 0.5) / _PROBES)
        return self._placed(cells, rows, mixed(numbers.astype(np.uint64), 0))[1]

    def _fitted(self, cells: Cells, least: float, greatest: float, reach: float) -> Cells:
        density, usual = (max(it.density(least, greatest), 1e-200) for it in (self.law, self.usual))
        area = np.clip(_IN_CELL / usual, _LEAST_IN_CELL / density, _MOST_IN_CELL / density)
        return self.surface.refined(cells, lambda cells: cells.areas > area, reach)

    def _octave(
        self, cells: Cells, number: int, share: float, craters: FreshCraters
    ) -> tuple[Rocks, Rocks]:
        """Its rocks on the plain, and those at craters."""
        octave = self.law.octaves[number]
        expected = cells.areas * (self.law.density(*octave) * share)
        plain, thrown = (mixed(cells.keys, 2 * number + salt) for salt in (2, 3))
        counts = (expected * _AT_RIM + chances(thrown, 0)).astype(int)
        due = np.flatnonzero(counts)
        balls = spacing.spheres(cells.centres[due], cells.radii[due])
        counts[due] *= spacing.touching(balls, craters.blankets)
        ejecta = self._drawn(cells, thrown, counts, octave)
        weights, births = craters.weights_at(ejecta.points)
        ejecta = replace(ejecta, births=births)[chances(ejecta.keys, 3) < weights]
        return self._drawn(cells, plain, (expected + chances(plain, 0)).astype(int), octave), ejecta

    def _drawn(self, cells: Cells, keys: Keys, counts: Ints, octave: tuple[float, float]) -> Rocks:
        rows = np.repeat(np.arange(len(cells)), counts)
        keys = mixed(keys[rows], np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows] + 1)
        weights, points = self._placed(cells, rows, keys)
        most, fewest = self.law.count_above(octave)
        diameters = self.law.diameters(most + (fewest - most) * chances(keys, 2))
        births, distances = np.full(len(rows), ALWAYS), self.surface.distances(points)
        return Rocks(cells.triangles[rows], weights, points, keys, diameters, births, distances)

    def _placed(self, cells: Cells, rows: Ints, keys: Keys) -> tuple[Floats, Floats]:
        """The weights and the position of a random point in each of these cells."""
        root, along = np.sqrt(chances(keys, 0)), chances(keys, 1)
        blend = np.column_stack((1 - root, root * (1 - along), root * along))
        weights = blend[:, None] @ cells.corners[rows]
        return weights[:, 0], self.surface.at(cells.triangles[rows], weights)[:, 0]
