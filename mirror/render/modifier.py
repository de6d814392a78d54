"""The modifier that gives a mirror copies of its materials, with a reflection layered over them.

The user's own materials, slots and mesh are never written to.
"""

from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Material, NodeTree, Object

from ...common.blender import bulk
from ...common.nodes import fields, groups, material_layers, materials, owned, values
from ...common.nodes.graph import Graph, Value
from ..settings import settings_of
from . import finish, preview
from .fit import Fit

KIND = material_layers.KIND
# Custom properties of the modifier's tree.
_FINISH, _BORDERS = "finish", "borders"
# A custom property of a layered material: the slot of the material that it was copied from.
_SLOT = "perilune_slot"
# The name of the node that finds the flat faces, and how many numbers it takes.
_SEARCH, _SEARCH_SIZE = "Flat Faces", 8


def finish_of(obj: Object) -> NodeTree | None:
    """The group that follows the settings, unless a duplicate of the object still shares it."""
    tree = owned.tree_of(obj, KIND)
    return tree.get(_FINISH) if tree and tree.users == 1 else None


def refit(obj: Object, depsgraph: Depsgraph | None, fit: Fit | None) -> None:
    """Bring it up to date, for this flat part."""
    search, borders = (fit.search, fit.borders.round(5).ravel().tolist()) if fit else ([], [])
    _keep(obj, depsgraph, search, borders)


def refresh(obj: Object, depsgraph: Depsgraph | None = None) -> None:
    """Bring the materials up to date, if there is a modifier."""
    if tree := owned.tree_of(obj, KIND):
        depsgraph = depsgraph or bpy.context.evaluated_depsgraph_get()
        _keep(obj, depsgraph, list(tree[material_layers.PLANE]), list(tree.get(_BORDERS, ())))


def remove(obj: Object) -> None:
    if owned.modifier_of(obj, KIND):
        owned.remove_modifier(obj, KIND)
        owned.sweep_later()


def remove_applied(obj: Object) -> None:
    """Applying the modifier, as Convert to Mesh does, leaves our copies in the user's mesh."""
    mesh: Any = obj.data
    if obj.type != "MESH" or mesh.is_editmode or not mesh.is_editable:
        return
    for index, material in reversed(list(enumerate(mesh.materials))):
        if not material or _SLOT not in material:
            continue
        owned.sweep_later()
        if materials.is_in_place(material):
            mesh.materials[index] = materials.source_of(material)
            continue
        slots = bulk.array(mesh.polygons, "material_index", dtype=np.intc)
        slots[slots == index] = material[_SLOT]
        bulk.write(mesh.polygons, "material_index", slots)
        mesh.materials.pop(index=index)
        if not mesh.materials:
            mesh.materials.clear()  # popping the last one leaves the object its slot
    if finish.PLAIN in mesh.attributes:
        mesh.attributes.remove(mesh.attributes[finish.PLAIN])


def _keep(
    obj: Object, depsgraph: Depsgraph | None, search: list[float], borders: list[float]
) -> None:
    settings, old = settings_of(obj), owned.tree_of(obj, KIND)
    sources = materials.without_ours(obj, depsgraph, old)
    look, is_in_place = (finish.fades(obj), borders), _can_replace(obj, sources)
    source = look, is_in_place, settings.face_attribute, materials.states(sources)
    build = partial(_layer, obj, sources, look, is_in_place)
    modifier = owned.keep_modifier(obj, KIND, build, source)
    if not old:
        modifier.show_viewport = preview.is_on()
    tree = modifier.node_group
    search = [*search, *[0.0] * _SEARCH_SIZE][:_SEARCH_SIZE]
    # The numbers change as bones move the mesh, which is no reason to compile shaders again.
    if list(tree.get(material_layers.PLANE, ())) != search:
        tree[material_layers.PLANE] = search
        for socket, number in zip(tree.nodes[_SEARCH].inputs[2:], search, strict=True):
            socket.default_value = number
    values.copy(tree[_FINISH], settings)


def _can_replace(obj: Object, sources: list[Material | None]) -> bool:
    """Whether the copies can take the user's slots, by which a bake finds its target images.

    A slot that is linked to the object overrules the mesh's, and craters count on added slots.
    """
    kinds = {owned.kind_of(getattr(it, "node_group", None)) for it in obj.modifiers}
    is_on_mesh = all(slot.link == "DATA" for slot in obj.material_slots)
    return any(sources) and is_on_mesh and kinds <= {None, KIND}


def _layer(
    obj: Object, sources: list[Material | None], look: finish.Source, in_place: bool, graph: Graph
) -> None:
    materials.remember(graph.tree, obj, sources)
    group = finish_of(obj)
    if not (group and owned.is_made_from(group, look)):
        group = finish.new_group(look)
    graph.tree[_FINISH], graph.tree[_BORDERS] = group, look[1]
    mesh = graph.input("Geometry", "Geometry")
    marked = graph.node("InputNamedAttribute", settings_of(obj).face_attribute, data_type="BOOLEAN")
    reflects = _is_reflecting(mesh, marked.at_least(1 - marked["Exists"]))
    reflects.socket.node.name = _SEARCH
    if in_place:
        mesh = fields.Attribute(finish.PLAIN).write(mesh, 1 - reflects, domain="FACE")
    for index, source in enumerate(sources):
        # What an applied modifier has left reflects already.
        if owned.kind_of(source) or (in_place and source in sources[:index]):
            continue
        layered = finish.layered(source, group)
        layered[_SLOT] = index
        if in_place:
            materials.put_in_place(layered, source)
            mesh = graph.node("ReplaceMaterial", mesh, source, layered)
        else:
            chosen = reflects * graph.node("InputMaterialIndex").equals(index)
            mesh = graph.node("SetMaterial", mesh, chosen, layered)
    graph.output("Geometry", "Geometry", mesh)


@groups.shared("Geometry", *["Float"] * (1 + _SEARCH_SIZE))
def _is_reflecting(
    mesh: Value,
    marked: Value,
    x: Value,
    y: Value,
    z: Value,
    offset: Value,
    tolerance: Value,
    share: Value,
    anchor: Value,
    slope: Value,
) -> Value:
    """The marked faces in a plane, or, once most of their `share` has left it, in the anchor's.

    The anchor is a face, given as a share of the way through all corners. It may be tilted against
    the rest by `slope`.
    """
    graph = mesh.graph
    position, own = graph.node("InputPosition"), graph.node("InputNormal")["True Normal"]

    def lies_in(normal: Value, height: Value, slack: Value) -> Value:
        is_near = graph.math("ABSOLUTE", height) < slack
        return is_near * (graph.math("ABSOLUTE", own.dot(normal)) > 0.9) * marked

    def total_area(weight: Any) -> Value:
        area = graph.node("InputMeshFaceArea") * weight
        return fields.at(
            mesh, graph.node("AccumulateField", area, domain="FACE")["Total"], 0, "FACE"
        )

    normal = graph.vector(x, y, z)
    at_rest = lies_in(normal, position.dot(normal) + offset, tolerance)
    # A slab's underside may come to lie where its top was.
    has_moved = total_area(at_rest * (own.dot(normal) > 0)) < total_area(share / 2)
    corners = graph.node("AttributeDomainSize", mesh)["Face Corner Count"]
    face = fields.at(mesh, graph.node("FaceOfCorner"), np.floor(anchor * corners), "CORNER")
    centre, normal = (fields.at(mesh, it, face, "FACE") for it in (position, own))
    slack = tolerance + slope * (position - centre).length() + 1e-5 * centre.length()
    return fields.switch(
        has_moved, lies_in(normal, (position - centre).dot(normal), slack), at_rest
    )
