"""Bringing a model's small, tone-mapped result back to native resolution and dynamic range."""
