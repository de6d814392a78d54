"""File > Import and Export for crater catalogues."""

from typing import Annotated, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, Menu, Object
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ... import api
from ...common.blender.properties import typed
from ...craters.formats import headings
from ..base import Action, mode_obstacle
from .sets import SetAction, active_ground, active_set, ground_obstacle

_AUTOMATIC = ("AUTO", "Automatic", "Work it out from the file, and stop if that is in doubt")


@typed
class PERILUNE_OT_import_craters(Action, ImportHelper):  # type: ignore[misc]
    """Read a crater catalogue (.csv or .scc) onto a ground of its own, or onto the active mesh"""

    bl_idname = "perilune.import_craters"
    bl_label = "Import Craters"

    filter_glob: Annotated[
        str, StringProperty(default="*.csv;*.tsv;*.txt;*.scc;*.diam", options={"HIDDEN"})
    ]
    on_active: Annotated[
        bool,
        BoolProperty(
            name="On Active Mesh",
            description="Put the craters on the active mesh, not on a new ground at true size",
        ),
    ]
    outside: Annotated[
        str,
        EnumProperty(
            name="Outside",
            description="What to do if craters lie beside the ground",
            items=(
                ("REFUSE", "Stop", "Import nothing"),
                ("SKIP", "Skip", "Leave those craters out"),
                ("FIT", "Fit", "Move and scale the catalogue to fill the ground"),
            ),
        ),
    ]
    body_radius: Annotated[
        float,
        FloatProperty(
            name="Radius (km)",
            description="The body's radius, for latitudes and longitudes. At 0, it is the file's, "
            "else the ground's, else the Moon's",
            min=0,
            max=1e9,
            options={"SKIP_SAVE"},
        ),
    ]
    unit: Annotated[
        str,
        EnumProperty(
            name="Unit",
            description="The unit of lengths whose headings name none",
            items=(
                _AUTOMATIC,
                *((it, it.lower(), f"Lengths in {it.lower()}") for it in headings.METRES),
            ),
            options={"SKIP_SAVE"},
        ),
    ]
    decimal: Annotated[
        str,
        EnumProperty(
            name="Decimal",
            description="The mark before the decimals",
            items=(_AUTOMATIC, ("POINT", "Point", "1,234.5"), ("COMMA", "Comma", "1.234,5")),
            options={"SKIP_SAVE"},
        ),
    ]

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return mode_obstacle(context)

    def run(self, context: Context) -> None:
        if self.on_active and (message := ground_obstacle(context)):
            raise ValueError(message)
        craters = api.import_craters(
            self.filepath,  # type: ignore[attr-defined]
            ground=active_ground(context) if self.on_active else None,
            body_radius=self.body_radius or None,
            unit=None if self.unit == "AUTO" else self.unit,
            decimal=None if self.decimal == "AUTO" else self.decimal,
            outside=self.outside,
        )
        if craters.ground and not self.on_active:
            _show(context, craters.ground)
        self.report({"INFO"}, ". ".join([f"Craters imported: {len(craters):,}", *craters.notes]))


@typed
class PERILUNE_OT_export_craters(SetAction, ExportHelper):  # type: ignore[misc]
    """Write the active crater set as a catalogue (.csv), in metres"""

    bl_idname = "perilune.export_craters"
    bl_label = "Export Craters"
    bl_options = set()

    filename_ext = ".csv"
    filter_glob: Annotated[str, StringProperty(default="*.csv", options={"HIDDEN"})]

    def run(self, context: Context) -> None:
        craters = active_set(context)
        api.export_craters(craters, self.filepath)  # type: ignore[attr-defined]
        self.report({"INFO"}, f"Craters exported: {len(craters):,}")


def import_entry(menu: Menu, _context: Context) -> None:
    assert menu.layout
    menu.layout.operator(PERILUNE_OT_import_craters.bl_idname, text="Crater Catalogue (.csv/.scc)")


def export_entry(menu: Menu, _context: Context) -> None:
    assert menu.layout
    menu.layout.operator(PERILUNE_OT_export_craters.bl_idname, text="Crater Catalogue (.csv)")


def _show(context: Context, ground: Object) -> None:
    """Select and frame a new ground. At true size it is often far beyond the view's clip end."""
    assert context.view_layer
    for obj in context.selected_objects or ():
        obj.select_set(False)
    ground.select_set(True)
    context.view_layer.objects.active = ground
    size = max(ground.dimensions[:])
    areas = context.screen.areas if context.screen and not bpy.app.background else ()
    spaces: list[Any] = [area.spaces.active for area in areas if area.type == "VIEW_3D"]
    for space in spaces:
        if space.clip_end < 10 * size:
            space.clip_start, space.clip_end = size / 1e4, 10 * size
        space.region_3d.view_location, space.region_3d.view_distance = ground.location, 2 * size
