"""Bring a frame's noise to unit power at every frequency."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from hydrotone.algorithms.arrays import Array

_MEDIAN_ROWS = (32, 16)  # widths of the running medians, in rows of the image
_MEDIAN_SIGMAS = 3.0
_RANGE = 1e-9  # the floor stays this close to the strongest bin, so that rounding errors never pass for noise
_CLICK_SIGMAS = 4.7
_CLICK_PASSES = 3


@dataclass(frozen=True)
class Whitened:
    """Orthonormal real FFTs in which noise has unit power inside the band. They are zero outside it."""

    spectrum: Array
    without_clicks: Array
    floor: Array  # the noise power that each bin had


class Whitener:
    """For frames of `length` samples, to be shown through a `window`. Only the bins in `band` hold sound.

    The floor's shape is averaged over frames. Its overall level is the newest frame's, so input gain has no effect.
    """

    def __init__(self, length: int, window: int, band: slice) -> None:
        self._band = band
        self._widths = [rows * max(length // window, 8) | 1 for rows in _MEDIAN_ROWS]
        self._log_power = np.zeros(length // 2 + 1)
        self._hann = np.hanning(length) / np.sqrt(3 / 8)
        # The transforms are periodic, so the frame's ends must meet.
        ramp = np.hanning(window // 2 + 2)[1 : window // 4 + 1]
        self._taper = np.r_[ramp, np.ones(length - 2 * len(ramp)), ramp[::-1]]

    def whiten(self, frame: Array, weight: float, looks: float) -> Whitened:
        """`frame` must not be constant. It has this `weight` in an average of `looks` independent frames."""
        frame = frame - frame @ self._hann / self._hann.sum()
        spectrum = without_clicks = fft.rfft(frame * self._taper, norm="ortho")
        gain = np.zeros(len(spectrum))
        # Clicks raise the floor, and show only after whitening: take them out, and measure again.
        for passes_left in range(_CLICK_PASSES, -1, -1):
            floor, log_power = self._floor(frame, weight, looks)
            gain[self._band] = floor[self._band] ** -0.5
            clicks = _clicks(without_clicks * gain, self._band) if passes_left else None
            if clicks is None:
                break
            removed = fft.rfft(clicks, norm="ortho") * gain * floor
            without_clicks, frame = without_clicks - removed, frame - fft.irfft(removed, norm="ortho")
        self._log_power = log_power
        return Whitened(spectrum * gain, without_clicks * gain, floor)

    def _floor(self, frame: Array, weight: float, looks: float) -> tuple[Array, Array]:
        """The noise power in each bin, and the average log spectrum with this frame in it."""
        power = np.abs(fft.rfft(frame * self._hann, norm="ortho")) ** 2
        lowest = _RANGE * power.max() + 1e-20
        change = np.log(np.maximum(power, lowest)) - self._log_power
        level = change[self._band].mean()
        log_power = self._log_power + weight * (change - level)

        # Swell and drift fall from 0 Hz faster than a median can follow. A line has a dip below it; they do not.
        skirt = np.minimum.accumulate(ndimage.maximum_filter1d(log_power, 3))
        log_floor = skirt.copy()
        log_floor[self._band] = np.maximum(_medians(log_power[self._band], self._widths, looks), skirt[self._band])
        mean_over_median = np.euler_gamma - 0.21 / looks  # for the mean logarithm of exponential powers
        return np.maximum(np.exp(log_floor + level + mean_over_median), lowest), log_power


def _medians(log_power: Array, widths: list[int], looks: float) -> Array:
    """Start flat, and follow ever narrower running medians only as far as they differ by more than chance.

    A single median would be either too wide for steep spectra or too unsteady for flat ones.
    """
    floor = np.full(len(log_power), _median(log_power))
    for width in widths:
        width = min(width, len(log_power) // 2 | 1)
        change = ndimage.median_filter(log_power - floor, width, mode="mirror")
        change = ndimage.uniform_filter1d(change, width // 2 | 1, mode="mirror")
        chance = _MEDIAN_SIGMAS**2 * 4 / (width * looks)
        floor += change * (1 - chance / np.maximum(change**2, chance))
    return floor


def _clicks(whitened: Array, band: slice) -> Array | None:
    """The few samples that stand out once this spectrum's lines are cut down, among zeros; None if there are none."""
    size = np.abs(whitened)
    limit = 2.5 * _median(size[band]) + 1e-20
    broadband: Array = fft.irfft(whitened * (limit / np.maximum(size, limit)), norm="ortho")
    size = np.abs(broadband)
    loud = size > _CLICK_SIGMAS * _median(size) / 0.6745
    return broadband * ndimage.maximum_filter1d(loud, 5) if 0 < np.count_nonzero(loud) < len(loud) / 10 else None


def _median(values: Array) -> float:
    """The upper median, at a fraction of the cost of `np.median`."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
