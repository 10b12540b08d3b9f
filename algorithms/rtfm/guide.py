"""The guide: how far above the noise each frequency probably is."""

import numpy as np
from scipy.ndimage import correlate1d

from hydrotone.algorithms.arrays import Array

# Triangles whose sum is the number of bins that each averages, from broad humps down to single lines.
_WINDOWS = [np.bartlett(taps + 2)[1:-1] * 1.4 for taps in (89, 33, 13)] + [np.array([0.9, 1.2, 0.9]), np.ones(1)]
_DOUBT = 6.0  # log odds against a line in a bin where only noise is expected
_LOUDEST = 8.0  # so that a loud passing sound does not linger in the average


class Guide:
    """Estimates the signal's spectrum from whitened periodograms: first from their average, then from the newest."""

    def __init__(self, bins: int) -> None:
        self._average = np.zeros(bins)

    def snr(self, power: Array, weight: float, looks: float) -> Array:
        """Signal power over noise power. `power` has this `weight` in an average of `looks` independent frames."""
        self._average += weight * (np.minimum(power, _LOUDEST) - self._average)
        expected = np.ones(len(power))
        if looks > 1:
            expected = _refined(expected, self._average, looks)
        return _refined(expected, power, 1) - 1


def _refined(expected: Array, power: Array, looks: float) -> Array:
    """Move an expected spectrum toward a measured one, at each width as far as the evidence bears out."""
    for window in _WINDOWS:
        bins = window.sum()
        ratio = np.maximum(correlate1d(power / expected, window / bins, mode="mirror"), 1e-3)
        evidence = bins * looks * (ratio - 1 - np.log(ratio))  # the log likelihood ratio of exponential powers
        # Fine structure is likelier within a hump, and a wide window has fewer places in which to be fooled.
        doubt = _DOUBT / expected - 0.75 * np.log(bins)
        expected = np.maximum(expected * (1 + (ratio - 1) / (1 + np.exp(doubt - evidence))), 1)
    return expected
