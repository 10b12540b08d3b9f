"""The fine noise model, from long spectra: fine enough to follow a ridge, and too coarse to follow a line."""

import math
from functools import cached_property

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from hydrotone.algorithms.arrays import ComplexArray, RealArray
from hydrotone.algorithms.jit import kernel

COARSE = 8  # the model has a value at every eighth point of the long spectrum: 0.5 Hz apart
_REACH = 3  # values each side, or 1.5 Hz: multipath makes ridges 3 Hz wide or more, and lines are up to 1 Hz wide
_LEAST_REACH_CELLS = 5  # in a window that is still short, so that a line's own lobe stays a minority
# The newest spectrum alone is noisy, so it lifts the model only when it is about a deviation higher.
_SUDDEN_MEDIAN, _SUDDEN_QUARTILE = 0.8, 0.6
_BUMP = 17  # values: a line that wanders raises the floor over 8 Hz at most
_RIDGE = 33  # values: a ridge moves less than 8 Hz either way while the model lags behind it
_CHANCE = 2.9  # in smooth noise, the extremes of those values are this far out, over the root of their looks
_LOWER_QUARTILE = -0.6745  # deviations
_SHARING_REACH_CELLS = 32
_APART_CELLS = 4  # cells this far apart share neither noise nor a line's lobe
_SORTED_AT_ONCE = 256  # places, so that their rows stay in the cache
_MOST_WEIGHT = 3.0  # a line counts as no more than a loud cell of noise


class Noise:
    """Noise powers in 1 Hz, summed over the channels, at every `COARSE`th point.

    They come from the newest spectrum and the mean of the last few, which are worth `looks` independent ones. `cell`
    is the points in 1 / window, and `channels` how many independent ones the noise is worth: one value, or one
    for each place.
    """

    def __init__(self, newest: RealArray, mean: RealArray, looks: float, cell: float, channels: RealArray) -> None:
        step, reach = _sampling(cell)
        self.channels, self._looks = channels, looks * channels
        self._lower, middle = _quartiles(mean, step, reach)
        self._new_lower, new_middle = _quartiles(newest, step, reach)
        self._chance = 1 + _CHANCE / ((2 * reach + 1) * step / cell * self._looks) ** 0.5
        # What a long line must stand over. It is exact on a slope, but rides a little on a dense comb.
        self.median: RealArray = np.maximum(
            middle / _quantile(0, self._looks), new_middle * (_SUDDEN_MEDIAN / _quantile(0, channels))
        )

    @cached_property
    def floor(self) -> RealArray:
        """From the lower quartile, which lies between a comb's teeth."""
        sudden = self._new_lower * (_SUDDEN_QUARTILE / _quantile(_LOWER_QUARTILE, self.channels))
        return np.asarray(np.maximum(self._lower / _quantile(_LOWER_QUARTILE, self._looks), sudden))

    @cached_property
    def ground(self) -> RealArray:
        """The floor without the bump that a wide or wandering line makes."""
        return np.asarray(maximum_filter1d(minimum_filter1d(self.floor, _BUMP), _BUMP) * self._chance)

    @cached_property
    def ridges(self) -> RealArray:
        """The highest that the noise is nearby."""
        highest = maximum_filter1d(self.median / self._chance, _RIDGE)
        return np.asarray(np.maximum(highest, uniform_filter1d(self.median, _RIDGE, output=float)))


def floor_under(mean: RealArray, looks: RealArray, cell: float) -> RealArray:
    """`Noise.floor` alone, for a mean of this many looks at every `COARSE`th point."""
    return _quartiles(mean, *_sampling(cell))[0] / _quantile(_LOWER_QUARTILE, looks)


def independent_channels(spectra: ComplexArray, power: RealArray, cell: float, good: int) -> RealArray:
    """How many channels the noise is worth, from one spectrum of each (channels by points) and their summed power.

    Noise in two cells is independent, so for their spectra x and y the mean of |x^H y|^2 is tr(R^2), and that of
    |x|^2 |y|^2 is tr(R)^2. The worst covariance R with that ratio has one large eigenvalue, whose long tail makes the
    false alarms. The count is the one at which every eigenvalue would be as large.
    """
    values = -(-len(power) // COARSE)
    if good == 1:
        return np.ones(values)
    step, apart = _sampling(cell)[0], _APART_CELLS
    cells, power = spectra[:, ::step], power[::step]
    weight = np.minimum(power / _quartiles(power, 1, 3 * apart)[1].repeat(COARSE)[: len(power)], _MOST_WEIGHT)
    weights = weight[:-apart] * weight[apart:]
    products = np.einsum("cf,cf->f", cells[:, :-apart].conj(), cells[:, apart:]).astype(complex)
    alike = abs(products) ** 2 / (power[:-apart] * power[apart:])
    shared, total = (uniform_filter1d(each, 2 * _SHARING_REACH_CELLS + 1) for each in (alike * weights, weights))
    beyond_chance = np.maximum(shared / total - (1 + 2 / np.sqrt(_SHARING_REACH_CELLS)) / good, 0)
    largest = np.minimum(1 / good + np.sqrt(beyond_chance), 1)
    return np.asarray(np.interp(np.arange(values) * COARSE / step, np.arange(len(largest)), 1 / largest))


def _sampling(cell: float) -> tuple[int, int]:
    """The points from one sample of a spectrum to the next, and the samples each side of a place."""
    step = max(round(cell), 1)
    return step, max(_REACH * COARSE // step, _LEAST_REACH_CELLS)


def _quantile(deviations: float, looks: RealArray) -> RealArray:
    """Of the mean of `looks` noise powers of mean 1, by Wilson and Hilferty."""
    root = 1 - 1 / (9 * looks) + deviations / (3 * looks**0.5)
    return np.asarray(root * root * root)


@kernel
def _quartiles(power: RealArray, step: int, reach: int) -> tuple[RealArray, RealArray]:
    """The lower quartile and the median of `reach` points each side, `step` apart, at every `COARSE`th point."""
    count, width, last = -(-len(power) // COARSE), 2 * reach + 1, len(power) - 1
    lower, middle = np.empty(count, np.float32), np.empty(count, np.float32)
    rows = np.zeros((width, min(count, _SORTED_AT_ONCE)), np.float32)
    phases = np.zeros((COARSE, rows.shape[1] + width * step // COARSE + 1), np.float32)
    for first in range(0, count, _SORTED_AT_ONCE):
        for row in range(width):
            # Rows that lie a multiple of `COARSE` points apart are copies of one another, moved along.
            along, phase = divmod(row * step, COARSE)
            if row < COARSE // math.gcd(step, COARSE):
                for i in range(phases.shape[1]):
                    place = abs((first + i) * COARSE + phase - reach * step)
                    phases[phase, i] = power[max(last - abs(last - place), 0)]
            source, target = phases[phase, along:], rows[row]
            for i in range(len(target)):
                target[i] = source[i]
        _sort_columns(rows)
        for i in range(min(_SORTED_AT_ONCE, count - first)):
            lower[first + i], middle[first + i] = rows[reach // 2, i], rows[reach, i]
    return lower, middle


@kernel
def _sort_columns(rows: RealArray) -> None:
    """Batcher's merge sort, whose comparisons do not depend on the data, and so run on all the columns at once."""
    run = 1
    while run < len(rows):
        gap = run
        while gap:
            for start in range(gap % run, len(rows) - gap, 2 * gap):
                for row in range(start, min(start + gap, len(rows) - gap)):
                    if row ^ (row + gap) < 2 * run:
                        low, high = rows[row], rows[row + gap]
                        for i in range(len(low)):
                            a, b = low[i], high[i]
                            low[i], high[i] = a if a < b else b, b if a < b else a
            gap //= 2
        run *= 2
