"""Panoramas in memory: reading them as radiance, painting on them, and tone."""
