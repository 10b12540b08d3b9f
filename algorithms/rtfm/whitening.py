"""Bring a frame's noise to unit power at every frequency."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.rtfm.clicks import find_clicks, fit_clicks, quick_median

_MEDIAN_ROWS = (32, 16)  # widths of the running medians, in rows of the image
_MEDIAN_SIGMAS = 3.0
_RANGE = 1e-7  # the floor stays this close to the frame's power, so that rounding errors never pass for noise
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
        # The transforms are periodic, so the frame's ends must meet. The floor needs a window that leaks less still.
        ramp = np.hanning(window // 2 + 2)[1 : window // 4 + 1]
        self._taper = np.r_[ramp, np.ones(length - 2 * len(ramp)), ramp[::-1]]
        self._hann = np.hanning(length) / np.sqrt(3 / 8)

    def whiten(self, frame: Array, weight: float, looks: float) -> Whitened:
        """`frame` must not be constant. It has this `weight` in an average of `looks` independent frames."""
        frame = frame - quick_median(frame)
        reach = 10 * quick_median(np.abs(frame))  # a loud click must not shift the mean
        tapered = (frame - np.average(frame.clip(-reach, reach), weights=self._hann)) * self._taper
        lowest = _RANGE * frame.var()
        spectrum = cleaned = fft.rfft(tapered, norm="ortho")
        floor, log_power = self._floor(tapered, lowest, weight, looks)
        inside = np.zeros(len(spectrum))
        inside[self._band] = 1
        # Clicks raise the floor, and show only after whitening: take them out, and measure again.
        places = np.zeros(0, int)
        for _ in range(_CLICK_PASSES):
            # Cutting the lines down to the noise keeps them from hiding clicks, or passing for some.
            power = np.abs(cleaned) ** 2 / floor
            gain = inside / np.sqrt(floor * np.maximum(power / (6 * max(quick_median(power[self._band]), 0.5)), 1))
            found = np.union1d(places, find_clicks(fft.irfft(cleaned * gain)))
            if len(found) == len(places):
                break
            places = found
            mended = tapered.copy()
            mended[places] -= fit_clicks(tapered, gain, places)
            cleaned = fft.rfft(mended, norm="ortho")
            floor, log_power = self._floor(mended, lowest, weight, looks)
        self._log_power = log_power
        gain = inside / np.sqrt(floor)
        return Whitened(spectrum * gain, cleaned * gain, floor)

    def _floor(self, tapered: Array, lowest: float, weight: float, looks: float) -> tuple[Array, Array]:
        """The noise power in each bin, and the average log spectrum with this frame in it."""
        power = np.abs(fft.rfft(tapered * self._hann, norm="ortho")) ** 2
        change = np.log(np.maximum(power, lowest)) - self._log_power
        level = change[self._band].mean()
        log_power = self._log_power + weight * (change - level)

        inside = _medians(log_power[self._band], self._widths, looks)
        if looks > 1:  # a broad change, such as rain, must not shine until the average has caught up
            drift = (1 - weight) * (change - level)[self._band]
            inside += _medians(drift, self._widths[:1], 1) - quick_median(drift)
        # Swell and drift fall from 0 Hz faster than a median can follow. A line has a dip below it; they do not.
        log_floor = np.minimum.accumulate(ndimage.maximum_filter1d(log_power, 3))
        log_floor[self._band] = np.maximum(log_floor[self._band], inside)
        mean_over_median = np.euler_gamma - 0.21 / looks  # for the mean logarithm of exponential powers
        return np.maximum(np.exp(log_floor + level + mean_over_median), lowest), log_power


def _medians(log_power: Array, widths: list[int], looks: float) -> Array:
    """Start flat, and follow ever narrower running medians only as far as they differ by more than chance.

    A single median would be either too wide for steep spectra or too unsteady for flat ones.
    """
    floor = np.full(len(log_power), quick_median(log_power))
    for width in widths:
        width = min(width, len(log_power) // 2 | 1)
        change = ndimage.median_filter(log_power - floor, width, mode="mirror")
        change = ndimage.uniform_filter1d(change, width // 2 | 1, mode="mirror")
        chance = _MEDIAN_SIGMAS**2 * 4 / (width * looks)
        floor += change * (1 - chance / np.maximum(change**2, chance))
    return floor
