"""Reads Grease Pencil as meshes: a tube for each stroke, and a thin plate for each fill."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from mathutils.geometry import tessellate_polygon

from ..blender import bulk, versions
from ..maths import merging, tubes
from ..maths.arrays import Bools, Floats, Ints, unit
from ..maths.merging import Submesh
from . import curves, paints
from .paints import Paint, Style
from .shapes import Shape

_SIDES = 6
# A shape's slots are steps of opacity, because a paint has one alpha.
_OPAQUE = 16
_DEFAULT_RADIUS = 0.01
_BLACK = (0.0, 0.0, 0.0, 1.0)
# How much thicker each fill is than the one before, as a share of the object's size.
# That shows it in front from either side, as Blender's order of drawing does.
_STEP = 5e-5


def paint(slot: int) -> Paint:
    # The eye looks through both sides of a tube or a plate.
    return Paint((1.0, 1.0, 1.0, 1 - (1 - slot / _OPAQUE) ** 0.5), style=Style.UNLIT)


def read(obj: Any, shading: Any) -> Shape:
    """An evaluated object's drawings on the current frame."""
    parts: defaultdict[int, list[tuple[Submesh, Floats]]] = defaultdict(list)
    step = _STEP * float(np.ptp(np.array(obj.bound_box), axis=0).max())
    palette, fills_before = _palette(obj, shading), 0
    for layer in filter(_is_shown, obj.data.layers):
        frame = layer.current_frame()
        if frame and frame.drawing and len(frame.drawing.curve_offsets) > 1:
            drawing = _Drawing(frame.drawing, layer, palette, shading.color_type == "VERTEX")
            fills = list(drawing.fills(fills_before, step))
            fills_before += len(fills)
            for slot, submesh in (*fills, *drawing.strokes()):
                parts[slot].append((submesh, _matrix(obj, layer)[None]))
    return {
        slot: merging.merge([part for part, _ in found], [at for _, at in found], np.zeros(3))
        for slot, found in parts.items()
        if slot
    }


class _Drawing:
    def __init__(self, drawing: Any, layer: Any, palette: Floats, shows_attribute: bool) -> None:
        sizes = np.diff(bulk.array(drawing.curve_offsets, "value", 1, np.intc))
        count, point_count = len(sizes), int(sizes.sum())
        materials = curves.attribute(drawing, "material_index", count, 0).clip(0, len(palette) - 1)
        line, self._fill_colours = palette[materials].transpose(1, 0, 2)
        colours = np.repeat(line, sizes, axis=0)
        if shows_attribute:
            for own, name in ((colours, "vertex_color"), (self._fill_colours, "fill_color")):
                painted = curves.attribute(drawing, name, len(own), (0.0,) * 4)
                own[:, :3] += (painted[:, :3] - own[:, :3]) * painted[:, 3:]
        radii = curves.attribute(drawing, "radius", point_count, _DEFAULT_RADIUS)
        values = np.column_stack((radii, colours[:, :3]))
        self._lines = curves.polylines(drawing, drawing.curve_offsets, values)

        opacity = curves.attribute(drawing, "opacity", point_count, 1.0).clip(0, 1)
        opacity = np.add.reduceat(opacity, np.cumsum(sizes) - sizes) / sizes
        opacity *= ~curves.attribute(drawing, "hide_stroke", count, False)
        self._stroke_slots = _slots(line[:, 3] * opacity * layer.opacity)
        opacity = curves.attribute(drawing, "fill_opacity", count, 1.0)
        self._fill_slots = _slots(self._fill_colours[:, 3] * opacity * layer.opacity)
        # Curves with one number bound one fill, which may have holes. 0 is no fill.
        self._fill_numbers = np.arange(1, count + 1)
        if versions.STROKES_CHOOSE_THEIR_FILL:
            self._fill_numbers = curves.attribute(drawing, "fill_id", count, 0)

    def strokes(self) -> Iterator[tuple[int, Submesh]]:
        for slot in set(self._stroke_slots.tolist()) - {0}:
            chosen: Bools = self._stroke_slots == slot
            yield slot, tubes.tubes(tubes.with_round_ends(self._lines.only(chosen)), _SIDES)

    def fills(self, before: int, step: float) -> Iterator[tuple[int, Submesh]]:
        is_filled = (self._fill_numbers != 0) & (self._fill_slots > 0) & (self._lines.sizes > 2)
        members = defaultdict(list)
        for curve in np.flatnonzero(is_filled).tolist():
            members[self._fill_numbers[curve]].append(curve)
        outlines = np.split(self._lines.points, self._lines.starts[1:])
        for order, (first, *others) in enumerate(members.values(), start=before + 1):
            bounds = [outlines[curve] for curve in (first, *others)]
            if plate := _plate(bounds, self._fill_colours[first, :3], order * step):
                yield int(self._fill_slots[first]), plate


def _plate(outlines: list[Floats], colour: Floats, half_thickness: float) -> Submesh | None:
    triangles = np.array(tessellate_polygon([each.tolist() for each in outlines]), dtype=np.intc)
    if not len(triangles):
        return None
    points = np.concatenate(outlines)
    a, b, c = points[triangles].transpose(1, 0, 2)
    lift = unit(np.cross(b - a, c - a).sum(axis=0)) * half_thickness
    return Submesh(
        np.concatenate((points + lift, points - lift)),
        np.concatenate((triangles, triangles[:, ::-1] + len(points))),
        colours=np.tile(colour, (2 * len(points), 1)),
    )


def _slots(opacities: Floats) -> Ints:
    return np.rint(opacities.clip(0, 1) * _OPAQUE).astype(np.intc)


def _palette(obj: Any, shading: Any) -> Floats:
    """The colours of each material's strokes and fills, (slots, 2, 4). Hidden ones are clear."""
    styles = [slot.material and slot.material.grease_pencil for slot in obj.material_slots]
    palette = np.array([_colours(style) for style in styles or [None]], dtype=np.float32)
    if shading.color_type in ("SINGLE", "OBJECT", "RANDOM"):
        palette[..., :3] = paints.object_paint(obj, shading).colour[:3]
    elif shading.color_type == "VERTEX":
        palette[..., :3] = 1
    return palette


def _colours(style: Any) -> Floats:
    if style is None:
        return np.array((_BLACK, (0, 0, 0, 0)))
    colours = np.array((style.color[:], style.fill_color[:]))
    colours[:, 3] *= not style.hide
    if not versions.STROKES_CHOOSE_THEIR_FILL:
        colours[:, 3] *= style.show_stroke, style.show_fill
    return colours


def _is_shown(layer: Any) -> bool:
    return layer is None or (not layer.hide and _is_shown(layer.parent_group))


def _matrix(obj: Any, layer: Any) -> Floats:
    """From a layer to its object."""
    matrix = layer.matrix_local
    if parent := layer.parent:
        held_by = parent.matrix_world
        if bone := parent.pose and parent.pose.bones.get(layer.parent_bone):
            held_by = held_by @ bone.matrix
        matrix = obj.matrix_world.inverted_safe() @ held_by @ layer.matrix_parent_inverse @ matrix
    return np.array(matrix)
