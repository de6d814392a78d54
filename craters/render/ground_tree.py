"""The tree of a ground's modifier. It reads the tables, and hands them to `surface_nodes`."""

import itertools
from typing import Any, NamedTuple

from ...common.blender import dependencies
from ...common.nodes import fields, groups
from ...common.nodes.fields import Attribute
from ...common.nodes.graph import Graph, Value
from ..model.regolith import Regolith
from ..storage import diced
from . import decoding, material_copies, riding, surface_nodes, tables, timeline
from .atlas import Atlas
from .displacement import OFFSET
from .surface_nodes import GroundSockets, SetSockets

KIND = diced.KIND
# A custom property of the tree, which changes whenever the craters or their settings do.
SHAPE = "shape"
# The names of tables, and of the one node that reads the frame.
SETTINGS, POSES, VIEWS, PATH, CLOCK = "Settings", "Poses", "Views", "Path", "Clock"
# The columns of POSES: the rows of the ground's stretch; its handedness; and the sun's direction.
STRETCH = [fields.vectors(f"stretch_{axis}") for axis in "xyz"]
HANDEDNESS, SUN = fields.numbers("handedness"), fields.vectors("sun")
# And whether the engine is EEVEE, whose shadow maps lose the shadows of small and shallow rims.
SHADES_RELIEF = fields.numbers("shades_relief")
_MATERIAL = "Material"
_BARE_POSITION = Attribute(diced.BARE_POSITION, "FLOAT_VECTOR")
_BARE_CHECKSUM = Attribute(diced.BARE_CHECKSUM, "INT")
# Where a face is about a pixel, this is as crisp as shading each sample by itself.
_SHARPENING = 0.6


class Plan(NamedTuple):
    """All that the tree is built from."""

    atlases: tuple[Atlas, ...]
    # The name, type and domain of each attribute that varies across a face.
    carried: tuple[tuple[str, str, str], ...]
    render_faces: int
    viewport_faces: int
    # Whether the viewport shows what a render would, and not only the relief.
    previews_render: bool
    is_deformed: bool
    copies: material_copies.Changes
    # The numbers of the sets that have soil, and of the one that gives the ground its regolith.
    soiled: tuple[int, ...] = ()
    rough: int | None = None
    # How many copies of materials the tree assigns.
    material_count: int = 0


def craters_table(number: int) -> str:
    return f"Craters {number}"


def sign(tree: Any, *, is_shown: bool) -> None:
    """Tell whatever depends on the ground's shape when that changes."""
    tree[SHAPE] = tables.checksum(tables.stamps(tree, skipped=(POSES, VIEWS, PATH)))
    shown = tables.stamps(tree, skipped=(POSES, VIEWS)) if is_shown else None
    tree[dependencies.SIGNATURE] = tables.checksum(shown)


def material_sockets(tree: Any) -> list[Any]:
    """The inputs that take the copy of each of the ground's materials, if it needs copies."""
    names = (f"{_MATERIAL} {number}" for number in itertools.count())
    return [
        node.inputs["Material"] for node in itertools.takewhile(bool, map(tree.nodes.get, names))
    ]


def reset(tree: Any) -> None:
    """Make a copy of another ground's tree as `build` leaves it."""
    tables.detach(tree)
    for socket in material_sockets(tree):
        socket.default_value = None
    tree.nodes[CLOCK].mute = True


def build(plan: Plan, graph: Graph) -> None:
    """The tree holds nothing of one ground until it is given its tables and materials."""
    parts = graph.node("SeparateComponents", graph.input("Geometry", "Geometry"))
    bare, frame = parts["Mesh"], graph.node("InputSceneTime", name=CLOCK)["Frame"]
    settings, pose, views = (
        timeline.rows_of(tables.node(graph, name), frame) for name in (SETTINGS, POSES, VIEWS)
    )
    is_rough = graph.node("IsViewport") * float(not plan.previews_render)
    rows = [(*row.at(pose, 0), 0) for row in STRETCH]
    matrix = graph.node("CombineMatrix", *(each for row in rows for each in row))
    sun = SUN.at(pose, 0) * (1 - is_rough)
    sockets = GroundSockets(
        fields.switch(is_rough, tables.node(graph, PATH), views),
        matrix,
        HANDEDNESS.at(pose, 0),
        sun,
        graph.choose(is_rough, plan.viewport_faces, plan.render_faces),
        (1 - is_rough) * _SHARPENING,
        SHADES_RELIEF.at(pose, 0),
    )
    sets = [
        _set(number, plan, settings, bare, frame, sockets) for number in range(len(plan.atlases))
    ]
    carried = [(Attribute(name, kind), domain) for name, kind, domain in plan.carried]
    # Blender goes over each ground's own nodes whenever an object comes or goes, so they are few.
    mesh = groups.enclosed(surface_nodes.cratered, bare, sockets, sets, carried)
    others = _risen(
        fields.joined(*(parts[name] for name in ("Curve", "Point Cloud", "Instances"))), mesh
    )

    in_viewport = _BARE_CHECKSUM.write(mesh, _checksum(bare))
    if plan.is_deformed:
        position = fields.at(bare, graph.node("InputPosition"), graph.node("InputIndex"))
        in_viewport = _BARE_POSITION.write(in_viewport, position)
    mesh = fields.switch(graph.node("IsViewport"), in_viewport, mesh)
    # Without this, Cycles takes faces that change from frame to frame for motion.
    velocity = Attribute("velocity", "FLOAT_VECTOR")
    final = velocity.write(mesh, velocity.read(graph))
    if plan.copies.texture_space:
        corner, size = plan.copies.texture_space
        unmoved = graph.node("InputPosition") - OFFSET.read(graph)
        if plan.is_deformed:
            unmoved = fields.switch(
                riding.REST.read(graph)["Exists"], riding.REST.read(graph), unmoved
            )
        final = material_copies.GENERATED.write(final, (unmoved - corner) / size)
    if plan.copies.is_lunar:
        towards_sun = fields.Space(matrix).to_local(SUN.at(pose, 0))
        final = material_copies.SUN.write(final, towards_sun)
    if plan.material_count:
        final = _with_materials(final, plan.material_count)
    mesh = fields.switch(is_rough, mesh, final)
    amounts = [each.regolith.amount for each in sets if each.regolith]
    has_effect: Any = (
        sum((*(fields.size(each.points) for each in sets), *amounts, float(plan.copies.is_lunar)))
        > 0
    )
    whole = fields.joined(mesh, others, parts["Volume"], parts["Grease Pencil"])
    untouched = graph.source_of(parts.socket.node.inputs[0])
    graph.tree.nodes[CLOCK].mute = True
    graph.output("Geometry", "Geometry", fields.switch(has_effect, whole, untouched))


def _set(
    number: int, plan: Plan, settings: Value, bare: Value, frame: Value, ground: GroundSockets
) -> SetSockets:
    graph, atlas = bare.graph, plan.atlases[number]
    shaping, raising, showing = (
        column(number).at(settings, 0)
        for column in (timeline.shaping, timeline.raising, timeline.showing)
    )
    in_render, in_viewport, bound_vertices = showing
    least = fields.switch(graph.node("IsViewport"), in_viewport, in_render)
    vertices = riding.ridden(tables.node(graph, craters_table(number)), bare, bound_vertices)
    regolith = None
    if number == plan.rough:
        amount, seed, metre = timeline.REGOLITH.at(settings, 0)
        periods = timeline.PERIODS.at(settings, 0) * fields.Space(ground.matrix).mean_scale()
        regolith = Regolith(amount * (least < 1e-30), periods, seed, metre)
    return SetSockets(
        decoding.born(vertices, ground.matrix, frame, least),
        atlas.extent is not None,
        number in plan.soiled,
        atlas.image,
        atlas.details,
        (*(atlas.extent or (1.0, 1.0)), 0.0),
        float(atlas.texels),
        shaping,
        raising,
        timeline.surfacing(number).at(settings, 0),
        shaping.xyz()[2],
        timeline.soil_colour(number).at(settings, 0),
        ground.sun * raising.xyz()[2],
        regolith,
    )


@groups.shared("Geometry", "Geometry")
def _risen(others: Value, mesh: Value) -> Any:
    """What earlier modifiers have scattered on the ground, moved along with it."""
    graph = mesh.graph
    position, offset = graph.node("InputPosition"), OFFSET.read(graph)
    lift = fields.nearest_value(fields.moved(mesh, position - offset), offset, position)
    count = graph.node("AttributeDomainSize", others, component="INSTANCES")
    count = count + fields.size(others) + fields.size(others, component="CURVE")
    is_raised = fields.statistic(mesh, offset.length(), "Max") > 0
    risen = fields.switch(is_raised, graph.node("SetPosition", others, Offset=lift), others)
    return fields.switch(count > 0, risen, others)


@groups.shared("Geometry")
def _checksum(mesh: Value) -> Any:
    graph = mesh.graph
    number = graph.node("InputIndex")
    for field in ("InputPosition", "InputNormal"):
        number = graph.node("HashValue", graph.node(field), number, data_type="VECTOR")
    total = graph.node("AccumulateField", number, data_type="INT", domain="CORNER")["Total"]
    return fields.at(mesh, total, 0, "CORNER")


def _with_materials(mesh: Value, count: int) -> Value:
    graph = mesh.graph
    if count == 1:
        return graph.node("SetMaterial", mesh, name=f"{_MATERIAL} 0")
    mesh, index = fields.captured(mesh, "FACE", graph.node("InputMaterialIndex").at_most(count - 1))
    for number in range(count):
        mesh = graph.node("SetMaterial", mesh, index.equals(number), name=f"{_MATERIAL} {number}")
    return mesh
