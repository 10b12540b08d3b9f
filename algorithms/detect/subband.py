"""All the analysis of one complex sub-band."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import fft

from hydrotone.algorithms.arrays import Array, hann
from hydrotone.algorithms.detect import lofar
from hydrotone.algorithms.detect.impulses import ImpulseLimiter
from hydrotone.algorithms.detect.line import Line
from hydrotone.algorithms.detect.peaks import HANN_BANDWIDTH_CELLS, grid_hz, hann_peaks
from hydrotone.algorithms.detect.sbl_lines import STEADY_WINDOWS, SblLines
from hydrotone.algorithms.detect.sharing import NoiseSharing
from hydrotone.algorithms.detect.threshold import SHORT_WINDOW_TESTS, deviations, threshold_excess
from hydrotone.algorithms.floor import REACH_CELLS, line_margin
from hydrotone.algorithms.history import History
from hydrotone.algorithms.resample.layout import Layout
from hydrotone.algorithms.sbl import Sliding, WindowFit

_STRONG_SCORE = 2.0


@dataclass(frozen=True)
class Tuning:
    integration_s: float
    iterations: int
    methods: frozenset[str]  # which of sbl, fft and lofar report lines
    false_alarms: float  # an hour in each kHz, shared between the methods


class SubBand:
    """Takes one stride at a time."""

    def __init__(self, layout: Layout, centre_hz: float, channels: int, tuning: Tuning) -> None:
        self._layout, self._channels, self._tuning = layout, channels, tuning
        self._rate, self._centre_hz = float(layout.rate), centre_hz
        false_alarms = tuning.false_alarms / len(tuning.methods)
        window_s = 1 / layout.cell_hz
        self._sigmas = deviations(false_alarms, window_s, window_s + tuning.integration_s, SHORT_WINDOW_TESTS)
        self._sharing = NoiseSharing(layout.size)
        self._cell_of_point = np.rint(np.arange(layout.points) * layout.size / layout.points).astype(int) % layout.size
        self._point_of_cell = np.rint(np.arange(layout.size) * layout.points / layout.size).astype(int)
        self._taper = hann(layout.size)[:, None]
        self.lofar = lofar.Lofar(
            self._rate, centre_hz, lofar.WINDOWS * layout.size, lofar.FINENESS * layout.points, false_alarms
        )
        self.spectra = np.zeros((layout.size, channels), complex)  # of a recent window, over the floor
        self._restart()

    def _restart(self) -> None:
        layout, tuning = self._layout, self._tuning
        window_s, stride_s = layout.size / self._rate, layout.hop / self._rate
        self._solver = Sliding(
            self._rate, self._channels, window_s, stride_s, tuning.integration_s, layout.step_hz, tuning.iterations
        )
        self._limiter = ImpulseLimiter(layout.size // 2)
        self._audio = History(STEADY_WINDOWS * layout.size)
        self._spectra_at = 0

    def skip(self, strides: int) -> None:
        """Audio is missing. No window spans the gap."""
        self._restart()
        self.lofar.skip(strides * self._layout.hop)

    def push(self, samples: Array, good_channels: int) -> tuple[WindowFit, list[Line]] | None:
        """The fit and the lines of the window that `samples` completes, if it completes one."""
        samples = self._limiter.push(samples)
        compact = samples.astype(np.complex64)
        self._audio.append(compact)
        self.lofar.append(compact)
        fits = self._solver.push(samples)
        if not fits:
            return None
        fit = fits[0]
        if not fit.iterations:  # silence
            return fit, []
        if self._channels > 1 and self._audio.count >= self._spectra_at + self._layout.size:
            self._measure_sharing(fit, good_channels)
        if "sbl" in self._tuning.methods:
            return fit, self._sbl_lines(fit, good_channels)
        return fit, self._fft_lines(fit, good_channels) if "fft" in self._tuning.methods else []

    def step_lofar(self, good_channels: int) -> list[Line]:
        lines = self.lofar.step(self._sharing.values, good_channels)
        return lines if "lofar" in self._tuning.methods else []

    def _measure_sharing(self, fit: WindowFit, good_channels: int) -> None:
        self._spectra_at = self._audio.count
        floor = fit.noise_variance[self._point_of_cell]
        scale = np.sqrt(floor * self._channels * (self._taper**2).sum())
        self.spectra = fft(fit.snapshots * self._taper, axis=0) / scale[:, None]
        margin = line_margin(fit.looks * self._solver.channel_looks)
        self._sharing.update(self.spectra, fit.periodogram[self._point_of_cell] < floor * np.exp(margin))
        self._solver.channel_looks = min(1 / float(np.median(self._sharing.values)), good_channels)

    def _excess(self, looks: float, good_channels: int) -> Array:
        excess = threshold_excess(self._sigmas, looks, self._sharing.values, good_channels, REACH_CELLS)
        return np.asarray(excess[self._cell_of_point])

    def _sbl_lines(self, fit: WindowFit, good_channels: int) -> list[Line]:
        size, covariance = self._layout.size, self._solver.covariance
        assert covariance is not None
        count = min(self._audio.count // size, STEADY_WINDOWS)
        windows = self._audio.last(count * size).reshape(count, size, -1)
        excess = self._excess(fit.looks, good_channels)
        lines = SblLines(
            fit, covariance.matrix, len(covariance.energies), windows, excess, self._rate, self._centre_hz
        ).find()
        for line in lines:
            if line.score > _STRONG_SCORE:
                self.lofar.explain(line.frequency_hz, lofar.FINENESS * self._layout.points // size)
        return lines

    def _fft_lines(self, fit: WindowFit, good_channels: int) -> list[Line]:
        layout = self._layout
        excess = self._excess(1 + 1.5 * (fit.looks - 1), good_channels)
        power, floor = fit.periodogram, fit.noise_variance
        places, heights, scores = hann_peaks(
            power / floor, excess, power, floor, layout.points / layout.size, cells_beside=6
        )
        snrs = (heights - 1) * HANN_BANDWIDTH_CELLS * layout.cell_hz
        densities = floor[np.rint(places).astype(int) % layout.points] * (4 * self._channels / self._rate)
        frequencies = grid_hz(places, layout.points, self._rate, self._centre_hz).tolist()
        tones = np.exp(-2j * np.pi * np.outer(places / layout.points, np.arange(layout.size)))
        amplitudes = tones @ (fit.snapshots * self._taper)
        return [
            Line(hz, snr * density, snr, score, "fft", fit.end_s - fit.start_s, amplitudes=amplitude[None])
            for hz, snr, density, score, amplitude in zip(frequencies, snrs, densities, scores, amplitudes, strict=True)
        ]
