"""The sub-panels that decide how a crater set looks."""

from typing import Any

import bpy
from bpy.types import UILayout

from ..common.blender.part import Part
from ..craters.storage import custom_textures, store
from .base import paragraph
from .craters import SetPanel


def _has_own_images(settings: Any) -> bool:
    return bool(settings.normal_map or settings.mask)


class PERILUNE_PT_crater_shape(SetPanel):
    bl_label = "Shape"

    def draw_settings(self, layout: UILayout, settings: Any) -> None:
        layout.prop(settings, "depth")
        built_in = layout.column()
        built_in.active = not _has_own_images(settings)
        built_in.prop(settings, "rays")
        built_in.prop(settings, "complex_above")


class PERILUNE_PT_crater_light(SetPanel):
    bl_label = "Light"

    def draw_settings(self, layout: UILayout, settings: Any) -> None:
        shared = store.settings_of(store.lighting_set(settings.id_data))
        layout.prop(shared, "light", placeholder="Automatic")
        column = layout.column()
        column.prop(shared, "ambient")
        column.prop(shared, "specular")
        column.prop(shared, "relight")
        column.prop(settings, "shadows")
        layout.prop(shared, "display")


class PERILUNE_PT_crater_images(SetPanel):
    bl_label = "Own Images"

    def draw_settings(self, layout: UILayout, settings: Any) -> None:
        for name, label in (("normal_map", "Normal Map"), ("mask", "Mask")):
            column = layout.column(align=True)
            column.use_property_split = False
            column.label(text=label)
            column.template_ID(settings, name, open="image.open")
        if fault := custom_textures.missing(settings):
            paragraph(layout, bpy.context, fault, "ERROR")
        column = layout.column()
        column.active = _has_own_images(settings)
        column.prop(settings, "convention")
        column.prop(settings, "aspect")
        column.prop(settings, "stain")


PART = Part(classes=(PERILUNE_PT_crater_shape, PERILUNE_PT_crater_light, PERILUNE_PT_crater_images))
