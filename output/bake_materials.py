"""A ground's own colour and normals, as a bake needs them."""

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Material, Object

from ..core.arrays import Floats
from ..scene import bulk, versions
from .bake_layout import LaidOut
from .bake_mesh import staged

# On a wired copy: the material that it was made from, or 0. A second bake starts from that again.
SOURCE = "perilune_unbaked"
_COLOUR_INPUTS = {"BSDF_PRINCIPLED": "Base Color", "BSDF_DIFFUSE": "Color"}
# Whatever takes light away from the diffuse colour, and the value at which it does not.
_PURE_COLOUR = {
    "Metallic": 0,
    "Specular IOR Level": 0,
    "Transmission Weight": 0,
    "Coat Weight": 0,
    "Alpha": 1,
}
_DEFAULT_COLOUR = (0.8, 0.8, 0.8)


def sources(ground: Object) -> list[Material | None]:
    """The material of each slot, as it was before any bake."""
    materials = [slot.material for slot in ground.material_slots] or [None]
    return [(material and material.get(SOURCE, material)) or None for material in materials]


def plain_colours(materials: list[Material | None]) -> Floats:
    """Each material's colour, for those that do not vary."""

    def colour(material: Any) -> tuple[float, ...]:
        if shaders := shaders_of(material):
            return socket_of(shaders[0], "COLOUR").default_value[:3]
        return material.diffuse_color[:3] if material else _DEFAULT_COLOUR

    return np.array([colour(material) for material in materials], dtype=np.float32)


def own_map(
    ground: Object, laid_out: LaidOut, materials: list[Material | None], kind: str, size: int
) -> Floats | None:
    """The ground's own linear colour or normal map, or None if its materials are plain.

    Cycles bakes it, so that any nodes and any mapping count.
    """
    if kind == "HEIGHT" or not any(_varies(material, kind) for material in materials):
        return None
    with ExitStack() as cleanup:
        image: Any = bpy.data.images.new("Perilune", size, size, float_buffer=True, is_data=True)
        cleanup.callback(bpy.data.images.remove, image)
        mesh = laid_out.mesh
        for slot, material in enumerate(materials):
            copy = copy_of(material)
            cleanup.callback(bpy.data.materials.remove, copy)
            _prepare_to_bake(copy, image)
            if slot == len(mesh.materials):
                mesh.materials.append(None)
            mesh.materials[slot] = copy
        with staged(mesh, ground):
            scene: Any = bpy.context.scene
            scene.render.engine = "CYCLES"
            scene.cycles.samples, scene.cycles.use_denoising = 1, False
            what: Any = {"type": "DIFFUSE", "pass_filter": {"COLOR"}}
            what = {"type": "NORMAL"} if kind == "NORMAL" else what
            bpy.ops.object.bake(**what, uv_layer=laid_out.uv_map, margin=2, margin_type="EXTEND")
        return bulk.pixels(image)


def shaders_of(material: Any) -> list[Any]:
    if not (material and versions.uses_nodes(material)):
        return []
    nodes = material.node_tree.nodes
    return [node for node in nodes if node.type in _COLOUR_INPUTS and node.outputs[0].is_linked]


def socket_of(shader: Any, kind: str) -> Any:
    return shader.inputs["Normal" if kind == "NORMAL" else _COLOUR_INPUTS[shader.type]]


def _varies(material: Material | None, kind: str) -> bool:
    if not (material and versions.uses_nodes(material)):
        return False
    shaders = shaders_of(material)
    tree: Any = material.node_tree
    output = tree.get_output_node("CYCLES")
    is_bumped = kind == "NORMAL" and output and output.inputs["Displacement"].is_linked
    return bool(len(shaders) != 1 or socket_of(shaders[0], kind).is_linked or is_bumped)


def copy_of(material: Material | None) -> Any:
    """A copy that has nodes, whether or not the material has."""
    if material and versions.uses_nodes(material):
        return material.copy()
    made: Any = bpy.data.materials.new("Perilune")
    versions.node_tree_of(made)
    made.diffuse_color = (*plain_colours([material])[0], 1)
    socket_of(shaders_of(made)[0], "COLOUR").default_value = made.diffuse_color
    return made


def _prepare_to_bake(material: Any, target: Image) -> None:
    tree = material.node_tree
    for shader in shaders_of(material):
        for name, value in _PURE_COLOUR.items():
            if socket := shader.inputs.get(name):
                for link in socket.links:
                    tree.links.remove(link)
                socket.default_value = value
    node = tree.nodes.active = tree.nodes.new("ShaderNodeTexImage")
    node.image, node.select = target, True
