"""Exports a shot as glTF. Blender's exporter writes it, from stand-ins for what glTF lacks."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty
from bpy.types import Object, PropertyGroup

from ..core import progress
from ..core.files import replacing
from ..scene import arguments, current, jobs, playhead, roles
from ..scene.craters import store
from ..scene.orbit.public import Rig
from ..scene.render import carve, mirrors, owned
from . import bake_materials, bake_wiring, gltf_quads
from .bake import bake_sets
from .bake_settings import MAX_SIZE

__all__ = ["export_gltf"]

_FORMATS = {".glb": "GLB", ".gltf": "GLTF_SEPARATE"}
_HOLDERS = ("objects", "meshes", "collections")
_HELD = ("cameras", "materials", "images", "actions")


class GltfOptions:
    craters: EnumProperty(
        name="Craters",
        description="How the craters go into the file",
        items=(
            ("BAKED", "Baked Ground", "Color and normal maps on the ground. For any ground"),
            ("QUADS", "Quads", "A normal-mapped quad each. For flat ground, or your own shader"),
        ),
    )
    size: IntProperty(
        name="Map Size",
        description="Width and height of the baked maps",
        default=2048,
        min=16,
        max=MAX_SIZE,
        subtype="PIXEL",
    )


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
    jobs.finish()
    chosen = _chosen(objects)
    sets = _sets(chosen)
    if options["craters"] == "QUADS" and sum(map(store.count, sets)) > gltf_quads.MAX_QUADS:
        raise ValueError(f"craters 'QUADS' takes at most {gltf_quads.MAX_QUADS:,}. Use 'BAKED'")

    with replacing(target) as scratch, ExitStack() as undo:
        undo.enter_context(playhead.borrowed(current.scene()))
        undo.enter_context(_stand_ins_removed())
        for obj in roles.find("MIRROR", current.scene()):
            undo.enter_context(mirrors.suspended(obj))
        exported = [obj for obj in chosen if roles.role_of(obj) not in ("CRATERS", "ORBIT")]
        rigs = [Rig(obj) for obj in chosen if roles.role_of(obj) == "ORBIT"]
        grounds = list(filter(None, dict.fromkeys(map(store.ground_of, sets))))
        steps = len(rigs) + len(grounds) + 1
        for step, rig in enumerate(rigs):
            with progress.part(step, step + 1, of=steps):
                exported.append(rig.bake())
        for step, ground in enumerate(grounds, start=len(rigs)):
            own_sets = [obj for obj in sets if obj.parent == ground]
            with progress.part(step, step + 1, of=steps):
                if options["craters"] == "QUADS":
                    undo.enter_context(carve.suspended(ground))
                    exported += [gltf_quads.stand_in(obj, ground) for obj in own_sets]
                else:
                    exported = [obj for obj in exported if obj != ground]
                    exported.append(_baked(ground, own_sets, options["size"]))
        progress.report(1 - 1 / steps)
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
    found = [obj for obj in dict.fromkeys(found) if not owned.kind_of(obj)]
    if not found:
        raise ValueError("objects is empty, so there is nothing to export")
    return found


def _rendered(layer: Any) -> Iterator[Object]:
    if not (layer.exclude or layer.collection.hide_render):
        yield from (obj for obj in layer.collection.objects if not obj.hide_render)
        for child in layer.children:
            yield from _rendered(child)


def _sets(chosen: list[Object]) -> list[Object]:
    """A ground brings its craters along."""
    return [
        obj
        for obj in roles.find("CRATERS", current.scene())
        if store.living_ground(obj) and store.count(obj)
        if obj in chosen or (obj.parent in chosen and not obj.hide_render)
    ]


@contextmanager
def _stand_ins_removed() -> Iterator[None]:
    """Delete the objects and meshes that are made in the block, and what only they used."""

    def blocks(*kinds: str) -> set[Any]:
        found = (block for kind in kinds for block in getattr(bpy.data, kind))
        return {block for block in found if not owned.kind_of(block)}

    scene, layer = current.scene(), current.view_layer()
    before, camera, active = blocks(*_HOLDERS, *_HELD), scene.camera, layer.objects.active
    try:
        yield
    finally:
        scene.camera, layer.objects.active = camera, active
        unused = blocks(*_HOLDERS) - before
        while True:
            bpy.data.batch_remove(list(unused))
            unused = {made for made in blocks(*_HELD) - before if made.users <= made.use_fake_user}
            if not unused:
                break


def _baked(ground: Object, sets: list[Object], size: int) -> Object:
    """A copy of the ground that wears its baked maps."""
    bake_wiring.refuse_unwirable(bake_materials.sources(ground))
    own: Any = ground.data
    uv_maps = set(own.uv_layers.keys())
    try:
        maps = bake_sets(ground, sets, size=size, height=False)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        mesh: Any = bpy.data.meshes.new_from_object(ground.evaluated_get(depsgraph))
    finally:
        for name in set(own.uv_layers.keys()) - uv_maps:
            own.uv_layers.remove(own.uv_layers[name])
    copy = bpy.data.objects.new(f"{ground.name} Baked", mesh)
    copy.matrix_world = ground.matrix_world
    follow: Any = copy.constraints.new("COPY_TRANSFORMS")
    follow.target = ground
    # The exporter makes tangents from the active UV map, and only for triangles and quads.
    mesh.uv_layers.active = mesh.uv_layers[maps.uv_map]
    triangulate: Any = copy.modifiers.new("Triangulate", "TRIANGULATE")
    triangulate.min_vertices, triangulate.keep_custom_normals = 5, True
    assert maps.colour and maps.normal
    bake_wiring.wire(copy, {"COLOUR": maps.colour, "NORMAL": maps.normal}, maps.uv_map, "OPENGL")
    # With modifiers applied, the exporter sees only the mesh's materials.
    for index, slot in enumerate(copy.material_slots):
        mesh.materials[index] = slot.material
    return copy


def _write(path: Path, objects: list[Object]) -> None:
    collection = bpy.data.collections.new(path.stem)
    current.scene().collection.children.link(collection)
    for obj in objects:
        collection.objects.link(obj)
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
    if result != {"FINISHED"}:
        raise OSError(f"Blender's exporter could not write '{path.name}'")
