"""Operators of crater sets."""
