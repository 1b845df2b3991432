"""Child processes and the environment that they run in. Nothing here imports bpy."""
