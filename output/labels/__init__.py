"""Crater labels for training detectors: rims as ellipses, and their files."""
