"""Brings catalogues onto a ground, and back out."""
