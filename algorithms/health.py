"""Which channels can be trusted."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from hydrotone.algorithms.arrays import Array, decibels, hann
from hydrotone.algorithms.history import History
from hydrotone.algorithms.jit import kernel

SPECTRUM_SAMPLES = 512
_LARGEST_SAMPLE = 1e12  # squares of larger ones would overflow single precision in the filters
_SPOILT_SHARE = 0.01  # of samples that are invalid or clipped
_LOWEST_CLIP = 0.01  # under this, equal samples at the peak come from coarse steps
_NOISY_DB, _DEAD_DB = 15.0, 40.0  # from the median channel
_HYSTERESIS_DB = 3.0
_FLAT_DB = 6.0
_SMOOTHING = 0.15  # a verdict, so that one knock on one hydrophone does not count
_SPECTRUM_CHANNELS = 8
_HELD_VERDICTS = 48


class ChannelHealth:
    """Mends samples, and flags channels as `invalid`, `dead`, `clipped` or `noisy`.

    Give `mend` the input and `listen` its low-passed form, and call `judge` about four times a second.
    """

    def __init__(self, columns: Array) -> None:
        self._columns = columns
        count = len(columns)
        self.flags: list[str | None] = [None] * count
        self.good = np.ones(count, bool)
        self.power = np.zeros(count)  # without DC; a full-scale sine has 1
        self.loudest = 0.0  # the good channels' power, or what it has been for a second on end in the last few
        self._totals = np.zeros(_HELD_VERDICTS)
        self._last, self._peaks = np.zeros(count, np.float32), np.array([[np.inf], [0]], np.float32).repeat(count, 1)
        self._sums = np.zeros((4, count))
        self._count = 0
        self._input, self._band = History(SPECTRUM_SAMPLES), History(SPECTRUM_SAMPLES)
        self._band_db: Array | None = None
        self._spoilt = np.zeros((2, count))

    def mend(self, block: Array) -> Array:
        """The chosen columns as float32, with each invalid sample replaced by the one before it."""
        every = block.shape[1] == len(self._columns) and (np.diff(self._columns) == 1).all()
        samples = np.ascontiguousarray(block if every else block[:, self._columns], np.float32)
        samples = _mend(samples, self._last, self._peaks, self._sums)
        self._count += len(samples)
        self._input.append(samples[-SPECTRUM_SAMPLES:])
        return samples

    def listen(self, samples: Array) -> None:
        self._band.append(samples[-SPECTRUM_SAMPLES:])

    def judge(self) -> None:
        mean, square, invalid, clipped = self._sums / max(self._count, 1)
        self.power = 2 * np.maximum(square - mean**2, 0)
        self._spoilt = np.maximum(self._spoilt * (1 - _SMOOTHING), [invalid, clipped])
        constant = self.power <= 1e-12 * square
        over_db = self._over_median_db(~constant & (invalid <= _SPOILT_SHARE))
        slack_db = _HYSTERESIS_DB * ~self.good
        dead = constant | (over_db < slack_db - _DEAD_DB)
        invalid, clipped = self._spoilt > _SPOILT_SHARE
        causes = {"invalid": invalid, "dead": dead, "clipped": clipped, "noisy": over_db > _NOISY_DB - slack_db}
        self.flags = [next((name for name, hit in causes.items() if hit[c]), None) for c in range(len(dead))]
        # A flawed channel is better than none.
        choices = (np.array([flag is None for flag in self.flags]), ~dead, np.ones(len(dead), bool))
        self.good = next(choice for choice in choices if choice.any())
        self._totals = np.append(self._totals[1:], self.power[self.good].sum())
        self.loudest = float(max(self._totals[-1], sliding_window_view(self._totals, 4).min(axis=1).max()))
        self._peaks[0] = np.where(self._peaks[1] > _LOWEST_CLIP, 0.999 * self._peaks[1], np.inf)
        self._peaks[1], self._sums[:], self._count = 0, 0, 0

    def input_density(self, rate: float) -> Array:
        """Power in 1 Hz from 0 to half the rate, over a few good channels, with a full-scale sine as 1."""
        columns = np.flatnonzero(self.good)[:_SPECTRUM_CHANNELS]
        return np.asarray(_periodograms(self._input.last(SPECTRUM_SAMPLES)[:, columns]).mean(axis=1) * 4 / rate)

    def _over_median_db(self, alive: Array) -> Array:
        """Each channel's broadband level over the median channel's. With fewer than three, none is the odd one."""
        if alive.sum() < 3 or not self._band.count:
            self._band_db = None
            return np.zeros(len(alive))
        spectra_db = decibels(_periodograms(self._band.last(SPECTRUM_SAMPLES)))[1:]
        parts_db = spectra_db.reshape(16, -1, len(alive)).mean(axis=1)[:9]  # the rest lies in the filter's transition
        if self._band_db is None:
            self._band_db = parts_db
        self._band_db = self._band_db + _SMOOTHING * alive * np.clip(parts_db - self._band_db, -40, 40)
        level_db = self._band_db.mean(axis=0)
        over_db = level_db - np.median(level_db[alive])
        loud = alive & (over_db > _NOISY_DB - _HYSTERESIS_DB)
        if loud.any():
            loud_colour, quiet_colour = (np.ptp(self._band_db[:, part].mean(axis=1)) for part in (loud, alive & ~loud))
            if (
                loud_colour > 2 * _FLAT_DB and quiet_colour < _FLAT_DB
            ):  # the sea on a few inputs, hiss on the unused ones
                return np.where(loud, 0, -2 * _DEAD_DB)
        return np.asarray(over_db)


def _periodograms(samples: Array) -> Array:
    """Hann periodograms of the columns, in which white noise shows at its variance."""
    taper = hann(len(samples))[:, None]
    return np.asarray(
        abs(rfft((samples - samples.mean(axis=0)) * taper, SPECTRUM_SAMPLES, axis=0)) ** 2 / (taper**2).sum()
    )


@kernel
def _mend(samples: Array, last: Array, peaks: Array, sums: Array) -> Array:
    """Also sum the samples, their squares, the invalid ones, and flat tops at the last verdict's peak."""
    out = np.empty_like(samples)
    total, square, invalid, clipped, old_peak, peak = sums[0], sums[1], sums[2], sums[3], peaks[0], peaks[1]
    for n in range(len(samples)):  # in two loops, as one over so many arrays would not vectorise
        for c in range(len(last)):
            value, before = samples[n, c], last[c]
            valid = abs(value) < np.float32(_LARGEST_SAMPLE)
            invalid[c] += not valid
            clipped[c] += (value == before) & (abs(value) >= old_peak[c])
            last[c] = value if valid else before
        for c in range(len(last)):
            value = out[n, c] = last[c]
            total[c] += value
            square[c] += np.float64(value) * value
            peak[c] = abs(value) if abs(value) > peak[c] else peak[c]
    return out
