"""Panels: crater_look."""

from ..scene.part import Part

PART = Part()
