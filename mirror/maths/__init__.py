"""Planes and reflections, with no `bpy`."""
