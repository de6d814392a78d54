"""Panels of crater sets."""
