"""The spectrum of an envelope, and its noise floor."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from hydrotone.algorithms.arrays import RealArray

HIGHEST_MODULATION_HZ = 120.0
SHORTEST_S = 2.0
SEGMENT_S = 8.0  # parts the harmonics of a 60 rpm shaft
_NEW_AVERAGE_S = 4.23  # half a segment, and a little for what two such segments share
_TREND_S = 2.0
_LIMIT = 5.0  # times the median deviation: 3.4 standard deviations of steady noise
_FLAT = 1e-4  # a median deviation under this is the rounding error of silence
_FLOOR_REACH_HZ = 4.0


@dataclass(frozen=True)
class Modulation:
    """Point i is at i x `step_hz`. A line of modulation depth m has a `power` of m squared."""

    power: RealArray
    floor: RealArray  # the mean power of noise alone
    step_hz: float
    resolution_hz: float
    averages: float  # independent segments behind each point
    least: RealArray | None = None  # the power in the third of the time that has least

    @classmethod
    def of(cls, power: RealArray, floor: RealArray, step_hz: float, seconds: float) -> "Modulation":
        """A spectrum, or a mean of several, that has so much of the envelope behind it."""
        averages = 1 + max(seconds - SEGMENT_S, 0) / _NEW_AVERAGE_S
        return cls(power, floor, step_hz, 1 / min(seconds, SEGMENT_S), averages)

    def deviations(self) -> RealArray:
        """How far each point stands over the floor, in standard deviations of a normal variable (Wilson-Hilferty)."""
        return np.asarray((np.cbrt(self.power / self.floor) - _cube_root_mean(self.averages)) * 3 * self.averages**0.5)


def modulation_spectrum(envelope: RealArray, rate: float) -> Modulation:
    """Welch's spectrum of at least `SHORTEST_S` of an `Envelope`'s output, with drift removed and snaps limited."""
    if len(envelope) < SHORTEST_S * rate:
        raise ValueError(f"the envelope must last {SHORTEST_S:g} s; got {len(envelope) / rate:g} s")
    ripple = _ripple(np.asarray(envelope, float), rate)
    length = min(len(ripple), round(SEGMENT_S * rate))
    count = math.ceil(2 * len(ripple) / length) - 1
    starts = np.linspace(0, len(ripple) - length, count).astype(int)
    size = round(2 * SEGMENT_S * rate)
    step_hz = rate / size

    def powers(segments: RealArray) -> RealArray:
        window = np.hanning(segments.shape[1])
        spectra = np.fft.rfft(segments * window, size)[:, : round(HIGHEST_MODULATION_HZ / step_hz) + 1]
        return np.asarray(np.abs(spectra * 2 / window.sum()) ** 2)

    power = powers(sliding_window_view(ripple, length)[starts]).mean(axis=0)
    least = powers(ripple[len(ripple) % 3 :].reshape(3, -1)[:, -length:]).min(axis=0)

    # Segments that overlap count for less. The curve fits a Hann window's squared correlation with itself.
    shared = np.exp(-14.4 * ((starts[:, None] - starts) / length) ** 2)
    averages = float(count**2 / shared.sum())
    floor = _median_floor(power, step_hz, rate / length) / _cube_root_mean(averages) ** 3
    return Modulation(power, np.maximum(floor, 1e-30), step_hz, rate / length, averages, least)


def _cube_root_mean(averages: float) -> float:
    return 1 - 1 / (9 * averages)


def _ripple(envelope: RealArray, rate: float) -> RealArray:
    reach = round(_TREND_S * rate / 2)
    weights = np.hanning(2 * reach + 1)
    padded = np.pad(envelope, reach, "reflect")
    size = fft.next_fast_len(len(padded), real=True)
    trend = fft.irfft(fft.rfft(padded, size) * fft.rfft(weights / weights.sum(), size), size)[2 * reach : len(padded)]
    ripple: RealArray = envelope - trend
    ripple -= np.median(ripple)
    deviation = np.median(np.abs(ripple))
    if deviation < _FLAT:
        return np.zeros_like(ripple)
    ripple = np.clip(ripple, -_LIMIT * deviation, _LIMIT * deviation)
    return np.asarray(ripple - ripple.mean())


def _median_floor(power: RealArray, step_hz: float, resolution_hz: float) -> RealArray:
    """A running median. Toward 0 Hz, where waves and drift pile up, it also looks over a shorter reach."""
    reach = round(max(_FLOOR_REACH_HZ, 25 * resolution_hz) / step_hz)
    centres = np.linspace(0, len(power) - 1, 61).astype(int)
    windows = sliding_window_view(power, 2 * reach + 1)
    points = np.arange(len(power))
    wide = np.interp(points, centres, np.median(windows[np.clip(centres - reach, 0, len(windows) - 1)], axis=1))
    low = np.geomspace(0.5 / step_hz, reach, 8)
    narrow = [np.median(power[round(0.3 * centre) : round(1.7 * centre) + 1]) for centre in low]
    return np.asarray(np.maximum(wide, np.interp(points, low, narrow, right=0)))
