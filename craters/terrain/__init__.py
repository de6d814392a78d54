"""Elevation models in, and height maps out."""
