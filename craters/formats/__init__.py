"""Catalogue files, with no `bpy`."""
