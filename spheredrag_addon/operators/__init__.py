"""What buttons, keys and the mouse do."""
