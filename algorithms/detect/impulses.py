"""Snaps, clicks and knocks, taken down before they fill seconds of spectra."""

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.jit import kernel

_BLOCKS = 9
_HEADROOM = 3.0


class ImpulseLimiter:
    """Pulls samples far above the recent peaks down to the usual power, on all channels alike.

    The reference is the median of the last blocks' peaks, so a comb of harmonics, whose waveform peaks in every
    block, passes untouched. A rise that lasts for two blocks is a new level, and passes too.
    """

    def __init__(self, block_samples: int) -> None:
        self._block_samples = block_samples
        self._peaks = np.zeros(_BLOCKS + 1)  # the last is of the block in progress
        self._means = np.zeros(_BLOCKS + 1)
        self._seen = 0

    def push(self, samples: Array) -> Array:
        """Complex samples by channels in, the same out in double precision."""
        out = samples.astype(complex)
        _limit(out, self._peaks, self._means, self._seen, self._block_samples)
        self._seen += len(out)
        return out


@kernel
def _reference(values: Array, known: int) -> float:
    middle = values[_BLOCKS - 1]
    for value in values[_BLOCKS - known : _BLOCKS]:
        lower = 0
        for other in values[_BLOCKS - known : _BLOCKS]:
            lower += other < value
        if lower == known // 2:
            middle = value
    return float(max(middle, min(values[_BLOCKS - 1], values[_BLOCKS - 2])))


@kernel
def _limit(samples: Array, peaks: Array, means: Array, seen: int, block_samples: int) -> None:
    limit = usual = 0.0
    for n in range(len(samples)):
        blocks, place = divmod(seen + n, block_samples)
        if place == 0:
            for i in range(_BLOCKS):
                peaks[i], means[i] = peaks[i + 1], means[i + 1]
            peaks[-1] = means[-1] = 0
        if place == 0 or n == 0:
            known = min(blocks, _BLOCKS)
            limit, usual = _HEADROOM * _reference(peaks, known), _reference(means, known)
        power = 0.0
        for value in samples[n]:
            power += value.real**2 + value.imag**2
        peaks[-1] = max(peaks[-1], power)
        means[-1] += power / block_samples
        if 0 < limit < power:
            gain = np.sqrt(usual / power)
            for c in range(samples.shape[1]):
                samples[n, c] *= gain
