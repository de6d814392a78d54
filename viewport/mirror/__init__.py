"""The reflection pre-pass and the mirror's surface."""
