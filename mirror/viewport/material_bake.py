"""Bakes what a mirror's materials do to its reflection, over a rectangle of its plane.

Cycles evaluates the user's nodes on a copy of the mesh, which gets a flat projection as an extra
UV map. So any texture and any mapping count, and the mesh needs no UVs of its own.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import partial
from io import StringIO
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ...common.blender import bulk
from ...common.maths.arrays import Floats
from ...common.maths.screen_bounds import Rectangle
from ...common.nodes import shader_trees
from ...common.nodes.channels import METALS, Channels, Shader
from ...common.nodes.graph import Graph, Value
from ...common.nodes.shader_trees import SEE_THROUGH
from . import material_source
from .material_source import MaterialSource
from .mirror_mesh import MirrorMesh

_UV_MAP = "Perilune Mirror"
_MARGIN = 2
# Enough to land on some face, for a pass that is the same everywhere.
_PLAIN_SIZE = 48


def bake(
    obj: Object, depsgraph: Depsgraph, source: MaterialSource, window: Rectangle, size: int
) -> Floats:
    """The two maps of surface.glsl side by side, (size, 2 × size, 4)."""
    axes = source.mesh.world_axes(np.array(obj.evaluated_get(depsgraph).matrix_world))
    with ExitStack() as cleanup:
        # Blender prints a line about each bake.
        cleanup.enter_context(redirect_stdout(StringIO()))
        mesh = cleanup.enter_context(_projected(obj, depsgraph, source, window))
        head_on = source.materials
        grazing = [cleanup.enter_context(_seen_edge_on(each)) for each in head_on]

        def run(materials: Sequence[Any], shown: Callable[[Shader], Any], varies: bool) -> Floats:
            channels = Channels(mesh, _UV_MAP, obj, materials, size if varies else _PLAIN_SIZE)
            pixels = np.nan_to_num(channels.bake(shown, _MARGIN)[..., :3]).clip(0, 1)
            return pixels if varies else pixels.max(axis=(0, 1))

        maps = np.zeros((size, 2, size, 4), dtype=np.float32)
        reflectance, finish = maps[:, 0], maps[:, 1]
        if source.is_own_finish:
            gloss = partial(_gloss, has_fresnel=source.has_fresnel)
            reflectance[..., :3] = run(head_on, _reflectance, source.reflectance_varies)
            baked = run(grazing, gloss, source.gloss_varies)
            reflectance[..., 3], finish[..., 2:] = baked[..., 0], baked[..., 1:]
        if source.is_bumped or not source.is_own_finish:
            shown = partial(_normal, axes=axes, is_own_finish=source.is_own_finish)
            materials = grazing if source.is_own_finish else head_on
            baked = run(materials, shown, source.is_bumped or source.alpha_varies)
            weight = finish[..., 3:] = baked[..., 2:]
            finish[..., :2] = (2 * baked[..., :2] - weight) * source.is_bumped
    return maps.reshape(size, 2 * size, 4)


@contextmanager
def _projected(
    obj: Object, depsgraph: Depsgraph, source: MaterialSource, window: Rectangle
) -> Iterator[Any]:
    """A copy of the mesh, with a UV map whose unit square is a window on its reflecting faces."""
    mesh: Any = bpy.data.meshes.new_from_object(obj.evaluated_get(depsgraph))
    try:
        flat: MirrorMesh = source.mesh
        # Generated coordinates are those of the mesh before its modifiers.
        original: Any = obj.data
        mesh.use_auto_texspace = False
        mesh.texspace_location = original.texspace_location
        mesh.texspace_size = original.texspace_size
        mesh.materials.clear()
        slots = np.searchsorted(source.slots, flat.slots).clip(0, len(source.slots) - 1)
        bulk.write(mesh.polygons, "material_index", slots)

        points = bulk.positions(mesh)[bulk.array(mesh.loops, "vertex_index", dtype=np.intc)]
        low, high = np.reshape(window, (2, 2))
        uvs = (points @ flat.axes[:2].T - low) / (high - low)
        corner_counts = bulk.array(mesh.polygons, "loop_total", dtype=np.intc)
        uvs[~np.repeat(flat.faces, corner_counts)] = -1
        if not mesh.uv_layers:
            mesh.uv_layers.new(do_init=False)  # or the material's own textures would read ours
        bulk.write(mesh.attributes.new(_UV_MAP, "FLOAT2", "CORNER").data, "vector", uvs)
        yield mesh
    finally:
        bpy.data.meshes.remove(mesh)


@contextmanager
def _seen_edge_on(material: Any) -> Iterator[Any]:
    """A bake looks straight down. In this copy, Fresnel nodes give what they do at the horizon."""
    with shader_trees.scratch_copy(material) as copy:
        for node in material_source.fresnel_nodes(copy):
            graph = Graph(node.id_data)
            for target in [link.to_socket for output in node.outputs for link in output.links]:
                graph.feed(target, graph.math("ADD", 1.0, 0.0))
        yield copy


def _reflectance(shader: Shader) -> Any:
    """The colour of the reflection, seen head-on."""
    graph, kind = shader.graph, shader.node.type
    if kind in METALS:
        return shader.colour()
    if kind == "BSDF_GLASS":
        return _dielectric(shader, "IOR")
    if kind != "BSDF_PRINCIPLED":
        return 0.0, 0.0, 0.0
    tint = graph.vector_math("ADD", shader.input("Specular Tint"), 0.0)
    base = _mix(tint * _specular(shader), shader.colour(), _factor(shader, "Metallic"))
    coat = _factor(shader, "Coat Weight") * _dielectric(shader, "Coat IOR")
    return _mix(base, 1.0, coat) * _alpha(shader)


def _gloss(shader: Shader, has_fresnel: bool) -> Any:
    """The share of metal, the weighted roughness, and that weight: the reflectance edge-on."""
    # A Glossy shader behind a Fresnel node is a coat, and hides little of what is under it.
    metal = _factor(shader, "Metallic", float(shader.node.type in METALS and not has_fresnel))
    roughness = _with_coat(shader, _factor(shader, "Roughness"), _factor(shader, "Coat Roughness"))
    weight = _weight(shader)
    return shader.graph.vector(metal * _alpha(shader), roughness * weight, weight)


def _normal(shader: Shader, axes: Floats, is_own_finish: bool) -> Any:
    """The normal along the plane's two axes, from 0 to 1 and weighted, and that weight."""
    graph = shader.graph
    unbumped = graph.node("NewGeometry")["Normal" if is_own_finish else "True Normal"]
    base, coat = (
        (socket and graph.source_of(socket)) or unbumped
        for socket in (shader_trees.input_of(shader.node, it) for it in ("Normal", "Coat Normal"))
    )
    normal = graph.vector_math(
        "NORMALIZE", _with_coat(shader, base, coat) if is_own_finish else base
    )
    x, y, z = (normal.dot(tuple(axis)) for axis in axes.tolist())
    half = graph.math("SIGN", z) * 0.5
    weight = _weight(shader) if is_own_finish else _alpha(shader)
    return graph.vector(x * half + 0.5, y * half + 0.5, 1.0) * weight


def _weight(shader: Shader) -> Value:
    if shader.node.type != "BSDF_PRINCIPLED":
        return _alpha(shader) * float(shader.node.type in {"BSDF_GLASS", *METALS})
    # Even the faintest highlight is whole at the horizon, but none stays none.
    weight = (_specular(shader) * 50).at_most(1).at_least(_factor(shader, "Metallic"))
    return weight.at_least(_factor(shader, "Coat Weight")) * _alpha(shader)


def _with_coat(shader: Shader, base: Value, coat: Value) -> Value:
    """One lobe is drawn. A coat's takes the place of a dielectric's, but a metal's outshines it."""
    share = _factor(shader, "Coat Weight") * (1 - _factor(shader, "Metallic"))
    return base + (coat - base) * share


def _alpha(shader: Shader) -> Value:
    return _factor(shader, "Alpha", float(shader.node.type not in SEE_THROUGH))


def _specular(shader: Shader) -> Value:
    return _dielectric(shader, "IOR") * shader.input("Specular IOR Level") * 2


def _dielectric(shader: Shader, name: str) -> Value:
    index = shader.graph.math("MAXIMUM", shader.input(name), 1e-5)
    amplitude = (index - 1) / (index + 1)
    return amplitude * amplitude


def _factor(shader: Shader, name: str, default: float = 0.0) -> Value:
    return shader.graph.math("MAXIMUM", shader.input(name, default=default), 0.0).at_most(1)


def _mix(one: Value, other: Any, share: Value) -> Value:
    return one + one.graph.vector_math("SUBTRACT", other, one) * share
