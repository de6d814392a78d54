"""Rocks for glTF: one mesh for each set, which moves with its ground."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy
from bpy.types import Material, Object

from ..common.blender import versions
from ..common.nodes import owned, shader_trees
from ..craters.rocks import objects, realized
from . import gltf_materials
from .gltf_materials import BsdfInputs


def proxies(sets: Sequence[Object], ground: Object, bsdf: Callable[[], BsdfInputs]) -> list[Object]:
    """Objects in no scene, for the rocks that renders show. `bsdf` gives the ground's mean."""
    made = []
    for rocks in filter(None, map(objects.of, sets)):
        mesh: Any = None if rocks.hide_render else realized.mesh_of(rocks)
        if not (mesh and len(mesh.polygons)):
            continue
        for index, material in enumerate(mesh.materials):
            if owned.kind_of(material):
                mesh.materials[index] = _plain(bsdf())
        made.append(bpy.data.objects.new(f"{ground.name} Rocks", mesh))
        follow: Any = made[-1].constraints.new("COPY_TRANSFORMS")
        follow.target = ground
    return made


def _plain(bsdf: BsdfInputs) -> Material:
    material = bpy.data.materials.new("Rocks")
    versions.node_tree_of(material)
    for name, value in bsdf.items():
        gltf_materials.set_value(shader_trees.sole_shader(material), name, value)
    return material
