"""Turns a ground's largest craters into real relief, through a modifier on the ground.

The set's own modifier reads the ground, so the ground cannot read the set. It reads a table of the
carved craters instead: the vertices of an object that is in no scene.
"""

import zlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Object

from ...common.blender import arguments, bulk, roles
from ...common.maths.arrays import Floats
from ...common.nodes import fields, owned
from ...common.nodes.fields import Attribute, Space
from ...common.nodes.graph import Graph, Value
from ..model import billboard, layers, profile
from ..model.crater_arrays import ALWAYS
from ..storage import carving, store
from ..storage.carving import OFFSET
from . import atlas, billboards

# The modifier's work is the product of these two.
MOST_CARVED, _MOST_FACES = 1000, 600_000
_EDGES_ACROSS_CRATER = 64
_TILE = 192

_APPLIED = "perilune_carving_applied"
# The heights of the two coarsest layers, and of all the others together.
_HEIGHTS = fields.vectors("heights")
# The table's columns. The axes turn an offset in the ground's space into rim radii.
_AXES = [fields.vectors(f"axis_{name}") for name in "uvn"]
_ADDS_TO, _WIPES, _BIRTH = (fields.vectors(name) for name in ("adds_to", "wipes", "birth"))
_COLUMNS = (
    Attribute("position", "FLOAT_VECTOR"),
    *_AXES,
    billboards.TILE,
    _ADDS_TO,
    _WIPES,
    _BIRTH,
)


def copy_to(ground: Object, other: Any) -> None:
    """Carve a temporary copy of the ground's mesh in the same way."""
    modifier = owned.modifier_of(ground, carving.KIND)
    if modifier and modifier.show_viewport:
        other.modifiers.new(modifier.name, "NODES").node_group = modifier.node_group


def keep(ground: Object, sets: Sequence[Object]) -> None:
    """Carve what these sets ask for into their ground, and nothing else."""
    if any(obj.mode == "EDIT" for obj in sets):
        return
    is_asked = any(store.settings_of(obj).carve_above for obj in sets)
    if is_asked and not ground.evaluated_get(bpy.context.evaluated_depsgraph_get()).is_evaluated:
        return  # its matrix, which is all that carving needs, is not known until it is shown
    linear = _without_rotation(store.matrix_of(ground))
    can_carve = roles.may_change(ground) and np.linalg.det(linear) > 0 and not _is_applied(ground)
    rows = [np.empty((0, len(_COLUMNS), 3)), *(_rows(obj, linear, can_carve) for obj in sets)]
    table = np.concatenate(rows).astype(np.float32)
    if len(table):
        source = zlib.crc32(table.tobytes()), linear.tolist()
        owned.keep_modifier(ground, carving.KIND, partial(_build, table, linear), source)
    elif carving.is_carved(ground) and roles.may_change(ground):
        owned.remove_modifier(ground, carving.KIND)
        owned.sweep_later()


def sunk(craters: Value, ground: Value, space: Space) -> Value:
    """The craters that are not carved, moved up or down with the ground that is."""
    graph = craters.graph
    position, offset = graph.node("InputPosition"), OFFSET.read(graph)
    uncarved = fields.moved(ground, position - offset)
    shift = space.to_world(fields.nearest_value(uncarved, offset, space.to_local(position)))
    return fields.moved(craters, position + shift, billboards.RELIEF.read(graph) > 0)


def _is_applied(ground: Object) -> bool:
    """Whether the user has applied the modifier. The relief is then the mesh's own shape."""
    mesh: Any = ground.data
    if OFFSET.name in mesh.attributes and mesh.is_editable:
        mesh.attributes[OFFSET.name].name = _APPLIED
        mesh.update()
    return _APPLIED in mesh.attributes


def _without_rotation(matrix: Floats) -> Floats:
    """A matrix that stretches as this one does, and stays the same while the ground turns."""
    _, scales, axes = np.linalg.svd(np.nan_to_num(matrix[:3, :3]))
    return np.round(axes.T * scales @ axes, 4 - int(np.log10(scales[0] or 1))) + 0.0


def _rows(obj: Object, linear: Floats, can_carve: bool) -> Floats:
    settings, nothing = store.settings_of(obj), np.empty((0, len(_COLUMNS), 3))
    if not settings.carve_above or settings.normal_map or settings.mask or not can_carve:
        return nothing
    craters = store.read(obj)
    diameters = craters.diameters * store.ground_scale(obj)
    if np.count_nonzero(diameters >= settings.carve_above) > MOST_CARVED:
        too_small = np.partition(diameters, -MOST_CARVED - 1)[-MOST_CARVED - 1]
        arguments.assign(settings, {"carve_above": float(too_small) * 1.00001})
    craters = craters[diameters >= settings.carve_above]
    if not len(craters):
        return nothing
    matrix = np.eye(4)
    matrix[:3, :3] = linear
    _, frames, diameters = billboard.to_world(
        matrix, craters.positions, craters.colours, craters.diameters
    )
    radii, wear = diameters / 2, craters.colours[:, 3].clip(0, 1)
    size = diameters / settings.complex_above
    rows, columns = profile.tiles_of(craters.ids, wear, size)
    heights = radii * profile.relief_of(wear, size) * settings.depth
    layer = layers.layer_of(craters.diameters)
    slots = layer.max() - np.arange(3)
    adds_to = np.maximum(layer, slots[-1])[:, None] == slots
    wipes = np.maximum(layers.coarsest_wiped(craters.diameters), slots[-1])[:, None] >= slots
    axes = (linear.T @ frames / radii[:, None, None]).transpose(2, 0, 1)
    tiles = np.column_stack((columns, rows, profile.REACH[rows]))
    births = np.repeat(craters.births[:, None], 3, axis=1)
    parts = craters.positions, *axes, tiles, adds_to * heights[:, None], wipes, births
    return np.stack(parts, axis=1)


def _table_object(table: Floats) -> Object:
    mesh: Any = bpy.data.meshes.new(".Perilune Carve")
    mesh.vertices.add(len(table))
    for column, numbers in zip(_COLUMNS, table.transpose(1, 0, 2), strict=True):
        attribute = mesh.attributes.get(column.name)
        attribute = attribute or mesh.attributes.new(column.name, column.kind, "POINT")
        bulk.write(attribute.data, "vector", numbers)
    obj = bpy.data.objects.new(mesh.name, mesh)
    owned.claim(mesh, carving.KIND)
    owned.claim(obj, carving.KIND)
    return obj


def _height_image() -> Image:
    image = owned.find(bpy.data.images, carving.KIND)
    if not image:
        pixels = np.ones((profile.ROWS * _TILE, profile.COLUMNS * _TILE, 4), dtype=np.float32)
        pixels[..., :3] = profile.atlas(_TILE).height[..., None] * (1, 0, 0)
        image = atlas.packed_image(".Perilune Heights", pixels, is_float=True)
        owned.claim(image, carving.KIND)
    return image


def _build(table: Floats, linear: Floats, graph: Graph) -> None:
    mesh = graph.input("Geometry", "Geometry")
    craters = graph.node("ObjectInfo", _table_object(table))["Geometry"]
    has_births = (table[:, -1] > ALWAYS).any()
    frame = graph.node("InputSceneTime")["Frame"] if has_births else -ALWAYS
    smallest = 2 / np.linalg.norm(table[:, 1:3], axis=2).max()
    columns = np.pad(linear, (0, 1)) + np.diag((0, 0, 0, 1))
    matrix = graph.node("CombineMatrix", *columns.T.ravel().tolist())
    image = _height_image()
    tree = owned.shared_tree("Relief Carving", partial(_build_carving, image))
    carved = graph.group(tree, mesh, craters, matrix, float(smallest), frame)
    graph.output("Geometry", "Geometry", carved)


def _build_carving(image: Image, graph: Graph) -> None:
    mesh, craters = graph.input("Ground", "Geometry"), graph.input("Craters", "Geometry")
    space, smallest = Space(graph.input("Matrix", "Matrix")), graph.input("Smallest", "Float")
    frame, position = graph.input("Frame", "Float"), graph.node("InputPosition")
    faces = graph.node("AttributeDomainSize", mesh)["Face Count"]
    area = fields.statistic(mesh, graph.node("InputMeshFaceArea"), "Mean", "FACE")
    wanted = graph.math("SQRT", area) * _EDGES_ACROSS_CRATER / smallest
    level = graph.math("CEIL", graph.math("LOGARITHM", wanted, 2))
    level = level.at_most(graph.math("FLOOR", graph.math("LOGARITHM", _MOST_FACES / faces, 4)))
    mesh, shading = fields.captured(mesh, "CORNER", graph.node("InputNormal"))
    mesh = _HEIGHTS.write(graph.node("SubdivideMesh", mesh, level.at_least(0)), 0.0)

    def strike(index: Value, mesh: Value) -> Value:
        centre, *axes, tile, adds_to, wipes, birth = (c.at(craters, index) for c in _COLUMNS)
        offset = graph.vector(*((position - centre).dot(axis) for axis in axes))
        at = billboards.place_in_tile(offset * (1.0, 1.0, 0.0), offset)
        height = atlas.look_up(image, atlas.place_in_atlas(at, tile), "Cubic").xyz()[0]
        heights = _HEIGHTS.read(graph) * (1 - wipes * atlas.wipe(at)) + adds_to * height
        reach = tile.xyz()[2] * (1 - (birth.xyz()[0] > frame))
        return _HEIGHTS.write(mesh, heights, offset.length() < reach)

    mesh = fields.repeat(graph.node("AttributeDomainSize", craters), mesh, strike)
    upwards = space.to_local(space.normal_to_world(shading))
    mesh = OFFSET.write(mesh, upwards * _HEIGHTS.read(graph).dot((1.0, 1.0, 1.0)))

    # The ground keeps its own shading, flat or smooth, and gains the turn of the relief.
    true_normal = fields.on("POINT", graph.node("InputNormal")["True Normal"])
    mesh, before = fields.captured(mesh, "POINT", true_normal)
    mesh = fields.moved(mesh, position + OFFSET.read(graph))
    mesh = graph.node("SetShadeSmooth", graph.node("RemoveAttribute", mesh, Name=_HEIGHTS.name))
    normal = (shading + true_normal - before).unit()
    graph.output(
        "Ground",
        "Geometry",
        graph.node("SetMeshNormal", mesh, normal, mode="FREE", domain="CORNER"),
    )
