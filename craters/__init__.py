"""Crater sets."""
