"""Any material's look, as the inputs of one Principled BSDF.

In a copy of the material, each shader gives way to an Emission shader that shows one of its
properties. Mixes, groups and reroutes then weigh those as they weighed the shaders, and Cycles
bakes the sum.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Object

from ..blender import bulk
from ..blender.staging import staged
from ..maths.arrays import Floats, Ints
from . import shader_trees
from .graph import Graph
from .shader_trees import EMITTING, SEE_THROUGH

METALS = {"BSDF_GLOSSY", "BSDF_METALLIC"}
GLASSES = {"BSDF_GLASS", "BSDF_REFRACTION"}
_LEAST_WEIGHT = 1e-4
_BLACK = (0.0, 0.0, 0.0)


class Shader:
    """One shader's properties. Each method is a pass, and gives three of them."""

    def __init__(self, node: Any, is_coloured: bool) -> None:
        self.graph, self.node, self._is_coloured = Graph(node.id_data), node, is_coloured
        self._reflects = node.type not in EMITTING | SEE_THROUGH

    def colour(self) -> Any:
        """Like `base_colour`, but a material that only emits has the colour of its light."""
        if not self._is_coloured:
            return _BLACK
        if self.node.type == "BSDF_METALLIC" and not shader_trees.colour_input(self.node):
            # Fresnel's reflectance of a conductor, seen head on.
            index, extinction = self.input("IOR"), self.input("Extinction")
            index = self.graph.vector_math("ADD", index, 0.0)
            loss = self.graph.vector_math("MULTIPLY", extinction, extinction)
            return ((index - 1) * (index - 1) + loss) / ((index + 1) * (index + 1) + loss)
        return self.input("Base Color", "Color", default=shader_trees.DEFAULT_COLOUR)

    def base_colour(self) -> Any:
        return self.colour() if self._reflects else _BLACK

    def emission(self) -> Any:
        names = ("Color",) if self.node.type in EMITTING else ("Emission Color", "Emissive Color")
        strength = self.input("Strength", "Emission Strength", default=1.0)
        return self.graph.vector_math("MULTIPLY", self.input(*names), strength)

    def gloss(self) -> Any:
        """Metallic, roughness, and the weight of the shaders that have a highlight."""
        kind = self.node.type
        if kind not in {"BSDF_PRINCIPLED", "EEVEE_SPECULAR", *METALS, *GLASSES}:
            return _BLACK
        metallic = self.input("Metallic", default=float(kind in METALS))
        return self.graph.vector(metallic, self.input("Roughness"), 1.0)

    def layers(self) -> Any:
        """Specular level, transmission, and the weight of the shaders that reflect."""
        is_glass = float(self.node.type in GLASSES)
        specular = self.input("Specular IOR Level", default=is_glass / 2)
        transmission = self.input("Transmission Weight", default=is_glass)
        return self.graph.vector(specular, transmission, float(self._reflects))

    def cover(self) -> Any:
        """The weight of the see-through shaders, and what the others' Alpha lets through."""
        hole = 1 - self.input("Alpha", default=1.0)
        return self.graph.vector(float(self.node.type in SEE_THROUGH), hole, 0.0)

    def input(self, *names: str, default: Any = 0.0) -> Any:
        socket = shader_trees.input_of(self.node, *names)
        if socket is None:
            return default
        value = socket.default_value
        return self.graph.source_of(socket) or (value if socket.type == "VALUE" else value[:3])


class Channels:
    """The look of a mesh's materials in one of its UV maps. Each pass is baked when first needed.

    The mesh must be a scratch copy. Maps are linear, and are (size, size, 1 or 3).
    """

    def __init__(
        self, mesh: Any, uv_map: str, like: Object, materials: Sequence[Material | None], size: int
    ) -> None:
        self._mesh, self._uv_map, self._like = mesh, uv_map, like
        self._materials, self._size = materials, size
        self._passes: dict[Callable[[Shader], Any], Floats] = {}

    def slots(self) -> Ints:
        """Each texel's material, or -1 where there is no face."""
        return np.rint(self._pass(Shader.cover)[..., 2]).astype(np.intc) - 1

    def colour(self, margin: int) -> Floats:
        """The base colour, or that of its light if it only emits. With alpha, and a margin."""
        pixels = self.bake(Shader.colour, margin)
        shaders = (node for each in self._materials for node in shader_trees.shaders_of(each))
        if any(node.type in SEE_THROUGH for node in shaders):
            pixels /= (1 - self.bake(Shader.cover, margin)[..., :1]).clip(_LEAST_WEIGHT)
        return pixels

    def normals(self, margin: int) -> Floats:
        """A tangent-space normal map, with alpha."""
        return self.bake(None, margin)

    def principled(self, name: str) -> Floats:
        """The map for one input of a Principled BSDF. Emission Color holds the strength too."""
        if name == "Normal":
            return self.normals(0)[..., :3]
        clear, holes, _ = np.dsplit(self._pass(Shader.cover), 3)
        if name == "Alpha":
            return (1 - clear - holes).clip(0, 1)
        if name in ("Base Color", "Emission Color"):
            shown = Shader.base_colour if name == "Base Color" else Shader.emission
            return self._pass(shown) / (1 - clear).clip(_LEAST_WEIGHT)
        if name == "Roughness":
            _, roughness, weight = np.dsplit(self._pass(Shader.gloss), 3)
            return np.where(weight > _LEAST_WEIGHT, roughness / weight.clip(_LEAST_WEIGHT), 1)
        specular, transmission, weight = np.dsplit(self._pass(Shader.layers), 3)
        if name == "Metallic":
            return self._pass(Shader.gloss)[..., :1] / weight.clip(_LEAST_WEIGHT)
        return (transmission if name == "Transmission Weight" else specular) / weight.clip(
            _LEAST_WEIGHT
        )

    def _pass(self, shown: Callable[[Shader], Any]) -> Floats:
        if shown not in self._passes:
            self._passes[shown] = self.bake(shown, 0)[..., :3].copy()
        return self._passes[shown]

    def bake(self, shown: Callable[[Shader], Any] | None, margin: int) -> Floats:
        """What `shown` gives for each shader, with alpha. With nothing to show, the normals."""
        if not hasattr(bpy.context.scene, "cycles"):
            raise ValueError("baking a material's nodes needs Cycles. Enable it in the preferences")
        mesh, size = self._mesh, self._size
        with ExitStack() as cleanup:
            image = bpy.data.images.new("Perilune", size, size, float_buffer=True, is_data=True)
            cleanup.callback(bpy.data.images.remove, image)
            for slot, material in enumerate(self._materials):
                copy = cleanup.enter_context(shader_trees.scratch_copy(material))
                graph = Graph(copy.node_tree)
                output = shader_trees.output_of(copy) or graph.node("OutputMaterial").socket.node
                output.target, output.is_active_output = "CYCLES", True
                if shown:
                    _show(copy, shown)
                if shown is Shader.cover:
                    number = graph.node("Emission", graph.vector(0.0, 0.0, slot + 1.0))
                    surface = output.inputs["Surface"]
                    graph.feed(surface, graph.node("AddShader", graph.source_of(surface), number))
                target = graph.tree.nodes.active = graph.node("TexImage", image=image).socket.node
                target.select = True
                if slot == len(mesh.materials):
                    mesh.materials.append(None)
                mesh.materials[slot] = copy
            with staged(mesh, self._like):
                scene: Any = bpy.context.scene
                scene.render.engine = "CYCLES"
                scene.cycles.samples, scene.cycles.use_denoising = 1, False
                bpy.ops.object.bake(
                    type="EMIT" if shown else "NORMAL",
                    uv_layer=self._uv_map,
                    margin=margin,
                    margin_type="EXTEND",
                )
            return bulk.pixels(image)


def _show(material: Any, shown: Callable[[Shader], Any]) -> None:
    # Cycles would otherwise prepare every face as a lamp.
    material.cycles.emission_sampling = "NONE"
    coloured = shader_trees.coloured_shaders(material)
    for node in shader_trees.shaders_of(material):
        shader = Shader(node, node in coloured)
        value, graph = shown(shader), shader.graph
        emission = graph.node("Emission", (*value, 1.0) if isinstance(value, tuple) else value)
        for target in [link.to_socket for link in node.outputs[0].links if not link.is_muted]:
            graph.feed(target, emission)
