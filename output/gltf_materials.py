"""Materials that Blender's glTF exporter can read, in place of those that it cannot.

It reads a Principled BSDF whose inputs are values or images. Any other material comes out white.
"""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Object

from ..common.blender import bulk, scratch, versions
from ..common.blender.overrides import overridden
from ..common.gpu import gpu_context
from ..common.maths.arrays import Bools, Floats
from ..common.maths.colour import linear_to_display
from ..common.nodes import shader_trees
from ..common.nodes.channels import Channels
from ..common.nodes.graph import Graph
from ..craters.bake import layout, uv_layout

# Values or maps, by the name of an input of the Principled BSDF.
BsdfInputs = dict[str, Floats]

_COLOURS = ("Base Color", "Emission Color")
_VALUES = ("Metallic", "Roughness", "Specular IOR Level", "Transmission Weight", "Alpha")
_INPUTS = (*_COLOURS, *_VALUES, "Normal")
# The nodes that the exporter follows on its way to an image, with their operations.
_READ = {
    *("TEX_IMAGE", "UVMAP", "TEX_COORD", "MAPPING", "NORMAL_MAP", "SEPARATE_COLOR"),
    *("REROUTE", "RGB", "VALUE", "VERTEX_COLOR", "MIX", "MATH"),
}
_READ_OPERATIONS = {"MULTIPLY", "ROUND", "LESS_THAN", "GREATER_THAN", "SUBTRACT"}
# The nodes that give the same result all over a surface that is seen head on.
_UNIFORM = {
    *shader_trees.CONNECTORS,
    *("RGB", "VALUE", "MATH", "MIX", "MIX_RGB", "HUE_SAT", "GAMMA", "INVERT", "VALTORGB"),
    *("BLACKBODY", "FRESNEL", "LAYER_WEIGHT", "LIGHT_PATH"),
}
_MARGIN, _SWATCH_SIDE, _MEAN_SIDE = 16, 8, 64
# A map that varies by less than an 8-bit level goes out as a value.
_LEAST_VARIATION = 1 / 255


class Translator:
    """Replaces materials for one export. `undo` puts the objects' own back."""

    def __init__(self, undo: ExitStack) -> None:
        self._undo = undo
        self._uniform: dict[Material, Material] = {}

    def translate(self, obj: Object, size: int) -> None:
        """An object that needs maps and cannot be unwrapped gets its materials' mean inputs."""
        slots: list[Any] = [slot for slot in obj.material_slots if _unread_inputs(slot.material)]
        made = self._mapped(obj, [it for it in slots if not _is_uniform(it.material)], size)
        if averaged := list({slot.material for slot in slots} - {*made, *self._uniform}):
            means = _swatches(obj, averaged)
            self._uniform |= {own: _material(own, means[own], "") for own in averaged}
        for slot in slots:
            material = made.get(slot.material) or self._uniform[slot.material]
            self._undo.enter_context(overridden(slot, material=material))

    def _mapped(self, obj: Object, slots: list[Any], size: int) -> dict[Material, Material]:
        if not slots or obj.type != "MESH":
            return {}
        gpu_context.ensure()
        with ExitStack() as cleanup:
            try:
                unwrapped = layout.unwrapped(obj, min(_MARGIN / size, 0.02), cleanup, self._undo)
            except ValueError:
                return {}
            assigned = [slot.material for slot in obj.material_slots]
            channels = Channels(unwrapped.mesh, unwrapped.uv_map, obj, assigned, size)
            indices, made = channels.slots(), {}
            for own in dict.fromkeys(slot.material for slot in slots):
                covered = np.isin(indices, [at for at, each in enumerate(assigned) if each == own])
                if covered.any():
                    bsdf = {
                        name: _map_or_value(channels.principled(name), covered)
                        for name in _unread_inputs(own)
                    }
                    made[own] = _material(own, bsdf, unwrapped.uv_map)
        # The exporter makes tangents from the active UV map.
        mesh: Any = obj.data
        if (index := mesh.uv_layers.find(unwrapped.uv_map)) >= 0:
            self._undo.enter_context(overridden(mesh.uv_layers, active_index=index))
        return made


def translatable(obj: Any) -> Object:
    """The object, or a local copy if it is from a library and has a material to be replaced."""
    slots = (slot for slot in obj.material_slots if _unread_inputs(slot.material))
    if not any(slot.is_property_readonly("material") for slot in slots):
        return obj
    copy = obj.copy()
    copy.data = obj.data.copy()
    return copy


def needs_maps(obj: Object) -> bool:
    materials = (slot.material for slot in obj.material_slots)
    return any(_unread_inputs(material) and not _is_uniform(material) for material in materials)


def mean_inputs(ground: Object) -> BsdfInputs:
    """The mean of each input, over the material that covers most of a scratch copy of a ground."""
    assigned = [slot.material for slot in ground.material_slots] or [None]
    mesh: Any = ground.data
    slots = bulk.array(mesh.polygons, "material_index", 1, np.intc).clip(0, len(assigned) - 1)
    slot = int(np.bincount(slots, bulk.array(mesh.polygons, "area", 1), minlength=1).argmax())
    material = assigned[slot]
    if not _is_uniform(material):
        gpu_context.ensure()
        # A ground that cannot be unwrapped makes do with a swatch.
        with ExitStack() as cleanup, suppress(ValueError):
            unwrapped = layout.unwrapped(ground, 0, cleanup, cleanup)
            channels = Channels(unwrapped.mesh, unwrapped.uv_map, ground, assigned, _MEAN_SIDE)
            if (covered := channels.slots() == slot).any():
                return _means(channels, covered)
    return _plain_inputs(material) or _swatches(ground, [material])[material]


def set_value(shader: Any, name: str, value: Floats) -> None:
    if name == "Emission Color":
        strength = shader.inputs["Emission Strength"].default_value = max(float(value.max()), 1)
        value = value / strength
    shader.inputs[name].default_value = (*value, 1) if name in _COLOURS else float(value[0])


def _unread_inputs(material: Any) -> list[str]:
    """Those of `_INPUTS` that the exporter would get wrong."""
    output = shader_trees.output_of(material)
    if not (output and shader_trees.link_into(output.inputs["Surface"])):
        return []
    shader = shader_trees.sole_shader(material)
    if not shader or shader.type != "BSDF_PRINCIPLED":
        return list(_INPUTS)
    sockets = {name: [shader.inputs[name]] for name in _INPUTS}
    sockets["Emission Color"].append(shader.inputs["Emission Strength"])
    if not shader.inputs["Normal"].is_linked:
        sockets["Normal"] = [output.inputs["Displacement"]]
    return [name for name, each in sockets.items() if not _is_read(shader_trees.upstream(each))]


def _is_read(nodes: list[Any]) -> bool:
    def is_followed(node: Any) -> bool:
        if node.type == "TEX_COORD":
            return not any(it.is_linked for it in node.outputs if it.name != "UV")
        if node.type == "TEX_IMAGE":
            return node.projection == "FLAT"
        operation = getattr(node, "blend_type", getattr(node, "operation", "MULTIPLY"))
        return node.type in _READ and operation in _READ_OPERATIONS

    kinds = [node.type for node in nodes]
    is_computed = bool({"MIX", "MATH"} & {*kinds}) and not {"TEX_IMAGE", "VERTEX_COLOR"} & {*kinds}
    return all(map(is_followed, nodes)) and kinds.count("TEX_IMAGE") <= 1 and not is_computed


def _is_uniform(material: Any) -> bool:
    output = shader_trees.output_of(material)
    if output and output.inputs["Displacement"].is_linked:
        return False
    shaders = shader_trees.shaders_of(material)
    return all(it.type in _UNIFORM or it in shaders for it in shader_trees.surface_nodes(material))


def _plain_inputs(material: Material | None) -> BsdfInputs | None:
    """The inputs of a Principled BSDF with nothing plugged in, which need no bake."""
    with shader_trees.scratch_copy(material) as copy:
        nodes = shader_trees.surface_nodes(copy)
        if [node.type for node in nodes] != ["BSDF_PRINCIPLED"]:
            return None
        inputs = nodes[0].inputs
        bsdf = {name: np.array(inputs[name].default_value[:3]) for name in _COLOURS}
        bsdf["Emission Color"] *= inputs["Emission Strength"].default_value
        return bsdf | {name: np.array([inputs[name].default_value]) for name in _VALUES}


def _swatches(like: Object, materials: Sequence[Material | None]) -> dict[Any, BsdfInputs]:
    """The mean inputs of each material, baked on a strip of its own."""
    count = len(materials)
    corners = np.array(((0, 0), (1, 0), (1, 1), (0, 1))) + np.arange(count)[:, None, None] * (1, 0)
    places = (corners / (count, 1)).reshape(-1, 2).astype(np.float32)
    with scratch.blocks() as new:
        mesh = new(bpy.data.meshes)
        bulk.fill_mesh(mesh, np.pad(places, ((0, 0), (0, 1))), np.arange(4 * count).reshape(-1, 4))
        bulk.write(mesh.polygons, "material_index", np.arange(count))
        bulk.write(mesh.uv_layers.new(name="UVMap").uv, "vector", places)
        # The object's own scale may be zero.
        unscaled = new(bpy.data.objects, None)
        unscaled.color = like.color
        channels = Channels(mesh, "UVMap", unscaled, materials, _SWATCH_SIDE * count)
        indices = channels.slots()
        return {each: _means(channels, indices == at) for at, each in enumerate(materials)}


def _means(channels: Channels, covered: Bools) -> BsdfInputs:
    return {name: channels.principled(name)[covered].mean(axis=0) for name in _COLOURS + _VALUES}


def _map_or_value(pixels: Floats, covered: Bools) -> Floats:
    own = pixels[covered]
    if np.ptp(own, axis=0).max() < _LEAST_VARIATION:
        return own.mean(axis=0)
    pixels = np.where(covered[..., None], pixels, own.mean(axis=0))
    uv_layout.pad(pixels, covered.copy(), _MARGIN)
    return pixels


def _material(own: Any, bsdf: BsdfInputs, uv_map: str) -> Material:
    made: Any = own.copy()
    made.name, made.use_fake_user = f"{own.name} glTF", False
    graph, shader = Graph(versions.node_tree_of(made)), shader_trees.sole_shader(made)
    if not shader or shader.type != "BSDF_PRINCIPLED":
        graph.tree.nodes.clear()
        surface = graph.node("BsdfPrincipled")
        graph.node("OutputMaterial", surface)
        shader = surface.socket.node
        _copy_settings(own, shader)
    for name in set(_unread_inputs(own)) & bsdf.keys():
        values = bsdf[name]
        names = (name, "Emission Strength") if name == "Emission Color" else (name,)
        for link in [link for each in names for link in shader.inputs[each].links]:
            graph.tree.links.remove(link)
        if name == "Normal" and values.ndim == 1:
            if np.abs(values - (0.5, 0.5, 1)).max() < _LEAST_VARIATION:
                continue
            values = np.tile(values, (2, 2, 1))
        if values.ndim == 1:
            set_value(shader, name, values)
            continue
        if name == "Emission Color":
            set_value(shader, name, values.max(axis=(0, 1)))
            values = values / shader.inputs["Emission Strength"].default_value
        place = graph.node("UVMap", uv_map=uv_map)
        image = _image(f"{own.name} {name}", values, is_colour=name in _COLOURS)
        texture = graph.node("TexImage", place, image=image, extension="EXTEND")
        if name == "Normal":
            texture = graph.node("NormalMap", Color=texture, uv_map=uv_map)
        graph.feed(shader.inputs[name], texture)
    return made


def _copy_settings(own: Material, shader: Any) -> None:
    """Coat, sheen and the like are not baked. They come from the first shader that has them."""
    for node in reversed(shader_trees.shaders_of(own)):
        if node.type in ("BSDF_PRINCIPLED", "BSDF_GLASS", "BSDF_REFRACTION"):
            for socket in node.inputs:
                if not socket.is_linked and socket.identifier in shader.inputs:
                    shader.inputs[socket.identifier].default_value = socket.default_value


def _image(name: str, values: Floats, *, is_colour: bool) -> Any:
    pixels = np.ones((*values.shape[:2], 4), dtype=np.float32)
    pixels[..., :3] = linear_to_display(values) if is_colour else values.clip(0, 1)
    image = bulk.new_image(name, pixels, is_data=not is_colour)
    image.pack()
    return image
