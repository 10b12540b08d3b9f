"""Power in the base-ten decidecade bands of IEC 61260, from 10 Hz up.

Band n has its centre at 10^(n / 10) Hz, and its edges a twentieth of a decade to each side. Its power is the sum of
the FFT bins between those edges. The low bands need long frames, so they come from ever more decimated audio.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.fft import rfft

from hydrotone.algorithms.arrays import BoolArray, ComplexArray, RealArray
from hydrotone.algorithms.jit import kernel
from hydrotone.algorithms.resample.fir import Resampler, exact

LONGEST_FRAME_S = 4.0  # which gives the 10 Hz band nine bins
_LOWEST_EDGE_BINS = 35  # so has any band that starts this far up
_FRAME_SAMPLES = 4096  # few enough to stay in the cache
_DECIMATION = 16
_TURNED_SAMPLES = 128  # transposed at a time, which stay in the cache even with many channels
_NOMINAL = (1, 1.25, 1.6, 2, 2.5, 3.15, 4, 5, 6.3, 8)

Gains = Callable[[RealArray], RealArray]  # from frequencies to factors for power, channels by frequencies


def edges_hz(rate: float) -> RealArray:
    """Those of the bands that lie wholly under half the rate."""
    return 10 ** ((np.arange(10, math.floor(10 * math.log10(rate / 2) + 0.5) + 1) - 0.5) / 10)


def nominal_hz(rate: float) -> list[float]:
    """The rounded centres by which those bands are known."""
    return [round(_NOMINAL[band % 10] * 10.0 ** (1 + band // 10), 1) for band in range(len(edges_hz(rate)) - 1)]


class Frames(NamedTuple):
    """The power of some neighbouring bands in some frames. A full-scale sine has 1."""

    first_band: int
    length_s: float
    middle_s: RealArray  # frames
    power: RealArray  # frames by channels by bands; 0 if half the frame is digital silence

    def between(self, start_s: float, end_s: float) -> "Frames":
        inside = slice(*np.searchsorted(self.middle_s, [start_s, end_s]))
        return self._replace(middle_s=self.middle_s[inside], power=self.power[inside].copy())


class Meter:
    """Takes unbroken audio from sample `first` on. Frames lie on the stream's own grid, whatever the split."""

    def __init__(self, rate: float, channels: int, first: int, gains: Gains | None = None) -> None:
        self._lanes: list[_Lane] = []
        self._decimators: list[Resampler] = []
        edges, lane_rate = edges_hz(rate), exact(rate)
        while True:
            size = min(_FRAME_SAMPLES, 2 * round(LONGEST_FRAME_S * lane_rate / 2))
            lowest = int(np.searchsorted(edges, _LOWEST_EDGE_BINS * float(lane_rate) / size)) * (size == _FRAME_SAMPLES)
            self._lanes.append(_Lane(float(lane_rate), size, channels, first, lowest, edges[lowest:], gains))
            if not lowest:
                break
            edges, lower_rate = edges[: lowest + 1], lane_rate / _DECIMATION
            pass_hz = 1.05 * edges[-1]
            decimator = Resampler(lane_rate, lower_rate, pass_hz, float(lower_rate) - pass_hz, channels, start=first)
            self._decimators.append(decimator)
            lane_rate, first = lower_rate, decimator.first

    def push(self, samples: RealArray) -> list[Frames]:
        """The frames that `samples` (samples by channels) complete."""
        made = [self._lanes[0].push(samples)]
        for decimator, lane in zip(self._decimators, self._lanes[1:], strict=True):
            samples = decimator.push(samples)
            made.append(lane.push(samples))
        return [frames for frames in made if frames]


class _Lane:
    """Frames that overlap by half. The taper's squares then sum to one, so a click counts alike wherever it falls."""

    def __init__(
        self, rate: float, size: int, channels: int, first: int, first_band: int, edges: RealArray, gains: Gains | None
    ) -> None:
        self._rate, self._hop, self._first_band = rate, size // 2, first_band
        self._taper = np.sin(np.pi / 2 * np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2).astype(np.float32)
        self._early = -first % self._hop  # samples still to drop
        self._number = (first + self._early) // self._hop  # of the next frame
        self._held: list[RealArray] = [np.empty((0, channels), np.float32)]
        self._places = edges * size / rate
        # Both signs of frequency, the taper's mean square, and the sine's.
        self._gains = np.full((channels if gains else 1, self._hop + 1), 8 / size**2)
        if gains:
            bins = np.arange(round(self._places[0]), round(self._places[-1]) + 1)
            self._gains[:, bins] *= gains(bins * rate / size)

    def push(self, samples: RealArray) -> Frames | None:
        self._held.append(samples[self._early :])
        self._early = max(self._early - len(samples), 0)
        count = sum(map(len, self._held)) // self._hop - 1
        if count < 1:
            return None
        held = np.concatenate(self._held)
        self._held = [held[count * self._hop :]]
        frames, sounding = _tapered_frames(held, self._taper, count)
        spectra = rfft(frames, overwrite_x=True)
        middle_s = (self._number + 1 + np.arange(count)) * (self._hop / self._rate)
        self._number += count
        power = _band_powers(spectra, sounding, self._places, self._gains)
        return Frames(self._first_band, 2 * self._hop / self._rate, middle_s, power)


@kernel
def _tapered_frames(samples: RealArray, taper: RealArray, count: int) -> tuple[RealArray, BoolArray]:
    """Frames by channels by samples, and for each frame and channel whether both its halves hold sound."""
    hop, channels = len(taper) // 2, samples.shape[1]
    frames, sounding = np.empty((count, channels, 2 * hop), np.float32), np.ones((count, channels), np.bool_)
    columns = np.empty((channels, (count + 1) * hop), np.float32)
    for first in range(0, columns.shape[1], _TURNED_SAMPLES):
        for c in range(channels):
            source, target = samples[first : first + _TURNED_SAMPLES, c], columns[c, first : first + _TURNED_SAMPLES]
            for n in range(len(target)):
                target[n] = source[n]
    for k in range(count):
        for c in range(channels):
            column, frame = columns[c, k * hop :], frames[k, c]
            for n in range(2 * hop):
                frame[n] = column[n] * taper[n]
            sounding[k, c] = column[:hop].any() and column[hop : 2 * hop].any()
    return frames, sounding


@kernel
def _band_powers(spectra: ComplexArray, sounding: BoolArray, places: RealArray, gains: RealArray) -> RealArray:
    """Frames by channels by bands. `places` are the bands' edges in bins, and a bin on an edge is shared."""
    count, channels, bins = spectra.shape
    power = np.zeros((count, channels, len(places) - 1), np.float32)
    of_bins = np.empty(bins)
    for k, c in zip(*sounding.nonzero()):  # noqa: B905
        parts, gain = spectra[k, c].view(np.float32), gains[c % len(gains)]
        for m in range(bins):
            of_bins[m] = (np.float64(parts[2 * m]) ** 2 + np.float64(parts[2 * m + 1]) ** 2) * gain[m]
        for band in range(len(places) - 1):
            low, high = places[band] + 0.5, places[band + 1] + 0.5
            inside, total = of_bins[int(low) : int(high)], 0.0
            for m in range(len(inside)):
                total += inside[m]
            power[k, c, band] = total - of_bins[int(low)] * (low % 1) + of_bins[int(high)] * (high % 1)
    return power


def joined(frames: Sequence[Frames]) -> list[Frames]:
    """The same frames, in one part for each group of bands."""
    groups = [[part for part in frames if part.first_band == band] for band in {part.first_band for part in frames}]
    return [
        group[0]._replace(
            middle_s=np.concatenate([part.middle_s for part in group]),
            power=np.concatenate([part.power for part in group]),
        )
        for group in groups
    ]


def mean_power(frames: Sequence[Frames], bands: int, usable: Callable[[Frames], BoolArray]) -> RealArray:
    """For each band, the mean over the frames and over each one's `usable` channels; NaN if there is none."""
    total, count = np.zeros(bands), np.zeros(bands)
    for part in frames:
        chosen, its = usable(part), slice(part.first_band, part.first_band + part.power.shape[2])
        channels = chosen.sum(axis=1, keepdims=True)
        total[its] += np.einsum("fcb,fc->b", part.power, chosen / np.maximum(channels, 1))
        count[its] += np.count_nonzero(channels)
    return total / np.where(count, count, np.nan)
