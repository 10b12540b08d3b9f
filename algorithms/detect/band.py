"""The sub-bands joined again: spectra and lines of the whole band."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.detect import lofar
from hydrotone.algorithms.detect.line import Line
from hydrotone.algorithms.detect.peaks import HANN_BANDWIDTH_CELLS
from hydrotone.algorithms.detect.subband import SubBand, Tuning
from hydrotone.algorithms.resample.layout import Layout

_SEAM_CELLS = 2.0  # both neighbours are exact this far beyond their seam
_EDGE_CELLS = 0.1  # a line on the band's edge is measured outside it half the time
_LOWEST_CELLS = 2.0  # nearer to 0 Hz, a line cannot be told from its mirror image and from drift


class Spectrum(NamedTuple):
    """A line's power at each point, and the noise in one cell, summed over channels; a full-scale sine has 1."""

    power: Array
    floor: Array
    step_hz: float
    span_s: float


class Window(NamedTuple):
    sbl: Spectrum
    fft: Spectrum
    noise_power: float  # of the whole band, in the spectra's unit
    lines: list[Line]


class BandAnalyser:
    def __init__(self, layout: Layout, channels: int, tuning: Tuning) -> None:
        self._layout, self._channels = layout, channels
        self._centres_hz = layout.centres_hz
        self._sub_bands = [SubBand(layout, centre_hz, channels, tuning) for centre_hz in self._centres_hz]
        self._own = {fineness: self._own_points(fineness) for fineness in (1, lofar.FINENESS)}
        self._step_hz, self._cell_hz = layout.step_hz, layout.cell_hz
        self._seam_hz = (layout.own_points - layout.own_points // 2 - 0.5) * layout.step_hz  # above a centre

    def skip(self, strides: int) -> None:
        for sub_band in self._sub_bands:
            sub_band.skip(strides)

    def push(self, samples: Array, good_channels: int) -> Window | None:
        """Take one stride (sub-bands by samples by channels); give the window that it completes, if any."""
        pushed = [band.push(part, good_channels) for band, part in zip(self._sub_bands, samples, strict=True)]
        fits = [result[0] for result in pushed if result]
        if not fits:
            return None
        unit, span_s = 4 * self._channels, fits[0].end_s - fits[0].start_s  # a sine of amplitude a has gamma a^2 / 4
        floor = self._join([fit.noise_variance for fit in fits]) * (unit / self._layout.size)
        tapered = self._join([fit.periodogram for fit in fits]) * (unit * HANN_BANDWIDTH_CELLS / self._layout.size)
        return Window(
            Spectrum(self._join([fit.gamma for fit in fits]) * unit, floor, self._step_hz, span_s),
            Spectrum(tapered, floor * HANN_BANDWIDTH_CELLS, self._step_hz, span_s),
            floor.sum() * self._step_hz / self._cell_hz,
            self._join_lines([result[1] for result in pushed if result]),
        )

    def step_lofar(self, good_channels: int) -> tuple[Spectrum, list[Line]]:
        lines = self._join_lines([band.step_lofar(good_channels) for band in self._sub_bands])
        lanes = [band.lofar for band in self._sub_bands]
        power = self._join([lane.power for lane in lanes], lofar.FINENESS)
        floor = self._join([lane.floor for lane in lanes], lofar.FINENESS)
        return Spectrum(power, floor, self._step_hz / lofar.FINENESS, max(lane.span_s for lane in lanes)), lines

    def whitened_spectra(self) -> tuple[Array, Array]:
        """The frequency of each cell, and a recent window's spectra there (cells by channels) over the floor."""
        cells = np.arange(-int(self._seam_hz / self._cell_hz), int(self._seam_hz / self._cell_hz) + 1)
        frequency_hz = np.add.outer(self._centres_hz, cells * self._cell_hz).ravel()
        inside = (frequency_hz > self._layout.low_hz) & (frequency_hz < self._layout.high_hz)
        return frequency_hz[inside], np.concatenate([band.spectra[cells] for band in self._sub_bands])[inside]

    def _own_points(self, fineness: int) -> Array:
        """Where each point of the band lies among the sub-bands' grids, laid end to end."""
        layout = self._layout
        own, points = layout.own_points * fineness, layout.points * fineness
        band, place = np.divmod(np.arange((layout.band_points - 1) * fineness + 1), own)
        return np.asarray(band * points + (place - layout.own_points // 2 * fineness) % points)

    def _join(self, spectra: Sequence[Array], fineness: int = 1) -> Array:
        return np.asarray(np.concatenate(spectra)[self._own[fineness]])

    def _join_lines(self, found: Sequence[list[Line]]) -> list[Line]:
        """Both neighbours see a line at their seam, not quite alike. So the cut goes where neither sees one."""
        cuts = [max(self._layout.low_hz - _EDGE_CELLS * self._cell_hz, _LOWEST_CELLS * self._cell_hz)]
        for centre_hz, (below, above) in zip(self._centres_hz, pairwise(found), strict=False):
            low, high = (centre_hz + self._seam_hz + side * _SEAM_CELLS * self._cell_hz for side in (-1, 1))
            marks = sorted(
                [low, high, *(line.frequency_hz for line in below + above if low < line.frequency_hz < high)]
            )
            cuts.append(sum(max(pairwise(marks), key=lambda gap: gap[1] - gap[0])) / 2)
        cuts.append(self._layout.high_hz + _EDGE_CELLS * self._cell_hz)
        return [
            line
            for (low, high), lines in zip(pairwise(cuts), found, strict=True)
            for line in lines
            if low <= line.frequency_hz <= high
        ]
