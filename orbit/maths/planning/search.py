"""The cheapest sequence of moves through a take, by dynamic programming over a lattice.

The lattice has a node for each swing, rise and distance, at knots a few frames apart. Casting rays
for all of them would take too long, so a node counts as clear until a best path comes near it.
Whatever is clear from one distance is clear from nearer, so nodes are looked at a column at a time.
"""

import math
from collections.abc import Generator
from itertools import product

import numpy as np

from ....common import progress
from ....common.maths.arrays import Bools, Floats, Ints, unit
from .. import rotations
from .extent import HEART, ROUGH
from .lattice import ANGLE, REACH, STEPS, Lattice, Node
from .shot import HIDDEN, INSIDE, PARTLY_HIDDEN, Shot

_KNOTS_A_SECOND = 8
_AROUND = np.array(list(product((-1, 0, 1), repeat=3)))

# The cost of a wider lens.
_ZOOM = 3.0
# The cost of passing an obstacle with less than this share of the distance to spare.
_TIGHT, _ROOM = 0.35, 0.06
# Long takes are searched in windows of this many knots, of which the last are searched again.
_WINDOW, _OVERLAP = 160, 40
_ROUNDS = 40
_COLUMNS_A_STEP = 300
# The way between two knots is looked along with this many rays to a node.
_FINE = 3


def search(
    shot: Shot, rows: Ints, flaws: Floats, loops: bool, rate: float, ease: float, caution: float
) -> Generator[None, None, Floats]:
    """A move for each of the rows. `flaws` are the user's own camera's, and `ease` is in frames.

    `caution` multiplies the costs of changing the move, and of passing close to an obstacle.
    """
    stride = _stride(shot, rows, rate)
    count = max(math.ceil((len(rows) - 1) / stride), 0) + 1
    knots = np.linspace(0, len(rows) - 1, count).round().astype(int)
    lattice = Lattice(shot, rows, 0.7 * caution * ease / stride)
    tight = caution * _TIGHT
    first = last = None
    if loops:  # the node at the seam is chosen with a view to both sides of it
        half = min(count - 1, _OVERLAP // 2)
        around = np.concatenate((knots[-half - 1 : -1] - knots[-1], knots[: half + 1]))
        seam = _Window(lattice, rows[:-1], flaws[:-1], around, tight).best(None, None)
        first = last = (yield from progress.part_in_steps(0, 0, seam))[half]
    nodes: list[Node] = []
    while True:
        start = max(len(nodes) - 1, 0)
        ends = start + _WINDOW >= count
        window = _Window(lattice, rows, flaws, knots[start : start + _WINDOW], tight)
        steps = window.best(nodes[-1] if nodes else first, last if ends else None)
        share = start / count, min((start + _WINDOW) / count, 1)
        found = yield from progress.part_in_steps(*share, steps)
        nodes[start:] = found if ends else found[:-_OVERLAP]
        if ends:
            return lattice.between(np.array(nodes), knots)


def _stride(shot: Shot, rows: Ints, rate: float) -> int:
    """Frames between knots: few enough that the view changes by about a node between them."""
    if len(rows) < 2:
        return 1
    arms = rotations.apply(shot.aims(rows, np.zeros((len(rows), 2))), shot.arms[rows])
    turned = np.linalg.norm(np.diff(unit(arms), axis=0), axis=1)
    moved = np.linalg.norm(np.diff(shot.pivots[rows], axis=0), axis=1) / shot.backs[rows[1:], 2]
    speed = max(np.quantile(turned + moved, 0.9), 1e-9)
    return max(round(min(rate / _KNOTS_A_SECOND, ANGLE / speed)), 1)


class _Window:
    """What is known of the lattice over some knots. A knot before 0 is counted from the end."""

    def __init__(
        self, lattice: Lattice, rows: Ints, flaws: Floats, knots: Ints, tight: float
    ) -> None:
        self._tight = tight
        self._lattice, self._shot, self._knots = lattice, lattice.shot, knots
        frames = np.arange(knots[0], knots[-1] + 1) % len(rows)
        self._frame_rows, self._own_flaws = rows[frames], flaws[frames]
        self._rows = self._frame_rows[knots - knots[0]]
        columns = len(knots), *lattice.shape[:2]
        self._costs = np.empty((*columns, lattice.shape[2]), dtype=np.float32)
        self._is_known = np.zeros(columns, dtype=bool)
        # In each column, the first node from which the subject's heart can be seen.
        self._hearts = np.zeros(columns, dtype=int)
        # The flaws on the frames from a knot to the next, by the knot and the two nodes.
        self._edges: dict[tuple[int, Node, Node], float] = {}
        # For some knots, the steps to the next that pass behind an obstacle.
        self._barred: dict[int, Bools] = {}

    def best(self, first: Node | None, last: Node | None) -> Generator[None, None, list[Node]]:
        home, count = self._lattice.home, len(self._knots)
        if not self._own_flaws.any() and {first, last} <= {None, home}:
            return [home] * count
        for knot in range(count):
            yield from self._guess(knot)
            progress.report(0.3 * knot / count)
        best, least = [], math.inf
        for attempt in range(_ROUNDS):
            # Nodes that have not been looked at cost more and more, so that the search settles.
            path = yield from self._cheapest(first, last, 0.01 * 1.5**attempt)
            progress.report(1 - 0.7 * 0.85**attempt)
            nodes = np.array(path)
            was_known = self._is_known[np.arange(count), nodes[:, 0], nodes[:, 1]].all()
            yield from self._look_around(nodes)
            if was_known or attempt == _ROUNDS - 1:
                cost, has_news = yield from self._verify(path)
                if cost < least:
                    best, least = path, cost
                if not has_news:
                    break
        return best

    def _guess(self, knot: int) -> Generator[None, None, None]:
        """Costs from one ray a column, and from the framing in the user's own direction."""
        shot, lattice, row = self._shot, self._lattice, self._rows[knot]
        own = lattice.moves[lattice.home[:2]]
        is_hidden = yield from self._hidden(row, lattice.moves[:, :, 0])
        self._hearts[knot] = is_hidden.sum(axis=2)
        _, zooms, flaws = shot.framing(np.full(len(own), row), own)
        self._costs[knot] = lattice.costs + _lens_costs(zooms) + flaws + HIDDEN * is_hidden
        self._costs[knot] += self._pole_costs(row, lattice.moves[..., 1])

    def _pole_costs(self, rows: Ints | int, rises: Floats) -> Floats:
        """Past a pole the picture is upside down, which only the user may ask for."""
        own = self._shot.elevations[rows]
        return INSIDE * (np.cos(own + rises) < np.minimum(np.cos(own), 0.15) - 1e-6)

    def _cheapest(
        self, first: Node | None, last: Node | None, doubt: float
    ) -> Generator[None, None, list[Node]]:
        totals = self._costs + np.float32(doubt) * ~self._is_known[..., None]
        if first:
            totals[0] = np.inf
            totals[0][first] = 0
        for knot in range(1, len(totals)):
            # Costs are kept small, so that single precision can tell them apart.
            totals[knot - 1] -= totals[knot - 1].min()
            totals[knot] += self._lattice.spread(totals[knot - 1], self._barred.get(knot - 1))
            if knot % 40 == 0:
                yield
        end = np.unravel_index(totals[-1].argmin(), self._lattice.shape)
        path = [last or tuple(map(int, end))]
        for knot in reversed(range(len(totals) - 1)):
            path.append(self._lattice.source(path[-1], totals[knot], self._barred.get(knot)))
        return path[::-1]

    def _look_around(self, nodes: Ints) -> Generator[None, None, None]:
        """Look at the path's columns, and at those beside each that has just turned out flawed."""
        knots = np.arange(len(nodes))
        columns = np.column_stack((knots, nodes[:, :2]))
        guessed = self._costs[knots, *nodes.T]
        yield from self._look_at(columns)
        is_worse = self._costs[knots, *nodes.T] > guessed + _TIGHT / 2
        yield from self._look_at((columns[is_worse, None] + _AROUND).reshape(-1, 3))

    def _look_at(self, columns: Ints) -> Generator[None, None, None]:
        shape = self._is_known.shape
        flat = np.unique(np.ravel_multi_index(tuple(columns.T), shape, ("clip", "wrap", "clip")))
        flat = flat[~self._is_known.ravel()[flat]]
        for start in range(0, len(flat), _COLUMNS_A_STEP):
            yield from self._measure(
                *np.unravel_index(flat[start : start + _COLUMNS_A_STEP], shape)
            )

    def _measure(self, knots: Ints, swings: Ints, rises: Ints) -> Generator[None, None, None]:
        shot, lattice = self._shot, self._lattice
        depth, rows, moves = lattice.shape[2], self._rows[knots], lattice.moves[swings, rises]
        every = rows.repeat(depth), moves.reshape(-1, 3)
        eyes, zooms, flaws = shot.framing(*every)
        radii = shot.clearances(*every, zooms).reshape(-1, depth)
        rooms = _ROOM * shot.backs[rows, 2:] * np.exp(moves[..., 2])
        eyes, hearts = eyes.reshape(-1, depth, 3), self._hearts[knots, swings, rises]
        clear = yield from self._first_clear(rows, eyes, radii, hearts)
        roomy = yield from self._first_clear(rows, eyes, radii + rooms, clear)
        levels = np.arange(depth)
        sight = np.select(
            [levels < first[:, None] for first in (hearts, clear, roomy)],
            [HIDDEN, PARTLY_HIDDEN, self._tight],
        )
        costs = (
            lattice.costs[swings, rises] + sight + self._pole_costs(rows[:, None], moves[..., 1])
        )
        costs += (_lens_costs(zooms) + flaws).reshape(-1, depth)
        # The user's own pose is never too tight.
        is_home: Bools = (swings == lattice.home[0]) & (rises == lattice.home[1])
        costs[is_home, 0] = self._own_flaws[self._knots[knots[is_home]] - self._knots[0]]
        self._costs[knots, swings, rises] = costs
        self._is_known[knots, swings, rises] = True

    def _first_clear(
        self, rows: Ints, eyes: Floats, radii: Floats, least: Ints
    ) -> Generator[None, None, Ints]:
        """The first node of each column with a clear view, by bisection. It is often `least`."""
        low, high, tried = least.copy(), np.full(len(rows), radii.shape[1]), least
        while len(unsure := np.flatnonzero(low < high)):
            at = unsure, tried[unsure]
            lines = yield from self._shot.blocked(rows[unsure], eyes[at], radii[at], ROUGH)
            is_blocked = lines.any(axis=1)
            low[unsure[is_blocked]] = at[1][is_blocked] + 1
            high[unsure[~is_blocked]] = at[1][~is_blocked]
            tried = (low + high) // 2
        return low

    def _verify(self, path: list[Node]) -> Generator[None, None, tuple[float, bool]]:
        """The path's true cost, and whether a close look at every frame found any new flaw.

        Nodes at the ends of such a flaw cost more from then on.
        """
        lattice, nodes, knots = self._lattice, np.array(path), self._knots - self._knots[0]
        moves = lattice.between(nodes, knots)
        edges = [(knot, path[knot], path[knot + 1]) for knot in range(len(path) - 1)]
        new = [knot for knot, edge in enumerate(edges) if edge not in self._edges]
        is_new = np.zeros(len(moves), dtype=bool)
        for knot in new:
            is_new[knots[knot] : knots[knot + 1] + 1] = True
        flaws = np.zeros(len(moves))
        flaws[is_new] = yield from self._shot.flaws(self._frame_rows[is_new], moves[is_new])
        costs, has_news = self._costs[np.arange(len(path)), *nodes.T], False
        for knot in new:
            found = flaws[knots[knot] : knots[knot + 1] + 1]
            self._edges[edges[knot]] = float(found.sum() - (found[0] + found[-1]) / 2)
            if found.max() > costs[knot : knot + 2].max() + 1:
                has_news = True
                if found.max() >= HIDDEN:
                    for near in range(max(knot - 4, 0), min(knot + 5, len(edges))):
                        if near not in self._barred:
                            self._barred[near] = yield from self._bar(near)
                inner = found[1:-1].max(initial=0) / 2 if not found[[0, -1]].any() else 0
                for end, flaw in ((knot, found[0]), (knot + 1, found[-1])):
                    self._costs[end][path[end]] += max(flaw, inner, 2 * self._tight)
        _, zooms, _ = self._shot.framing(self._rows, moves[knots])
        made = (lattice.costs[*nodes.T] + _lens_costs(zooms)).sum() + lattice.travel(nodes)
        return made + sum(self._edges[edge] for edge in edges), has_news

    def _bar(self, knot: int) -> Generator[None, None, Bools]:
        """Find the steps from a knot on which the heart is hidden for a moment.

        A thin obstacle can lie between two nodes that are both clear.
        """
        lattice, (start, end) = self._lattice, self._knots[knot : knot + 2] - self._knots[0]
        barred = np.zeros((2, len(STEPS), *lattice.shape), dtype=bool)
        for frame, axis in product(range(start, end + 1), range(2)):
            count, fine = lattice.shape[axis], _FINE if lattice.shape[axis] > 1 else 1
            far = lattice.moves[:, :, 0].swapaxes(0, axis).repeat(fine, axis=0)
            far[..., axis] += np.arange(len(far))[:, None] % fine * ANGLE / fine
            hidden = yield from self._hidden(self._frame_rows[frame], far)
            # On this frame, a step has come between these shares of its way.
            shares = np.clip((frame - start + np.array((-0.5, 0.5))) / (end - start), 0, 1)
            for step in STEPS:
                low, high = np.sort(np.round(shares * step * fine)).astype(int)
                places = fine * np.arange(count) + np.arange(low, high + 1)[:, None]
                passed = hidden.take(places, axis=0, mode="clip" if axis else "wrap")
                barred[axis, step + REACH] |= passed.any(axis=0).swapaxes(0, axis)
        return barred

    def _hidden(self, row: int, far: Floats) -> Generator[None, None, Bools]:
        """Whether the heart is hidden from each node of the columns that end in these moves."""
        rows = np.full(far.shape[0] * far.shape[1], row)
        eyes = self._shot.eyes(rows, far.reshape(-1, 3))
        shares = yield from self._shot.cast(rows, self._shot.marks[rows, HEART][:, 0], eyes)
        return shares.reshape(*far.shape[:2], 1) <= np.exp(self._lattice.moves[0, 0, :, 2])


def _lens_costs(zooms: Floats) -> Floats:
    """Steep from the start, so that the lens changes only when no modest move will do."""
    widening = -np.log(zooms)
    return _ZOOM * widening * (1 + widening)
