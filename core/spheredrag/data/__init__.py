"""Edits and reports as plain data. Needs only numpy, so that Blender can import it."""
