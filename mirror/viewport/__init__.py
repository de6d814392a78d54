"""The reflection pre-pass, and its composite."""
