"""The envelope of the cavitation band, as a stream."""

import numpy as np

from hydrotone.algorithms.arrays import BoolArray, RealArray
from hydrotone.algorithms.demon.spectrum import HIGHEST_MODULATION_HZ
from hydrotone.algorithms.demon.tones import ToneStop
from hydrotone.algorithms.resample.fir import Resampler, exact

_LOWEST_RATE = 4000.0
NARROWEST_HZ = 400.0
_MOST_CHANNELS = 4
_POWER_RATE = 1000.0  # a snap spoils one value of the power, and the logarithm tames it


def cavitation_band(rate: float, wanted: tuple[float, float] | None = None) -> tuple[float, float] | None:
    """The band in Hz: `wanted`, or as much of 2 to 10 kHz as the rate allows. None at rates under 4 kHz."""
    if wanted is None:
        high_hz = min(10_000.0, 0.45 * rate)
        return (min(max(high_hz / 3, 1000.0), 2000.0), high_hz) if rate >= _LOWEST_RATE else None
    low_hz, high_hz = wanted
    if high_hz > rate / 2:
        raise ValueError(f"the cavitation band ends at {high_hz:g} Hz, above half the rate: end it by {rate / 2:g} Hz")
    if low_hz < 0 or high_hz - low_hz < NARROWEST_HZ:
        raise ValueError(
            f"the cavitation band {low_hz:g}:{high_hz:g} is too narrow: give it {NARROWEST_HZ:g} Hz or more"
        )
    return low_hz, high_hz


class Envelope:
    """The natural logarithm of the band's amplitude, as a mean over the first few good channels.

    Noise whose amplitude is 1 + m cos(2 pi f t) gives a sine of amplitude about m, whatever the channels' gains.
    Output sample k stands for the time k / `rate`, to half a millisecond. Any split into blocks gives the same output.
    """

    rate = 300.0

    def __init__(self, rate: float, channels: int, band_hz: tuple[float, float]) -> None:
        low_hz, high_hz = band_hz
        width_hz = high_hz - low_hz
        self._columns = min(channels, _MOST_CHANNELS)
        band_rate = exact(rate) / max(1, int(rate / (1.1 * width_hz)))
        stop_hz = width_hz / 2 + min(0.15 * width_hz, low_hz / 2)
        self._band = Resampler(rate, band_rate, 0.35 * width_hz, stop_hz, self._columns, (low_hz + high_hz) / 2)
        self._tone_stop = ToneStop(float(band_rate), self._columns)
        self._group = max(1, int(band_rate / _POWER_RATE))
        self._ungrouped = np.empty((0, self._columns), np.float32)
        top_hz = HIGHEST_MODULATION_HZ
        self._smooth = Resampler(band_rate / self._group, self.rate, top_hz, self.rate - top_hz, 1)

    def push(self, samples: RealArray, good: BoolArray) -> RealArray:
        """The float32 outputs that `samples` (finite, samples by channels) complete. `good` marks usable channels."""
        chosen = np.flatnonzero(good)
        # With too few good channels, some count twice. With none, the envelope is flat.
        band = self._band.push(samples[:, np.resize(chosen, self._columns)] * np.float32(len(chosen) > 0))
        band = self._tone_stop.push(band)
        power = np.concatenate([self._ungrouped, band.real.astype(float) ** 2 + band.imag.astype(float) ** 2])
        whole = len(power) // self._group
        self._ungrouped = power[whole * self._group :]
        grouped = power[: whole * self._group].reshape(whole, self._group, self._columns).mean(axis=1)
        return self._smooth.push(np.log(grouped + 1e-30).mean(axis=1, keepdims=True) / 2)[:, 0]
