"""Operators: mirror."""

from ..scene.part import Part

PART = Part()
