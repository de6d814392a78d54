"""Bakes craters into colour, normal and height maps."""
