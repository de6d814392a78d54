"""The crater panels to register, in the order that they appear in."""

from ...common.blender.part import Part
from . import bake, look, render, rocks, sets

PART = Part(
    classes=(
        sets.PERILUNE_PT_craters,
        sets.PERILUNE_PT_crater_where,
        sets.PERILUNE_PT_crater_adding,
        look.PERILUNE_PT_crater_shape,
        look.PERILUNE_PT_crater_light,
        look.PERILUNE_PT_crater_images,
        rocks.PERILUNE_PT_crater_rocks,
        render.PERILUNE_PT_crater_render,
        bake.PERILUNE_PT_crater_bake,
    )
)
