"""Reads hair curves and point clouds as meshes."""

from typing import Any

import numpy as np

from ..blender import bulk
from ..maths import tubes
from ..maths.arrays import Ints
from ..maths.tubes import Polylines
from .shapes import Shape

# Values of the attribute `curve_type`. The other types are drawn as Catmull-Rom curves.
_POLY, _BEZIER = 1, 2
_MOST_STEPS = 4
# Curves are made smooth only as far as this many points allow.
_MOST_POINTS = 200_000
# Three sides do for a line. A wider tube needs an even number, or it looks off its centre.
_STRAND_SIDES, _STRIP_SIDES = 3, 4
_DEFAULT_HAIR_RADIUS, _DEFAULT_POINT_RADIUS = 0.005, 0.01


def hair(curves: Any, *, has_width: bool) -> Shape:
    """Without width, the tubes are left for the vertex shader to widen to a line."""
    if not len(curves.points):
        return {}
    radii = attribute(curves, "radius", len(curves.points), _DEFAULT_HAIR_RADIUS) * has_width
    lines = polylines(curves, curves.curve_offset_data, radii[:, None])
    submesh = tubes.tubes(lines, _STRIP_SIDES if has_width else _STRAND_SIDES)
    return {0: submesh} if len(submesh.triangles) else {}


def points(cloud: Any) -> Shape:
    if not (count := len(cloud.points)):
        return {}
    radii = attribute(cloud, "radius", count, _DEFAULT_POINT_RADIUS)
    return {0: tubes.balls(attribute(cloud, "position", count, (0.0,) * 3), radii)}


def polylines(curves: Any, offsets: Any, values: Any) -> Polylines:
    """The curves of hair or of a drawing. `values` has a row for each control point."""
    sizes: Ints = np.diff(bulk.array(offsets, "value", 1, np.intc))
    lines = Polylines(attribute(curves, "position", len(values), (0.0,) * 3), values, sizes)
    is_cyclic = attribute(curves, "cyclic", len(sizes), False)
    kinds = attribute(curves, "curve_type", len(sizes), 0)
    handles = tubes.catmull_rom_handles(lines, is_cyclic)
    if (is_bezier := np.repeat(kinds == _BEZIER, sizes)).any():
        for side, name in zip(handles, ("handle_left", "handle_right"), strict=True):
            side[is_bezier] = attribute(curves, name, len(values), (0.0,) * 3)[is_bezier]
    steps = np.where(kinds == _POLY, 1, np.clip(_MOST_POINTS // len(values), 1, _MOST_STEPS))
    return tubes.sampled(lines, handles, is_cyclic, steps)


def attribute(geometry: Any, name: str, count: int, default: Any) -> Any:
    """An attribute with `count` finite values of the default's type, or else the default."""
    width = np.size(default)
    dtype = {"b": np.bool_, "i": np.intc, "f": np.float32}[np.asarray(default).dtype.kind]
    member = {1: "value", 3: "vector", 4: "color"}[width]
    found = geometry.attributes.get(name)
    if found is None or len(found.data) != count or not hasattr(found.data[0], member):
        return np.full((count, *np.shape(default)), default, dtype=dtype)
    return np.nan_to_num(bulk.array(found.data, member, width, dtype), posinf=0, neginf=0)
