"""What a mirror's maps are baked from, and which of them vary over its surface."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...common.blender import bulk, current
from ...common.nodes import material_layers, materials, owned, shader_trees
from ...common.nodes.shader_trees import SEE_THROUGH
from .mirror_mesh import MirrorMesh

_WEIGHTS = ("Alpha", "Metallic", "IOR", "Specular IOR Level", "Coat Weight")
_TINTS = ("Specular Tint", "Coat IOR", "Extinction")


class MaterialSource:
    """The materials of a mirror's reflecting faces. It is made again when one of them changes.

    With `is_own_finish` all of their finish counts, and without only their alpha and normals.
    """

    def __init__(
        self, obj: Object, depsgraph: Depsgraph, mesh: MirrorMesh, is_own_finish: bool
    ) -> None:
        self.mesh, self.is_own_finish = mesh, is_own_finish
        self.slots = np.unique(mesh.slots[mesh.faces])
        self.materials = _users_own(obj, depsgraph, self.slots.tolist())
        shaders = [node for each in self.materials for node in shader_trees.shaders_of(each)]
        outputs = filter(None, map(shader_trees.output_of, self.materials))
        inputs = [output.inputs[name] for output in outputs for name in ("Surface", "Displacement")]
        nodes = shader_trees.upstream(inputs)

        is_mixed = len(self.slots) > 1 or any(map(_weighs_unevenly, nodes))
        self.alpha_varies = is_mixed or _any_linked(shaders, "Alpha")
        weight_varies = is_mixed or _any_linked(shaders, *_WEIGHTS)
        self.gloss_varies = weight_varies or _any_linked(shaders, "Roughness", "Coat Roughness")
        self.reflectance_varies = weight_varies or _any_linked(shaders, *_TINTS)
        self.reflectance_varies |= _any_linked(filter(_is_metal, shaders), "Base Color", "Color")
        self.is_bumped = _any_linked(shaders, "Normal")
        if is_own_finish:
            self.is_bumped |= _any_linked(shaders, "Coat Normal")
            self.is_bumped |= any(socket.is_linked for socket in inputs[1::2])
        self.has_fresnel = any(any(fresnel_nodes(each)) for each in self.materials)
        self.is_needed = is_own_finish or self.is_bumped or any(map(_is_see_through, shaders))
        self.varies = self.is_bumped or self.alpha_varies
        self.varies |= is_own_finish and (self.gloss_varies or self.reflectance_varies)

        images = {node.image for node in nodes if getattr(node, "image", None)}
        trees = (
            tree for each in self.materials if each for tree in materials.trees_in(each.node_tree)
        )
        blocks = (*filter(None, self.materials), *trees, *images)
        self.uids = {block.session_uid for block in blocks}
        self.image_uids = {image.session_uid for image in images}
        self.has_unsaved_images = any(image.is_dirty for image in images)
        self._is_movie = any(image.source in ("SEQUENCE", "MOVIE") for image in images)
        self._anchors = [node.object for node in nodes if getattr(node, "object", None)]
        self._reads_world = bool(self._anchors) or any(map(_reads_world, nodes))
        self._blocks = (*filter(None, self.materials), *images, *self._anchors)
        self._state = self.is_needed and (
            is_own_finish,
            materials.states(self.materials),
            mesh.digest(obj, depsgraph),
        )

    def exists(self) -> bool:
        """False once something that it refers to has been deleted."""
        return all(map(current.exists, self._blocks))

    def fits(self, obj: Object, depsgraph: Depsgraph) -> bool:
        """Whether it can still be baked, though edits may have come since it was read."""
        if not (self.exists() and obj.type == "MESH" and bulk.is_evaluated(obj, depsgraph)):
            return False
        with bulk.evaluated_mesh(obj, depsgraph) as mesh:
            return len(mesh.polygons) == len(self.mesh.faces)

    def signature(self, obj: Object, depsgraph: Depsgraph) -> object:
        """Plain values that differ whenever a bake would, but for the pixels of images."""
        placed: Any = [it.evaluated_get(depsgraph).matrix_world for it in (obj, *self._anchors)]
        return (
            self._state,
            # The slope of a bump depends on the size of the surface in the world.
            self.is_bumped and [f"{side:.3g}" for side in placed[0].to_scale()],
            self._reads_world and (np.array(placed).tobytes(), np.array(obj.color).tobytes()),
            self._is_movie and depsgraph.scene and depsgraph.scene.frame_current,
        )


def fresnel_nodes(material: Any) -> Iterator[Any]:
    """Those that depend on the angle of view, in the node trees that hold the shaders."""
    trees = {node.id_data for node in shader_trees.surface_nodes(material, shaders_only=True)}
    for node in shader_trees.surface_nodes(material):
        if node.type in ("FRESNEL", "LAYER_WEIGHT") and node.id_data in trees:
            yield node


def _users_own(obj: Object, depsgraph: Depsgraph, slots: list[int]) -> list[Any]:
    """The material of each slot, or the one that it is a layered copy of."""
    assigned: list[Any] = materials.evaluated(obj, depsgraph)
    own = materials.without_ours(obj, depsgraph, owned.tree_of(obj, material_layers.KIND))
    found = ((assigned[min(slot, len(assigned) - 1)], slot) for slot in slots)
    sources = (each.get("perilune_slot", slot) if each else slot for each, slot in found)
    return [own[min(slot, len(own) - 1)] for slot in sources]


def _any_linked(shaders: Any, *names: str) -> bool:
    return any(it.is_linked and it.name in names for node in shaders for it in node.inputs)


def _weighs_unevenly(node: Any) -> bool:
    return node.type == "MIX_SHADER" and node.inputs[0].is_linked


def _is_metal(shader: Any) -> bool:
    metallic = shader_trees.input_of(shader, "Metallic")
    return shader.type != "BSDF_DIFFUSE" and (not metallic or metallic.default_value > 0)


def _is_see_through(shader: Any) -> bool:
    alpha = shader_trees.input_of(shader, "Alpha")
    return shader.type in SEE_THROUGH or bool(
        alpha and (alpha.is_linked or alpha.default_value < 1)
    )


def _reads_world(node: Any) -> bool:
    is_position = node.type == "NEW_GEOMETRY" and node.outputs["Position"].is_linked
    return is_position or node.type in ("OBJECT_INFO", "VECT_TRANSFORM")
