"""The orbit operators to register."""

from ...scene.part import Part
from .add import AddOrbit

PART = Part(classes=(AddOrbit,))
