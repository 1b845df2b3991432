"""Weights that pass from exactly 0 to exactly 1."""

import numpy as np

from .sphere import Array


def ramp(values: Array, low: Array | float, high: Array | float) -> Array:
    """0 up to `low`, and straight to 1 at `high`."""
    return np.clip((values - low) / (high - low), 0, 1).astype(np.float32)


def smoothstep(values: Array, low: float = 0.0, high: float = 1.0) -> Array:
    """0 at `low` and 1 at `high`, level at both. `low` may be the greater."""
    t = np.clip((values - float(low)) / float(high - low), 0, 1)
    return t * t * (3 - 2 * t)
