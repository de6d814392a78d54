"""Panels: orbit."""

from ..scene.part import Part

PART = Part()
