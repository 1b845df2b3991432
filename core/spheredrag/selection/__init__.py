"""Finding the outline of the thing under a handle."""
