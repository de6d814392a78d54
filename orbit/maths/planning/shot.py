"""The shot as the user framed it, and what the camera sees from anywhere else.

A move is three numbers that take the camera from the user's pose: a swing in azimuth, a rise in
elevation, and the logarithm of a factor on the distance. It is made about the subject's middle,
which so keeps its place in the picture. Pan and focal length follow from the move.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....common.maths.arrays import Bools, Floats, Ints
from .. import rotations
from .extent import AXES, SIDES

# From rows of the shot, and the starts and ends (n, 3) of lines, to the share of each line that
# lies before the first obstacle, or infinity. It works in steps.
Cast = Callable[[Ints, Floats, Floats], Generator[None, None, Floats]]

# The costs of a flawed picture, which are far above that of any move.
CROPPED, PARTLY_HIDDEN, HIDDEN, INSIDE = 100.0, 300.0, 600.0, 2000.0
# The subject may reach this much further than planned before the picture's edge crops it.
_SLACK = 1.05


class Locks(NamedTuple):
    azimuth: bool
    elevation: bool
    distance: bool
    pan: bool
    lens: bool

    @property
    def free(self) -> Bools:
        """Which parts of a move can be made. Pan can take the eye where a locked angle would."""
        return ~np.array((self.azimuth and self.pan, self.elevation and self.pan, self.distance))


class Framing(NamedTuple):
    """How the subject lies in the picture after each of some moves."""

    eyes: Floats
    # The factor on the focal length, at most 1, that comes nearest to showing all of it.
    zooms: Floats
    # Zero, unless it is cropped even so or the eye is inside it.
    flaws: Floats


@dataclass
class Shot:
    """Each array has one row for each frame."""

    locks: Locks
    cast: Cast
    # The user's camera: the centre, the frame in which its azimuth is 0, and two more angles.
    centres: Floats
    levels: Floats
    elevations: Floats
    rolls: Floats
    # From the centre to the eye, along the camera's axes.
    backs: Floats
    # The point that moves are made about, and from there to the eye, along the camera's axes.
    pivots: Floats
    arms: Floats
    # How far the subject may reach (n, 2, 2), as tangents: left and down, then right and up.
    edges: Floats
    least_zooms: Floats
    # The tangent of half the picture's diagonal.
    diagonals: Floats
    # The near clip distance, as a length and as a share of the distance. One of them is zero.
    near: tuple[float, float]
    # How far hand-held wobble moves the eye, as a share of the distance.
    wobble: float
    # The outermost points to keep in the picture, and the points to keep in sight.
    outlines: Floats
    marks: Floats
    # How far the subject reaches along each of `AXES`, or −infinity if the user's eye is in it.
    reaches: Floats

    def aims(self, rows: Ints, angles: Floats) -> Floats:
        """The camera's rotations, with (n, 2) angles added to azimuth and elevation."""
        tilts = rotations.about_x(np.pi / 2 - self.elevations[rows] - angles[:, 1])
        turned = self.levels[rows] @ rotations.about_z(angles[:, 0])
        return turned @ tilts @ rotations.about_z(self.rolls[rows])

    def angles(self, moves: Floats) -> Floats:
        """What the moves add to azimuth and elevation."""
        return moves[:, :2] * (not self.locks.azimuth, not self.locks.elevation)

    def eyes(self, rows: Ints, moves: Floats) -> Floats:
        arms = self.arms[rows] * np.exp(moves[:, 2:])
        return self.pivots[rows] + rotations.apply(self.aims(rows, moves), arms)

    def pans(self, rows: Ints, moves: Floats) -> Floats:
        """What the moves add to the centre."""
        backs = self.backs[rows] * np.exp(moves[:, 2:])
        backs = rotations.apply(self.aims(rows, self.angles(moves)), backs)
        return self.eyes(rows, moves) - backs - self.centres[rows]

    def framing(self, rows: Ints, moves: Floats) -> Framing:
        eyes, aims = self.eyes(rows, moves), self.aims(rows, self.angles(moves))
        seen = (self.outlines[rows] - eyes[:, None]) @ aims
        distances = self.backs[rows, 2] * np.exp(moves[:, 2])
        depths = np.maximum(-seen[..., 2], 1e-3 * distances[:, None])
        overflows = np.ones(len(rows))
        for axis in range(2):
            tangents = seen[..., axis] / depths
            low, high = self.edges[rows, :, axis].T
            overflows = np.max((overflows, -tangents.min(1) / low, tangents.max(1) / high), axis=0)
        zooms = np.maximum(1 / overflows, self.least_zooms[rows])
        cropping = np.log(overflows * zooms / _SLACK)
        flaws = np.where(cropping > 0, CROPPED * (1 + 2 * cropping), 0)
        gaps = (eyes @ AXES.T - self.reaches[rows]).max(axis=1)
        flaws += INSIDE * (gaps < self.clearances(rows, moves, zooms))
        return Framing(eyes, zooms, flaws)

    def clearances(self, rows: Ints, moves: Floats, zooms: Floats) -> Floats:
        """The radius of a ball round the eye that holds the near plane."""
        distances = self.backs[rows, 2] * np.exp(moves[:, 2])
        near = self.near[0] + self.near[1] * distances
        corners = np.hypot(1, self.diagonals[rows] / zooms)
        return 1.25 * near * corners + self.wobble * distances

    def blocked(
        self, rows: Ints, eyes: Floats, radii: Floats, marks: slice
    ) -> Generator[None, None, Bools]:
        """Whether an obstacle cuts the line (n, marks) from a mark to a ball round the eye.

        Each line ends on the side of the ball that its mark is on, so that together they enclose
        both the camera and all that it has to see through.
        """
        starts = self.marks[rows, marks]
        ends = eyes[:, None] + radii[:, None, None] * SIDES[marks]
        lines = rows.repeat(starts.shape[1]), starts.reshape(-1, 3), ends.reshape(-1, 3)
        shares = yield from self.cast(*lines)
        return shares.reshape(starts.shape[:2]) <= 1

    def flaws(self, rows: Ints, moves: Floats, room: float = 0) -> Generator[None, None, Floats]:
        """The cost of all that is wrong after each move, with this share of the distance spare."""
        eyes, zooms, flaws = self.framing(rows, moves)
        radii = self.clearances(rows, moves, zooms)
        radii += room * self.backs[rows, 2] * np.exp(moves[:, 2])
        blocked = yield from self.blocked(rows, eyes, radii, slice(None))
        return flaws + np.where(blocked[:, 0], HIDDEN, PARTLY_HIDDEN * blocked.any(axis=1))
