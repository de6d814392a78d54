"""The orbit operators to register."""

from ...scene.part import Part

PART = Part()
