"""Lines from the peaks of a Hann periodogram, as the FFT and LOFAR detectors find them."""

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.detect.evidence import surroundings
from hydrotone.algorithms.detect.line import HOLD_SCORE

HANN_BANDWIDTH_CELLS = 1.5
_MOST_RISE = 0.5  # natural log; a Hann peak is at most 0.33 over the nearest grid point


def hann_peaks(
    ratio: Array, excess: Array, power: Array, floor: Array, points_a_cell: float, cells_beside: int
) -> tuple[Array, Array, Array]:
    """The places (in grid points), heights and scores of the peaks of `ratio`, about `power` / `floor`.

    A peak must stand over the `cells_beside` it on either side, and over the side lobes of stronger peaks.
    """
    top = np.flatnonzero(ratio > 1 + HOLD_SCORE * excess)
    top = top[(ratio[top] >= ratio[top - 1]) & (ratio[top] > ratio[top + 1 - len(ratio)])]
    around = [top - 1, top, top + 1 - len(ratio)]
    before, at, after = np.log(np.maximum(ratio[around] * floor[around] / floor[top], 1e-30))
    # The main lobe is nearly a parabola in decibels. A side lobe next to a null is not, and would overshoot.
    offset = np.clip((before - after) / np.minimum(2 * (before - 2 * at + after), -1e-9), -1, 1)
    places, heights = top + offset, np.exp(at + np.minimum((after - before) * offset / 4, _MOST_RISE))
    cells = np.maximum(abs(places - places[:, None]) / points_a_cell, 1.3)
    side_lobes = ((heights > heights[:, None]) * heights / (np.pi * cells * (cells**2 - 1)) ** 2).sum(axis=1)
    beside = surroundings(power, places, points_a_cell, cells_beside, cells_beside // 2 - 1) / floor[top]
    background = np.maximum(beside, 1) + 2 * side_lobes
    scores = (heights / background - 1) / excess[top]
    kept = scores > HOLD_SCORE
    return places[kept], heights[kept], scores[kept]


def grid_hz(places: Array, points: int, rate: float, centre_hz: float) -> Array:
    """The true frequencies of places on a sub-band's circular grid."""
    return np.asarray(((places / points + 0.5) % 1 - 0.5) * rate + centre_hz)
