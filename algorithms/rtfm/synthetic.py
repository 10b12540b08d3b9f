"""The synthetic signature (the paper's Eq. 24-25)."""

import numpy as np

from hydrotone.algorithms.arrays import Array


def synthetic_signature(coordinates: Array, level: Array) -> Array:
    """RTFM1 + eta RTFM2 for pixels of magnitude `level`, scaled to run from 0 (the darkest) to the highest level.

    `coordinates` has LTSA's two columns. The second is a horseshoe over the first, and eta makes its falling arm, the
    noise, cancel the first's rise. Where there is no such shape, the levels come back unchanged.
    """
    first, second = coordinates.T
    first = first * np.sign(first @ level)
    dark = level <= np.partition(level, len(level) // 10)[len(level) // 10]
    second = second * np.sign(second @ dark)
    darkest, brightest, knee = level.argmin(), level.argmax(), second.argmin()
    fall = second[darkest] - second[knee]
    if fall <= 0:
        return level
    joined = first + abs(first[knee] - first[darkest]) / fall * second
    joined -= joined[darkest]
    if joined[brightest] <= 0:
        return level
    return np.asarray(np.maximum(joined, 0) * (level[brightest] / joined[brightest]))
