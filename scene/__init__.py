"""Blender data: settings, rigs, crater sets and node trees."""
