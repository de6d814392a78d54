"""Crater sets as Blender data."""
