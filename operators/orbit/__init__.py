"""Operators of the orbit rig."""
