"""Draws the scene as Solid shading does, for reflections and for depth."""
