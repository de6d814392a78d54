"""Scenes, pictures and windows for the tests and benchmarks."""
