"""File > Import and Export for crater catalogues."""

from typing import Annotated, Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, Menu
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ... import api
from ...common.blender.properties import typed
from ...craters.formats import bodies, headings
from ..base import Action, mode_obstacle
from .new_ground import show
from .sets import SetAction, active_ground, active_set, ground_obstacle

_AUTOMATIC = ("AUTO", "Automatic", "Work it out from the file, and stop if that is in doubt")
_COLUMNS = (
    *("diameter", "radius", "latitude", "longitude", "x", "y", "z"),
    *("north_south", "east_west", "coordinate_system", "feature_type", "body"),
)


def _column(label: str) -> Any:
    return StringProperty(
        name=label,
        description="The heading of this column. Leave it empty to have the column found, "
        "or type - to use none",
        options={"SKIP_SAVE"},
    )


@typed
class PERILUNE_OT_import_craters(Action, ImportHelper):  # type: ignore[misc]
    """Read a crater catalogue (.csv or .scc) onto a ground of its own, or onto the active mesh"""

    bl_idname = "perilune.import_craters"
    bl_label = "Import Craters"

    # Files that cannot be read are listed too, so that choosing one gives advice.
    filter_glob: Annotated[
        str, StringProperty(default="*.csv;*.tsv;*.txt;*.scc;*.diam;*.shp", options={"HIDDEN"})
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
    body: Annotated[
        str,
        EnumProperty(
            name="Body",
            description="The planet or moon, which sets the radius and the size at which craters "
            "get peaks. Rows on other bodies are left out",
            items=(
                _AUTOMATIC,
                *(
                    (key, it.name, f"{it.radius / 1e3:,g} km in radius")
                    for key, it in bodies.BODIES.items()
                ),
            ),
            options={"SKIP_SAVE"},
        ),
    ]
    body_radius: Annotated[
        float,
        FloatProperty(
            name="Radius (km)",
            description="The body's radius, for latitudes and longitudes. At 0, it is the file's "
            "or the named body's, else the ground's, else the Moon's",
            min=0,
            max=1e9,
            options={"SKIP_SAVE"},
        ),
    ]
    longitude: Annotated[
        str,
        EnumProperty(
            name="Longitudes",
            description="The way that longitudes run, where the file does not say",
            items=(_AUTOMATIC, ("EAST", "East", "90 is 90° E"), ("WEST", "West", "90 is 90° W")),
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
    diameter_column: Annotated[str, _column("Diameter")]
    radius_column: Annotated[str, _column("Radius")]
    latitude_column: Annotated[str, _column("Latitude")]
    longitude_column: Annotated[str, _column("Longitude")]
    x_column: Annotated[str, _column("X")]
    y_column: Annotated[str, _column("Y")]
    z_column: Annotated[str, _column("Z")]
    north_south_column: Annotated[str, _column("North/South")]
    east_west_column: Annotated[str, _column("East/West")]
    coordinate_system_column: Annotated[str, _column("Coordinates")]
    feature_type_column: Annotated[str, _column("Feature Type")]
    body_column: Annotated[str, _column("Body")]

    def draw(self, _context: Context) -> None:
        layout = self.layout
        assert layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in ("on_active", "outside", "body", "body_radius", "longitude", "unit", "decimal"):
            layout.prop(self, name)
        header, panel = layout.panel("perilune_catalogue_columns", default_closed=True)
        header.label(text="Columns")
        if panel:
            for quantity in _COLUMNS:
                panel.prop(self, f"{quantity}_column", placeholder="Automatic")

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return mode_obstacle(context)

    def run(self, context: Context) -> None:
        if self.on_active and (message := ground_obstacle(context)):
            raise ValueError(message)
        typed_in = {it: getattr(self, f"{it}_column").strip() for it in _COLUMNS}
        craters = api.import_craters(
            self.filepath,  # type: ignore[attr-defined]
            ground=active_ground(context) if self.on_active else None,
            columns={it: None if name == "-" else name for it, name in typed_in.items() if name},
            body=None if self.body == "AUTO" else self.body,
            longitude=None if self.longitude == "AUTO" else self.longitude,
            body_radius=self.body_radius or None,
            unit=None if self.unit == "AUTO" else self.unit,
            decimal=None if self.decimal == "AUTO" else self.decimal,
            outside=self.outside,
        )
        if craters.ground and not self.on_active:
            show(context, craters.ground)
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
