"""Public names."""

from .capture import capture
from .gltf import export_gltf
from .labels.formats import Labels
from .labels.labeller import labels
from .playblast import Playblast, playblast

__all__ = ["Labels", "Playblast", "capture", "export_gltf", "labels", "playblast"]
