"""The colour and finish that Solid shading gives a surface."""

import math
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from bpy.types import Image, Material

from ..blender import versions
from ..maths import name_hashes

# The colour modes that show a material, at least where the mesh has no texture or attribute.
BY_MATERIAL = ("MATERIAL", "TEXTURE", *["VERTEX"] * versions.ATTRIBUTE_MODE_SHOWS_MATERIALS)


class Texture(NamedTuple):
    image: Image
    extension: str
    is_closest: bool


class Style(Enum):
    SURFACE = auto()
    # Hair that is a line, however near or far it is.
    STRAND = auto()
    UNLIT = auto()


class Paint(NamedTuple):
    colour: tuple[float, ...] = (0.8, 0.8, 0.8, 1.0)
    # As studio.glsl takes them.
    roughness: float = 19 / 31
    metallic: float = 0.0
    # It replaces the colour's red, green and blue.
    texture: Texture | None = None
    style: Style = Style.SURFACE


def material_paint(material: Material | None, *, textured: bool = False) -> Paint:
    if material is None:
        return Paint()
    original: Any = material.original
    colour = original.diffuse_color[:]
    roughness, metallic = (
        round(value * 255) / 255 for value in (math.sqrt(original.roughness), original.metallic)
    )
    if colour[3] >= 1:  # Blender keeps five and three bits of these for an opaque surface
        roughness, metallic = int(roughness * 31) / 31, int(metallic * 7) / 7
    return Paint(colour, roughness, metallic, _texture(original) if textured else None)


def object_paint(obj: Any, shading: Any) -> Paint:
    """An object's paint in the colour modes that ignore its materials."""
    if shading.color_type == "SINGLE":
        return Paint((*shading.single_color, 1.0))
    if shading.color_type == "RANDOM":
        library = obj.original.library if obj.original else None
        return Paint((*name_hashes.colour(obj.name, library.filepath if library else None), 1.0))
    return Paint(tuple(obj.color))


def _texture(material: Material) -> Texture | None:
    if not versions.uses_nodes(material):
        return None
    node = next(_image_nodes(material.node_tree), None)
    if node is None or node.image is None:
        return None
    return Texture(node.image, node.extension, node.interpolation == "Closest")


def _image_nodes(tree: Any) -> Iterator[Any]:
    """The image nodes, with the one that Solid shading shows first."""
    nodes = [node for node in tree.nodes if node.type == "TEX_IMAGE"]
    yield from sorted(nodes, key=lambda node: (node != tree.nodes.active, not node.show_texture))
    for node in tree.nodes:
        if node.type == "GROUP" and node.node_tree:
            yield from _image_nodes(node.node_tree)
