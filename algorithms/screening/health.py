"""Which channels can be trusted."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hydrotone.algorithms.arrays import BoolArray, IntArray, RealArray, decibels
from hydrotone.algorithms.history import History
from hydrotone.algorithms.jit import kernel
from hydrotone.algorithms.screening.hiss import BAND_S, BAND_SHARE, INPUT_SAMPLES, HissFinder, periodograms

SPECTRUM_SAMPLES = 512
_LARGEST_SAMPLE = 1e12  # squares of larger ones would overflow single precision in the filters
_SPOILT_SHARE = 0.01  # of samples that are invalid or clipped
_COARSEST_STEP = 1 / 32  # that of mu-law at full scale
_SHOULDER_STEPS = 10  # even a sine spends longer in these than in the top two
_FEWEST_STEPS = 4  # in a signal's RMS; with fewer, all its samples lie near the peak
_THINNED_RATE = 4000  # enough samples to see a share of 1 %
_NOISY_DB, _DEAD_DB = 15.0, 40.0  # from the median channel
_UNLIKE_DB = 3.0  # more than like hydrophones differ by
_HYSTERESIS_DB = 3.0
_SMOOTHING = 0.15  # a verdict, so that one knock on one hydrophone does not count
_SPECTRUM_CHANNELS = 8
_HELD_VERDICTS = 48
_VERDICTS_A_LOOK = 4
_KNOCK_VERDICTS = 16  # for so long one knock can make the other channels look unused
_MOST_BAND_VALUES = 1 << 20


class ChannelHealth:
    """Mends samples, and flags channels as `invalid`, `dead`, `clipped` or `noisy`.

    Give `mend` the input and `listen` its low-passed form, and call `judge` about four times a second.
    `all_wired` says that each channel is known to have a hydrophone, so that most of them cannot be unused.
    """

    def __init__(self, columns: IntArray, rate: float, band_rate: float, all_wired: bool) -> None:
        self._columns, self._rate, self._band_rate, self._all_wired = columns, rate, band_rate, all_wired
        count = len(columns)
        self.flags: list[str | None] = [None] * count
        self.good: BoolArray = np.ones(count, bool)
        self.power: RealArray = np.zeros(count)  # without DC; a full-scale sine has 1
        self.loudest = 0.0  # the good channels' power, or what it has been for a second on end in the last few
        self._totals = np.zeros(_HELD_VERDICTS)
        self._last, self._peaks = np.zeros(count, np.float32), np.array([[np.inf], [0]], np.float32).repeat(count, 1)
        self._sums = np.zeros((4, count))
        self._thinned: list[RealArray] = []  # since the last verdict
        self._thinning = int(rate / _THINNED_RATE) | 1  # odd, so that few tones keep step with it
        self._count = self._verdicts = 0
        self._band_samples = max(min(round(BAND_S * band_rate), _MOST_BAND_VALUES // count), SPECTRUM_SAMPLES)
        self._input, self._band = History(INPUT_SAMPLES), History(self._band_samples)
        self._levels_db: RealArray = np.full((2, count), np.nan)  # of the noise in the band, and of the whole input
        self._spoilt = np.zeros((2, count))
        self._hiss = HissFinder(count)
        self._hiss_verdicts: IntArray = np.zeros(count, int)  # on end

    def mend(self, block: RealArray) -> RealArray:
        """The chosen columns as float32, with each invalid sample replaced by the one before it."""
        every = block.shape[1] == len(self._columns) and (np.diff(self._columns) == 1).all()
        samples: RealArray = np.ascontiguousarray(block if every else block[:, self._columns], np.float32)
        samples = _mend(samples, self._last, self._peaks, self._sums)
        self._thinned.append(samples[-self._count % self._thinning :: self._thinning].copy())
        self._count += len(samples)
        self._input.append(samples[-INPUT_SAMPLES:])
        return samples

    def listen(self, samples: RealArray) -> None:
        self._band.append(samples[-self._band_samples :])

    def judge(self) -> None:
        self._verdicts += 1
        mean, square, invalid, clipped = self._sums / max(self._count, 1)
        self.power = 2 * np.maximum(square - mean**2, 0)
        for column in np.flatnonzero(clipped > _SPOILT_SHARE):
            clipped[column] *= _is_piled_up(np.concatenate([piece[:, column] for piece in self._thinned]))
        self._spoilt = np.maximum(self._spoilt * (1 - _SMOOTHING), [invalid, clipped])
        constant = self.power <= 1e-12 * square
        faint, noisy = self._compare(~constant & (invalid <= _SPOILT_SHARE))
        dead = constant | faint
        invalid, clipped = self._spoilt > _SPOILT_SHARE
        causes = {"invalid": invalid, "dead": dead, "clipped": clipped, "noisy": noisy}
        self.flags = [next((name for name, hit in causes.items() if hit[c]), None) for c in range(len(dead))]
        # A flawed channel is better than none.
        choices = (np.array([flag is None for flag in self.flags]), ~dead & ~noisy, ~dead, np.ones(len(dead), bool))
        self.good = next(choice for choice in choices if choice.any())
        self._totals = np.append(self._totals[1:], self.power[self.good].sum())
        self.loudest = float(max(self._totals[-1], sliding_window_view(self._totals, 4).min(axis=1).max()))
        self._peaks[0] = 0.999 * self._peaks[1]
        self._peaks[1], self._sums[:], self._count, self._thinned = 0, 0, 0, []

    def input_density(self) -> RealArray:
        """Power in 1 Hz from 0 to half the rate, over a few good channels, with a full-scale sine as 1."""
        columns = np.flatnonzero(self.good)[:_SPECTRUM_CHANNELS]
        spectra = periodograms(self._input.last(SPECTRUM_SAMPLES)[:, columns], SPECTRUM_SAMPLES)
        return np.asarray(spectra.mean(axis=1) * 4 / self._rate)

    def _compare(self, alive: BoolArray) -> tuple[BoolArray, BoolArray]:
        """The channels that are dead beside the others, and those that are noisy."""
        if alive.sum() < 2 or not self._band.count:
            self._levels_db[:] = np.nan
            return np.zeros_like(alive), np.zeros_like(alive)
        level_db, slack_db = self._follow_levels(alive), _HYSTERESIS_DB * ~self.good
        hiss = self._find_hiss(alive, slack_db)
        rest = alive & ~hiss
        over_db = np.where(alive, level_db - np.median(level_db[rest]), 0)
        noisy = hiss & (over_db > 0)
        if rest.sum() == 2:  # neither is the odd one, but one that the other drowns adds nothing
            over_db = np.where(rest, level_db - level_db[rest].max(), 0)
        return (hiss & ~noisy) | (over_db < slack_db - _DEAD_DB), noisy | (over_db > _NOISY_DB - slack_db)

    def _follow_levels(self, alive: BoolArray) -> RealArray:
        spectra = periodograms(self._band.last(SPECTRUM_SAMPLES), SPECTRUM_SAMPLES)
        now_db = np.array([decibels(spectra[1 : int(BAND_SHARE * len(spectra))]).mean(axis=0), decibels(self.power)])
        moved_db = self._levels_db + _SMOOTHING * np.clip(now_db - self._levels_db, -_DEAD_DB, _DEAD_DB)
        self._levels_db[:, alive] = np.where(np.isnan(moved_db), now_db, moved_db)[:, alive]
        return np.asarray(self._levels_db[0])

    def _find_hiss(self, alive: BoolArray, slack_db: RealArray) -> BoolArray:
        over_db = np.where(alive[:, None] & alive, self._levels_db[:, :, None] - self._levels_db[:, None, :], 0)
        unlike = abs(over_db).max(axis=0) > _UNLIKE_DB - slack_db[:, None] / 2
        hiss = np.zeros_like(alive)
        if unlike.any():  # looking is dear, and like channels need none
            if self._verdicts <= _VERDICTS_A_LOOK or self._verdicts % _VERDICTS_A_LOOK == 0:
                whole, band = self._input.last(INPUT_SAMPLES), self._band.last(self._band_samples)
                self._hiss.look(whole, self._rate, band, self._band_rate)
            hiss = self._hiss.find(unlike, over_db[0] < slack_db.max() - _NOISY_DB, slack_db)
        most = alive.sum() / 2 if self._all_wired else alive.sum() - 1
        self._hiss_verdicts = (self._hiss_verdicts + 1) * (hiss & (hiss.sum() <= most))
        return np.asarray(self._hiss_verdicts >= min(self._verdicts / 2, _KNOCK_VERDICTS))


def _is_piled_up(samples: RealArray) -> bool:
    """Clipping piles samples up at the peak. Coarse steps repeat the peak too, but then the steps below are fuller."""
    sizes = abs(samples)
    peak = sizes.max()
    step = min(peak - sizes.max(where=sizes < peak, initial=0), _COARSEST_STEP)
    width = max(1.01 * step, 0.001 * peak)  # the two rails of a converter lie one step apart
    top, near = (np.count_nonzero(sizes >= peak - steps * width) for steps in (1, _SHOULDER_STEPS))
    return bool(top > near - top and samples.std() > _FEWEST_STEPS * step)


@kernel
def _mend(samples: RealArray, last: RealArray, peaks: RealArray, sums: RealArray) -> RealArray:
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
