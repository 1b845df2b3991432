"""The process that edits for Blender. `data/protocol.py` defines what it is told and answers."""
