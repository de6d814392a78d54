"""What an elevation model's file says of itself, ahead of its pixels. Lengths are in metres."""

from dataclasses import dataclass, field

import numpy as np

from ...common.maths.arrays import Floats


@dataclass
class Header:
    width: int
    height: int
    # The stored integer that Blender loads as 1. None for floats, which it loads as they are.
    white: int | None = None
    # (2, 2): the steps east and north from one column to the next, and from one row to the next.
    steps: Floats | None = None
    # A height is a stored value times the first, plus the second.
    to_height: tuple[float, float] | None = None
    no_data: float | None = None
    # Whether pixels with an alpha of 0 have no data.
    has_alpha: bool = True
    # What had to be assumed for `steps`, and for `to_height`.
    step_notes: list[str] = field(default_factory=list)
    height_notes: list[str] = field(default_factory=list)


def north_up(across: float, along: float) -> Floats:
    """`Header.steps` of a grid whose first row is the northernmost."""
    return np.diag((across, -along))
