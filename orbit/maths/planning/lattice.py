"""The moves that a search tries, and one step of dynamic programming over them."""

import math
from itertools import product

import numpy as np

from ....common.maths.arrays import Bools, Floats, Ints
from .shot import HIDDEN, Shot

ANGLE = math.tau / 48
_RISES = np.arange(-6, 10) * ANGLE
_DISTANCES = 16
# A path goes at most this many nodes along each axis from one knot to the next, at a cost that
# grows with the cube of their number.
REACH = 2
STEPS = range(-REACH, REACH + 1)
_ARRIVALS = np.array(list(product(STEPS, repeat=3)))
# What a swing, a rise and a change of distance cost.
_WEIGHTS = np.array((1.0, 1.5, 1.0))

# The indices of a swing, a rise and a distance.
Node = tuple[int, ...]


class Lattice:
    """The moves that are tried, and what it costs to make them and to change between them."""

    def __init__(self, shot: Shot, rows: Ints, stiffness: float) -> None:
        """Going one node further costs as much as staying there for `stiffness` knots."""
        self.shot = shot
        sizes = np.ptp(shot.outlines[rows], axis=1).max(axis=1) / shot.backs[rows, 2]
        deepest = -math.log(np.clip(0.5 * sizes.min(), 0.02, 0.4))
        # Distances are a tenth apart, but for the last few, which go as near as is of use.
        shares, even = np.linspace(0, 1, _DISTANCES), min(deepest, 0.1 * (_DISTANCES - 1))
        pulls = -even * shares - (deepest - even) * shares**6
        axes = np.arange(0, math.tau - 1e-9, ANGLE), _RISES, pulls
        swings, rises, pulls = (
            axis if free else np.zeros(1) for axis, free in zip(axes, shot.locks.free, strict=True)
        )
        swings = np.where(swings > math.pi, swings - math.tau, swings)
        self.moves = np.stack(np.meshgrid(swings, rises, pulls, indexing="ij"), axis=-1)
        self.shape = self.moves.shape[:3]
        self.home = 0, int(np.abs(rises).argmin()), 0
        # The linear term brings the camera all the way back, even from a small move.
        self.costs = (self.moves**2 + np.abs(self.moves)) @ _WEIGHTS
        # For each axis, the cost of each of `STEPS` from each of its nodes.
        steps = np.array(STEPS)[:, None]
        self._tolls = []
        # A step in distance costs more the nearer in it is, as staying there does. Otherwise the
        # camera would pump between obstacles that are close together.
        depths = self.costs[self.home[:2]]
        for places in (ANGLE * np.arange(len(swings)), rises, depths):
            # Beyond the ends of an axis, the nodes are as far apart as at them.
            padded = np.pad(places, REACH, "reflect", reflect_type="odd")
            lengths = np.abs(padded[np.arange(len(places)) + REACH + steps] - places)
            self._tolls.append((stiffness * lengths * steps**2).astype(np.float32))

    def between(self, nodes: Ints, knots: Ints) -> Floats:
        """The moves on every frame, in straight lines from each knot's node to the next."""
        moves = self.moves[tuple(nodes.T)]
        moves[:, 0] = np.unwrap(moves[:, 0])
        frames = np.arange(knots[0], knots[-1] + 1)
        return np.column_stack([np.interp(frames, knots, axis) for axis in moves.T])

    def travel(self, nodes: Ints) -> float:
        """The cost of all the steps along a path."""
        steps = np.diff(nodes, axis=0)
        steps[:, 0] = (steps[:, 0] + self.shape[0] // 2) % self.shape[0] - self.shape[0] // 2
        return float(self._step_costs(nodes[:-1], steps).sum())

    def _step_costs(self, nodes: Ints, steps: Ints) -> Floats:
        costs = [tolls[steps[:, i] + REACH, nodes[:, i]] for i, tolls in enumerate(self._tolls)]
        return np.sum(costs, axis=0)

    def spread(self, totals: Floats, barred: Bools | None) -> Floats:
        """The least cost of arriving at each node, from the totals at the knot before.

        `barred` tells, for the two angles, each of `STEPS` and each node, whether that step from
        there passes behind an obstacle.
        """
        for axis, count in enumerate(self.shape):
            arrived = np.full_like(totals, np.inf)
            after = arrived.swapaxes(0, axis)
            for step in STEPS if count > 1 else (0,):
                left = totals + self._tolls[axis][step + REACH].reshape(-1, *[1] * (2 - axis))
                if barred is not None and axis < 2:
                    left += np.float32(HIDDEN) * barred[axis, step + REACH]
                before = left.swapaxes(0, axis)
                # Swings go round, so what leaves at one end comes in at the other.
                for shift in (step, step - count * np.sign(step))[: 1 + (axis == 0 and step != 0)]:
                    low, high = max(shift, 0), count + min(shift, 0)
                    np.minimum(
                        after[low:high], before[low - shift : high - shift], out=after[low:high]
                    )
            totals = arrived
        return totals

    def source(self, node: Node, totals: Floats, barred: Bools | None) -> Node:
        """The node at the knot before that `spread` arrived from."""
        nodes = node - _ARRIVALS
        nodes[:, 0] %= self.shape[0]
        exists = ((nodes >= 0) & (nodes < self.shape)).all(axis=1)
        (swings, rises, pulls), steps = nodes[exists].T, _ARRIVALS[exists]
        costs = totals[swings, rises, pulls] + self._step_costs(nodes[exists], steps)
        if barred is not None:
            costs += HIDDEN * barred[0, steps[:, 0] + REACH, swings, rises, pulls]
            costs += HIDDEN * barred[1, steps[:, 1] + REACH, node[0], rises, pulls]
        return tuple(nodes[exists][costs.argmin()].tolist())
