"""The shader nodes that lay a reflection over a copy of a material."""

from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, NodeTree, Object

from ...common.blender import curves
from ...common.nodes import materials, owned, shader_trees, values
from ...common.nodes.graph import Graph, Value
from ..settings import settings_of
from . import surface

# Fade needs the Raycast node, to find how high a reflected object is.
CAN_FADE = hasattr(bpy.types, "ShaderNodeRaycast")
# A face attribute, which is 1 where a face has the copy but does not reflect.
PLAIN = "perilune_plain"

# Whether it fades, and the numbers of `ReflectingFaces.borders` in a row.
Source = tuple[bool, list[float]]


def fades(mirror: Object) -> bool:
    settings = settings_of(mirror)
    is_animated = curves.is_animated(mirror, "perilune_mirror.fade_distance")
    return CAN_FADE and not settings.use_material and (settings.fade_distance > 0 or is_animated)


def new_group(source: Source) -> NodeTree:
    """The group that all of a mirror's materials share, and that follows its settings."""
    return owned.new_tree("Finish", "ShaderNodeTree", partial(_group, *source), source)


def layered(source: Material | None, group: NodeTree) -> Material:
    """A copy with an output for each engine. Exporters read the first, which stays as it was."""
    made: Any = materials.copy(source, "Mirror")
    graph = Graph(made.node_tree)
    active, active_output = graph.tree.nodes.active, graph.tree.get_output_node("ALL")
    outputs = {engine: graph.tree.get_output_node(engine) for engine in ("CYCLES", "EEVEE")}
    is_clear, is_bumpy = surface.may_be_clear(made), surface.is_bumpy(made)
    surfaces = {
        output: _over(graph, output, group, is_clear=is_clear, is_bumpy=is_bumpy)
        for output in dict.fromkeys(outputs.values())
        if output
    }
    for node in graph.tree.nodes:
        if node.type == "OUTPUT_MATERIAL":
            node.target = "ALL"
    for engine, output in outputs.items():
        if output:
            others = (graph.source_of(socket) for socket in output.inputs[1:])
            graph.node("OutputMaterial", surfaces[output], *others, target=engine)
    if first := active_output or outputs["CYCLES"]:
        first.is_active_output = True
    graph.tree.nodes.active = active
    return made


def _over(graph: Graph, output: Any, group: NodeTree, *, is_clear: bool, is_bumpy: bool) -> Value:
    socket = output.inputs["Surface"]
    is_displaced = bool(shader_trees.link_into(output.inputs["Displacement"]))
    if not (is_clear or is_bumpy or is_displaced):
        share = graph.group(group, graph.node("NewGeometry")["True Normal"])
        return graph.node("MixShader", share, graph.source_of(socket), share["Reflection"])
    alpha, normal = surface.Reader(is_displaced=is_displaced).read(socket)
    share = graph.group(group, normal.unit())
    reflection = share["Reflection"]
    if is_clear:
        reflection = graph.node("MixShader", alpha, graph.node("BsdfTransparent"), reflection)
    return graph.node("MixShader", share, graph.source_of(socket), reflection)


def _group(has_fade: bool, borders: list[float], graph: Graph) -> None:
    normal, geometry = graph.input("Normal", "Vector"), graph.node("NewGeometry")
    strength, fresnel = values.setting(graph, "strength"), values.setting(graph, "fresnel")
    roughness = values.setting(graph, "roughness")
    cosine = graph.math("ABSOLUTE", geometry["True Normal"].dot(geometry["Incoming"]))
    grazing = graph.math("POWER", (1 - cosine).at_least(0), 5)
    share = strength + ((strength * 10).at_most(1) - strength) * fresnel * grazing
    share *= 1 - graph.node("Attribute", attribute_name=PLAIN)["Vector"].xyz()[0]
    share *= 1 - _is_baking(graph, geometry)
    for *across, offset in np.reshape(borders, (-1, 4)).tolist():
        share *= graph.smoothstep(0, 1, graph.node("TexCoord")["Object"].dot((*across,)) + offset)
    if has_fade:
        share *= _unfaded(graph, geometry, normal, roughness)
    tint = graph.vector(*(values.setting(graph, "tint", index) for index in range(3)))
    reflection = graph.node("BsdfAnisotropic", Color=tint, Roughness=roughness, Normal=normal)
    graph.output("Share", "Float", share)
    graph.output("Reflection", "Shader", reflection)


def _is_baking(graph: Graph, geometry: Value) -> Value:
    """Blender tells no script of a bake, but Cycles bakes with camera rays of length exactly 1."""
    path, depth = graph.node("LightPath"), graph.node("CameraData")["View Z Depth"]
    is_unit = path["Is Camera Ray"] * (path["Ray Length"] >= 1) * (1 - (path["Ray Length"] > 1))
    # So does an orthographic camera whose near clipping plane is just that far away.
    spaces = {"vector_type": "VECTOR", "convert_from": "WORLD", "convert_to": "CAMERA"}
    along = graph.node("VectorTransform", geometry["Incoming"], **spaces).xyz()[2]
    is_camera = (graph.math("ABSOLUTE", along) > 0.9999) * (depth > 1) * (depth < 1.101)
    return is_unit * (1 - is_camera)


def _unfaded(graph: Graph, geometry: Value, normal: Value, roughness: Value) -> Value:
    """What is left of the reflection, by the height of what the reflected ray meets."""
    distance = values.setting(graph, "fade_distance")
    # Each sample aims a little differently, which blurs the outline as roughness does.
    noise = graph.node("TexWhiteNoise", geometry["Position"])["Color"] - 0.5
    scattered = (normal + noise * (3 * roughness * roughness)).unit()
    direction = graph.vector_math("REFLECT", -geometry["Incoming"], scattered)
    climb = graph.math("ABSOLUTE", direction.dot(geometry["True Normal"])).at_least(1e-3)
    hit = graph.node("Raycast", Direction=direction, Length=distance / climb)
    left = (1 - hit["Hit Distance"] * climb / distance).at_least(0)
    return graph.choose(distance > 0, hit["Is Hit"] * left * left, 1)
