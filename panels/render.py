"""Panels: render."""

from ..scene.part import Part

PART = Part()
