"""The crater operators to register."""

from ...common.blender.part import Part
from ...craters.bake.settings import BakeSettings
from . import bake, brush, catalogues, sets, terrain

PART = Part(
    classes=(
        sets.PERILUNE_OT_scatter,
        sets.PERILUNE_OT_craters_preset,
        sets.PERILUNE_OT_craters_rescatter,
        sets.PERILUNE_OT_craters_new_seed,
        sets.PERILUNE_OT_craters_restore,
        sets.PERILUNE_OT_craters_choose,
        sets.PERILUNE_OT_craters_remove,
        sets.PERILUNE_OT_craters_from_impacts,
        catalogues.PERILUNE_OT_import_craters,
        catalogues.PERILUNE_OT_export_craters,
        terrain.PERILUNE_OT_import_terrain,
        terrain.PERILUNE_OT_export_heightmap,
        brush.PERILUNE_OT_crater_stroke,
        BakeSettings,
        bake.PERILUNE_OT_bake,
    ),
    menus=(
        ("TOPBAR_MT_file_import", catalogues.import_entry),
        ("TOPBAR_MT_file_export", catalogues.export_entry),
        ("TOPBAR_MT_file_import", terrain.import_entry),
        ("TOPBAR_MT_file_export", terrain.export_entry),
    ),
    tools=(brush.CraterTool,),
)
