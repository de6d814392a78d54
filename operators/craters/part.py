"""The crater operators to register."""

from ...scene.part import Part

PART = Part()
