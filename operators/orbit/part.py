"""The orbit operators to register."""

from ...common.blender.part import Part
from .actions import Bake, CutHere, Fit, FromView, Remove, Solve
from .add import AddOrbit
from .steer import Steer

PART = Part(classes=(AddOrbit, Fit, FromView, Steer, CutHere, Solve, Bake, Remove))
