"""The sub-panels that decide how a crater set looks."""

import bpy
from bpy.types import UILayout

from ...craters.settings import CraterSettings, owner_of
from ...craters.storage import custom_textures, store
from ..base import paragraph
from .sets import SetPanel


class PERILUNE_PT_crater_shape(SetPanel):
    bl_label = "Shape and Surface"

    def draw_settings(self, layout: UILayout, settings: CraterSettings) -> None:
        layout.prop(settings, "depth")
        built_in = layout.column()
        built_in.active = not custom_textures.images_of(settings)
        for name in ("small_depth", "regolith", "rays", "complex_above"):
            built_in.prop(settings, name)
        soil = layout.row(align=True)
        soil.active = not settings.colour_map
        soil.prop(settings, "soil")
        soil.prop(settings, "soil_colour", text="")


class PERILUNE_PT_crater_light(SetPanel):
    bl_label = "Light"

    def draw_settings(self, layout: UILayout, settings: CraterSettings) -> None:
        shared = store.settings_of(store.lighting_set(owner_of(settings)))
        layout.prop(shared, "light", placeholder="Automatic")
        layout.prop(settings, "reflectance")
        column = layout.column()
        column.prop(shared, "ambient")
        column.prop(shared, "specular")
        column.prop(shared, "relight")
        column.prop(settings, "shadows")
        layout.prop(shared, "display")


class PERILUNE_PT_crater_images(SetPanel):
    bl_label = "Decal"

    def draw_settings(self, layout: UILayout, settings: CraterSettings) -> None:
        for name, label in zip(
            custom_textures.IMAGES, ("Normal Map", "Mask", "Color Map"), strict=True
        ):
            column = layout.column(align=True)
            column.use_property_split = False
            column.label(text=label)
            column.template_ID(settings, name, open="image.open")
        if fault := custom_textures.missing(settings):
            paragraph(layout, bpy.context, fault, "ERROR")
        column = layout.column()
        column.active = bool(custom_textures.images_of(settings))
        column.prop(settings, "convention")
        column.prop(settings, "aspect")
        column.prop(settings, "stain")
