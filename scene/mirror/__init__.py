"""Mirrors as Blender data."""
