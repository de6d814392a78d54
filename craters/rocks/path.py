"""The camera's path over a ground, read from the views that the ground is diced from.

A path has rows of x, y and z in the ground's stretched space, the height over the ground, and the
number of the view: a mirror or an instance of the ground adds one. Relief is taken out of it.
"""

from typing import Any

import numpy as np

from ...common.blender import bulk
from ...common.maths.arrays import Floats
from ..model.views import Views
from ..render import footprint, ground_tree, tables
from ..scatter.flyover import path_distances
from ..storage.ground import Ground

WIDTH = 5
_MOST_FRAMES, _MOST_POINTS = 1000, 48
# A path may be this share of its height away from the camera.
_SLACK = 0.25


def of(tree: Any, ground: Ground, stretch: Floats, dicing: float) -> Floats:
    """It is empty without a camera. `dicing` is the number of pixels in the views' faces."""
    views = Views(*(tables.read(tree, ground_tree.VIEWS, it.name) for it in footprint.COLUMNS))
    frames = bulk.array(views_table(tree).data.attributes[tables.FRAME.name].data, "value")
    numbers = np.cumsum(np.diff(frames, prepend=np.inf) <= 0)
    is_seen = views.forward.any(axis=1) & (views.pixel[:, 2] < 1e19)
    parts: list[Floats] = [np.empty((0, WIDTH))]
    for number in np.unique(numbers[is_seen]):
        rows = np.flatnonzero(is_seen & (numbers == number))
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_FRAMES)).astype(int)]
        eyes = _eyes(views.rows(rows), ground, stretch, dicing)
        feet = ground.mesh.at(*ground.finder.nearest(eyes @ np.linalg.inv(stretch)))[0] @ stretch
        heights = np.linalg.norm(eyes - feet, axis=1).clip(1e-9)
        whole = np.column_stack((eyes, heights, np.full(len(eyes), number)))
        parts.append(_simplified(whole))
    return np.concatenate(parts)


def views_table(tree: Any) -> Any:
    found = (it for name, it in tables.of(tree).items() if name.endswith(ground_tree.VIEWS))
    return next(found, None)


def still_serves(stored: Floats, path: Floats) -> bool:
    if stored.shape != path.shape:
        return False
    return bool((np.linalg.norm((stored - path)[:, :3], axis=1) <= _SLACK * stored[:, 3]).all())


def distances(path: Floats, otherwise: float, points: Floats) -> Floats:
    """Of each point from the path. If that is empty, all are as far as `otherwise`."""
    views = (path[path[:, 4] == number, :3] for number in np.unique(path[:, 4]))
    found = [path_distances(points, eyes) for eyes in views]
    return np.min(found, axis=0) if found else np.full(len(points), otherwise)


def _eyes(views: Views, ground: Ground, stretch: Floats, dicing: float) -> Floats:
    """An orthographic camera counts as one that is half its picture's width from the ground."""
    eyes = (views.position - views.eye_lift).astype(np.float64)
    widths, inverse = views.pixel[:, 1] * views.scope[:, 0] / dicing, np.linalg.inv(stretch)
    if len(flat := np.flatnonzero(widths)):
        rays = eyes[flat] @ inverse, views.forward[flat] @ inverse
        is_hit, triangles, weights = ground.finder.cast(*rays)
        flat = flat[is_hit]
        hits = ground.mesh.at(triangles, weights)[0] @ stretch
        eyes[flat] = hits - views.forward[flat] * widths[flat, None] / 2
    return eyes


def _simplified(path: Floats) -> Floats:
    """Its ends, and then always the point that is farthest off for its height."""
    chosen = sorted({0, len(path) - 1})
    while len(chosen) < _MOST_POINTS:
        errors = path_distances(path[:, :3], path[chosen, :3]) / path[:, 3]
        errors[chosen] = 0
        if errors.max() < _SLACK / 2:
            break
        chosen = sorted([*chosen, int(errors.argmax())])
    return path[chosen]
