"""Smooth a spectrum along frequency."""

from functools import lru_cache

import numpy as np

from hydrotone.algorithms.arrays import BoolArray, IntArray, RealArray
from hydrotone.algorithms.jit import kernel


@kernel
def running_mean(values: RealArray, width: int) -> RealArray:
    """`width` is odd, and the ends are repeated."""
    # A running sum would be quicker, but its rounding beside a loud line can exceed the noise.
    count, reach = len(values), width // 2
    padded, means = np.empty(count + 2 * reach), np.zeros(count)
    for i in range(len(padded)):
        padded[i] = values[min(max(i - reach, 0), count - 1)] / width
    for shift in range(width):
        moved = padded[shift:]
        for i in range(count):
            means[i] += moved[i]
    return means


def block_median(values: RealArray, width: int) -> RealArray:
    """Medians of blocks of `width`, joined by straight lines: far cheaper than a running median."""
    members, middles, places = _blocks(len(values), min(width, len(values)))
    return np.asarray(np.interp(places, middles, np.sort(values[members])[:, members.shape[1] // 2]))


@lru_cache(16)
def _blocks(count: int, width: int) -> tuple[IntArray, RealArray, RealArray]:
    blocks = -(-count // width)
    firsts = np.arange(blocks) * (count - width) // max(blocks - 1, 1)
    return firsts[:, None] + np.arange(width), firsts + width / 2, np.arange(count, dtype=float)


def bridged(values: RealArray, gaps: BoolArray) -> RealArray:
    """A copy with straight lines across the `gaps`."""
    kept, lost = np.flatnonzero(~gaps), np.flatnonzero(gaps)
    values = values.copy()
    if len(kept):
        values[lost] = np.interp(lost, kept, values[kept])
    return values
