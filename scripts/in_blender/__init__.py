"""Modules that run inside Blender, for the tests, the screenshots and the benchmark."""
