"""Lines as the peaks of a Hann spectrum."""

from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.jit import kernel

_LOBE_CURVATURE = 2.62  # of the natural log of a Hann lobe's power, over a quarter of a cell each side, in cells
_MOST_WIDENING = 1.8  # by a sweep of 20 Hz a second in a window of 0.5 s
_SIDE_LOBE_MARGIN = 4.0  # those of two lines can add in phase
_SIDE_LOBE_CELLS = 24  # further out they are under -90 dB
_FLANK_CELLS = (2, 3, 4, 5, 6)  # from the lobe's first null outward


class Peaks(NamedTuple):
    places: RealArray  # in points
    heights: RealArray
    widening: RealArray  # of each lobe, over the taper's own


@kernel
def hann_leak(power: RealArray, top: int, cell: float) -> float:
    """The most that the side lobes of stronger points can put at `top`. `cell` is the points in 1 / window."""
    leak, reach = 0.0, round(_SIDE_LOBE_CELLS * cell)
    for point in range(max(top - reach, 0), min(top + reach + 1, len(power))):
        if power[point] > power[top]:
            cells = max(abs(point - top) / cell, 1.3)
            leak = max(leak, power[point] / (np.pi * cells * (cells**2 - 1)) ** 2)
    return _SIDE_LOBE_MARGIN * leak


@kernel
def hann_peaks(power: RealArray, least: RealArray, cell: float) -> Peaks:
    """The peaks above `least` that are not side lobes of stronger ones. `cell` is the points in 1 / window."""
    found, count = np.empty((3, len(power) // 2 + 1)), 0
    for top in range(1, len(power) - 1):
        is_peak = power[top] > least[top] and power[top - 1] <= power[top] > power[top + 1]
        if is_peak and power[top] > least[top] + hann_leak(power, top, cell):
            # The lobe is nearly a parabola in decibels.
            before, at, after = np.log(np.maximum(power[top - 1 : top + 2], 1e-3 * power[top]))
            bend = max(2 * at - before - after, 1e-9)
            offset = (after - before) / (2 * bend)
            found[0, count], found[1, count] = top + offset, np.exp(at + (after - before) * offset / 4)
            found[2, count] = min(np.sqrt(_LOBE_CURVATURE / (bend * cell**2)), _MOST_WIDENING)
            count += 1
    return Peaks(found[0, :count], found[1, :count], found[2, :count])


@kernel
def flank(power: RealArray, place: int, cell: float) -> float:
    """The level of the spectrum just beside a place: the median of its flanks, or the lower of the two points at
    which a line's lobe has ended. One neighbouring line raises neither.
    """
    beside = np.empty(2 * len(_FLANK_CELLS))
    for i, cells in enumerate(_FLANK_CELLS):
        for side in (0, 1):
            beside[2 * i + side] = power[min(max(round(place + (2 * side - 1) * cells * cell), 0), len(power) - 1)]
    nulls = min(beside[0], beside[1])
    for value in beside:
        higher = 0
        for other in beside:
            higher += int(other > value)
        if higher == len(_FLANK_CELLS) - 1:
            return float(max(value, nulls))
    return float(beside.max())
