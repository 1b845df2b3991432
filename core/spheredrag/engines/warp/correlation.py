"""Compare a small picture with every place in a large one at once, by Fourier transforms."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...geometry.sphere import Array, dot


class Correlator:
    """Slides kernels over planes, by Fourier transforms of which the planes' are kept."""

    def __init__(self, planes: Sequence[Array], shape: Sequence[int], centre: int = 0) -> None:
        """`centre` is the row and column of a kernel that counts as its place.

        With one, the planes' last row and column continue up to `shape`. Without, zeros do.
        """
        self._size = [cv2.getOptimalDFTSize(max(side, 2 * centre + 1)) for side in shape]
        slack = [(0, full - side) for full, side in zip(self._size, planes[0].shape, strict=True)]
        padded = (
            np.pad(plane, slack, "edge") if centre else np.pad(plane, slack) for plane in planes
        )
        self._spectra = [
            self._spectrum(np.roll(plane, (centre, centre), (0, 1))) for plane in padded
        ]

    def __call__(self, kernels: Sequence[Array]) -> Array:
        """For each place of the kernels, the sum of all their products."""
        product = np.zeros(self._size, np.float32)
        for spectrum, kernel in zip(self._spectra, kernels, strict=True):
            product += cv2.mulSpectrums(spectrum, self._spectrum(kernel), 0, conjB=True)
        return cv2.idft(product, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)

    def _spectrum(self, plane: Array) -> Array:
        padded = np.zeros(self._size, np.float32)
        padded[: plane.shape[0], : plane.shape[1]] = plane
        return cv2.dft(padded, nonzeroRows=plane.shape[0])


class Misfit:
    """The weighted squared error between a square of features and each place in a picture."""

    def __init__(
        self, features: Array, reach: int, contrast_cost: float = 1.0, step: int = 1
    ) -> None:
        """A square reaches a multiple of `step` from its centre.

        Smooth features can be compared at every second pixel, in a quarter of the time.
        """
        self._shape, self._step, self._contrast_cost = features.shape[:2], step, contrast_cost
        features, reach = features[::step, ::step], reach // step
        planes = [contrast_cost * dot(features, features), *np.moveaxis(-2 * features, -1, 0)]
        self._correlator = Correlator(planes, features.shape[:2], reach)

    def __call__(self, square: Array, weights: Array) -> Array:
        step, (height, width) = self._step, self._shape
        planes = np.ascontiguousarray(square[::step, ::step].transpose(2, 0, 1))
        weights = weights[::step, ::step] * step**2
        weighted = planes * weights
        sums = self._correlator([weights, *weighted])
        if step > 1:
            sums = cv2.pyrUp(sums)
        own = np.vdot(weighted, planes) / self._contrast_cost
        return cv2.max(sums[:height, :width] + own, 0.0)
