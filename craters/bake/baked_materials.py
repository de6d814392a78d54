"""Wires baked maps into copies of a ground's materials, and takes them out again.

A material with one shader gets the colour map in place of its colour. In any other, each shader
keeps its colour, and is multiplied by a map of the craters' tone, to which a map of their soil is
added. Wherever a map takes over an input, a node beside it holds what fed that input before, for
the next bake to start from.
"""

import re
import zlib
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Material, Object

from ...common.blender import versions
from ...common.maths.colour import display_to_linear
from ...common.nodes import materials as render_materials
from ...common.nodes import shader_trees
from ...common.nodes.graph import Graph, Value
from ...common.nodes.shader_trees import colour_input, input_of, link_into, upstream
from ..storage import records

# What the tone map holds where no crater changes the colour. It is a whole 8-bit level, and dark
# enough to leave room for the brightest rays.
NEUTRAL_TONE = float(display_to_linear(np.array(99 / 255)))

# Custom properties of a wired material: the one that it was made from, or 0, and the checksums
# that both had then.
_SOURCE, _CHECKSUMS = "perilune_unbaked", "perilune_checksums"
# Custom properties of nodes: an image node's kind of map, and the input that a holder is for.
_MAP, _HOLDS = "perilune_map", "perilune_holds"
_KINDS = ("COLOUR", "NORMAL", "HEIGHT", "TONE", "SOIL")
# What the maps of a material with several shaders hold where there is no crater.
_NEUTRAL = ("TONE", NEUTRAL_TONE), ("SOIL", 0.0)
_VIEW_DEPENDENT = {"FRESNEL", "LAYER_WEIGHT", "LIGHT_PATH", "CAMERA"}
_NODE_WIDTH, _NODE_HEIGHT = 300, 300


def sources(ground: Object) -> list[Material | None]:
    """The material that a bake starts from, for each slot."""
    return [_source(slot.material) for slot in ground.material_slots] or [None]


def needs_tone(material: Material | None) -> bool:
    if not (material and versions.uses_nodes(material)):
        return False
    return not _takes_colour_map(material) or bool(_map_nodes(material, "TONE"))


def wire(ground: Object, images: dict[str, Image], uv_map: str, convention: str) -> None:
    """The copies go on the object, so other users of its mesh and materials are unchanged."""
    materials = sources(ground)
    if not ground.material_slots:
        mesh: Any = ground.data
        mesh.materials.append(None)
    for slot, source in zip(ground.material_slots, materials, strict=True):
        wired = _own_material(ground, source)
        is_new = _SOURCE not in wired
        # Whether it still holds nothing but its original and our nodes.
        is_unedited = is_new or wired.get(_CHECKSUMS, {}).get("own") == _checksum(wired)
        if is_new:
            wired.name = f"{source.name if source else ground.name} Baked"
            wired[_SOURCE], wired[_CHECKSUMS] = source or 0, {}
        _Wiring(wired, images, uv_map, convention).connect()
        checksums = {"source": _checksum(wired.get(_SOURCE) or None), "own": _checksum(wired)}
        wired[_CHECKSUMS] = checksums if is_unedited else {}
        slot.link, slot.material = "OBJECT", wired


def unwire(material: Any, kind: str) -> list[Any]:
    """Undo what the colour or the normal map does. Returns the shaders that it fed."""
    _upgrade(material)
    fed = [node for node in shader_trees.shaders_of(material) if _is_fed(_input(node, kind), kind)]
    for shader in fed:
        tree, socket = shader.id_data, _input(shader, kind)
        tree.links.remove(socket.links[0])
        holders = {node[_HOLDS]: node for node in tree.nodes if _HOLDS in node}
        # The user may have put another shader in the place of the one that the holder names.
        others = (node for name, node in holders.items() if name.startswith(kind))
        holder = holders.get(f"{kind} {shader.name}") or next(others, None)
        if holder and holder.type == "RGB":
            socket.default_value = holder.outputs[0].default_value
        elif holder and (link := link_into(holder.inputs[0])):
            tree.links.new(link.from_socket, socket)
    for other, neutral in _NEUTRAL if kind == "COLOUR" else ():
        textures = _map_nodes(material, other)
        for link in [link for texture in textures for link in texture.outputs["Color"].links]:
            if link.to_socket.type == "VECTOR":
                link.to_socket.default_value = (neutral,) * 3
            link.to_node.id_data.links.remove(link)
    return fed


def wired_uv_map(obj: Object) -> str | None:
    """The UV map of the baked maps that an object's materials use, if they use any."""
    materials: list[Any] = [slot.material for slot in obj.material_slots]
    wired = [material for material in materials if material and _SOURCE in material]
    textures = (node for material in wired for node in material.node_tree.nodes if _kind_of(node))
    feeding = (node for texture in textures for node in upstream(texture.inputs))
    return next((node.uv_map for node in feeding if node.type == "UVMAP"), None)


def hide(craters: Object) -> None:
    """Keep a set that is now in its ground's material from showing twice."""
    craters.hide_render = True
    if craters.visible_get():
        craters.hide_set(True)
    if craters.data and craters.data.is_editable:
        records.put(craters, baked=1)


def has_hidden(craters: Object) -> bool:
    return bool(records.get(craters, "baked") and craters.parent and wired_uv_map(craters.parent))


class _Wiring:
    def __init__(
        self, material: Any, images: dict[str, Image], uv_map: str, convention: str
    ) -> None:
        self._material, self._images = material, images
        self._uv_map, self._is_flipped = uv_map, convention == "DIRECTX"
        self._outputs: dict[tuple[Any, str], Value] = {}

    def connect(self) -> None:
        """Maps that are already wired in only get their new images, so the user's edits stay."""
        material, tree = self._material, self._material.node_tree
        _upgrade(material)
        for kind in ("COLOUR", "NORMAL"):
            if kind not in self._images:
                unwire(material, kind)
        for kind in _KINDS:
            for texture in _map_nodes(material, kind):
                self._renew(texture, kind)
        for kind in self._images.keys() - {"TONE", "SOIL"}:
            # The height map stays unconnected. As a bump it would shade the slopes a second time.
            self._texture(tree, kind)
        if "COLOUR" in self._images:
            tree.nodes.active = self._texture(tree, "COLOUR")
            for shader in shader_trees.coloured_shaders(material):
                self._connect_colour(shader)
        for shader in shader_trees.shaders_of(material) if "NORMAL" in self._images else ():
            socket = input_of(shader, "Normal")
            if socket and not _is_fed(socket, "NORMAL"):
                self._take_over(socket, "NORMAL")

    def _connect_colour(self, shader: Any) -> None:
        socket = colour_input(shader)
        if not socket or _is_fed(socket, "COLOUR"):
            return
        if _takes_colour_map(self._material) and not _is_fed(socket, "TONE"):
            self._take_over(socket, "COLOUR")
            return
        if not _is_fed(socket, "TONE"):
            self._combine(socket, "MULTIPLY", "TONE", 0)
        if "SOIL" in self._images and not _is_fed(socket, "SOIL"):
            self._combine(socket, "ADD", "SOIL", 1)

    def _combine(self, socket: Any, operation: str, kind: str, row: int) -> None:
        graph, shader = Graph(socket.id_data), socket.node
        own = graph.source_of(socket) or _colour_node(socket)
        combined = graph.vector_math(operation, own, self._output(graph.tree, kind))
        node = combined.socket.node
        node.location = shader.location.x - _NODE_WIDTH, shader.location.y - 40 * row
        node.label, node.hide = f"Crater {kind.title()}", True
        graph.feed(socket, combined)

    def _take_over(self, socket: Any, kind: str) -> None:
        graph = Graph(socket.id_data)
        _keep_input(socket, kind, graph.source_of(socket))
        graph.feed(socket, self._output(graph.tree, kind))

    def _renew(self, texture: Any, kind: str) -> None:
        tree = texture.id_data
        if kind not in self._images:
            tree.nodes.remove(texture)
            return
        texture.image = self._images[kind]
        readers = [node for node in tree.nodes if texture in upstream(node.inputs)]
        for node in (*upstream(texture.inputs), *readers):
            if node.type in ("UVMAP", "NORMAL_MAP"):
                node.uv_map = self._uv_map
        if kind == "NORMAL":
            self._green_up(texture)

    def _green_up(self, texture: Any) -> Value:
        """A normal map as Blender reads it. A node that flips green is added or removed to suit."""
        graph, colour = Graph(texture.id_data), texture.outputs["Color"]
        targets = [link.to_socket for link in colour.links]
        flips = [it.node for it in targets if getattr(it.node, "operation", "") == "MULTIPLY_ADD"]
        output = Value(graph, colour)
        if self._is_flipped == bool(flips):
            return Value(graph, flips[0].outputs[0]) if flips else output
        if flips:
            targets = [link.to_socket for link in flips[0].outputs[0].links]
            graph.tree.nodes.remove(flips[0])
        else:
            output = graph.vector_math("MULTIPLY_ADD", output, (1, -1, 1), (0, 1, 0))
            _beside(output, texture, 1)
        for target in targets:
            graph.feed(target, output)
        return output

    def _output(self, tree: Any, kind: str) -> Value:
        """What a map gives the shaders of one tree."""
        if (tree, kind) not in self._outputs:
            graph, texture = Graph(tree), self._texture(tree, kind)
            output = Value(graph, texture.outputs["Color"])
            if kind == "TONE":
                output = _beside(output / NEUTRAL_TONE, texture, 1)
            elif kind == "NORMAL":
                output = graph.node("NormalMap", Color=self._green_up(texture), uv_map=self._uv_map)
                _beside(output, texture, 2)
            self._outputs[tree, kind] = output
        return self._outputs[tree, kind]

    def _texture(self, tree: Any, kind: str) -> Any:
        """The tree's node for a map, which is added to the left of all others if it has none."""
        ours = {node[_MAP]: node for node in tree.nodes if _MAP in node}
        if kind in ours:
            return ours[kind]
        graph = Graph(tree)
        left = min(node.location.x for node in tree.nodes) - 3 * _NODE_WIDTH
        left = next((node.location.x for node in ours.values()), left)
        place = next((graph.source_of(node.inputs[0]) for node in ours.values()), None)
        if place is None:
            place = graph.node("UVMap", uv_map=self._uv_map)
            place.socket.node.location = left - _NODE_WIDTH, _NODE_HEIGHT
        texture = graph.node("TexImage", place, image=self._images[kind], extension="EXTEND")
        node = texture.socket.node
        node[_MAP], node.location = kind, (left, (1 - _KINDS.index(kind)) * _NODE_HEIGHT)
        return node


def _source(material: Any) -> Material | None:
    """A wired material is the start itself, unless the user has edited only its original."""
    checksums = material and material.get(_CHECKSUMS)
    if checksums and (original := material.get(_SOURCE)):
        has_changed = checksums["source"] != _checksum(original)
        if has_changed and checksums["own"] == _checksum(material):
            return original
    return material


def _checksum(material: Material | None) -> str:
    return f"{zlib.crc32(repr(render_materials.states([material])).encode(errors='replace')):x}"


def _own_material(ground: Object, source: Any) -> Any:
    """The material itself if it is wired and no other object has it, or else a copy."""
    if source and _SOURCE in source and source.is_editable and versions.uses_nodes(source):
        users = bpy.data.user_map(subset=[source], value_types={"OBJECT", "MESH"})[source]
        if users <= {ground}:
            shader_trees.make_editable(source)
            return source
    return shader_trees.editable_copy(source)


def _takes_colour_map(material: Any) -> bool:
    """Whether one 8-bit map can replace the material's colour."""
    shader = shader_trees.sole_shader(material)
    socket = shader and shader.type not in shader_trees.EMITTING and colour_input(shader)
    return bool(socket) and not _VIEW_DEPENDENT & {node.type for node in upstream([socket])}


def _input(shader: Any, kind: str) -> Any:
    return colour_input(shader) if kind == "COLOUR" else input_of(shader, "Normal")


def _is_fed(socket: Any, kind: str) -> bool:
    return bool(socket) and any(node.get(_MAP) == kind for node in upstream([socket]))


def _map_nodes(material: Any, kind: str) -> list[Any]:
    trees = shader_trees.trees_of(material.node_tree)
    return [node for tree in trees for node in tree.nodes if node.get(_MAP) == kind]


def _keep_input(socket: Any, kind: str, source: Value | None) -> None:
    graph, shader = Graph(socket.id_data), socket.node
    name = f"{kind} {shader.name}"
    for older in [node for node in graph.tree.nodes if node.get(_HOLDS) == name]:
        del older[_HOLDS]
    if kind == "COLOUR" and not source:
        holder = _colour_node(socket).socket.node
    else:
        holder = graph.node("Reroute", source).socket.node
        holder.location = shader.location.x - _NODE_WIDTH / 3, shader.location.y + 50
        holder.location.y += 40 * (kind == "COLOUR")
    holder[_HOLDS], holder.label = name, f"{socket.name} before the bake"


def _colour_node(socket: Any) -> Value:
    colour = Graph(socket.id_data).node("RGB")
    colour.socket.default_value, shader = socket.default_value, socket.node
    colour.socket.node.location = shader.location.x - _NODE_WIDTH, shader.location.y + 220
    return colour


def _beside(value: Value, node: Any, columns: int) -> Value:
    value.socket.node.location = node.location.x + columns * _NODE_WIDTH, node.location.y
    return value


def _kind_of(node: Any) -> str | None:
    """The kind of map in a node. Version 0.1.0 tagged none, so there the image's name tells."""
    if _MAP in node or node.type != "TEX_IMAGE" or not node.image:
        return node.get(_MAP)
    named = re.search(r" (Colour|Normal|Height)(\.\d+)?$", node.image.name)
    is_mapped = any(source.type == "UVMAP" for source in upstream(node.inputs))
    return named[1].upper() if named and is_mapped and node.image.packed_file else None


def _upgrade(material: Any) -> None:
    """Add tags and holder nodes to a material that version 0.1.0 wired."""
    if _SOURCE not in material or _CHECKSUMS in material:
        return
    material[_CHECKSUMS] = {}
    graph, original = Graph(material.node_tree), material[_SOURCE]
    before = original.node_tree.nodes if original and versions.uses_nodes(original) else {}
    for node in graph.tree.nodes:
        if node.name not in before and (kind := _kind_of(node)):
            node[_MAP] = kind
    for shader in shader_trees.shaders_of(material):
        for kind in ("COLOUR", "NORMAL"):
            if _is_fed(socket := _input(shader, kind), kind):
                twin = before.get(shader.name)
                link = twin and twin.type == shader.type and link_into(_input(twin, kind))
                output = None
                if link and (node := graph.tree.nodes.get(link.from_node.name)):
                    output = node.outputs.get(link.from_socket.identifier)
                _keep_input(socket, kind, Value(graph, output) if output else None)
