"""A table of the sets' settings on each frame, and the nodes that pick the rows of a frame."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from ...common.blender import current, curves
from ...common.maths.arrays import Floats
from ...common.nodes import fields, groups
from ...common.nodes.graph import Value
from ..storage import look, relief, store
from .tables import FRAME, Columns

# Stands for infinity, which a node would turn into NaN.
NEVER = 1e30

# The ground's regolith: its amount, seed and metre; and its periods, less the ground's scale.
REGOLITH, PERIODS = fields.vectors("regolith"), fields.vectors("regolith_periods")

_MOST_SAMPLES = 10_000


def shaping(number: int) -> fields.Attribute:
    """Depth, Peaks Above, and Rays or Stain."""
    return fields.vectors(f"shaping_{number}")


def raising(number: int) -> fields.Attribute:
    """The least raised and the least applied diameter, and whether rims cast shadows."""
    return fields.vectors(f"raising_{number}")


def showing(number: int) -> fields.Attribute:
    """The least diameter in renders and in the viewport, and what `riding.ridden` takes."""
    return fields.vectors(f"showing_{number}")


def surfacing(number: int) -> fields.Attribute:
    """Small Depth, and the amount of soil."""
    return fields.vectors(f"surfacing_{number}")


def soil_colour(number: int) -> fields.Attribute:
    return fields.vectors(f"soil_colour_{number}")


def columns(sets: Sequence[Object], bound_vertices: int) -> Columns:
    """One row if no setting is keyed. A driver cannot read settings once Perilune is absent."""
    keyed = [_curves(obj) for obj in sets]
    frames = _frames([curve for found in keyed for curve in found.values()])
    table: dict[str, Floats] = {FRAME.name: frames}
    for number, (obj, found) in enumerate(zip(sets, keyed, strict=True)):
        settings = store.settings_of(obj)
        depth, complex_above, colour = (
            _values(found.get(name), frames, getattr(settings, name))
            for name in ("depth", "complex_above", _colouring(obj))
        )
        raised = relief.raised_above(obj)
        in_render: float | Floats = relief.least_shown(obj, in_render=True)
        if "hide_render" in found:
            in_render = np.where(_values(found["hide_render"], frames, 0) > 0.5, NEVER, 0)
        in_viewport = relief.least_shown(obj, in_render=False)
        in_viewport = in_viewport if settings.render_in_viewport else max(in_viewport, raised)
        shadows = _values(found.get("shadows"), frames, settings.shadows)
        soil, tint = look.soil_of(obj)
        rows: dict[Any, tuple[Any, ...]] = {
            surfacing: (settings.small_depth, soil, 0),
            soil_colour: tint,
            shaping: (depth.clip(0), complex_above.clip(1e-6), colour),
            raising: (raised, relief.applied_above(obj), shadows),
            showing: (in_render, in_viewport, bound_vertices),
        }
        for attribute, values in rows.items():
            column = np.column_stack(np.broadcast_arrays(frames, *values)[1:])
            table[attribute(number).name] = column.clip(max=NEVER)
    if (rough := relief.regolith_set(sets)) and (own := look.regolith_of(rough)):
        periods = np.array(own.periods) / (store.ground_scale(rough) or 1)
        table[REGOLITH.name] = np.tile((own.amount, own.seed, own.metre), (len(frames), 1))
        table[PERIODS.name] = np.tile([float(f"{it:.5g}") for it in periods], (len(frames), 1))
    return table


def regolith_number(sets: Sequence[Object]) -> int | None:
    rough = relief.regolith_set(sets)
    return sets.index(rough) if rough else None


def is_toned(sets: Sequence[Object]) -> bool:
    """Whether any set may change the ground's colour."""
    names = {obj: _colouring(obj) for obj in sets}
    return bool(relief.regolith_set(sets)) or any(
        getattr(store.settings_of(it), name) or name in _curves(it) for it, name in names.items()
    )


def previews_render(sets: Sequence[Object]) -> bool:
    """Whether the viewport is to show the ground as a render dices it."""
    return any(store.settings_of(obj).render_in_viewport for obj in sets)


def changes_shape(sets: Sequence[Object]) -> bool:
    """Whether the relief differs between frames."""
    raised = [obj for obj in sets if relief.raised_above(obj) < np.inf]
    return any(
        store.has_births(it) or _curves(it).keys() & {"depth", "complex_above"} for it in raised
    )


@groups.shared("Geometry", "Float")
def rows_of(table: Value, frame: Value) -> Any:
    """Those whose frame is the nearest to this one."""
    gap = np.abs(FRAME.read(table.graph) - frame)
    return fields.only(table, 1 - (gap > fields.statistic(table, gap, "Min")), "POINT")


def _colouring(obj: Object) -> str:
    return "stain" if relief.has_custom_textures(obj) else "rays"


def _curves(obj: Object) -> dict[str, Any]:
    names = "depth", "complex_above", "rays", "stain", "shadows"
    paths = {store.settings_of(obj).path_from_id(name): name for name in names}
    paths["hide_render"] = "hide_render"
    return {
        paths[curve.data_path]: curve
        for curve in curves.of_action(obj)
        if curve.data_path in paths and not curve.mute
    }


def _frames(keyed: Sequence[Any]) -> Floats:
    ends, scene = [end for curve in keyed for end in curve.range()], current.scene()
    if any(curve.modifiers or curve.extrapolation != "CONSTANT" for curve in keyed):
        ends += scene.frame_start, scene.frame_end
    first, last = math.floor(min(ends, default=0)), math.ceil(max(ends, default=0))
    return np.linspace(first, last, min(last - first + 1, _MOST_SAMPLES))


def _values(curve: Any, frames: Floats, unkeyed: float) -> Floats:
    if curve is None:
        return np.full(len(frames), float(unkeyed))
    return np.array([curve.evaluate(frame) for frame in frames.tolist()])
