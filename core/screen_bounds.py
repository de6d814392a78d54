"""The part of the screen that a box can cover."""

import numpy as np

from .arrays import Floats
from .view import View

# Anti-aliasing spreads an edge over this many pixels.
_MARGIN = 3
_CORNERS = np.indices((2, 2, 2)).reshape(3, 8)


def box_rectangles(view: View, bounds: Floats, matrices: Floats) -> Floats:
    """Left, bottom, right and top (n, 4), from −1 to 1, of local bounds (n, 2, 3) under matrices.

    The rectangle of a box that is out of sight has no area.
    """
    corners = np.ones((len(bounds), 4, 8))
    corners[:, :3] = bounds[:, _CORNERS, np.arange(3)[:, None]]
    clip = view.view_projection @ matrices @ corners
    xy, w = clip[:, :2], clip[:, 3:]
    is_ahead = w.min(axis=2) > 0
    projected = xy / np.where(is_ahead[..., None], w, 1)
    margin = 2 * _MARGIN / np.array(view.size)
    low = np.where(is_ahead, projected.min(axis=2) - margin, -1)
    high = np.where(is_ahead, projected.max(axis=2) + margin, 1)
    is_outside = np.hstack((w - xy, w + xy, w)).max(axis=2).min(axis=1) < 0
    return np.hstack((low, np.where(is_outside[:, None], low, high))).clip(-1, 1)
