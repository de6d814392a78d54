"""Planar mirrors."""
