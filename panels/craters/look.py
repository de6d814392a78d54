"""The sub-panels that decide how a crater set looks."""

import bpy
from bpy.types import UILayout

from ...craters.settings import CraterSettings, owner_of
from ...craters.storage import custom_textures, store
from ..base import paragraph
from .sets import SetPanel


def _has_custom_textures(settings: CraterSettings) -> bool:
    return bool(settings.normal_map or settings.mask)


class PERILUNE_PT_crater_shape(SetPanel):
    bl_label = "Shape"

    def draw_settings(self, layout: UILayout, settings: CraterSettings) -> None:
        layout.prop(settings, "depth")
        built_in = layout.column()
        built_in.active = not _has_custom_textures(settings)
        built_in.prop(settings, "rays")
        built_in.prop(settings, "complex_above")


class PERILUNE_PT_crater_light(SetPanel):
    bl_label = "Light"

    def draw_settings(self, layout: UILayout, settings: CraterSettings) -> None:
        shared = store.settings_of(store.lighting_set(owner_of(settings)))
        layout.prop(shared, "light", placeholder="Automatic")
        column = layout.column()
        column.prop(shared, "ambient")
        column.prop(shared, "specular")
        column.prop(shared, "relight")
        column.prop(settings, "shadows")
        layout.prop(shared, "display")


class PERILUNE_PT_crater_images(SetPanel):
    bl_label = "Decal"

    def draw_settings(self, layout: UILayout, settings: CraterSettings) -> None:
        for name, label in (("normal_map", "Normal Map"), ("mask", "Mask")):
            column = layout.column(align=True)
            column.use_property_split = False
            column.label(text=label)
            column.template_ID(settings, name, open="image.open")
        if fault := custom_textures.missing(settings):
            paragraph(layout, bpy.context, fault, "ERROR")
        column = layout.column()
        column.active = _has_custom_textures(settings)
        column.prop(settings, "convention")
        column.prop(settings, "aspect")
        column.prop(settings, "stain")
