"""The state that SBL carries from one window to the next."""

import math

import numpy as np

from hydrotone.algorithms.arrays import HANN_BANDWIDTH_CELLS, Array, RealArray, hann
from hydrotone.algorithms.jit import kernel
from hydrotone.algorithms.sbl.covariance import SlidingCovariance
from hydrotone.algorithms.sbl.toeplitz import LEAST_NOISE, empty_fold, fold, iterate

_LIFT = 0.05  # the update multiplies, so gamma is kept at this share of the noise, from where a new line can grow
# Iterating stops when all the iterations after the first would raise no point by this many standard errors.
_CALM = 2.0
_MOST_COASTED = 2  # with more, a loud line would swing by more each window than one iteration takes back
_TOLERANCE = 1e-5
_SILENCE = 1e-150


class WarmSolver:
    """Solves for the last `depth` windows, which are `hop` samples apart. Windows are samples by channels.

    It works at unit energy, which keeps the warm start valid when the level jumps. Spectra have `points` all round
    the circle, and are in the unit of one sample's variance on one channel.
    """

    def __init__(self, first: Array, hop: int, depth: int, points: int) -> None:
        self.covariance = SlidingCovariance(first, hop, depth)
        self._size, self._channels, self._hop, self._points = *first.shape, hop, points
        self._taper = hann(self._size)
        self._folded = empty_fold(self.covariance.matrix)
        self._gamma = np.zeros(points if first.dtype.kind == "c" else points // 2 + 1)
        self._fold()

    @property
    def span(self) -> int:
        """The samples behind a fit."""
        return int(self._size + (len(self.covariance.energies) - 1) * self._hop)

    @property
    def tapered_looks(self) -> float:
        """What `periodogram` is worth: overlapping windows share less under a taper."""
        return 1 + HANN_BANDWIDTH_CELLS * (self.looks - 1)

    def push(self, window: Array) -> None:
        self.covariance.push(window)
        self._fold()

    def solve(self, noise: RealArray, iterations: int) -> tuple[RealArray, int]:
        """Gamma in this noise, and the iterations that it took.

        While nothing grows fast, an iteration only repeats the last one's factors. Those that are left are then not
        made, and the next window starts from where the factors would have led.
        """
        if not self.energy:
            return np.zeros_like(self._gamma), 0
        noise = _lift(self._gamma, noise, self.energy, self._points)
        calm = 1 + _CALM / (max(iterations - 1, 1) * math.sqrt(self.looks * self._channels))
        done, _, growth = iterate(self._folded, self._gamma, noise, self._points, iterations, _TOLERANCE, calm, peaks=0)
        gamma = self._gamma * self.energy
        _coast(self._gamma, growth, calm, min(iterations - done, _MOST_COASTED))
        return gamma, done

    def _fold(self) -> None:
        total, energies = self.covariance.energy, self.covariance.energies
        self.energy = total / (len(energies) * self._channels) if total > _SILENCE else 0.0
        # How many independent windows of one channel the span is worth, given how evenly they share its energy.
        self.looks = 1 + (_even_windows(energies, total) - 1) * self._hop / self._size if self.energy else 1.0
        scale = 1 / total if self.energy else 0.0
        tapered = fold(self.covariance.matrix, scale, self._taper, self._points, self._folded)
        self.periodogram = tapered * self.energy  # the Hann-tapered mean


@kernel
def _even_windows(energies: RealArray, total: float) -> float:
    return float(1 / ((energies / total) ** 2).sum())


@kernel
def _lift(gamma: RealArray, noise: RealArray, energy: float, points: int) -> RealArray:
    """Raise gamma to where a new line can grow, and return the noise at unit energy."""
    scaled = np.empty(len(noise))
    for m in range(len(noise)):
        scaled[m] = max(noise[m] / energy, LEAST_NOISE)
        gamma[m] = max(gamma[m], scaled[m] * (_LIFT / points))
    return scaled


@kernel
def _coast(gamma: RealArray, growth: RealArray, calm: float, steps: int) -> None:
    """Only slow growth goes on as it began. A faint line may grow fast beside a loud one that has settled."""
    for _ in range(steps):
        for m in range(len(gamma)):
            gamma[m] *= min(growth[m], calm)
