"""Drawing in the 3D viewport, and the way between its pixels and the sphere."""
