"""Public names."""

from .catalogues.import_export import export_craters, import_craters
from .handle import CraterSet
from .making import craters, scatter
from .terrain.exporting import HeightMap, export_heightmap
from .terrain.importing import import_terrain

__all__ = [
    "CraterSet",
    "HeightMap",
    "craters",
    "export_craters",
    "export_heightmap",
    "import_craters",
    "import_terrain",
    "scatter",
]
