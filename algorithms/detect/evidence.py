"""Kernels that turn gamma into candidates, and test whether a candidate is a line of its own."""

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.jit import kernel

_CLUSTER_CELLS = 0.8  # peaks of gamma closer than this start as one line; the likelihood then decides on a split
_WIDEST_LINE_CELLS = 0.75  # half-power width of the line whose skirt is allowed for
CORE_CELLS, _SKIRT_CELLS = 1.5, 5.0  # further out, `surroundings` measures the skirt that is really there
_MAIN_LOBE_CELLS = 2


@kernel
def clusters(gamma: Array, least: Array, points_a_cell: float, most: int) -> Array:
    """Rows of (centre, lower, upper) in grid points, ascending, for the `most` strongest clusters of gamma.

    A cluster counts if its sum is above `least` there. Lower and upper are the two points that match its moments.
    """
    points, reach = len(gamma), int(_CLUSTER_CELLS * points_a_cell)
    height = np.zeros(points)
    for m in range(points):
        if gamma[m] * (2 * reach + 1) > least[m] and gamma[m - 1] <= gamma[m] > gamma[m + 1 - points]:
            height[m] = gamma[m] / least[m]
    left = gamma.copy()
    found = np.full((points, 3), np.nan)
    count = 0
    while count < most:
        peak = int(height.argmax())
        if height[peak] == 0:
            break
        total = mean = square = cube = 0.0
        for offset in range(-reach, reach + 1):
            m = (peak + offset) % points
            total, mean = total + left[m], mean + left[m] * offset
            square, cube = square + left[m] * offset**2, cube + left[m] * offset**3
            left[m] = height[m] = 0
        if total > least[peak]:
            mean, square, cube = mean / total, square / total, cube / total
            deviation = np.sqrt(max(square - mean**2, (points_a_cell / 10) ** 2))
            lean = (cube - 3 * mean * square + 2 * mean**3) / (2 * deviation**3)
            found[peak, 0] = peak + mean
            found[peak, 1] = peak + max(mean + deviation * (lean - np.sqrt(1 + lean**2)), -reach)
            found[peak, 2] = peak + min(mean + deviation * (lean + np.sqrt(1 + lean**2)), reach)
            count += 1
    out = np.empty((count, 3))
    for m in range(points - 1, -1, -1):
        if not np.isnan(found[m, 0]):
            count -= 1
            for column in range(3):
                out[count, column] = found[m, column]
    return out


@kernel
def _ranked(power: Array, place: float, step: float, first: int, count: int, rank: int) -> float:
    """The value of this rank, from 0, among `count` points of a circular spectrum."""
    ordered = np.empty(count)
    for i in range(count):
        value = power[round(place + (first + i) * step) % len(power)]
        while i and ordered[i - 1] > value:
            ordered[i] = ordered[i - 1]
            i -= 1
        ordered[i] = value
    return float(ordered[rank])


@kernel
def surroundings(power: Array, places: Array, points_a_cell: float, cells: int, rank: int) -> Array:
    """The level of a Hann spectrum just beside each place, which is above the floor on a hump or at a cliff.

    It is the highest of three: the median all round, and on each side the value of this `rank` among its `cells`.
    A rank, so that one neighbouring line does not count.
    """
    out = np.empty(len(places))
    reach = _MAIN_LOBE_CELLS + cells - 1
    for k, place in enumerate(places):
        out[k] = _ranked(power, place, points_a_cell, -reach, 2 * reach + 1, reach)
        for step in (-points_a_cell, points_a_cell):
            out[k] = max(out[k], _ranked(power, place, step, reach - cells + 1, cells, rank))
    return out


@kernel
def skirts(cells: Array, power: Array) -> Array:
    """The power that stronger lines nearby could leave in each line's cell, if they were wide or moving."""
    out = np.zeros(len(cells))
    for k in range(len(cells)):
        for other in range(len(cells)):
            distance = abs(cells[k] - cells[other])
            if power[other] > power[k] and distance < _SKIRT_CELLS:
                tail = _WIDEST_LINE_CELLS / (2 * np.pi * distance**2)  # of a Lorentzian
                out[k] += power[other] * (1 if distance < CORE_CELLS else tail)
    return out


@kernel
def behaviour(amplitudes: Array, turns: Array, noise: Array) -> tuple[Array, Array]:
    """From amplitudes (windows by lines by channels) in windows that follow on, two measures of each line.

    Steadiness is the share of its power that is one pure sine through all windows: near 1 for a true line, and near
    1 / windows for noise or for a part of a wide line. `turns` is the phase that it should advance in a window.
    The lasting power leaves out the loudest window, so that a short sound does not count.
    """
    windows, lines, channels = amplitudes.shape
    steadiness, lasting = np.zeros(lines), np.zeros(lines)
    for k in range(lines):
        lags = np.zeros(windows, np.complex128)
        loudest = 0.0
        for t in range(windows):
            for lag in range(t + 1):
                later, earlier = amplitudes[t, k], amplitudes[t - lag, k]
                product = 0j
                for c in range(channels):
                    product += later[c] * earlier[c].conjugate()
                lags[lag] += product
                if lag == 0:
                    loudest = max(loudest, product.real)
        total = lags[0].real
        coherent = 0.0
        for slip in (-1.2, 0.0, 1.2):  # the frequency is not known to the resolution of the whole span
            tuned = total
            for lag in range(1, windows):
                tuned += 2 * (lags[lag] * np.exp(-1j * lag * (turns[k] + slip / windows))).real
            coherent = max(coherent, tuned / windows)
        steadiness[k] = (coherent - noise[k]) / max(total - windows * noise[k], noise[k])
        lasting[k] = (total - loudest) / max(windows - 1, 1)
    return steadiness, lasting
