"""File > Import and Export for elevation models and height maps."""

from collections.abc import Sequence
from typing import Annotated, Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    StringProperty,
)
from bpy.types import Context, Event, Menu, UILayout
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ... import api
from ...common.blender import current
from ...common.blender.properties import typed
from ...craters.terrain import exporting, importing
from ..base import Action, mode_obstacle
from .new_ground import show
from .sets import active_ground, ground_obstacle

_ENGINE_SIZES = {
    "Unity": (513, 1025, 2049, 4097),
    "Unreal": (505, 1009, 2017, 4033, 8129),
    "Godot": (512, 1024, 2048, 4096),
}
_PRESETS = (
    ("CUSTOM", "Custom", "Any size"),
    *(
        (f"{engine.upper()}_{size}", f"{engine} {size}", f"{size} × {size} pixels")
        for engine, sizes in _ENGINE_SIZES.items()
        for size in sizes
    ),
)
_FORMATS = (
    ("PNG", "PNG", "16-bit grey, as Unreal reads it"),
    ("R16", "R16", "16-bit little-endian samples with no header, as Unreal and Godot read them"),
    ("RAW", "RAW", "The same as R16, under the name that Unity looks for"),
    ("EXR", "OpenEXR", "32-bit heights in metres, as Godot reads them"),
)
_ONCE = {"SKIP_SAVE"}


@typed
class PERILUNE_OT_import_terrain(Action, ImportHelper):
    """Make a ground at true size from an elevation model (GeoTIFF, EXR, 16-bit PNG or R16)"""

    bl_idname = "perilune.import_terrain"
    bl_label = "Import Terrain"
    # No redo panel, which would import again at every step of a slider.
    bl_options = {"UNDO"}
    is_slow = True

    filter_glob: Annotated[
        str, StringProperty(default="*.tif;*.tiff;*.exr;*.png;*.r16;*.raw", options={"HIDDEN"})
    ]
    # The settings that the chosen file has turned out to need, with spaces between.
    asked: Annotated[str, StringProperty(options={"HIDDEN", "SKIP_SAVE"})]
    pixel_size: Annotated[
        float,
        FloatProperty(
            name="Pixel Size",
            description="The distance between pixels. At 0, it is taken from the file",
            min=0,
            unit="LENGTH",
            options=_ONCE,
        ),
    ]
    height_range: Annotated[
        Sequence[float],
        FloatVectorProperty(
            name="Heights",
            description="The heights of black and white. At 0 and 0, they are taken from the file",
            size=2,
            unit="LENGTH",
            options=_ONCE,
        ),
    ]
    use_no_data: Annotated[
        bool,
        BoolProperty(
            name="No Data",
            description="Name the value that marks gaps, in place of the one that the file names",
            options=_ONCE,
        ),
    ]
    no_data: Annotated[
        float,
        FloatProperty(
            name="Value", description="The stored value of gaps, which become holes", options=_ONCE
        ),
    ]
    max_vertices: Annotated[
        int,
        IntProperty(
            name="Max Vertices",
            description="A model with more pixels than this is resampled",
            default=importing.DEFAULT_VERTICES,
            min=4,
            max=importing.MAX_VERTICES,
        ),
    ]

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return mode_obstacle(context)

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if self.asked:
            return current.window_manager().invoke_props_dialog(self, confirm_text="Import")
        return ImportHelper.invoke(self, context, event)

    def draw(self, _context: Context) -> None:
        layout, asked = _split(self.layout), self.asked.split()
        if asked:
            layout.label(text="The file does not say how large it is", icon="QUESTION")
        if not asked or "pixel_size" in asked:
            layout.prop(self, "pixel_size")
        if not asked or "height_range" in asked:
            column = layout.column(align=True)
            column.prop(self, "height_range", index=0, text="Height of Black")
            column.prop(self, "height_range", index=1, text="White")
        if not asked:
            row = layout.row(heading="No Data")
            row.prop(self, "use_no_data", text="")
            value = row.row()
            value.active = self.use_no_data
            value.prop(self, "no_data", text="")
            layout.prop(self, "max_vertices")

    def execute(self, context: Context) -> set[Any]:
        self._is_asking = False
        outcome = super().execute(context)
        return {"CANCELLED"} if self._is_asking else outcome

    def run(self, context: Context) -> None:
        try:
            ground = api.import_terrain(
                self.filepath,  # type: ignore[attr-defined]
                self.pixel_size or None,
                self.height_range[:] if any(self.height_range) else None,
                no_data=self.no_data if self.use_no_data else None,
                max_vertices=self.max_vertices,
            )
        except importing.UnknownScaleError as error:
            if bpy.app.background or not self.options.is_invoke:
                raise
            self._ask(error.missing)
            return
        show(context, ground)
        notes = ground.get(importing.NOTES, "").splitlines()
        across, along, _ = map(_length, ground.dimensions[:])
        size = f"Terrain imported: {across} × {along}"
        self.report({"WARNING" if notes else "INFO"}, ". ".join([size, *notes]))

    def _ask(self, missing: list[str]) -> None:
        """Start over in a dialog. The file browser has closed by now."""
        start = {"pixel_size": 1.0, "height_range": (0.0, 100.0)}
        keywords = self.as_keywords(ignore=("filter_glob",)) | {"asked": " ".join(missing)}
        operators: Any = bpy.ops
        operators.perilune.import_terrain(
            "INVOKE_DEFAULT", True, **keywords | {name: start[name] for name in missing}
        )
        self._is_asking = True


@typed
class PERILUNE_OT_export_heightmap(Action, ExportHelper):  # type: ignore[misc]
    """Write the active ground's hills, craters and regolith as one height map"""

    bl_idname = "perilune.export_heightmap"
    bl_label = "Export Height Map"
    bl_options = set()
    is_slow = True

    filter_glob: Annotated[
        str, StringProperty(default="*.png;*.r16;*.raw;*.exr", options={"HIDDEN"})
    ]
    file_format: Annotated[
        str,
        EnumProperty(
            name="Format", description="The suffix of the file, and so its format", items=_FORMATS
        ),
    ]
    preset: Annotated[
        str,
        EnumProperty(name="Size", description="The sizes that game engines take", items=_PRESETS),
    ]
    size: Annotated[
        int,
        IntProperty(
            name="Width",
            description="Pixels from the ground's west edge to its east edge",
            default=2049,
            min=2,
            max=exporting.MAX_SIZE,
            subtype="PIXEL",
        ),
    ]
    rows: Annotated[
        int,
        IntProperty(
            name="Height",
            description="Pixels from north to south. At 0, the map is square",
            min=0,
            max=exporting.MAX_SIZE,
            subtype="PIXEL",
        ),
    ]

    @property
    def filename_ext(self) -> str:
        return f".{self.file_format.lower()}"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return ground_obstacle(context)

    def draw(self, _context: Context) -> None:
        layout = _split(self.layout)
        layout.prop(self, "file_format")
        layout.prop(self, "preset")
        if self.preset == "CUSTOM":
            column = layout.column(align=True)
            column.prop(self, "size")
            column.prop(self, "rows")

    def run(self, context: Context) -> None:
        _, _, side = self.preset.partition("_")
        written = api.export_heightmap(
            active_ground(context),
            self.filepath,  # type: ignore[attr-defined]
            int(side) if side else (self.size, self.rows or self.size),
        )
        metres = current.scene().unit_settings.scale_length
        heights = f"heights from {written.low * metres:.7g} to {written.high * metres:.7g} m"
        summary = f"Exported '{written.path.name}', with {heights}"
        self.report({"WARNING" if written.notes else "INFO"}, ". ".join([summary, *written.notes]))


def import_entry(menu: Menu, _context: Context) -> None:
    assert menu.layout
    menu.layout.operator(PERILUNE_OT_import_terrain.bl_idname, text="Terrain (.tif/.exr/.png)")


def export_entry(menu: Menu, _context: Context) -> None:
    assert menu.layout
    menu.layout.operator(PERILUNE_OT_export_heightmap.bl_idname, text="Height Map (.png/.r16/.exr)")


def _split(layout: UILayout | None) -> UILayout:
    assert layout
    layout.use_property_split, layout.use_property_decorate = True, False
    return layout


def _length(units: float) -> str:
    return f"{units * current.scene().unit_settings.scale_length:,.6g} m"
