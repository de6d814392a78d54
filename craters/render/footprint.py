"""Nodes that tell how long a face may be at a place: a pixel's footprint, from the stored views."""

from typing import Any

import numpy as np

from ...common.maths.arrays import Floats
from ...common.maths.generic import clamp, mix, smoothstep
from ...common.nodes import fields, groups
from ...common.nodes.fields import Attribute
from ...common.nodes.graph import Value
from ..model.views import Views

# The columns of a table of views. The first is the vertices' own position.
COLUMNS = [Attribute("position", "FLOAT_VECTOR"), *map(fields.vectors, Views._fields[1:])]

# Out of sight, faces grow by a pixel over each such share of the picture's width, up to this many
# pixels. Far out they may be this many, divided by that width, times their distance from the
# frustum. That keeps the shadows and reflections of what is there.
_RAMP, _HIDDEN_PIXELS, _FAR_PIXELS = 1 / 200, 8, 14
# A face takes its size from its corners, so those this many pixels outside the picture count as in.
_BORDER = 8
_HORIZON_FACING = 0.1
# Faces stay this many times as long as the rounding of their coordinates.
_PRECISION = 6 * 2**-23


def columns(views: Views) -> dict[str, Floats]:
    return {column.name: values for column, values in zip(COLUMNS, views, strict=True)}


@groups.shared("Geometry", "Vector", "Float", "Vector", "Float")
def footprint(views: Value, position: Value, radius: Value, normal: Value, doubt: Value) -> Any:
    """The least footprint within a ball, over all the views. A zero `normal` faces them.

    `doubt` is how far relief may yet move the ground from `position`. Until that is known, each
    view takes the ground to be as high as it is under its eye.
    """
    graph = views.graph
    is_known = doubt < 1e-30

    def finer(turn: Value, best: Value) -> list[Value]:
        view = _view(views, turn)
        (angle, width, least), (corner_cosine, least_facing, culls_back) = view.pixel, view.slant
        step, forward = view.step, view.forward
        offset = position - (view.position - view.eye_lift * (1 - is_known))
        offset = offset - step * clamp(offset.dot(step) / step.dot(step), 0, 1)
        distance = offset.length()
        ray = mix(offset / distance, forward, width > 0)
        depth = (distance - radius).at_least(0) * ray.dot(forward).at_least(corner_cosine)
        facing = -ray.dot(normal)
        slant = np.abs(facing)
        # Towards the horizon, most of a flat ground shrinks into a few rows of pixels.
        least_facing = least_facing.at_most(slant * 4 + _HORIZON_FACING + (least_facing > 0.99))
        slant = slant.at_least(least_facing).at_least(normal.length() < 0.5)
        size = (depth * angle + width) / np.sqrt(slant)

        sides = view.left, view.right, view.bottom, view.top
        gaps = *view.across.xyz()[:2], *view.upright.xyz()[:2]
        a, b, c, d = (offset.dot(side) - gap for side, gap in zip(sides, gaps, strict=True))
        margin = radius + doubt.at_most(distance * 0.7) + size * _BORDER
        outside = (a.at_least(b).at_least(c.at_least(d)) - margin).at_least(0) / view.scope.xyz()[0]
        hidden = (size * _HIDDEN_PIXELS).at_least(outside * _FAR_PIXELS)
        is_behind = smoothstep(0.25, 0.5, -facing) * (culls_back * is_known)
        size = mix((size + outside / _RAMP).at_most(hidden), hidden, is_behind)
        return [best.at_most(size.at_least(least))]

    (best,) = fields.repeat(fields.size(views, component="MESH"), finer, graph.math("ADD", 1e30, 0))
    return best.at_least(position.length() * _PRECISION)


@groups.shared("Geometry", "Vector")
def towards_eye(views: Value, position: Value) -> Any:
    """Of the first view, if that asks for parallax. Otherwise zero."""
    view = _view(views, 0)
    direction = mix((view.position - position).unit(), -view.forward, view.pixel.xyz()[1] > 0)
    return direction * view.scope.xyz()[1]


def _view(views: Value, index: Value | int) -> Any:
    """One row of the table, as a `Views` of sockets."""
    row: list[Any] = [column.at(views, index) for column in COLUMNS]
    return Views(*row)
