"""The noise floor under a spectrum, estimated across frequency. One taken over time would swallow steady lines."""

import math

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.jit import kernel

REACH_CELLS = 15
_PASSES = 4
_DEEPEST_STEP = 1.5  # a notch lowers its neighbours' floor by no more than this (natural log) in one pass


@kernel
def line_margin(looks: float) -> float:
    """The natural log of the ratio to the floor above which a point is left out as part of a line."""
    return math.log(1 + 2.5 / math.sqrt(looks) + 2 / looks + 0.03)


@kernel
def noise_floor(power: Array, points_a_cell: float, looks: float, circular: bool, least: float) -> Array:
    """The mean noise power at each point of a Hann periodogram that averages `looks` independent spectra.

    A cell is 1 / window wide. A running median over `REACH_CELLS` each side follows slopes and cliffs, but rides up on
    crowded lines; so it is then drawn to the mean of the cells that do not stand out. What stays high for more than
    that many cells on end is noise all the same. The spectrum wraps round if `circular`, else it is mirrored.
    """
    reach, span = REACH_CELLS, len(power) if circular else len(power) - 1
    cells = max(2, round(span / points_a_cell))
    level = np.empty(cells if circular else cells + 1)
    for i in range(len(level)):
        level[i] = math.log(max(power[round(i * span / cells) % len(power)], least))
    # The median and the mean of the log of a chi-square variable lie under the log of its mean.
    median_bias, mean_bias = 3 * math.log(1 - 1 / (9 * looks)), -1 / (2 * looks) - 1 / (13 * looks**2)
    floor = _running_median(_extend(level, reach, circular), reach) - median_bias
    margin = line_margin(looks)
    weight, excess = np.empty(len(level)), np.empty(len(level))
    for _ in range(_PASSES):
        over = _extend(level - floor, 1, circular)
        for i in range(len(level)):
            weight[i] = max(over[i], over[i + 1], over[i + 2]) < margin
            excess[i] = weight[i] * max(over[i + 1] - mean_bias, -_DEEPEST_STEP - 2 / looks)
        sums, counts = _running_sum(excess, reach, circular), _running_sum(weight, reach, circular)
        for i in range(len(level)):
            floor[i] += sums[i] / (counts[i] + 1)
    plateau = -_running_least(-_running_least(level, 2 * reach // 3, circular), 2 * reach // 3, circular)
    for i in range(len(level)):
        floor[i] = max(math.exp(max(floor[i], plateau[i])), least)
    out = np.empty(len(power))
    for m in range(len(power)):
        place = m * cells / span
        cell = min(int(place), cells - 1)
        after = floor[cell + 1] if cell + 1 < len(floor) else floor[0]
        out[m] = floor[cell] + (place - cell) * (after - floor[cell])
    return out


@kernel
def _extend(values: Array, reach: int, circular: bool) -> Array:
    count = len(values)
    period = count if circular else 2 * count - 2
    out = np.empty(count + 2 * reach)
    for i in range(count):
        out[reach + i] = values[i]
    for step in range(1, reach + 1):
        for place in (-step, count - 1 + step):
            turned = place % period
            out[reach + place] = values[turned if turned < count else period - turned]
    return out


@kernel
def _running_median(extended: Array, reach: int) -> Array:
    width = 2 * reach + 1
    ordered = np.full(width, np.inf)
    out = np.empty(len(extended) - 2 * reach)
    for i in range(len(extended)):
        new, old = extended[i], extended[i - width] if i >= width else np.inf
        place = 0
        for j in range(width):
            place += ordered[j] < old
        while place + 1 < width and ordered[place + 1] < new:
            ordered[place] = ordered[place + 1]
            place += 1
        while place > 0 and ordered[place - 1] > new:
            ordered[place] = ordered[place - 1]
            place -= 1
        ordered[place] = new
        if i >= 2 * reach:
            out[i - 2 * reach] = ordered[reach]
    return out


@kernel
def _running_sum(values: Array, reach: int, circular: bool) -> Array:
    extended = _extend(values, reach, circular)
    out = np.empty(len(values))
    total = 0.0
    for i in range(len(extended)):
        total += extended[i]
        if i >= 2 * reach:
            out[i - 2 * reach] = total
            total -= extended[i - 2 * reach]
    return out


@kernel
def _running_least(values: Array, reach: int, circular: bool) -> Array:
    extended = _extend(values, reach, circular)
    out = values.copy()
    for shift in range(2 * reach + 1):
        moved = extended[shift:]
        for i in range(len(out)):
            out[i] = min(out[i], moved[i])
    return out
