"""What a ground's materials read from its mesh and object, and how their copies read the same."""

from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...common.maths import name_hashes
from ...common.nodes import fields, values
from ...common.nodes.graph import Graph, Value
from . import patches

GENERATED = fields.vectors("generated")

_READ_GENERATED = {
    f"TEX_{name}"
    for name in ("BRICK", "CHECKER", "GABOR", "GRADIENT", "MAGIC", "NOISE", "VORONOI", "WAVE")
}


@dataclass
class Needs:
    """What a ground's mesh offers its materials, and which of it they turn out to read."""

    ground: Object
    offered_uv_maps: list[str]
    default_uv_map: str
    default_colours: str
    # Generated coordinates are position / size + offset, before any deformation.
    size: tuple[float, ...]
    offset: tuple[float, ...]
    is_deformed: bool
    uv_maps: set[str] = field(default_factory=set, repr=False)
    attributes: set[str] = field(default_factory=set, repr=False)
    generated: bool = field(default=False, repr=False)

    def uv_map(self, name: str = "") -> str:
        name = name or self.default_uv_map
        self.uv_maps |= {name} - {""}
        return name

    def attribute(self, name: str) -> str:
        if name in self.offered_uv_maps:
            return self.uv_map(name)
        # The patches have positions and material indices of their own.
        self.attributes |= {name} - {"", "position", "material_index"}
        return name


def redirect(graph: Graph, node: Any, needs: Needs) -> None:
    """Name what a node takes for granted, because a patch has no default maps or texture space."""

    def read(output: str) -> Value:
        if output == "UV":
            return graph.node("UVMap", uv_map=needs.uv_map())
        needs.generated |= output == "Generated"
        return (GENERATED if output == "Generated" else patches.FOOT).read(graph)

    if node.type == "TEX_COORD":
        for output in ("UV", "Generated") if node.object else ("UV", "Generated", "Object"):
            if node.outputs[output].is_linked:
                _replace(graph, node.outputs[output], read(output))
    elif node.type == "TEX_IMAGE" or node.type in _READ_GENERATED:
        if not graph.source_of(node.inputs["Vector"]):
            graph.feed(
                node.inputs["Vector"], read("UV" if node.type == "TEX_IMAGE" else "Generated")
            )
    elif node.type in {"UVMAP", "NORMAL_MAP", "TANGENT"}:
        node.uv_map = needs.uv_map(node.uv_map)
    elif node.type == "VERTEX_COLOR":
        node.layer_name = needs.attribute(node.layer_name or needs.default_colours)
    elif node.type == "ATTRIBUTE" and node.attribute_type == "GEOMETRY":
        needs.attribute(node.attribute_name)
    elif node.type == "ATTRIBUTE" and node.attribute_type in {"OBJECT", "INSTANCER"}:
        _read_from_ground(graph, node, needs.ground)
    elif node.type == "OBJECT_INFO":
        _replace(graph, node.outputs["Random"], name_hashes.random(needs.ground.name))


def _read_from_ground(graph: Graph, node: Any, ground: Object) -> None:
    """An object's attribute is a property of the object or of its mesh, custom or built in."""
    name = node.attribute_name
    custom = f'["{bpy.utils.escape_identifier(name)}"]'
    for path in (custom, name, f"data{custom}", f"data.{name}"):
        try:
            found = np.array(ground.path_resolve(path))
        except ValueError:
            continue
        if found.dtype.kind in "bif" and found.ndim < 2:
            ground.update_tag()  # or a driver may not find what a script has just added
            paths = (
                [f"{path}[{index}]" for index in range(found.size)] if found.ndim else [path] * 3
            )
            parts: list[Any] = [values.driven(graph, ground, each) for each in paths[:4]]
            x, y, z, alpha = parts + [0.0, 0.0, 0.0, 1.0][len(parts) :]
            colour = graph.vector(x, y, z)
            outputs = colour, colour, colour.dot((1 / 3,) * 3), alpha
            for output, value in zip(node.outputs, outputs, strict=True):
                _replace(graph, output, value)
            return


def _replace(graph: Graph, output: Any, value: Any) -> None:
    for socket in [link.to_socket for link in output.links]:
        graph.feed(socket, value if isinstance(value, Value) else graph.math("ADD", value, 0))
