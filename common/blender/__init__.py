"""Blender's data and events: jobs, undo, versions and run-time state."""
