"""The paper's chain in vectorised NumPy and SciPy, as a careful user would write it.

Filters are prepared once, sub-bands have their least sizes, and SALSA stays in the frequency domain between them.
LTSA has a k-d tree, batched eigenproblems and one sparse factorisation. It is spared the whitening.
"""

import numpy as np
from scipy import fft

from hydrotone.algorithms import rtfm
from hydrotone.algorithms.arrays import RealArray
from hydrotone.tools.bench.parts.rtfm_cases import HOP, LENGTH, WINDOW

_HIGH = rtfm.Tqwt(LENGTH, q=4).bands
_BANDS = _HIGH + rtfm.Tqwt(LENGTH, q=1, levels=3).bands
_MU = 0.5
_THRESHOLDS = [4 * band.norm / (2 * _MU) for band in _BANDS]


def high_resonance(signal: RealArray, iterations: int = 100) -> RealArray:
    """The first part of RSSD, for a signal in unit white noise."""
    spectrum = fft.rfft(signal, norm="ortho")
    states = [np.zeros(band.size) for band in _BANDS]
    for _ in range(iterations):
        shrunk = [state - state.clip(-limit, limit) for state, limit in zip(states, _THRESHOLDS, strict=True)]
        misfit = spectrum.copy()
        for band, values, state in zip(_BANDS, shrunk, states, strict=True):
            misfit[band.bins] -= fft.rfft(2 * values - state, norm="ortho") * band.response
        misfit /= _MU + 2
        states = [
            values + fft.irfft(misfit[band.bins] * band.response, norm="ortho")
            for band, values in zip(_BANDS, shrunk, strict=True)
        ]
    high = np.zeros_like(spectrum)
    for band, values in zip(_HIGH, shrunk, strict=False):
        high[band.bins] += fft.rfft(values, norm="ortho") * band.response
    return np.asarray(fft.irfft(high, norm="ortho"))


def image(signal: RealArray) -> RealArray:
    delayed = rtfm.magnitudes(rtfm.embed(np.pad(high_resonance(signal), 4), 9), WINDOW, HOP)
    pixels = delayed.reshape(len(delayed), -1).T
    return rtfm.synthetic_signature(rtfm.exact_ltsa(pixels), pixels.mean(axis=1)).reshape(delayed.shape[1:]) ** 2
