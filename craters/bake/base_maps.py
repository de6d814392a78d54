"""A ground's colour and normals without craters, which a bake draws the craters over."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from bpy.types import Material, Object

from ...common.maths.arrays import Floats
from ...common.nodes import shader_trees
from ...common.nodes.channels import Channels
from . import baked_materials
from .layout import UnwrappedMesh

# Cycles and our shaders differ a little in which texels an island's edge covers.
_MARGIN = 2


def plain_colours(materials: Sequence[Material | None]) -> Floats:
    """Each material's colour, for those that do not vary."""
    with _unbaked(materials, "COLOUR") as copies:
        colours = [_plain_colour(copy) or shader_trees.DEFAULT_COLOUR for copy in copies]
    return np.array(colours, dtype=np.float32)


def is_one_colour(materials: Sequence[Material | None]) -> bool:
    with _unbaked(materials, "COLOUR") as copies:
        colours = set(map(_plain_colour, copies))
    return len(colours) == 1 and None not in colours


def colour_map(
    ground: Object, unwrapped: UnwrappedMesh, materials: Sequence[Material | None], size: int
) -> tuple[Floats, Any]:
    """The ground's own linear base colour, plain or not, and which texels hold any."""
    with _unbaked(materials, "COLOUR") as copies:
        channels = Channels(unwrapped.mesh, unwrapped.uv_map, ground, copies, size)
        return channels.principled("Base Color"), channels.slots() >= 0


def base_map(
    ground: Object,
    unwrapped: UnwrappedMesh,
    materials: Sequence[Material | None],
    kind: str,
    size: int,
) -> Floats | None:
    """The ground's own linear colour or normal map, or None if its materials are plain.

    Cycles bakes it, so that any nodes and any mapping count.
    """
    if kind == "HEIGHT":
        return None
    with _unbaked(materials, kind) as copies:
        channels = Channels(unwrapped.mesh, unwrapped.uv_map, ground, copies, size)
        if kind == "COLOUR":
            return None if all(map(_plain_colour, copies)) else channels.colour(_MARGIN)
        return channels.normals(_MARGIN) if any(map(_is_bumped, copies)) else None


@contextmanager
def _unbaked(materials: Sequence[Material | None], kind: str) -> Iterator[list[Any]]:
    """Copies without the craters that an earlier bake put into this kind of map."""
    with ExitStack() as cleanup:
        copies = [cleanup.enter_context(shader_trees.scratch_copy(each)) for each in materials]
        for copy in copies:
            mapped = baked_materials.unwire(copy, kind)
            if kind == "COLOUR" and len(mapped) == 1 and mapped[0].id_data == copy.node_tree:
                # The map replaces this shader's colour, whatever has since been mixed with it.
                surface = shader_trees.output_of(copy).inputs["Surface"]
                copy.node_tree.links.new(mapped[0].outputs[0], surface)
        yield copies


def _plain_colour(material: Any) -> tuple[float, ...] | None:
    shader = shader_trees.sole_shader(material)
    socket = shader and shader_trees.colour_input(shader)
    return socket.default_value[:3] if socket and not socket.is_linked else None


def _is_bumped(material: Any) -> bool:
    output = shader_trees.output_of(material)
    normals = (shader_trees.input_of(node, "Normal") for node in shader_trees.shaders_of(material))
    sockets = (*normals, output and output.inputs["Displacement"])
    return any(socket and socket.is_linked for socket in sockets)
