"""Directions, rotations and views. Needs only numpy, so that Blender can import it."""
