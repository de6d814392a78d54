"""Nodes that lay a grid over the ground for each crater, the younger a hair above the older."""

import math

from ...common.nodes import fields
from ...common.nodes.fields import Space
from ...common.nodes.graph import Graph, Value
from . import billboards
from .atlas import Maps
from .billboards import Crater

# Of each vertex of a patch: the index of its crater, and the point of the ground that it lies over.
CRATER, FOOT = fields.numbers("crater", "INT"), fields.vectors("foot")
# The ground's shading normal there, and how far above the ground the highest patch could be.
GROUND_NORMAL, CEILING = fields.vectors("ground_normal"), fields.numbers("ceiling")
# Of the ground: its normal, with how sharply it bends in alpha.
_SURFACE = fields.numbers("surface", "FLOAT_COLOR")

# About this many cells go to the large craters, and as many again to the small ones.
_CELLS = 1_000_000
_MOST_CELLS_OF_SMALL = 5.6
_CELLS_ACROSS_BENT_GROUND, _CELLS_ACROSS_FLAT_GROUND = 256, 96
# Grids come in sizes that grow by √2, from 1 to 512 cells across.
_GRID_SIZES = 19
# Patches do not bend round an edge that is sharper than this, in radians.
_SHARPEST_BEND = 1.2
# How far a cell may dip into the ground, for each unit of its length and radian of bend.
_DIP = 0.2
# The youngest lies this many times as high as the oldest.
_STACK = 12.0


def build_ground(graph: Graph) -> None:
    """The ground's triangles in the world's axes."""
    mesh, space = graph.input("Ground", "Geometry"), Space(graph.input("Matrix", "Matrix"))
    normal = space.normal_to_world(graph.node("InputNormal"))
    mesh, normal = fields.captured(mesh, "CORNER", normal)
    mesh = fields.moved(fields.triangulated(mesh), space.to_world(graph.node("InputPosition")))
    angle = graph.node("InputMeshEdgeAngle")
    bend = fields.on("POINT", fields.on("EDGE", angle * (angle < _SHARPEST_BEND)))
    surface = graph.node("CombineColor", *normal.xyz(), bend)
    graph.output("Ground", "Geometry", _SURFACE.write(mesh, surface, domain="CORNER"))


def build_patches(graph: Graph, maps: Maps) -> None:
    craters, ground = graph.input("Craters", "Geometry"), graph.input("Ground", "Geometry")
    space = Space(graph.input("Matrix", "Matrix"))
    count = graph.node("AttributeDomainSize", craters)
    width = billboards.RADIUS.read(graph) * billboards.TILE.read(graph).xyz()[2] * 2
    area = fields.statistic(ground, graph.node("InputMeshFaceArea"), "Sum", "FACE")
    faces = graph.node("AttributeDomainSize", ground)["Face Count"]
    size, edge = graph.math("SQRT", area), graph.math("SQRT", area * 2 / faces)
    affordable = graph.math("SQRT", fields.statistic(craters, width * width, "Sum") / _CELLS)
    is_bent = fields.statistic(ground, _bend(graph), "Max") > 1e-4
    cell = size / graph.choose(is_bent, _CELLS_ACROSS_BENT_GROUND, _CELLS_ACROSS_FLAT_GROUND)
    cell = graph.choose(is_bent, cell.at_most(edge / 2), cell).at_least(affordable)
    least = (graph.math("SQRT", _CELLS / count) - 1).at_least(1).at_most(_MOST_CELLS_OF_SMALL)
    across = (width / cell).at_least(least)
    cell = cell.at_most(fields.statistic(craters, width / across, "Max"))

    mesh = _grids(craters, count, across, maps)
    crater = Crater(craters, CRATER.read(graph))
    mesh, bend = _draped(mesh, crater, ground, space, maps)

    # Enough for single precision to keep the patches apart, and little beside the smallest crater.
    smallest = fields.statistic(craters, billboards.RADIUS.read(graph), "Min")
    rounding = size * 2e-6 + space.distance_from_origin() * 1e-6
    clearance = (smallest * 0.005).at_most(cell * 0.02).at_least(rounding)
    clearance = clearance + bend * cell * graph.math("SQRT", (cell / edge).at_least(1)) * _DIP
    mesh, dip = _without_bridges(mesh, ground, crater.radius)
    mesh = CEILING.write(mesh, clearance * _STACK + dip.at_least(0))
    order = fields.at(craters, _order(graph, count), CRATER.read(graph))
    lift = clearance * (1 + order * (_STACK - 1)) + dip
    lift = lift.at_least(clearance * 0.5)
    mesh = fields.moved(mesh, FOOT.read(graph) + GROUND_NORMAL.read(graph) * lift)
    graph.output("Patches", "Geometry", mesh)


def _grids(craters: Value, count: Value, across: Value, maps: Maps) -> Value:
    """A grid that spans −1..1 for each crater."""
    graph = craters.graph

    def add_grid(turn: Value, grids: Value) -> Value:
        cells = graph.math("ROUND", graph.math("POWER", math.sqrt(2), turn))
        grid = graph.node("MeshGrid", 2, 2, cells + 1, cells + 1)
        if not maps.is_own:
            # The corners are empty, and each layer costs Cycles one of its transparent bounces.
            grid = fields.only(grid, graph.node("InputPosition").length() < 1 + 0.5 / cells, "FACE")
        grid = graph.node("GeometryToInstance", grid)
        joined = graph.node("JoinGeometry", grid)
        graph.feed(joined.socket.node.inputs[0], grids)
        return joined

    sizes = graph.math("CEIL", graph.math("LOGARITHM", across, math.sqrt(2)) - 0.01)
    sizes = sizes.at_most(_GRID_SIZES - 1)
    grids = fields.repeat(fields.statistic(craters, sizes, "Max") + 1, None, add_grid)
    index = graph.node("InputIndex")
    points = CRATER.write(graph.node("Points", count), index)
    placed = graph.node(
        "InstanceOnPoints",
        points,
        Instance=grids,
        Pick_Instance=True,
        Instance_Index=fields.at(craters, sizes, index),
    )
    return graph.node("RealizeInstances", placed)


def _draped(
    mesh: Value, crater: Crater, ground: Value, space: Space, maps: Maps
) -> tuple[Value, Value]:
    """The grids on the ground, and how sharply that bends at each vertex."""
    graph = mesh.graph
    position, reach = graph.node("InputPosition"), crater[billboards.TILE].xyz()[2]
    x, y, _ = (position * ((*maps.extent, 0.0) if maps.is_own else reach) * crater.radius).xyz()
    # Under a mirroring matrix, the faces must be wound the other way to face outwards.
    handedness = graph.math("SIGN", space.determinant())
    level = crater.centre + crater.u * (x * handedness) + crater.v * y
    rise = crater.radius * reach
    ray = graph.node(
        "Raycast",
        ground,
        _SURFACE.read(graph),
        data_type="FLOAT_COLOR",
        Source_Position=level + crater.normal * rise,
        Ray_Direction=crater.normal * -1,
        Ray_Length=rise * 2,
    )
    hits = ray["Is Hit"] * (ray["Hit Normal"].dot(crater.normal) * handedness > 0)
    mesh, misses, foot, surface = fields.captured(
        mesh, "POINT", hits < 0.5, graph.choose(hits, ray["Hit Position"], level), ray["Attribute"]
    )
    # A face that hangs over the ground's edge is drawn back onto it. One that is past it goes.
    mesh = fields.only(mesh, fields.on("POINT", misses) < 0.99, "FACE")
    mesh = _SURFACE.write(fields.moved(mesh, foot), surface)
    nearest_surface = fields.nearest_value(ground, _SURFACE.read(graph), position)
    mesh = _SURFACE.write(mesh, nearest_surface, misses)
    mesh = fields.moved(mesh, fields.nearest_value(ground, position, position), misses)
    mesh = GROUND_NORMAL.write(FOOT.write(mesh, position), _SURFACE.read(graph).unit())
    return mesh, _bend(graph)


def _bend(graph: Graph) -> Value:
    return graph.node("SeparateColor", _SURFACE.read(graph))["Alpha"]


def _without_bridges(mesh: Value, ground: Value, radius: Value) -> tuple[Value, Value]:
    """The faces that do not span a gap, and how far they dip into the ground around each vertex."""
    graph = mesh.graph
    position = graph.node("InputPosition")
    to_ground = fields.nearest_value(ground, position, position) - position
    mesh, to_ground = fields.captured(mesh, "FACE", to_ground)
    cell = graph.math("SQRT", graph.node("InputMeshFaceArea")).at_most(radius * 2)
    mesh = fields.only(mesh, to_ground.length() < cell * 0.3, "FACE")
    return mesh, to_ground.dot(GROUND_NORMAL.read(graph))


def _order(graph: Graph, count: Value) -> Value:
    """From 0 to 1 by age, with the widest gaps where one patch cutting into another would show.

    That is around the large craters, and between the last few, which may be stacked by hand.
    """
    index = graph.node("InputIndex")
    weight = graph.math("POWER", billboards.RADIUS.read(graph), 2.5)
    older = graph.node("AccumulateField", weight)
    by_size = (older - weight / 2) / older["Total"]
    recent = 1 - graph.math("LOGARITHM", count - index, count + 1)
    return by_size * 0.7 + index / count * 0.15 + recent * 0.15
