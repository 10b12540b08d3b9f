"""The few patterns across the channels that hold the loud noise, in each stretch of a long spectrum.

They are the leading eigenvectors of its covariance, which is never formed: each new spectrum takes them one step of
subspace iteration further, at a cost in proportion to the channels. Lines are kept out of them, since a line that
shaped a beam would null itself, and its echoes and its twin on another bearing too.
"""

import math
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike

from hydrotone.algorithms.arrays import ComplexArray, IntArray, RealArray, decibels

SHIFTS = (0.0, 0.5, 0.25, 0.75)  # of a block, in turn: they even out within a long window
_CELLS = 80  # independent ones behind each fit: 15 Hz, over which a ship's pattern has few modes
_MOST_MODES = 12  # a loud ship that moves takes three or four
_FIRST_STEPS = 4
_OVER_CHANCE = 1.35  # two deviations of a median of that many cells
_LINE_DEVIATIONS = 5.0  # a cell that stands further out than this is a line's, and counts for less
_LEAST_NOISE = 1e-6  # of the loudest mode: single precision knows nothing under that


class Modes:
    """Each block reaches from its centre to those of its neighbours, `hop` points away.

    Whitening leaves a ripple from block to block. They move with each spectrum, so that it cannot pass for lines.
    """

    def __init__(self, channels: int, good_channels: int, points: int, cell: float) -> None:
        """`cell` is the points in 1 / window."""
        self._step, self._points = max(round(1.5 * cell), 1), points
        self.hop = _CELLS // 2 * self._step
        blocks, rank = math.ceil((points - 1) / self.hop) + 2, min(3 * good_channels // 4, _MOST_MODES)
        self.good_channels = good_channels
        self._shifts = cycle(SHIFTS)
        self.centres: IntArray = np.arange(blocks) * self.hop
        self._start = np.random.default_rng(0).standard_normal((blocks, channels, rank)).astype(np.complex64)
        self._fade = np.sin(np.pi * np.arange(2 * self.hop, dtype=np.float32) / (2 * self.hop)) ** 2
        self.is_fitted = False
        self.vectors: ComplexArray = np.linalg.qr(self._start).Q  # blocks x channels x modes, orthonormal
        self.strengths: RealArray  # blocks x modes: over the noise, and 0 for what chance can give
        self.noise: RealArray  # blocks: on one channel, without the modes
        self.cells: ComplexArray  # blocks x channels x cells
        self.weights: RealArray  # blocks x cells: under 1 at a line

    def fit(self, spectra: ComplexArray) -> None:
        """Take the newest spectra, channels by points. Those of a bad channel are zero."""
        self.centres = np.arange(len(self.centres)) * self.hop - round(next(self._shifts) * self.hop)
        firsts = np.clip(self.centres - self.hop, 0, self._points - 2 * self.hop)
        places = firsts[:, None] + self._step * np.arange(_CELLS)
        self.cells = cells = np.ascontiguousarray(spectra.take(places, axis=1).swapaxes(0, 1))
        totals = _power(cells).sum(axis=1)
        heard = self.vectors.conj().mT @ cells
        for _ in range(1 if self.is_fitted else _FIRST_STEPS):
            self._judge(heard, totals)
            # Each is scaled to one, or the loudest would drown the rest in rounding errors.
            pull = (heard * self.weights[:, None]).conj().mT
            pulled = cells @ (pull / np.sqrt(_power(pull).sum(axis=1, keepdims=True) + 1e-30))
            basis = np.linalg.qr(pulled + 1e-12 * self._start).Q
            heard = basis.conj().mT @ cells
            precise = heard.astype(complex)
            turn = np.linalg.eigh((precise * self.weights[:, None]) @ precise.conj().mT)[1][..., ::-1]
            self.vectors, heard = basis @ turn.astype(np.complex64), (turn.conj().mT @ precise).astype(np.complex64)
        self._judge(heard, totals)
        self.is_fitted = True

    def block_at(self, place: ArrayLike) -> IntArray:
        nearest = np.rint((np.asarray(place) - self.centres[0]) / self.hop)
        return np.asarray(np.clip(nearest, 0, len(self.centres) - 1), int)

    def over_noise_db(self, blocks: IntArray) -> float:
        """How far the modes lift the noise on a channel, as a mean of the decibels in these blocks."""
        return float(decibels(1 + self.strengths[blocks].sum(axis=1) / self.good_channels).mean())

    def whiten(self, spectra: ComplexArray) -> ComplexArray:
        """The spectra with each mode turned down to the noise. A source keeps its lines' ratio to its own noise."""
        whitened = spectra.copy()
        for block in np.flatnonzero(self.strengths.any(axis=1)).tolist():
            loud, first = self.strengths[block] > 0, int(self.centres[block]) - self.hop
            vectors, cuts = self.vectors[block][:, loud], 1 - 1 / np.sqrt(1 + self.strengths[block, loud])
            part = slice(*np.clip([first, first + 2 * self.hop], 0, self._points).tolist())
            heard = (vectors.conj().T @ spectra[:, part]) * self._fade[part.start - first : part.stop - first]
            whitened[:, part] -= (vectors * cuts) @ heard
        return whitened

    def _judge(self, heard: ComplexArray, totals: RealArray) -> None:
        """Levels are medians over the cells, so that a pattern which only a line's few cells hold has no strength."""
        powers, channels = _power(heard), self.good_channels
        levels = _median(powers) / math.log(2)
        rest = np.maximum(totals - powers.sum(axis=1), _LEAST_NOISE * totals)
        free = channels - heard.shape[1]
        rest_level = _median(rest) / (1 - 1 / (3 * free)) + 1e-30
        chance = _OVER_CHANCE * (1 + math.sqrt(channels / _CELLS)) ** 2  # the largest eigenvalue of white noise
        noise = 2 * rest_level / free  # the modes take more than their share of plain noise
        for _ in range(2):
            loud = levels > chance * noise[:, None]
            count = loud.sum(axis=1, dtype=np.float32)
            noise = (rest_level + (levels * ~loud).sum(axis=1)) / (channels - count) / (1 - count / _CELLS)
        self.noise, self.strengths = noise, np.maximum(levels / noise[:, None] - chance, 0)
        whitened = (powers / np.maximum(levels, noise[:, None])[..., None]).sum(axis=1) + rest / noise[:, None]
        most = _LINE_DEVIATIONS * math.sqrt(channels)
        self.weights = (most / np.maximum(whitened - _median(whitened)[:, None], most)) ** 2


def _power(amplitudes: ComplexArray) -> RealArray:
    return np.asarray(amplitudes.real**2 + amplitudes.imag**2)


def _median(values: RealArray) -> RealArray:
    return np.sort(values)[..., _CELLS // 2]
