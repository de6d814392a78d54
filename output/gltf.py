"""Exports a shot as glTF. Blender's exporter writes it, from proxies of what glTF lacks."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import bpy
from bpy.props import EnumProperty, IntProperty
from bpy.types import Object, PropertyGroup

from ..common import progress
from ..common.blender import arguments, current, jobs, playhead
from ..common.blender.properties import typed
from ..common.files import replacing
from ..common.nodes import owned
from ..craters.bake.settings import MAX_SIZE
from . import gltf_hooks, gltf_images, gltf_proxies

_FORMATS = {".glb": "GLB", ".gltf": "GLTF_SEPARATE"}


@typed
class GltfOptions:
    craters: Annotated[
        str,
        EnumProperty(
            name="Craters",
            description="How the craters go into the file",
            items=(
                ("BAKED", "Baked Ground", "Color and normal maps on the ground. For any ground"),
                (
                    "QUADS",
                    "Quads",
                    "A normal-mapped quad each. For flat ground, or your own shader",
                ),
            ),
        ),
    ]
    size: Annotated[
        int,
        IntProperty(
            name="Map Size",
            description="Width and height of the baked maps",
            default=2048,
            min=16,
            max=MAX_SIZE,
            subtype="PIXEL",
        ),
    ]


class GltfSettings(GltfOptions, PropertyGroup):
    """Registered only so that keywords can be checked against it."""


def export_gltf(
    path: str | os.PathLike[str], *, objects: Iterable[Object] | None = None, **options: Any
) -> Path:
    """Write a .glb or .gltf file with craters, orbit cameras and the scene's animation.

    `objects` defaults to all that a render shows. `craters` is "BAKED" or "QUADS", and `size` is
    that of the baked maps. The scene is left as it was.
    """
    target = arguments.file_path(path)
    if target.suffix.lower() not in _FORMATS:
        raise ValueError(f"path must end in .glb or .gltf, not '{target.name}'")
    options = arguments.checked_options(GltfSettings, options)
    if bpy.context.mode != "OBJECT":
        raise ValueError("switch to Object mode to export")
    if "gltf" not in dir(bpy.ops.export_scene):
        raise ValueError("Blender's glTF 2.0 add-on is disabled. Enable it in the preferences")
    with progress.part(0, 0.1):
        jobs.finish()
    chosen = _chosen(objects)
    with (
        replacing(target) as scratch,
        playhead.borrowed(current.scene()),
        gltf_proxies.for_export(chosen, **options) as exported,
        gltf_images.watched(target),
    ):
        _write(scratch, exported)
    return target


def _chosen(objects: Any) -> list[Object]:
    layer = current.view_layer()
    if objects is None:
        found = list(_rendered(layer.layer_collection))
    elif isinstance(objects, str) or not isinstance(objects, Iterable):
        raise TypeError("objects must be a list of objects")
    else:
        found = [arguments.existing_object("objects", obj) for obj in objects]
    for obj in found:
        if layer.objects.get(obj.name) is None:
            raise ValueError(f"objects has '{obj.name}', which is not in the view layer")
    found = [obj for obj in found if not owned.kind_of(obj)]
    # A skin needs its armature, which is often kept out of renders.
    found = list(dict.fromkeys([*found, *filter(None, (obj.find_armature() for obj in found))]))
    if not found:
        raise ValueError("objects is empty, so there is nothing to export")
    return found


def _rendered(layer: Any) -> Iterator[Object]:
    if not (layer.exclude or layer.collection.hide_render):
        yield from (obj for obj in layer.collection.objects if not obj.hide_render)
        for child in layer.children:
            yield from _rendered(child)


def _write(path: Path, objects: list[Object]) -> None:
    collection = bpy.data.collections.new(path.stem)
    collection[gltf_hooks.OURS] = True
    current.scene().collection.children.link(collection)
    for obj in objects:
        collection.objects.link(obj)
    try:
        result = bpy.ops.export_scene.gltf(
            filepath=str(path),
            export_format=_FORMATS[path.suffix.lower()],
            collection=collection.name,
            use_active_scene=True,
            export_apply=True,
            export_tangents=True,
            export_cameras=True,
            export_lights=True,
            export_animation_mode="SCENE",
            export_anim_scene_split_object=False,
        )
    except RuntimeError as error:
        # The message is the exporter's traceback.
        if cause := re.findall(r"Error: \[(?:Errno|WinError) (\d+)\] ([^:\n]*)", str(error)):
            raise OSError(int(cause[-1][0]), cause[-1][1]) from error
        raise
    if result != {"FINISHED"}:
        raise OSError(f"Blender's exporter could not write '{path.name}'")
