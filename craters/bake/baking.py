"""Bakes a ground's craters into height, colour and normal maps."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

import bpy
from bpy.types import Image, Object

from ...common.blender import arguments, bulk, jobs, roles
from ...common.gpu import gpu_context
from ...common.maths.arrays import Floats
from ...common.progress import Listener, heard_by, part
from ..model.billboard import mean_scale
from ..storage import custom_textures, look, relief, store
from . import baked_materials, base_maps, layout
from .maps import Baker, Kind
from .settings import BakeSettings

__all__ = ["Baked", "bake"]

_KINDS: dict[str, Kind] = {"colour": "COLOUR", "normal": "NORMAL", "height": "HEIGHT"}
# A custom property of a baked height map.
HEIGHT_RANGE = "height_range"


class Baked(NamedTuple):
    """Packed images, or None for those that were not asked for, and the UV map that they are in."""

    colour: Image | None
    normal: Image | None
    height: Image | None
    uv_map: str

    @property
    def height_range(self) -> tuple[float, float] | None:
        """The heights above the ground of the height map's 0 and 1. The ground itself is at 0.5."""
        return tuple(self.height[HEIGHT_RANGE]) if self.height else None

    @property
    def images(self) -> dict[str, Image]:
        """Those that were made, by their kind."""
        return {kind: image for kind, image in zip(_KINDS.values(), self[:3], strict=True) if image}


def bake(ground: Object, *, progress: Listener | None = None, **options: Any) -> Baked:
    """Bake the craters that renders show on a ground, as of the current frame.

    The keywords are `size`, `normal`, `colour`, `height`, `convention`, `margin` and
    `use_in_material`. `progress` is called with the share that is done.
    """
    options = arguments.checked_options(BakeSettings, options)
    if not any(options[name] for name in _KINDS):
        raise ValueError("normal, colour and height are all off, so there is nothing to bake")
    with heard_by(progress):
        with part(0, 0.2):  # the jobs that this finishes report too
            sets = _checked_sets(ground)
        if options["use_in_material"]:
            arguments.editable_object("ground", ground)
        images, uv_map = bake_sets(ground, sets, options)
    if options["use_in_material"]:
        baked_materials.wire(ground, images, uv_map, options["convention"])
        for obj in sets:
            baked_materials.hide(obj)
    return Baked(images.get("COLOUR"), images.get("NORMAL"), images.get("HEIGHT"), uv_map)


def bake_sets(
    ground: Object,
    sets: list[Object],
    options: dict[str, Any],
    flat_above: Callable[[Object], float] = relief.carved_above,
) -> tuple[dict[str, Image], str]:
    """The maps of sets that lie on this mesh, by kind, and their UV map.

    `options` has every option of `BakeSettings`. `flat_above` gives the diameter from which a set's
    craters are left to the geometry, and so are in the colour map only.
    """
    for obj in sets:
        if fault := custom_textures.missing(store.settings_of(obj)):
            raise ValueError(fault)
    if not all(mean_scale(store.matrix_of(obj)) > 0 for obj in (ground, *sets)):
        raise ValueError(f"ground '{ground.name}' or its craters have a scale of zero")
    kinds = [kind for name, kind in _KINDS.items() if options[name]]
    size, margin = options["size"], options["margin"]
    materials = baked_materials.sources(ground)
    gpu_context.ensure()
    images: dict[str, Image] = {}
    with ExitStack() as cleanup, ExitStack() as on_failure:
        unwrapped = layout.unwrapped(ground, min(margin / size, 0.02), cleanup, on_failure)
        wants_tone = options["use_in_material"] and any(map(baked_materials.needs_tone, materials))
        # Geometry Nodes can add materials that are in no slot.
        slots = len(ground.material_slots)
        materials = [*materials[:slots], *unwrapped.mesh.materials[slots:]] or materials
        limits = {obj: flat_above(obj) for obj in sets}
        baker = Baker(unwrapped, limits, size, base_maps.plain_colours(materials))
        green_sign = -1 if options["convention"] == "DIRECTX" else 1
        for step, kind in enumerate(kinds, start=1):
            with part(step, step + 0.3, of=len(kinds) + 1):
                base_map = base_maps.base_map(ground, unwrapped, materials, kind, size)
            with part(step + 0.3, step + 0.8, of=len(kinds) + 1):
                pixels = baker.bake(kind, base_map, green_sign, margin)
            images[kind] = _packed_image(f"{ground.name} {kind.title()}", kind, pixels)
            on_failure.callback(bpy.data.images.remove, images[kind])
        if wants_tone and options["colour"]:
            with part(len(kinds) + 0.8, len(kinds) + 1, of=len(kinds) + 1):
                tones = baker.tone_maps(baked_materials.NEUTRAL_TONE, margin)
            for name, pixels in tones.items():
                images[name] = _packed_image(f"{ground.name} {name.title()}", "COLOUR", pixels)
        on_failure.pop_all()
    return images, unwrapped.uv_map


def settled_sets(ground: Object) -> list[Object]:
    """The sets on a ground, once they have caught up with all edits and with the current frame."""
    arguments.existing_object("ground", ground, "MESH")
    if ground.mode == "EDIT":
        raise ValueError(f"ground '{ground.name}' is in Edit mode. Leave it first")
    roles.forget()
    own: Any = ground.data
    own.update_tag()  # Blender does not notice that a script has removed a UV map
    bpy.context.evaluated_depsgraph_get()  # tells the sets of a script's last edits
    jobs.finish()
    # That work lets go of a ground that the user has deleted.
    arguments.existing_object("ground", ground)
    if not ground.users_collection:
        raise ValueError("ground has been deleted")
    return store.sets_on(ground)


def _checked_sets(ground: Object) -> list[Object]:
    sets = [obj for obj in settled_sets(ground) if store.count(obj) or look.regolith_of(obj)]
    if not sets:
        raise ValueError(f"ground '{ground.name}' has no craters")
    return [obj for obj in sets if not obj.hide_render or baked_materials.has_hidden(obj)] or sets


def _packed_image(name: str, kind: Kind, pixels: Floats) -> Image:
    if kind == "HEIGHT":
        # Most formats clip what is outside 0..1, and a user may save an image in any of them.
        heights = pixels[..., :3]
        reach = max(float(heights.max()), -float(heights.min())) or 1.0
        heights /= 2 * reach
        heights += 0.5
    image = bulk.new_image(name, pixels, float_buffer=kind == "HEIGHT", is_data=kind != "COLOUR")
    if kind == "HEIGHT":
        image[HEIGHT_RANGE] = -reach, reach
    image.use_half_precision = False
    image.pack()
    # Or a map that no material uses would be gone when the file is opened again.
    image.use_fake_user = True
    return image
