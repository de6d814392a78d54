"""The crater operators to register."""

from ...scene.part import Part
from .sets import PERILUNE_OT_scatter

PART = Part(classes=(PERILUNE_OT_scatter,))
