"""Keeps a mirror's render data in step with the mirror.

A modifier puts copies of the object's materials, with a reflection layered over them, on the flat
faces. The user's own materials, slots and mesh are never written to.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Material, Object

from ...common.blender import bulk, jobs, roles
from ...common.blender.changes import Changes
from ...common.nodes import material_layers, materials, owned, values
from ...common.nodes.graph import Graph
from .. import facing, flat_part
from ..settings import settings_of
from . import probes, ray_tracing

_KIND = material_layers.KIND
# A custom property of the modifier's tree.
_FINISH = "finish"
# A custom property of a layered material: the slot of the material that it was copied from.
_SLOT = "perilune_slot"


def sync(obj: Object) -> list[str]:
    """Call when a mirror is made or its settings change. Returns what the user should be told."""
    if not roles.may_change(obj):
        return []
    if tree := owned.tree_of(obj, _KIND):
        if tree.users == 1:
            values.follow(tree[_FINISH], settings_of(obj))
        _refit_later(obj)
        return []
    _refit(obj)
    started = [scene for scene in obj.users_scene if ray_tracing.start(scene, again=True)]
    return ["Turned on EEVEE's ray tracing, which the reflection needs"] if started else []


def remove(obj: Object) -> None:
    """Call before an object stops being a mirror."""
    owned.remove_modifier(obj, _KIND)
    _remove_applied_materials(obj)
    tidy([mirror for mirror in roles.find("MIRROR") if mirror != obj])
    owned.sweep()


def tidy(mirrors: Sequence[Object]) -> None:
    """Remove the render data of every mirror but these."""
    newer = filter(roles.is_newer, bpy.data.objects)
    living = {obj for obj in (*mirrors, *newer) if obj.users_collection}
    owned.remove_copied_modifiers(_KIND, living)
    probes.tidy(living)
    ray_tracing.follow(living)


def on_edit(obj: Object, depsgraph: Depsgraph, changes: Changes) -> None:
    # Solid shading shows the copies too, so they cannot wait.
    if materials.may_have_changed(obj, changes):
        _follow_materials(obj, depsgraph)
    if obj.session_uid in changes.geometry or changes.types & {"ACTION", "COLLECTION"}:
        _refit_later(obj)


def verify(obj: Object) -> None:
    material_layers.refresh_later(obj, _follow_materials)
    _refit_later(obj)


def _refit_later(obj: Object) -> None:
    jobs.request_for(obj, "Render data", _refit, jobs.Need.RENDER)


def _follow_materials(obj: Object, depsgraph: Depsgraph | None = None) -> None:
    if tree := owned.tree_of(obj, _KIND):
        depsgraph = depsgraph or bpy.context.evaluated_depsgraph_get()
        _keep_layer(obj, depsgraph, list(tree[material_layers.PLANE]))


def _refit(obj: Object) -> None:
    """Find the flat part again, and fit the layer and the probes to it."""
    _remove_applied_materials(obj)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    if owned.tree_of(obj, _KIND) and not bulk.is_evaluated(obj, depsgraph):
        _follow_materials(obj, depsgraph)
        return
    found = flat_part.evaluated_faces(obj, depsgraph)
    plane = [0.0] * 5
    if found:
        facing.keep(obj, obj.data, found.plane[:3])
        tolerance = 2 * found.unevenness + 1e-5 * np.abs(found.corners).max()
        plane = np.append(found.plane, tolerance).tolist()
    _keep_layer(obj, depsgraph, plane)
    probes.fit(obj, found)


def _remove_applied_materials(obj: Object) -> None:
    """Applying the modifier, as Convert to Mesh does, leaves our copies in the user's mesh."""
    mesh: Any = obj.data
    if obj.type != "MESH" or mesh.is_editmode or not mesh.is_editable:
        return
    for index, material in reversed(list(enumerate(mesh.materials))):
        if material and _SLOT in material:
            slots = bulk.array(mesh.polygons, "material_index", dtype=np.intc)
            slots[slots == index] = material[_SLOT]
            bulk.write(mesh.polygons, "material_index", slots)
            mesh.materials.pop(index=index)
            if not mesh.materials:
                mesh.materials.clear()  # popping the last one leaves the object its slot
            owned.sweep_later()


def _keep_layer(obj: Object, depsgraph: Depsgraph, plane: list[float]) -> None:
    """`plane` is the normal, the offset, and how far off it a face may lie."""
    settings = settings_of(obj)
    sources = materials.without_ours(obj, depsgraph, owned.tree_of(obj, _KIND))
    source = plane, settings.face_attribute, materials.states(sources)
    modifier = owned.keep_modifier(obj, _KIND, partial(_layer, obj, plane, sources), source)
    values.follow(modifier.node_group[_FINISH], settings)


def _layer(obj: Object, plane: list[float], sources: list[Material | None], graph: Graph) -> None:
    materials.remember(graph.tree, obj, sources)
    finish = graph.tree[_FINISH] = owned.new_tree("Finish", "ShaderNodeTree", _finish)
    graph.tree[material_layers.PLANE] = plane
    normal, (offset, tolerance) = tuple(plane[:3]), plane[3:]
    mesh = graph.input("Geometry", "Geometry")
    height = graph.math("ABSOLUTE", graph.node("InputPosition").dot(normal) + offset)
    facing = graph.math("ABSOLUTE", graph.node("InputNormal")["True Normal"].dot(normal))
    marked = graph.node("InputNamedAttribute", settings_of(obj).face_attribute, data_type="BOOLEAN")
    reflects = (height < tolerance) * (facing > 0.9) * marked.at_least(1 - marked["Exists"])
    for index, source in enumerate(sources):
        if owned.kind_of(source):
            continue  # left by an applied modifier, so it reflects already
        layered = materials.copy(source, "Mirror")
        layered[_SLOT] = index
        assert layered.node_tree
        shader = Graph(layered.node_tree)
        for socket, own in materials.surfaces(shader):
            shader.feed(socket, shader.group(finish, own))
        chosen = reflects * graph.node("InputMaterialIndex").equals(index)
        mesh = graph.node("SetMaterial", mesh, chosen, layered)
    graph.output("Geometry", "Geometry", mesh)


def _finish(graph: Graph) -> None:
    own = graph.input("Surface", "Shader")
    strength, fresnel = values.setting(graph, "strength"), values.setting(graph, "fresnel")
    geometry = graph.node("NewGeometry")
    normal = geometry["True Normal"]
    cosine = graph.math("ABSOLUTE", normal.dot(geometry["Incoming"]))
    grazing = graph.math("POWER", (1 - cosine).at_least(0), 5)
    share = strength + ((strength * 10).at_most(1) - strength) * fresnel * grazing
    reflection = graph.node(
        "BsdfAnisotropic",
        Color=graph.vector(*(values.setting(graph, "tint", index) for index in range(3))),
        Roughness=values.setting(graph, "roughness"),
        Normal=normal,
    )
    graph.output("Surface", "Shader", graph.node("MixShader", share, own, reflection))
