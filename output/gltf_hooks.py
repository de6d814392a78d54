"""What Blender's glTF exporter calls back during our exports, for images and for instances."""

from typing import Any

import bpy

from ..common.blender import versions
from .gltf_images import ImageHook

# A custom property of the collections that we export. Other exports are left alone.
OURS = "perilune_export"


class ExporterHooks(ImageHook):
    """The exporter looks for this in every add-on, under the name that `__init__.py` gives it."""

    def gather_tree_filter_tag_hook(self, tree: Any, settings: dict[str, Any]) -> None:
        """Keep collection instances: Blender 5.3 drops all that is not itself in the collection."""
        collection = settings["gltf_collection"]
        exported: Any = bpy.data.collections.get(collection, {})
        if not (versions.GLTF_DROPS_INSTANCES and OURS in exported):
            return
        instanced = [
            child
            for node in tree.nodes.values()
            if node.keep_tag
            for child, kind in node.children_type.items()
            if kind == node.CHILDREN_IS_IN_COLLECTION
        ]
        settings["gltf_collection"] = ""
        for child in instanced:
            tree.recursive_filter_tag(child, True, in_instance=True)
        settings["gltf_collection"] = collection
