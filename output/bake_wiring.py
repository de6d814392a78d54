"""Wires baked maps into copies of a ground's materials."""

from typing import Any

from bpy.types import Image, Material, Object

from ..scene import versions
from ..scene.craters import records
from .bake_materials import SOURCE, copy_of, shaders_of, socket_of, sources

_NODE_WIDTH, _NODE_HEIGHT = 300, 300


def is_wirable(material: Material | None) -> bool:
    return not (material and versions.uses_nodes(material)) or bool(shaders_of(material))


def refuse_unwirable(materials: list[Material | None]) -> None:
    for material in materials:
        if material and not is_wirable(material):
            raise ValueError(
                f"use_in_material needs a Principled or Diffuse BSDF in '{material.name}', "
                "outside any node group"
            )


def wire(ground: Object, images: dict[str, Image], uv_map: str, convention: str) -> None:
    """The copies go on the object, so other users of its mesh and materials are unchanged."""
    materials = sources(ground)
    if not ground.material_slots:
        mesh: Any = ground.data
        mesh.materials.append(None)
    for slot, material in zip(ground.material_slots, materials, strict=True):
        copy = copy_of(material if is_wirable(material) else None)
        copy.name = f"{material.name if material else ground.name} Baked"
        copy[SOURCE] = material or 0
        _add_maps(copy, images, uv_map, convention)
        slot.link, slot.material = "OBJECT", copy


def wired_uv_map(obj: Object) -> str | None:
    """The UV map of the baked maps that an object wears, if it wears any."""
    materials: list[Any] = [slot.material for slot in obj.material_slots]
    wired = [material.node_tree.nodes for material in materials if material and SOURCE in material]
    # Ours is the last, unless the user has added more.
    names = [node.uv_map for nodes in wired for node in nodes if node.type == "UVMAP"]
    return names[-1] if names else None


def hide(craters: Object) -> None:
    """Keep a set that is now in its ground's material from showing twice."""
    craters.hide_render = True
    if craters.visible_get():
        craters.hide_set(True)
    if craters.data and craters.data.is_editable:
        records.put(craters, baked=1)


def has_hidden(craters: Object) -> bool:
    return bool(records.get(craters, "baked") and craters.parent and wired_uv_map(craters.parent))


def _add_maps(material: Material, images: dict[str, Image], uv_map: str, convention: str) -> None:
    tree: Any = material.node_tree
    shaders = shaders_of(material)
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
            tree.links.new(output, socket_of(shader, kind))
