"""The engine that moves and stretches native float pixels, and fills what they uncover."""
