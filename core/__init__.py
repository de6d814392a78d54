"""Mathematics and file formats on NumPy arrays. Nothing here imports Blender."""
