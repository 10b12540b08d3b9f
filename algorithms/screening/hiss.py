"""Which inputs have no hydrophone behind them.

Levels cannot tell: hiss may be louder than the sea, and on most of a card's inputs. But hiss is white across the whole
input and has no line but hum, whereas the sea has colour or lines.
"""

import numpy as np
from scipy.fft import rfft
from scipy.ndimage import uniform_filter1d

from hydrotone.algorithms.arrays import BoolArray, IntArray, RealArray, decibels, hann

INPUT_SAMPLES = 2048
BAND_S = 2.0
BAND_SHARE = 0.55  # of a low-passed signal's spectrum; the rest may lie in the filter's transition
_INPUT_SHARE = 0.75  # likewise for a converter's own filter
_MOST_PARTS, _FEWEST_PART_BINS = 8, 32  # so that the skirts of a loud line cannot move a part's median
_WHITE_DB = 12.0  # leaves room for a converter's rise at low frequencies
_MORE_COLOUR_DB = 6.0  # more than the colours of like channels scatter by
_LINE_DB = 16.0  # over the mean level beside it: noise gets there in about one bin of 5e6
_SURE_LINE_DB = 19.0
_LACKING_DB = 12.0  # under another channel's line: one that both hear scatters by far less
_LINE_BINS = 3  # to either side of its peak
_SIDE_BINS = 17
_MAINS_HZ = (50.0, 60.0)
_MAINS_DRIFT = 0.001  # as `ignore` has it, but without its margin: `_LINE_BINS` are the margin here
_FADE_DB = 0.25  # a look: a line is remembered for a minute or so
_SMOOTHING = 0.2  # a look


class HissFinder:
    """Keeps each channel's colour, and what it hears of each channel's highest line, from look to look."""

    def __init__(self, channels: int) -> None:
        self._colour_db: RealArray = np.zeros(channels)
        self._peak_colour_db: RealArray = np.zeros(channels)  # a sea of snaps is white at times, but hiss always is
        # For lines anywhere, and for those away from the harmonics of the mains: hearer by owner of the line.
        self._heard_db: RealArray = np.zeros((2, channels, channels))
        self._band_samples = 0

    def look(self, whole: RealArray, rate: float, band: RealArray, band_rate: float) -> None:
        """Take the newest samples by channels of the input, and of its low-passed form."""
        whole_db, band_db = _density_db(whole, rate, _INPUT_SHARE), _density_db(band, band_rate, BAND_SHARE)
        if min(len(whole_db), len(band_db)) < _FEWEST_PART_BINS:
            return
        colour_db = np.ptp(_parts_db(whole_db) + _parts_db(band_db), axis=0)
        self._peak_colour_db = np.maximum(colour_db, (1 - _SMOOTHING) * self._peak_colour_db + _SMOOTHING * colour_db)
        weight = 1.0 if len(band) > self._band_samples else _SMOOTHING  # a short window smears lines into colour
        self._colour_db += weight * (colour_db - self._colour_db)
        faded_db = np.minimum(self._heard_db, 2 * _LINE_DB) - _FADE_DB
        self._heard_db = np.maximum(faded_db, _heard_db(band_db, band_rate / len(band)))
        self._band_samples = len(band)

    def find(self, unlike: BoolArray, far_under: BoolArray, slack_db: RealArray) -> BoolArray:
        """The channels that another outdoes. Both masks compare levels, channels by channels."""
        line_db = self._heard_db.diagonal(axis1=1, axis2=2)
        lineless, theirs_db = (line_db < _LINE_DB + slack_db)[:, :, None], line_db[:, None, :]
        lacks = (theirs_db > _SURE_LINE_DB) & (self._heard_db < theirs_db - _LACKING_DB + slack_db[:, None])
        white = (self._peak_colour_db < _WHITE_DB + slack_db)[:, None]
        whiter = unlike & white & ((self._colour_db + _MORE_COLOUR_DB - slack_db)[:, None] < self._colour_db)
        # An unused input may whine, but it does not hear the sea's line.
        by_colour = whiter & (lineless[1] | (far_under & lacks[1]))
        # Hydrophones may hear different lines, so these count only where the channels are too far apart to average.
        poorer = (lineless[1] & lacks[1]) | (white & lineless[0] & lacks[0])
        by_lines = poorer & (far_under | far_under.T) & ~whiter.T
        return np.asarray((by_colour | by_lines).any(axis=1))


def periodograms(samples: RealArray, size: int) -> RealArray:
    """Hann periodograms of the columns, in which white noise shows at its variance."""
    taper = hann(len(samples)).astype(np.float32)[:, None]
    return np.asarray(abs(rfft((samples - samples.mean(axis=0)) * taper, size, axis=0)) ** 2 / (taper**2).sum())


def _density_db(samples: RealArray, rate: float, share: float) -> RealArray:
    """From the first bin, for this share of the spectrum."""
    return decibels(periodograms(samples, len(samples))[1 : round(share * len(samples) / 2)] / rate)


def _parts_db(density_db: RealArray) -> list[RealArray]:
    parts = np.array_split(density_db, min(len(density_db) // _FEWEST_PART_BINS, _MOST_PARTS))
    return [np.median(part, axis=0) for part in parts]


def _heard_db(density_db: RealArray, step_hz: float) -> RealArray:
    """How far each channel stands over its noise at each channel's highest line, with and without hum."""
    # A line stands over both of its sides, which a slope does not.
    side_db, reach = uniform_filter1d(density_db, _SIDE_BINS, axis=0), _SIDE_BINS // 2 + _LINE_BINS
    over_db = density_db[reach:-reach] - np.maximum(side_db[: -2 * reach], side_db[2 * reach :])
    hum = _is_hum(1 + reach + np.arange(len(over_db)), step_hz)
    none = np.zeros((over_db.shape[1],) * 2)
    return np.array([bins[bins.argmax(axis=0)].T if len(bins) else none for bins in (over_db, over_db[~hum])])


def _is_hum(bins: IntArray, step_hz: float) -> BoolArray:
    hz = bins * step_hz
    off_hz = np.min([abs(hz - mains * np.maximum(np.round(hz / mains), 1)) for mains in _MAINS_HZ], axis=0)
    return np.asarray(off_hz < _LINE_BINS * step_hz + _MAINS_DRIFT * hz)
