"""What is worked out over the whole shot: damping, avoidance and fitting."""
