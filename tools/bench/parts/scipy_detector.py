"""The baseline for the speed of `analyze`: the FFT detector that a user would write with SciPy."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import soundfile
from scipy import ndimage, signal

from hydrotone.algorithms.arrays import RealArray

_RATE, _WINDOW, _HOP, _PADDING = 2500, 1250, 125, 4  # 0.5 s by 0.05 s, as in `analyze`
_MEAN_WINDOWS, _MEDIAN_POINTS, _TOP_HZ = 41, 121, 1000
_OVER_FLOOR = 4.0


def find_lines(path: Path) -> list[RealArray]:
    """The frequencies of the peaks in each window of a one-channel file."""
    audio, rate = soundfile.read(path)
    low = signal.resample_poly(audio, *Fraction(_RATE, rate).as_integer_ratio())
    hz, _, power = signal.spectrogram(low, _RATE, "hann", _WINDOW, _WINDOW - _HOP, _PADDING * _WINDOW)
    means = ndimage.uniform_filter1d(np.ascontiguousarray(power[hz <= _TOP_HZ].T), _MEAN_WINDOWS, axis=0)
    # Row by row, since SciPy's fast median takes only one dimension.
    floors = (ndimage.median_filter(row, _MEDIAN_POINTS) for row in means)
    return [hz[signal.find_peaks(row, _OVER_FLOOR * floor)[0]] for row, floor in zip(means, floors, strict=True)]
