"""Evidence for a line, gathered for minutes along every path that it could take through the long spectra.

A line is a hidden Markov chain whose state is a place and a slope. One forward recursion finds lines and follows them.
"""

from collections import deque

import numpy as np

from hydrotone.algorithms.arrays import BoolArray, IntArray, RealArray
from hydrotone.algorithms.detect.spectra import LOOKS_A_SPECTRUM, Spectra
from hydrotone.algorithms.jit import kernel

# Cells a spectrum. The last is 0.075 Hz a second, beyond which a line is smeared and belongs to the short lane.
_SLOPES = np.array([-0.6, -0.375, -0.225, -0.1, 0.0, 0.1, 0.225, 0.375, 0.6])
_STEADY = len(_SLOPES) // 2
_TURNING, _TURNING_STEADY = 0.05, 0.005  # the chance in each step that a path takes the next slope up, or down
_STEADY_SHARE = 0.5  # of new lines
_SOUGHT_SNR = 1.7  # in one cell of one channel: 5 dB under the noise in 1 Hz. Half of that still gains evidence
_LEAST_SOUGHT_SNR = 0.4  # with many channels: twice what a ridge 3 Hz wide stands over its own median
_MOST_GAIN = 5.0  # a spectrum, so that a swell of noise which the model has not caught up with proves nothing
_FALSE_LINES_A_STEP = 0.25  # in one cell, times the threshold: noise gives 0.15, and the rest is margin
_EXPECTED = 3e-4  # of a proof, which is also about the chance that noise alone completes it
_FOLLOWED_CELLS = 6  # each side of a line
_FOLLOWED_SNRS = (1.2, 12.0)  # a line that is stronger is weighed as one that is not, in louder noise
_SLOPE_SPECTRA = 12  # the fewest that show a slope
_TILE = 1024  # points, whose states stay in the cache
_JITTER = 0.02  # the chance in each step that a line that is followed jumps one point up, or down


class Search:
    """The Shiryaev-Roberts statistic: how much likelier the spectra are with a line, summed over paths and starts.

    In noise it passes a value about once in that many cells and steps, which is what sets the threshold.
    """

    def __init__(self, spectra: Spectra, false_lines: float) -> None:
        """`false_lines` are those allowed in 1 Hz in one second."""
        self._spectra, self._slopes = spectra, _SLOPES * spectra.whole_cell
        self._odds = np.zeros((len(_SLOPES), spectra.points), np.float32)
        cell_hz, step_s = spectra.whole_cell * spectra.step_hz, spectra.every * spectra.step_s
        self._threshold = _FALSE_LINES_A_STEP / (false_lines * cell_hz * step_s)

    def add(self, ratio: RealArray, taken: BoolArray) -> tuple[IntArray, RealArray]:
        """Take the newest spectrum over its noise, but for the points that are `taken`.

        Return the places and slopes at which a line is proved, the highest first.
        """
        spectra, channels = self._spectra, self._spectra.noise.channels
        channels = spectra.at_points(channels) if len(channels) > 1 else channels
        snr = np.maximum(_SOUGHT_SNR / np.sqrt(channels), _LEAST_SOUGHT_SNR)
        # A first spectrum holds all the audio so far, so it replaces what was known, and is a whole look. But few
        # cells lie behind its median, so a line must stand over all the noise nearby.
        if spectra.count == 1:
            self._odds[:] = 0
            ratio = spectra.powers[spectra.newest] / spectra.at_points(spectra.noise.ridges) * ~taken
            gains = np.minimum(log_likelihood_ratio(ratio, snr, channels), np.log(4 * self._threshold))
        else:
            ratio = ratio * ~taken
            gains = np.minimum(log_likelihood_ratio(ratio, snr, LOOKS_A_SPECTRUM * channels), _MOST_GAIN)
            gains *= spectra.every
        total = _advance(self._odds, self._slopes, np.exp(gains, dtype=np.float32), 1.0, spectra.every)
        places = np.flatnonzero(total > self._threshold)
        places = places[np.argsort(-ratio[places])]
        slopes = self._slopes[self._odds[:, places].argmax(axis=0)]
        self._odds[:, places] *= self._threshold / total[places]  # evidence that has to wait grows no further
        return places, slopes

    def expect(self, place: int) -> None:
        """A faint line was lost here, by chance or in a fade. That makes one far likelier here than elsewhere."""
        self._odds[_STEADY, max(place - 1, 0) : place + 2] += self._threshold * _EXPECTED / 3

    def spend(self, low: int, high: int, width: int | None = None) -> None:
        """Forget the paths that end from `low` to `high`, once their evidence has been used.

        If the spectra are beams of this `width` laid end to end, that is done in each of them.
        """
        self._odds.reshape(-1, width or self._spectra.points)[:, max(low, 0) : high + 1] = 0


class Follower:
    """Where one line is, in points, and where it was in the last `kept` spectra."""

    def __init__(self, place: int, slope: float, cell: float, kept: int) -> None:
        self.place, self._places = place, deque(place - slope * np.arange(kept)[::-1], kept)
        self._slopes, reach = _SLOPES * cell, round(_FOLLOWED_CELLS * cell)
        near = np.exp(-0.5 * ((self._slopes - slope) / (0.2 * cell)) ** 2)
        self._odds = np.outer(near, np.exp(-0.5 * (np.arange(-reach, reach + 1) * 2 / cell) ** 2)).astype(np.float32)
        self._odds /= self._odds.sum()

    def add(self, ratio: RealArray, snr: float, channels: float) -> float:
        """Take a spectrum over its noise. Return the evidence that the line is there at half of `snr`, and not gone."""
        gain, moved, mean = _follow(self._odds, self._slopes, ratio, self.place, snr / 2, channels)
        self._places.append(self.place + mean)
        self.place += moved
        return gain

    def slope(self, spectra: int) -> float:
        """Points a spectrum, from end to end of the last few."""
        spectra = max(spectra, _SLOPE_SPECTRA)
        return float(self._places[-1] - self._places[-spectra]) / (spectra - 1)

    def move_origin(self, points: int) -> None:
        """What was this many points into the spectra is now their first."""
        self.place -= points
        self._places = deque((place - points for place in self._places), self._places.maxlen)

    def anchor(self, place: float) -> None:
        """A strong line's peak shows where it is far better than its evidence does, which is soon at its height."""
        reach = self._odds.shape[1] // 2
        self._odds *= np.exp(-0.5 * (np.arange(-reach, reach + 1) - (place - self.place)) ** 2)
        self._odds /= self._odds.sum()


def log_likelihood_ratio(ratio: RealArray, snr: RealArray, looks: RealArray) -> RealArray:
    """For a line of this `snr` against none, given the mean power of `looks` independent looks over the noise's."""
    return looks * (ratio * (snr / (1 + snr)) - np.log(1 + snr))


@kernel
def _advance(odds: RealArray, slopes: RealArray, gains: RealArray, births: float, steps: int) -> RealArray:
    """The forward recursion (slopes by points) to a spectrum `steps` on, in place. Returns the sum over the slopes."""
    states, points = odds.shape
    slopes = slopes * steps
    margin = int(np.abs(slopes).max()) + 2
    tile = min(points, _TILE)
    turned, total = np.zeros((states, tile + 2 * margin), np.float32), np.zeros(points, np.float32)
    for first in range(0, points, tile):
        _turn(odds, first, steps, turned, tile, margin)
        for state in range(states):
            whole = int(np.floor(slopes[state]))
            part = np.float32(slopes[state] - whole)
            born = np.float32(births * (_STEADY_SHARE if state == _STEADY else (1 - _STEADY_SHARE) / (states - 1)))
            near, far = turned[state, margin - whole :], turned[state, margin - whole - 1 :]
            into, gain, summed = odds[state, first:], gains[first:], total[first:]
            for i in range(min(tile, points - first)):
                into[i] = (near[i] + part * (far[i] - near[i]) + born) * gain[i]
                summed[i] += into[i]
    return total


@kernel
def _turn(odds: RealArray, first: int, steps: int, turned: RealArray, tile: int, margin: int) -> None:
    """Let paths change their slope, in the tile that begins at `first` and a `margin` each side of it."""
    states, points = odds.shape
    ahead = min(tile + margin, points - first)
    for state in range(states):
        row, below, above = turned[state], max(state - 1, 0), min(state + 1, states - 1)
        for i in range(margin):  # the odds behind this tile have been replaced, but their turned ones are here
            row[i] = row[tile + i] if first else 0
        own, lower, upper, into = odds[state, first:], odds[below, first:], odds[above, first:], row[margin:]
        rising, falling = _turning(below, steps), _turning(above, steps)
        staying = np.float32(1 - 2 * _turning(state, steps))
        for i in range(ahead):
            into[i] = staying * own[i] + rising * lower[i] + falling * upper[i]
        for i in range(ahead, len(into)):
            into[i] = 0


@kernel
def _turning(state: int, steps: int) -> np.float32:
    return np.float32(steps * (_TURNING_STEADY if state == _STEADY else _TURNING))


@kernel
def _follow(
    odds: RealArray, slopes: RealArray, ratio: RealArray, place: int, snr: float, channels: float
) -> tuple[float, int, float]:
    """The recursion on the points round `place`, which then move with the line. Returns the gain, the move to
    the likeliest point, and that to the mean.

    The root of a power is nearly Gaussian with or without a steady line, and tells its end sooner than the power does.
    """
    states, points = odds.shape
    reach = points // 2
    sought = min(max(snr, _FOLLOWED_SNRS[0] / np.sqrt(channels)), _FOLLOWED_SNRS[1] / channels)
    without, with_line = np.sqrt(1 - 0.25 / channels), np.sqrt(1 + sought - 0.25 / channels)
    gains = np.empty(points, np.float32)
    for i in range(points):
        excess = ratio[min(max(place + i - reach, 0), len(ratio) - 1)] - 1
        heard = np.sqrt(1 + min(excess * min(sought / snr, 1), 8 / np.sqrt(channels) + 2 * sought))
        gains[i] = np.exp(LOOKS_A_SPECTRUM * 1.5 * channels * ((heard - without) ** 2 - (heard - with_line) ** 2))
    total = _advance(odds, slopes, gains, 1e-20, 1)
    evidence, moved = total.sum(), total.argmax() - reach
    before = odds / evidence
    for state in range(states):
        for i in range(points):
            odds[state, i] = 0
            for offset, share in ((-1, _JITTER), (0, 1 - 2 * _JITTER), (1, _JITTER)):
                if 0 <= i + moved + offset < points:
                    odds[state, i] += share * before[state, i + moved + offset]
    return np.log(evidence), moved, (total * np.arange(-reach, reach + 1)).sum() / evidence
