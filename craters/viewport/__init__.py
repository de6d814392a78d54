"""The crater pass."""
