"""The Blender extension's entry point."""

from .spheredrag_addon import register, unregister

__all__ = ["register", "unregister"]
