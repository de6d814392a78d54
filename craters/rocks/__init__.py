"""Rocks, as native instances on the cratered surface."""
