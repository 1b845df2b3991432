"""The editors. Each takes a canvas and an edit, and returns an outcome."""
