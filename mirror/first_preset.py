"""The preset that a new mirror starts with."""

from typing import Any

import numpy as np
from bpy.types import Depsgraph, Material, Mesh, Object

from ..common.blender import bulk
from ..common.nodes import materials, shader_trees
from .flat_part import ReflectingFaces
from .maths import flat

_FINISH_INPUTS = {
    *("Roughness", "Normal", "Metallic", "Alpha", "Specular IOR Level", "Specular Tint"),
    *("Coat Weight", "Coat Roughness", "Coat Normal"),
}
_GLOSSY = {"BSDF_PRINCIPLED", "BSDF_GLOSSY", "BSDF_METALLIC", "BSDF_GLASS", "EEVEE_SPECULAR"}
# A material up to this roughness shows a reflection of its own. Blender's default is 0.5.
_SHINY = 0.35
# The cosine of the tilt from which a surface is a wall.
_UPRIGHT = 0.7


def of(obj: Object, depsgraph: Depsgraph | None, mesh: Mesh, found: ReflectingFaces) -> str:
    assigned = materials.without_ours(obj, depsgraph, None)
    indices = bulk.array(mesh.polygons, "material_index", dtype=np.intc)[found.faces]
    used = np.flatnonzero(np.bincount(indices.clip(0, len(assigned) - 1)))
    if any(_has_finish(assigned[index]) for index in used):
        return "MATERIAL"
    normal = flat.transform_plane(np.array(obj.matrix_world), found.plane)[:3]
    return "MIRROR" if abs(normal[2]) < _UPRIGHT else "POLISHED"


def _has_finish(material: Material | None) -> bool:
    output = shader_trees.output_of(material)
    if output and shader_trees.link_into(output.inputs["Displacement"]):
        return True
    return any(map(_gives_finish, shader_trees.shaders_of(material)))


def _gives_finish(shader: Any) -> bool:
    sockets = {socket.name: socket for socket in shader.inputs}
    if any(shader_trees.link_into(sockets[name]) for name in _FINISH_INPUTS & sockets.keys()):
        return True
    has_coat = "Coat Weight" in sockets and sockets["Coat Weight"].default_value > 0
    is_shiny = shader.type in _GLOSSY and sockets["Roughness"].default_value <= _SHINY
    return has_coat or is_shiny or shader.type == "BSDF_TRANSPARENT"
