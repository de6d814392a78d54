"""Which samples make up a shot. They run on to the frame after its last, where a loop closes."""

import numpy as np

from ...common.maths.arrays import Floats
from ..maths import smoothing


def span(values: Floats, steps: int) -> tuple[int, bool]:
    """How many of the samples, `steps` to a frame, make up the shot, and whether they loop.

    A loop closes on the frame after the last, or on the last itself if it was keyed that way.
    """
    size = float(np.ptp(values, axis=0).max())
    for count in (len(values), len(values) - steps):
        if count > steps and smoothing.is_loop(values[0], values[count - 1], size):
            return count, True
    return len(values) - steps, False


def filled(values: Floats, count: int, loops: bool) -> Floats:
    """Values carried on to `count` samples: round the loop, or held."""
    missing = count - len(values)
    onward = values[1 : missing + 1] - values[0] if loops else np.zeros((missing, 1))
    return np.concatenate((values, values[-1] + onward))
