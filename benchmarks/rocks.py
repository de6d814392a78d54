"""Placing and rendering rocks, beside a plain scatter in Geometry Nodes."""

from collections.abc import Iterator
from functools import partial

import bpy
import numpy as np

import harness
from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.nodes.graph import Graph
from harness import Row, seconds, sized
from support import pictures, rendering, scenes

_WIDTH = 1000
_PEER = "as many from Distribute Points on Faces"


def _site(*, relief: bool) -> api.CraterSet:
    scenes.reset()
    ground = rendering.hills(_WIDTH, sized(200, 8), height=0.002)
    rendering.matte(ground)
    settings = {"max_rocks": sized(200_000, 200), "viewport_faces": sized(500_000, 1000)}
    craters = api.scatter(ground, count=sized(10_000, 20), relief=relief, **settings)
    eye = craters.surface([(0, 0, 0)])[0] + (0, 0, 1.7)
    scenes.camera(eye, np.add(eye, (0, 10, -2)), lens=32)
    scenes.sun((-1, -0.3, 0.3))
    api.update()
    return craters


def _with_rocks(craters: api.CraterSet, cover: float) -> None:
    craters.settings.rocks = cover
    api.update()


def _plain_scatter(ground: bpy.types.Object, count: int) -> None:
    """One shape of one size, spread evenly over the bare ground."""
    graph = Graph(bpy.data.node_groups.new("Scatter", "GeometryNodeTree"))
    mesh = graph.input("Geometry", "Geometry")
    points = graph.node("DistributePointsOnFaces", mesh, Density=count / _WIDTH**2)
    ball = graph.node("MeshIcoSphere", 0.28, 2)
    graph.output("Geometry", "Geometry", graph.node("InstanceOnPoints", points, Instance=ball))
    scenes.link("Scatter", ground.data).modifiers.new("Scatter", "NODES").node_group = graph.tree
    bpy.context.view_layer.update()


def placing() -> Iterator[Row]:
    for relief in (False, True):
        craters = _site(relief=relief)
        count = craters.settings.max_rocks
        _with_rocks(craters, 0.04)
        ours = seconds(partial(_with_rocks, craters, 0.05), 3, partial(_with_rocks, craters, 0.04))
        if relief:
            yield Row("checking them", seconds(api.update))
        peer = seconds(partial(_plain_scatter, craters.ground, count), 1)
        yield Row(f"placing {count:,} rocks{', on relief' * relief}", ours, _PEER, peer)


def cycles_frame() -> Iterator[Row]:
    craters, size = _site(relief=False), (sized(960, 32), sized(540, 18))
    render = partial(pictures.render, "CYCLES", size, sized(16, 1))
    rendering.resolution(*size)
    _with_rocks(craters, 0.05)
    ours, count = seconds(render, 1), craters.settings.max_rocks
    _with_rocks(craters, 0)
    yield Row(f"Cycles at eye level, {count:,} rocks", ours, "no rocks", seconds(render, 1))
    _plain_scatter(craters.ground, count)
    yield Row("the same", ours, _PEER, seconds(render, 1))


harness.main(placing, cycles_frame)
