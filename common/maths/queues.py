"""What a view draws, and in which order."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from .arrays import Bools, Floats, Ints
from .view import View


class Queue(IntEnum):
    OPAQUE = 0
    ALPHA_TESTED = 1
    TRANSPARENT = 2


class Queues(NamedTuple):
    """Indices of the items to draw, in drawing order."""

    opaque: Ints
    alpha_tested: Ints
    transparent: Ints


def sort_keys(view: View, centres: Floats) -> Floats:
    """Squared distance in perspective; depth along the view axis in orthographic."""
    offsets = centres - view.eye
    if view.is_perspective:
        return np.einsum("ij,ij->i", offsets, offsets)
    return offsets @ view.forward


def build_queues(view: View, box_min: Floats, box_max: Floats, kinds: Ints, mask: Bools) -> Queues:
    """Filter items by the mask, then by the frustum, and sort them by their `Queue`.

    Near items come first where they hide others, and last where they blend over them.
    """
    items = np.flatnonzero(mask)
    items = items[view.sees(box_min[items], box_max[items])]
    keys = sort_keys(view, (box_min[items] + box_max[items]) / 2)
    items = items[np.argsort(keys, kind="stable")]
    opaque, alpha_tested, transparent = (items[kinds[items] == queue] for queue in Queue)
    return Queues(opaque, alpha_tested, transparent[::-1])
