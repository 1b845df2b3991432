"""Radiance to the display values that models and people see, and back."""

from dataclasses import dataclass

import numpy as np

from ..geometry.sphere import Array
from .srgb import linear_to_srgb, srgb_to_linear

_MIDDLE_GREY = 0.18
_KNEE = 0.5
_BRIGHTEST = 1 - 2.0**-20


def luminance(radiance: Array) -> Array:
    return radiance @ np.array([0.2126, 0.7152, 0.0722], np.float32)


def standardised(display: Array) -> Array:
    """Display values as vision networks take them: against ImageNet's mean and deviation."""
    return ((display - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).astype(np.float32)


@dataclass(frozen=True)
class Tone:
    """An exposure, a shoulder that squeezes any brightness below white, and the sRGB curve."""

    exposure: float = 1.0
    shoulder: bool = False

    @classmethod
    def fitted(cls, radiance: Array, is_hdr: bool) -> "Tone":
        """Put an HDR picture's median at middle grey. Any other is shown as it is."""
        if not is_hdr:
            return cls()
        brightness = luminance(radiance.reshape(-1, 3)[:: max(1, radiance.size // 200_000)])
        lit = brightness[brightness > 0]
        return cls(_MIDDLE_GREY / float(np.median(lit)) if lit.size else 1.0, shoulder=True)

    def showing(self, subject: Array) -> "Tone":
        """Darkened by whole stops until this radiance, say the sky round a sun, has contrast."""
        if not self.shoulder or not subject.size:
            return self
        bright = float(np.percentile(luminance(subject), 85)) * self.exposure
        stops = max(0, round(np.log2(max(bright, 1e-9) / _KNEE)))
        return Tone(self.exposure / 2**stops, shoulder=True)

    def display(self, radiance: Array) -> Array:
        """Values from 0 to 1."""
        exposed = np.maximum(radiance * np.float32(self.exposure), 0)
        if self.shoulder:
            over = np.maximum(exposed - _KNEE, 0)
            exposed = np.minimum(exposed, _KNEE) + (1 - _KNEE) * over / (over + 1 - _KNEE)
        return linear_to_srgb(np.minimum(exposed, 1))

    def display_bytes(self, radiance: Array) -> Array:
        return np.rint(self.display(radiance) * 255).astype(np.uint8)

    def radiance(self, display: Array) -> Array:
        exposed = srgb_to_linear(np.clip(display, 0, 1))
        if self.shoulder:
            over = np.maximum(np.minimum(exposed, _BRIGHTEST) - _KNEE, 0)
            exposed = np.minimum(exposed, _KNEE) + (1 - _KNEE) * over / (1 - _KNEE - over)
        return exposed / np.float32(self.exposure)
