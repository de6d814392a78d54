"""The orbit camera."""
