"""Long spectra of the whole band, once a second, and the noise under them."""

import math

import numpy as np
from scipy.fft import fft

from hydrotone.algorithms.arrays import HANN_BANDWIDTH_CELLS, ComplexArray, RealArray, hann
from hydrotone.algorithms.detect.grid import Grid
from hydrotone.algorithms.detect.noise import floor_under, independent_channels
from hydrotone.algorithms.detect.spectra import Spectra, looks_in
from hydrotone.algorithms.resample.layout import Layout
from hydrotone.algorithms.sbl.toeplitz import LEAST_NOISE

WINDOWS = 16  # a long window is this many short ones: 8 s by default
SHORTEST_WINDOWS = 4  # and the first that is worth searching is this many
STEPS_A_WINDOW = 8
KEPT = 96  # spectra: enough to measure the faintest line that the evidence can prove
_SHOWN = 24  # spectra in the published mean
_PADDING = 2


def long_grid(layout: Layout) -> Grid:
    return Grid(layout, math.ceil(_PADDING * WINDOWS * layout.size / layout.points))


class LongSpectra(Spectra):
    """The powers are summed over the channels.

    Until a whole window has been heard, each spectrum is of the audio that there is, and replaces the one before.
    """

    def __init__(self, layout: Layout, step_s: float) -> None:
        self.grid = grid = long_grid(layout)
        self._rate, self._size = float(layout.rate), WINDOWS * layout.size
        super().__init__(grid.size, KEPT, grid.first_hz, grid.step_hz, self._size / self._rate, step_s)
        self.is_whole = False
        self.amplitudes: ComplexArray  # of the newest, channels by points

    def add(self, audio: ComplexArray, good: int) -> None:
        """Take the newest audio, up to a window of it: samples by sub-bands by channels."""
        if not self.is_whole:
            self.count = 0
        self.window_s, self.is_whole = len(audio) / self._rate, len(audio) == self._size
        taper = hann(len(audio))
        taper *= 2 / taper.sum() / math.sqrt(self.bandwidth_hz)
        self.amplitudes = self.grid.join(fft(audio.T * taper.astype(np.float32), self.grid.circle, overwrite_x=True))
        power = summed_power(self.amplitudes)
        power += LEAST_NOISE * power.max() / HANN_BANDWIDTH_CELLS / WINDOWS + 1e-36
        self.keep(power, independent_channels(self.amplitudes, power, self.cell, good))

    def shown(self) -> tuple[RealArray, RealArray, float]:
        """The band's mean spectrum and its floor, both as the power of a line, and the seconds behind them."""
        spectra = min(self.count, _SHOWN)
        mean = self.mean(spectra)
        under = self.at_points(floor_under(mean, looks_in(spectra) * self.noise.channels, self.cell))
        power, floor = (each[self.grid.band] * self.bandwidth_hz for each in (mean, under))
        return power, floor, self.span_s(spectra)


def summed_power(spectra: ComplexArray) -> RealArray:
    """From channels by points to points."""
    parts = spectra.view(np.float32)
    squares = np.einsum("cf,cf->f", parts, parts)
    return np.asarray(np.add(squares[::2], squares[1::2], dtype=float))
