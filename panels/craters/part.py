"""The crater panels to register, in the order that they appear in."""

from ...common.blender.part import Part
from . import bake, look, render, sets

PART = Part(
    classes=(
        sets.PERILUNE_PT_craters,
        sets.PERILUNE_PT_crater_where,
        sets.PERILUNE_PT_crater_adding,
        look.PERILUNE_PT_crater_shape,
        look.PERILUNE_PT_crater_light,
        look.PERILUNE_PT_crater_images,
        render.PERILUNE_PT_crater_render,
        bake.PERILUNE_PT_crater_bake,
    )
)
