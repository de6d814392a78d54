"""Mathematics on NumPy arrays, with no `bpy`."""
