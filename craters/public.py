"""Public names."""

from .catalogues.import_export import export_craters, import_craters
from .handle import CraterSet
from .making import craters, scatter

__all__ = ["CraterSet", "craters", "export_craters", "import_craters", "scatter"]
