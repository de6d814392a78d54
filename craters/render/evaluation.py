"""Nodes that add up what a set's craters do to each point: height, slope, colour and shadow."""

from typing import Any

import numpy as np

from ...common.maths.generic import clamp, mix, smoothstep
from ...common.nodes import fields, groups
from ...common.nodes.graph import Value
from ..model import detail, formulas, profile
from ..storage import diced
from . import lookup
from .atlas import colour_sampler, detail_sampler, sampler
from .decoding import (
    IS_RAISED,
    LAYER,
    NORMAL,
    RADIUS,
    RELIEF,
    SHADES,
    SHOWN,
    SLANT,
    SOIL_AMOUNT,
    TILE,
    WIPED_LAYER,
    U,
    V,
)
from .lookup import CRATER, FOOTPRINT, POINT

# Read from each point, along with its footprint.
GROUND_NORMAL = fields.vectors("ground_normal")
# Added to at each point: the gradient of the height along the ground; and the height that moves
# the ground, the logarithm of the albedo, and that of the sunlight that clears the rims.
SLOPE, SUMS = fields.vectors("slope"), fields.vectors("sums")
SOIL, SOIL_COVER = fields.Attribute(diced.SOIL, "FLOAT_VECTOR"), fields.Attribute(diced.SOIL_COVER)

_RUBBLE = fields.vectors("rubble")
_KEPT, _IS_TOTAL = fields.numbers("kept"), fields.numbers("is_total", "BOOLEAN")
_LEFT = fields.vectors("left")
# Points are taken in batches of at most this many candidate pairs, which bounds the memory.
_PAIRS_AT_A_TIME = 16_000_000
# The atlas is read this much finer than the vertices lie apart. Interpolating them blurs too.
_SHARPNESS = 0.45
# The same for the detail map, whose waves would alias sooner.
DETAIL_SHARPNESS = 0.62
# In rim radii from the crest: where to look for the skyline. A worn crest lies outside the rim.
_SKYLINE_STEPS = (0.02, -0.14, -0.4)


@groups.shared(*["Geometry"] * 5, "Image", "Image", "Vector", "Float", "Float", "Vector", "Vector")
def add_craters(
    points: Value,
    craters: Value,
    grids: Value,
    buckets: Value,
    entries: Value,
    atlas: Value,
    details: Value,
    extent: Value,
    texels: Value,
    colouring: Value,
    soil: Value,
    sun: Value,
    *,
    is_custom: bool,
    has_soil: bool,
) -> Any:
    """`points` is a mesh or a point cloud. `colouring` is Rays, or Stain for one's own images."""
    graph = points.graph
    index, position = graph.node("InputIndex"), graph.node("InputPosition")
    total = fields.size(points) + fields.size(points, component="MESH")
    batch = graph.node(
        "FloatToInt", _PAIRS_AT_A_TIME / lookup.most_pairs(grids, buckets).at_least(1)
    )

    def add_batch(turn: Value, done: Value) -> list[Value]:
        first = turn * batch
        count, point = (total - first).at_most(batch), index + first
        some = graph.node("Points", count, fields.at(points, position, point))
        some = POINT.write(fields.without(some, "radius"), point)
        rows = lookup.pairs(
            FOOTPRINT.write(some, FOOTPRINT.at(points, point)), grids, buckets, entries
        )
        maps = atlas, details, extent, texels, colouring, soil
        rows = _shares(rows, points, craters, *maps, sun, is_custom=is_custom, has_soil=has_soil)
        return [fields.set_aside(done, _totals(some, rows, has_soil=has_soil))]

    (done,) = fields.repeat(np.ceil(total / batch), add_batch, graph.node("JoinGeometry"))
    done = graph.node("RealizeInstances", done)
    added = points
    for sum_ in _summed(has_soil):
        added = sum_.write(added, sum_.read(graph) + sum_.at(done, index))
    return fields.switch(fields.size(craters) > 0, added, points)


def _summed(has_soil: bool) -> list[fields.Attribute]:
    return [SLOPE, SUMS, *(SOIL, SOIL_COVER) * has_soil]


@groups.shared("Geometry", "Geometry")
def _totals(points: Value, rows: Value, *, has_soil: bool) -> Any:
    graph = points.graph
    both = fields.joined(_IS_TOTAL.write(points, True), rows)
    sums = {
        each: fields.accumulated(each.read(graph), POINT.read(graph))["Total"]
        for each in _summed(has_soil)
    }
    index = graph.node("InputIndex")
    return fields.stored(points, {each: fields.at(both, sums[each], index) for each in sums})


@groups.shared(*["Geometry"] * 3, "Image", "Image", "Vector", "Float", "Float", "Vector", "Vector")
def _shares(
    rows: Value,
    points: Value,
    craters: Value,
    atlas: Value,
    details: Value,
    extent: Value,
    texels: Value,
    colouring: Value,
    soil: Value,
    sun: Value,
    *,
    is_custom: bool,
    has_soil: bool,
) -> Any:
    """What each crater adds to its point, after younger ones have wiped out their part of it."""
    graph = rows.graph
    crater, point, position = CRATER.read(graph), POINT.read(graph), graph.node("InputPosition")
    columns = (each.at(craters, crater) for each in (U, V, NORMAL, RADIUS, TILE, RELIEF, SHOWN))
    own = formulas.Crater(fields.at(craters, position, crater), *columns)
    if not is_custom:
        own = own._replace(slant=SLANT.at(craters, crater))
    maps = formulas.Maps(sampler(atlas), texels, colouring, extent if is_custom else None)
    ground_normal, footprint = GROUND_NORMAL.at(points, point), FOOTPRINT.at(points, point)
    rubble = None
    if not is_custom:
        fineness = footprint * DETAIL_SHARPNESS / own.radius
        at = formulas.place_in_tile(own, position)
        rubble = _rubble(details, at, own.tile, own.relief, fineness)
        rows = _RUBBLE.write(rows, rubble, fineness * detail.RUBBLE_TEXELS < detail.GONE)
        rubble = _RUBBLE.read(graph)
    share = formulas.share_of(own, maps, position, ground_normal, footprint * _SHARPNESS, rubble)
    sums = graph.vector(share.height * IS_RAISED.at(craters, crater), share.albedo)
    # One vector holds both what a crater leaves of older ones, along the normal, and the gradient
    # of that, across it. Both are logarithms, so that they add up over the younger craters.
    left = ground_normal * np.log((1 - share.wipe).at_least(formulas.LEAST_LEFT))
    if not is_custom:
        gradient = formulas.wipe_gradient(own, position) * footprint
        left = left + gradient - ground_normal * gradient.dot(ground_normal)
    rows, left, sums, slope, wipe, shown, at, level, height = fields.captured(
        rows, "POINT", left, sums, share.slope, *share[3:]
    )
    left = _left_by_younger(rows, craters, wipe > 0, left)
    rows = _KEPT.write(rows, np.exp(left.dot(ground_normal)))
    cut = (left - ground_normal * left.dot(ground_normal)) / footprint
    kept = _KEPT.read(graph)
    rows = fields.stored(rows, {SLOPE: (slope + cut * sums.xyz()[0]) * kept, SUMS: sums * kept})
    if has_soil:
        sample = (colour_sampler if is_custom else detail_sampler)(details)
        colour, cover = formulas.soil_of(own, maps, sample, position, footprint * _SHARPNESS)
        amount = SOIL_AMOUNT.at(craters, crater) * shown * kept
        rows, colour, cover = fields.captured(rows, "POINT", colour * amount, cover * amount)
        rows = fields.stored(rows, {SOIL: colour * soil, SOIL_COVER: cover})
    if is_custom:
        return rows
    # The sun stands higher over a larger crater's sunlit wall, and lower over its other one.
    beneath = fields.accumulated(SLOPE.read(graph), point)["Trailing"] + SLOPE.at(points, point)
    shaded = _with_shadows(
        rows,
        craters,
        atlas,
        at,
        level,
        height,
        footprint / own.radius,
        shown,
        ground_normal,
        beneath,
        sun,
    )
    has_shadows = fields.statistic(craters, SHADES.read(graph), "Max") > 0.5
    return fields.switch(has_shadows * (sun.length() > 0), shaded, rows)


@groups.shared("Image", "Vector", "Vector", "Float", "Float")
def _rubble(details: Value, at: Value, tile: Value, relief: Value, footprint: Value) -> Any:
    return detail.rubble(detail_sampler(details), at, tile, relief, footprint)


@groups.shared("Geometry", "Geometry", "Bool", "Vector")
def _left_by_younger(rows: Value, craters: Value, is_wiper: Value, left: Value) -> Any:
    """A field of the rows: the sum of `left` over the craters that wipe each at its point."""
    graph = rows.graph
    crater, point, index = CRATER.read(graph), POINT.read(graph), graph.node("InputIndex")
    one = graph.node("FloatToInt", is_wiper)
    among_point = fields.accumulated(one, point)
    first = fields.accumulated(one)["Trailing"] - among_point["Trailing"]
    wipers, left, other, other_layer = fields.captured(
        fields.only(rows, is_wiper, "POINT"), "POINT", left, crater, WIPED_LAYER.at(craters, crater)
    )
    # The loop runs on points of its own, which carry nothing else.
    loop, first, count, own, layer = fields.captured(
        graph.node("Points", fields.size(rows)),
        "POINT",
        *(fields.at(rows, each, index) for each in (first, among_point["Total"], crater)),
        LAYER.at(craters, CRATER.at(rows, index)),
    )

    def add(turn: Value, loop: Value) -> list[Value]:
        more, number, wiped = (
            fields.at(wipers, it, first + turn) for it in (left, other, other_layer)
        )
        is_due = graph.node("Compare", count, turn, data_type="INT", operation="GREATER_THAN")
        more = more * formulas.wipes(number, wiped, own, layer)
        return [_LEFT.write(loop, _LEFT.read(graph) + more, is_due)]

    (loop,) = fields.repeat(fields.statistic(loop, count, "Max"), add, _LEFT.write(loop, 0.0))
    return _LEFT.at(loop, index)


@groups.shared("Geometry", "Geometry", "Image", "Vector", *["Float"] * 4, *["Vector"] * 3)
def _with_shadows(
    rows: Value,
    craters: Value,
    atlas: Value,
    at: Value,
    level: Value,
    height: Value,
    footprint: Value,
    shown: Value,
    ground_normal: Value,
    beneath: Value,
    sun: Value,
) -> Any:
    """The shadows of rims and peaks, as billboard.frag casts them."""
    graph = rows.graph
    crater = CRATER.read(graph)
    u, v, normal, tile, relief = (each.at(craters, crater) for each in (U, V, NORMAL, TILE, RELIEF))
    rise = sun.dot(ground_normal)
    level_sun = formulas.turned(sun - ground_normal * rise, ground_normal, normal)
    level_sun = graph.vector(level_sun.dot(u), level_sun.dot(v))
    elevation = (rise - beneath.dot(sun)) / level_sun.length().at_least(1e-6)
    rows, along, elevation = fields.captured(rows, "POINT", level_sun.unit(), elevation)

    to_middle, beyond_rim = -at.dot(along), at.dot(at) - 1
    chord, is_outside = to_middle * to_middle - beyond_rim, beyond_rim > 0
    to_rim = to_middle - np.sqrt(chord) * np.sign(beyond_rim)
    is_low = elevation < relief * mix(0.9, 0.35, is_outside)
    may_be_shaded = (chord > 0) * (to_rim > 0) * is_low * SHADES.at(craters, crater)
    runs = [to_rim + step for step in _SKYLINE_STEPS]
    has_peak = (tile.xyz()[1] > profile.COMPLEX_ROW - 0.5) * (1 - is_outside)
    runs[-1] = mix(runs[-1], to_middle, has_peak)
    skyline: Any = -1.0
    for run in runs:
        run = run.at_least(footprint + 0.03)
        crest = _height_at(atlas, at + along * run, tile, np.rint(level))
        skyline = ((crest - height) / run).at_least(skyline)
    blur = footprint * relief * 0.3 + 0.012
    light = mix(1, smoothstep(-blur, blur, elevation - skyline * relief), shown)
    shadow = np.log(clamp(light, formulas.DARKEST, 1)) * _KEPT.read(graph)
    return SUMS.write(rows, SUMS.read(graph) + graph.vector(0, 0, shadow), may_be_shaded)


@groups.shared("Image", "Vector", "Vector", "Float")
def _height_at(atlas: Value, at: Value, tile: Value, level: Value) -> Any:
    place = formulas.place_in_atlas(at, tile, formulas.BUILT_IN_TILES)
    return formulas.texel_at(sampler(atlas), place, level).alpha
