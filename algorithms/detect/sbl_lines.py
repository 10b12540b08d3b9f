"""Lines from an SBL fit. Gamma proposes them; its grid peaks are too coarse to be measurements."""

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.detect.evidence import CORE_CELLS, behaviour, clusters, skirts, surroundings
from hydrotone.algorithms.detect.line import HOLD_SCORE, RESUME_SCORE, Line
from hydrotone.algorithms.detect.peaks import HANN_BANDWIDTH_CELLS, grid_hz
from hydrotone.algorithms.detect.refine import Refined, refine
from hydrotone.algorithms.sbl import WindowFit
from hydrotone.algorithms.sbl.toeplitz import inverse_column

STEADY_WINDOWS = 5  # how many separate windows the test of steadiness looks back
_STEADY = 0.75  # a line that may be a neighbour's skirt, or part of a hump, must be this steady
_STEADY_PAIR = 0.8
_CLOSEST_PAIR_CELLS = 0.15
_LEFT_BY_A_PAIR = 0.1  # of the width of the one line; a line that is wide or has just begun leaves more
_CONTRAST = 3.0  # any other line must stand this far over a hump or a skirt, however many channels there are
_LEAKAGE = 2.5  # a line this much stronger than the tapered spectrum allows is a leak from elsewhere
_MOST_LINES_A_CELL = 0.4


class SblLines:
    """The lines of one window of one sub-band.

    `covariance` is the fit's summed covariance, `windows` the newest windows that do not overlap (windows by samples
    by channels), and `excess` the threshold on (power / noise - 1) at each grid point. Powers in here are sums over
    the channels.
    """

    def __init__(
        self,
        fit: WindowFit,
        covariance: Array,
        depth: int,
        windows: Array,
        excess: Array,
        rate: float,
        centre_hz: float,
    ) -> None:
        self._fit, self._covariance, self._windows, self._excess, self._rate = fit, covariance, windows, excess, rate
        self._scale, self._centre_hz = 1 / depth, centre_hz
        self._size, self._channels = windows.shape[1:]
        self._points_a_cell = fit.points / self._size
        self._reach = 2 * np.pi / min(4 * self._size, fit.points)  # how far off gamma may be: about one grid step
        self._spanned = int((fit.end_s - fit.start_s) * rate / self._size + 1e-6)

    def find(self) -> list[Line]:
        fit = self._fit
        least = fit.noise_variance * self._excess * (0.8 * HOLD_SCORE / self._size)
        found = clusters(fit.gamma, least, self._points_a_cell, int(_MOST_LINES_A_CELL * self._size))
        if not len(found):
            return []
        radians = found * (2 * np.pi / fit.points)
        self._u = inverse_column(fit.noise_variance * (self._channels / fit.points), fit.points, self._covariance[0])
        excess = self._excess[np.rint(found[:, 0]).astype(int) % fit.points]
        single = refine(self._covariance, self._scale, self._u, radians[:, 0].copy(), self._reach, 1 + 2 * excess.min())
        lines = self._judge(single, np.zeros(len(found), bool))
        wide = (single.spread > 1 + HOLD_SCORE * excess) & [line is not None for line in lines]
        if wide.any():
            self._try_pairs(lines, single, radians[:, 1:], wide, excess)
        return [line for line in lines if line is not None]

    def _try_pairs(self, lines: list[Line | None], single: Refined, halves: Array, wide: Array, excess: Array) -> None:
        """Replace a line by two wherever two explain its width, and each is a line in its own right."""
        cell = 2 * np.pi / self._size
        cells_apart = abs(single.radians - single.radians[:, None]) / cell + np.diag(np.full(len(wide), np.inf))
        # A loud pair makes the lines around it look wide too, and leaves crumbs of gamma at its sides.
        split = wide & (single.spread > (wide * single.spread / np.maximum(cells_apart, 1) ** 2).max(axis=1) / 2)
        crumbs = (cells_apart[:, split] < CORE_CELLS).any(axis=1) & [line is None for line in lines]
        parents = np.repeat(np.arange(len(split)), 1 + split - crumbs)
        start, lower = single.radians[parents], np.flatnonzero(parents[1:] == parents[:-1])
        start[lower], start[lower + 1] = halves[split].T
        double = refine(self._covariance, self._scale, self._u, start, self._reach, 1 + excess.min())
        apart = np.diff(double.radians)[lower] > _CLOSEST_PAIR_CELLS * cell
        left = np.maximum(double.spread[lower], double.spread[lower + 1]) - 1
        lower = lower[apart & (left < HOLD_SCORE * excess[split] + _LEFT_BY_A_PAIR * single.spread[split])]
        parts = self._judge(double, split[parents]) if len(lower) else []
        for k in lower:
            first, second = parts[k : k + 2]
            if first and second:
                first.whole = second.whole = lines[parents[k]]
                lines[parents[k]] = first
                lines.append(second)

    def _judge(self, refined: Refined, paired: Array) -> list[Line | None]:
        fit, noise = self._fit, refined.noise
        places = refined.radians * (fit.points / (2 * np.pi))
        nearest = np.rint(places).astype(int) % fit.points
        excess, power = self._excess[nearest], refined.power - noise
        amplitudes = refined.weights.conj().astype(np.complex64) @ self._windows
        steadiness, _ = behaviour(amplitudes, refined.radians * self._size, noise)
        _, lasting = behaviour(amplitudes[-max(self._spanned, 2) :], refined.radians, noise)
        beside = surroundings(fit.periodogram, places, self._points_a_cell, cells=6, rank=1)
        raised = noise * np.maximum(beside / fit.noise_variance[nearest] - 1, 0)
        raised += skirts(places / self._points_a_cell, power)
        tapered = fit.periodogram[nearest] * (self._channels * HANN_BANDWIDTH_CELLS / self._size)
        scores = np.where(power < _LEAKAGE * tapered, power / (noise * excess), 0)
        clear = (power - raised) / (noise * excess + raised * np.maximum(excess, _CONTRAST))
        clear_scores = np.minimum(scores, _as_gate(clear))
        lasting_scores = _as_gate((lasting / noise - 1) / (excess * RESUME_SCORE))
        # Steadiness means little in a few windows. Without integration, a pair is left for the tracker to doubt.
        testable = len(amplitudes) >= STEADY_WINDOWS - 1
        frequency_hz = grid_hz(places, fit.points, self._rate, self._centre_hz).tolist()
        snr = power * self._rate / (fit.noise_variance[nearest] * self._channels)
        lines: list[Line | None] = []
        for k, score in enumerate(scores.tolist()):
            doubtful = bool(paired[k])
            if paired[k]:
                score *= (testable and steadiness[k] > _STEADY_PAIR) if self._spanned > 2 else 1
            elif not (testable and steadiness[k] > _STEADY):
                score = clear_scores[k]
            else:
                doubtful = clear_scores[k] < 1
            if not (score > HOLD_SCORE and lasting_scores[k] > HOLD_SCORE / 2):
                lines.append(None)
                continue
            score = min(score, max(lasting_scores[k], HOLD_SCORE))
            span_s = fit.end_s - fit.start_s
            lines.append(Line(frequency_hz[k], 4 * power[k], snr[k], score, "sbl", span_s, amplitudes[:, k], doubtful))
        return lines


def _as_gate(score: Array) -> Array:
    """A test that is passed should not slow a track's start, for a line that has just begun passes narrowly."""
    return np.asarray(score * np.maximum(score, 1) ** 2)
