"""How much of their noise the channels share, at each frequency."""

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.floor import REACH_CELLS

_FORGETTING = 0.85  # a window


class NoiseSharing:
    """Estimates tr(R^2) / tr(R)^2 for the channels' noise covariance R, without forming R.

    Noise in two windows that do not overlap is independent, so for their spectra x and y the mean of |x^H y|^2 is
    tr(R^2), and that of |x|^2 |y|^2 is tr(R)^2. Until there is evidence, the channels count as copies of one.
    """

    def __init__(self, cells: int) -> None:
        self.values = np.ones(cells)
        self._sums = np.zeros((2, cells))
        self._last: Array | None = None

    def update(self, whitened: Array, noise_only: Array) -> None:
        """Take the spectra (cells by channels, over the floor) of a new window, and the cells that hold no line."""
        last, self._last = self._last, whitened * noise_only[:, None]
        if last is None:
            return
        products = abs(np.vecdot(last, self._last)) ** 2, (np.vecdot(last, last) * np.vecdot(whitened, self._last)).real
        self._sums = _FORGETTING * self._sums + products
        wrapped = np.pad(self._sums, ((0, 0), (REACH_CELLS + 1, REACH_CELLS)), "wrap").cumsum(axis=1)
        shared, total = wrapped[:, 2 * REACH_CELLS + 1 :] - wrapped[:, : len(self.values)] + 0.05
        self.values = np.clip(shared / total, 1 / whitened.shape[1], 1)
