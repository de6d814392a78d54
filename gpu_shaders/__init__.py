"""GLSL files and their loader."""
