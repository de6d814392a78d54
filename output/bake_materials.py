"""Reads a ground's own colour and normals, and wires baked maps into copies of its materials."""

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Material, Object

from ..core.arrays import Floats
from ..scene import bulk, versions
from .bake_mesh import LaidOut, staged

# On a wired copy: the material that it was made from. A second bake starts from that one again.
_SOURCE = "perilune_unbaked"
_COLOUR_INPUTS = {"BSDF_PRINCIPLED": "Base Color", "BSDF_DIFFUSE": "Color"}
_DEFAULT_COLOUR = (0.8, 0.8, 0.8)
_NODE_WIDTH, _NODE_HEIGHT = 300, 300


def sources(ground: Object) -> list[Material | None]:
    """The material of each slot, as it was before any bake."""
    materials = [slot.material for slot in ground.material_slots] or [None]
    return [material and material.get(_SOURCE, material) for material in materials]


def plain_colours(materials: list[Material | None]) -> Floats:
    """Each material's colour, for those that do not vary."""

    def colour(material: Any) -> tuple[float, ...]:
        if shaders := _shaders(material):
            return _input(shaders[0], "COLOUR").default_value[:3]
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
            copy = _copy(material)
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


def refuse_unwirable(materials: list[Material | None]) -> None:
    for material in materials:
        if material and versions.uses_nodes(material) and not _shaders(material):
            raise ValueError(
                f"use_in_material needs a Principled or Diffuse BSDF in '{material.name}'"
            )


def wire(ground: Object, images: dict[str, Image], uv_map: str, convention: str) -> None:
    """The copies go on the object, so other users of its mesh and materials are unchanged."""
    materials = sources(ground)
    if not ground.material_slots:
        mesh: Any = ground.data
        mesh.materials.append(None)
    for slot, material in zip(ground.material_slots, materials, strict=True):
        copy = _copy(material)
        copy.name = f"{material.name if material else ground.name} Baked"
        if material:
            copy[_SOURCE] = material
        _add_maps(copy, images, uv_map, convention)
        slot.link, slot.material = "OBJECT", copy


def _add_maps(material: Material, images: dict[str, Image], uv_map: str, convention: str) -> None:
    tree: Any = material.node_tree
    shaders = _shaders(material)
    left = min(node.location.x for node in tree.nodes) - 4 * _NODE_WIDTH

    def add(kind: str, column: int, row: int) -> Any:
        node = tree.nodes.new(f"ShaderNode{kind}")
        node.location = left + column * _NODE_WIDTH, shaders[0].location.y - row * _NODE_HEIGHT
        return node

    coordinates = add("UVMap", 0, 0)
    coordinates.uv_map = uv_map
    for row, (kind, image) in enumerate(images.items()):
        texture = add("TexImage", 1, row)
        texture.image, texture.extension = image, "EXTEND"
        tree.links.new(coordinates.outputs["UV"], texture.inputs["Vector"])
        output = texture.outputs["Color"]
        if kind == "HEIGHT":
            continue  # as a bump it would shade the slopes a second time
        if kind == "COLOUR":
            tree.nodes.active = texture
        else:
            if convention == "DIRECTX":
                flip = add("VectorMath", 2, row)
                flip.operation = "MULTIPLY_ADD"
                flip.inputs[1].default_value, flip.inputs[2].default_value = (1, -1, 1), (0, 1, 0)
                tree.links.new(output, flip.inputs[0])
                output = flip.outputs[0]
            normal_map = add("NormalMap", 3, row)
            normal_map.uv_map = uv_map
            tree.links.new(output, normal_map.inputs["Color"])
            output = normal_map.outputs["Normal"]
        for shader in shaders:
            tree.links.new(output, _input(shader, kind))


def _shaders(material: Any) -> list[Any]:
    if not (material and versions.uses_nodes(material)):
        return []
    nodes = material.node_tree.nodes
    return [node for node in nodes if node.type in _COLOUR_INPUTS and node.outputs[0].is_linked]


def _input(shader: Any, kind: str) -> Any:
    return shader.inputs["Normal" if kind == "NORMAL" else _COLOUR_INPUTS[shader.type]]


def _varies(material: Material | None, kind: str) -> bool:
    if not (material and versions.uses_nodes(material)):
        return False
    shaders = _shaders(material)
    tree: Any = material.node_tree
    output = tree.get_output_node("CYCLES")
    is_bumped = kind == "NORMAL" and output and output.inputs["Displacement"].is_linked
    return bool(len(shaders) != 1 or _input(shaders[0], kind).is_linked or is_bumped)


def _copy(material: Material | None) -> Any:
    """A copy that has nodes, whether or not the material has."""
    if material and versions.uses_nodes(material):
        return material.copy()
    made: Any = bpy.data.materials.new("Perilune")
    versions.node_tree_of(made)
    made.diffuse_color = (*plain_colours([material])[0], 1)
    _input(_shaders(made)[0], "COLOUR").default_value = made.diffuse_color
    return made


def _prepare_to_bake(material: Any, target: Image) -> None:
    tree = material.node_tree
    # Whatever takes light away from the diffuse colour.
    for shader in _shaders(material):
        for name in ("Metallic", "Specular IOR Level", "Transmission Weight", "Coat Weight"):
            if socket := shader.inputs.get(name):
                for link in socket.links:
                    tree.links.remove(link)
                socket.default_value = 0
    node = tree.nodes.active = tree.nodes.new("ShaderNodeTexImage")
    node.image, node.select = target, True
