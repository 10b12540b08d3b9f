"""All the analysis of a band, for any number of strides at a time.

SBL runs on every window. Its span hardly changes from one to the next, so lines are measured ten times a span.
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.fft import fft

from hydrotone.algorithms.arrays import HANN_BANDWIDTH_CELLS, ComplexArray, RealArray, hann
from hydrotone.algorithms.detect import candidates, lofar
from hydrotone.algorithms.detect.background import Background, BackgroundModel
from hydrotone.algorithms.detect.grid import Grid
from hydrotone.algorithms.detect.long_lane import LongLane
from hydrotone.algorithms.detect.long_line import LongLine
from hydrotone.algorithms.detect.measurement import Lines, Measurement
from hydrotone.algorithms.detect.sbl_lines import PURE_WINDOWS, SblLines
from hydrotone.algorithms.detect.short_lane import ShortLane
from hydrotone.algorithms.history import History
from hydrotone.algorithms.resample.layout import Layout
from hydrotone.algorithms.sbl.warm import WarmSolver

_EDGE_CELLS = 0.1  # a line on the band's edge is measured outside it half the time
_LOWEST_CELLS = 2.0  # nearer to 0 Hz, a line cannot be told from its mirror image and from drift
_LOOKS_A_SPAN = 10
_HEARD_WINDOWS = 4  # short windows vouch for a long line over this long, so that a crowd's beats even out
_SHORT_FALSE_LINES = 0.08  # those of a threshold of 0, in one cell in one window


@dataclass(frozen=True)
class Tuning:
    integration_s: float
    iterations: int
    methods: frozenset[str]  # which of sbl, fft and lofar report lines
    false_alarms: float  # an hour in each kHz

    @property
    def false_lines(self) -> float:
        """Those allowed in 1 Hz in one second, which is also one cell in one window."""
        return self.false_alarms / (1000 * 3600)


class Spectrum(NamedTuple):
    """A line's power at each point of the band, and the noise in one cell, summed over the channels."""

    power: RealArray
    floor: RealArray
    step_hz: float
    span_s: float


class Window(NamedTuple):
    """What one stride completes. `lines` and `lofar` are None when they have not been renewed."""

    tick: int
    end_s: float
    sbl: Spectrum
    fft: Spectrum
    noise_power: float  # of the whole band, in the spectra's unit
    lines: Lines | None
    lofar: Spectrum | None


class Detector:
    """For one unbroken stretch of audio. Paths take their numbers from `numbers`."""

    def __init__(self, layout: Layout, channels: int, tuning: Tuning, numbers: Iterator[int] | None = None) -> None:
        self._layout, self._tuning, self._numbers = layout, tuning, numbers or count(1)
        self._unit = 4 * channels  # a real sine of amplitude a has a gamma of a^2 / 4
        self._rate, self._grid = float(layout.rate), Grid(layout)
        window_s, self._stride_s = layout.size / self._rate, layout.hop / self._rate
        span_s = window_s + tuning.integration_s
        self.look_strides = max(math.floor(min(window_s / 2, span_s / _LOOKS_A_SPAN) / self._stride_s + 1e-6), 1)
        look_s = self.look_strides * self._stride_s
        self.long_strides = self.look_strides * max(round(window_s * lofar.WINDOWS / lofar.STEPS_A_WINDOW / look_s), 1)
        threshold = math.log(_SHORT_FALSE_LINES / tuning.false_lines)
        self._short = ShortLane(window_s, look_s, span_s, threshold, self._numbers)
        self._solvers: list[WarmSolver] = []
        self.audio = History(lofar.WINDOWS * layout.size)  # samples by sub-bands by channels
        self._recent: deque[RealArray] = deque(maxlen=math.ceil(_HEARD_WINDOWS * window_s / look_s))
        self._taper = (hann(layout.size) * 2 / hann(layout.size).sum()).astype(np.float32)
        self._newest = np.zeros((channels, self._grid.size), np.complex64)
        self._model: BackgroundModel
        self._poorest: WarmSolver  # the one with the fewest looks
        self._forget()

    def push(self, tick: int, samples: ComplexArray, good_channels: int) -> Iterator[Window]:
        """Take whole strides (sub-bands by samples by channels), the first of which has the number `tick`."""
        hop, size = self._layout.hop, self._layout.size
        for number, first in enumerate(range(0, samples.shape[1], hop), tick):
            stride = samples[:, first : first + hop]
            self.audio.append(stride.swapaxes(0, 1))
            if stride.any():
                self._heard += hop
            elif self._heard:  # a long window that is partly silence would count as a whole look
                self._forget()
            if self.audio.count >= size:
                yield self._window(number, good_channels)

    def whitened_spectra(self) -> tuple[RealArray, ComplexArray]:
        """The frequency of each cell of the band, and a recent window's spectra there (cells by channels)."""
        grid = self._grid
        places = np.arange(grid.size)[grid.band][1 : -1 : max(round(self._layout.cell_hz / grid.step_hz), 1)]
        return grid.first_hz + grid.step_hz * places, (self._newest[:, places] / np.sqrt(self._floor[places])).T

    def still_heard(self, lines: list[LongLine], end_s: float) -> list[Measurement]:
        """Those of some long lines that lie in the band, and that the last few short windows vouch for."""
        if not lines:
            return []
        places = self._grid.nearest(np.array([line.measured.frequency_at(end_s) for line in lines]))
        powers = np.mean([power[places] for power in self._recent], axis=0).tolist()
        return self._in_band([line.measured for line, power in zip(lines, powers, strict=True) if line.is_heard(power)])

    def _forget(self) -> None:
        self._heard = 0  # samples since the last silence
        self.long_spectra: lofar.LongSpectra | None = None
        self._background: Background | None = None
        self._set_floor(np.full(self._grid.size, 1e-36))

    def _set_floor(self, floor: RealArray) -> None:
        """Also what the windows need of it, until the next look."""
        self._floor, in_a_cell = floor, floor[self._grid.band] * self._layout.cell_hz
        self._noise = self._grid.spread(floor) * (self._rate / self._unit)
        self._sbl_floor, self._fft_floor = in_a_cell, in_a_cell * HANN_BANDWIDTH_CELLS
        self._noise_power = float(in_a_cell.sum()) * self._grid.step_hz / self._layout.cell_hz

    def _window(self, tick: int, good_channels: int) -> Window:
        layout, grid = self._layout, self._grid
        # A window need not be a whole number of strides: it then ends before the stride that completes it.
        lag = -layout.size % layout.hop
        end_s = round((tick + 1) * self._stride_s - lag / self._rate, 9)
        self._slide(self.audio.last(layout.size + lag)[: layout.size].swapaxes(0, 1).astype(complex, order="C"))
        density = grid.join(np.array([solver.periodogram for solver in self._solvers])) * (self._unit / self._rate)
        is_look = (tick + 1) % self.look_strides == 0 or not self._background
        shown = None
        if is_look and self._heard >= layout.size:
            shown = self._renew_noise(tick, end_s + lag / self._rate, density, good_channels)
        solving = zip(self._solvers, self._noise, strict=True)
        gamma = np.array([solver.solve(noise, self._tuning.iterations)[0] for solver, noise in solving])
        span_s, mean = self._solvers[0].span / self._rate, density * (HANN_BANDWIDTH_CELLS * layout.cell_hz)
        return Window(
            tick,
            end_s,
            Spectrum(grid.join(gamma)[grid.band] * self._unit, self._sbl_floor, grid.step_hz, span_s),
            Spectrum(mean[grid.band], self._fft_floor, grid.step_hz, span_s),
            self._noise_power,
            self._lines(end_s, span_s, gamma, mean) if is_look else None,
            shown,
        )

    def _slide(self, windows: ComplexArray) -> None:
        if not self._solvers:
            depth = round(self._tuning.integration_s / self._stride_s) + 1
            self._solvers = [WarmSolver(window, self._layout.hop, depth, self._layout.points) for window in windows]
            return
        for solver, window in zip(self._solvers, windows, strict=True):
            solver.push(window)

    def _renew_noise(self, tick: int, end_s: float, density: RealArray, good_channels: int) -> Spectrum | None:
        """Also take the long lane's step, if one is due, and return its spectrum."""
        layout, shown = self._layout, None
        is_due = (tick + 1) % self.long_strides == 0
        if is_due and self._background and self._model.is_swamped(self._floor):
            self.long_spectra, self._heard = None, layout.size
        if self.long_spectra is None:
            self.long_spectra = lofar.LongSpectra(layout, self.long_strides * self._stride_s)
            self._long = LongLane(self.long_spectra, self._tuning.false_lines, self._numbers)
            self._model = BackgroundModel(self._grid, layout.cell_hz)
        is_long = self._heard >= lofar.SHORTEST_WINDOWS * layout.size
        if is_due or not is_long:
            self.long_spectra.add(self.audio.last(min(self._heard, lofar.WINDOWS * layout.size)), good_channels)
            self._model.hear(self.long_spectra)
        if is_due and is_long:
            power, floor, span_s = self.long_spectra.shown()
            shown = Spectrum(power, floor, self.long_spectra.grid.step_hz, span_s)
            if "lofar" in self._tuning.methods:
                self._long.step(end_s)
        self._poorest = min(self._solvers, key=lambda solver: solver.looks)
        self._background = self._model.under(density, self._poorest.tapered_looks)
        self._set_floor(self._background.floor)
        return shown

    def _lines(self, end_s: float, span_s: float, gamma: RealArray, mean: RealArray) -> Lines:
        layout, grid, methods = self._layout, self._grid, self._tuning.methods
        if not self._background:
            return Lines([], [])
        apart = min(self.audio.count // layout.size, PURE_WINDOWS)
        windows = self.audio.last(apart * layout.size).reshape(apart, layout.size, layout.count, -1)
        self._newest = grid.join(fft(windows[-1].T * self._taper, layout.points, overwrite_x=True))
        self._recent.append(lofar.summed_power(self._newest))
        scene = candidates.Scene(grid, layout.cell_hz, end_s, self._background, self._newest, self._recent[-1])
        lines, peaks, looks = [], [], self._poorest.looks
        if "sbl" in methods:
            excess = grid.spread(candidates.least_excess(looks * self._background.channels))
            own = zip(self._solvers, gamma, self._noise, excess, windows.transpose(2, 0, 1, 3), strict=True)
            lines = candidates.from_sbl(scene, layout, [SblLines(*each).find() for each in own], span_s, looks)
            peaks = candidates.from_peaks(scene, self._recent[-1], 1 / layout.cell_hz, 1)
        elif "fft" in methods:
            lines = candidates.from_peaks(scene, mean, span_s, self._poorest.tapered_looks)
        return Lines(self._in_band(self._short.step(end_s, lines, peaks)), self.still_heard(self._long.lines, end_s))

    def _in_band(self, lines: list[Measurement]) -> list[Measurement]:
        layout = self._layout
        low_hz = max(layout.low_hz - _EDGE_CELLS * layout.cell_hz, _LOWEST_CELLS * layout.cell_hz)
        return [line for line in lines if low_hz <= line.frequency_hz <= layout.high_hz + _EDGE_CELLS * layout.cell_hz]
