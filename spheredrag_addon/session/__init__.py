"""What lasts only while Blender runs. It holds no reference to Blender data, which undo frees."""
