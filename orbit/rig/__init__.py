"""The constraints and drivers that move the camera."""
