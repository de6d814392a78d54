"""Framing, rotations and filters, with no `bpy`."""
