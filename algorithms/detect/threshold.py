"""The one threshold rule of all detectors: a constant false-alarm rate."""

from statistics import NormalDist

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.jit import kernel

# What a search of one cell for one span is worth in independent tests, as measured in Gaussian noise. It is more than
# one because the statistic peaks in between too; but few peaks of short windows last until a track is confirmed.
LONG_WINDOW_TESTS, SHORT_WINDOW_TESTS = 8.0, 0.5


def deviations(false_alarms: float, window_s: float, span_s: float, tests_a_cell: float) -> float:
    """The rarity, in Gaussian standard deviations, that noise reaches `false_alarms` times an hour in each kHz."""
    tests = tests_a_cell * (1000 * window_s) * (3600 / span_s)
    return -NormalDist().inv_cdf(min(false_alarms / tests, 1e-3))


@kernel
def _excess(sigmas: float, looks: float, floor_looks: float) -> float:
    """By how much a mean of `looks` noise powers exceeds an estimated floor: Paulson's form of the F quantile."""
    a, b = 1 / (9 * looks), 1 / (9 * max(floor_looks, sigmas**2 / 2))
    spread = sigmas * np.sqrt((1 - a) ** 2 * b + (1 - b) ** 2 * a - a * b * sigmas**2)
    return float((((1 - a) * (1 - b) + spread) / ((1 - b) ** 2 - b * sigmas**2)) ** 3 - 1)


@kernel
def threshold_excess(sigmas: float, looks: float, sharing: Array, channels: int, floor_cells: float) -> Array:
    """The threshold on (power / floor - 1), for each value of `sharing`.

    `looks` counts independent windows, and `floor_cells` the independent cells behind the floor. `sharing` is
    tr(R^2) / tr(R)^2 of the channels' noise covariance R: 1 / channels if they are independent and alike, 1 if they
    are copies. The worst R for that value has one large eigenvalue, whose long tail sets the threshold.
    """
    common = _excess(sigmas, looks, looks * floor_cells)
    rest_looks = looks * max(channels - 1, 1)
    rest = _excess(sigmas, rest_looks, rest_looks * floor_cells)
    even = 1 / channels
    out = np.empty(len(sharing))
    for i in range(len(sharing)):
        largest = even + np.sqrt(max(sharing[i] - even, 0.0) * (1 - even))
        out[i] = np.hypot(largest * common, (1 - largest) * rest)
    return out
