"""The detector's powers, which are summed over the channels, as the levels that are published."""

import math
from collections import deque

import numpy as np
from scipy.fft import fft
from scipy.ndimage import convolve1d, median_filter

from hydrotone.algorithms.arrays import BoolArray, RealArray, decibels, hann
from hydrotone.algorithms.detect import lofar
from hydrotone.algorithms.history import History
from hydrotone.algorithms.resample.layout import Layout
from hydrotone.stream.core.kind import Kind
from hydrotone.stream.core.kinds import FFT, LOFAR, SBL, Spectrum
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import Band
from hydrotone.stream.inputs.calibration import FULL_SCALE, MICROPASCAL, Calibration, read_calibration
from hydrotone.stream.settings import Settings

_LOOKS_A_WINDOW = 4  # Hann windows that overlap more add nothing
_FLOOR_POINTS = 61  # half cells, of which lines fill few
_LINE_RATIO = 3.0  # over their median, which noise seldom reaches


def mean_db(summed_power: float, good_channels: int) -> float:
    return 10 * math.log10(max(summed_power / good_channels, 1e-30))


class SpectrumScale:
    """Makes each spectrum the mean over the good channels, with each channel calibrated before that mean.

    The detector knows nothing of calibration. Where the channels' gains differ, plain periodograms of the same audio
    give each channel's share of the power at each frequency, and its gain counts by that share.
    """

    def __init__(self, settings: Settings, channels: list[int], layout: Layout) -> None:
        self._layout = layout
        self._calibration = read_calibration(settings, channels)
        self._good_channels = len(channels)
        self._axes: dict[Kind[Spectrum], tuple[RealArray, RealArray]] = {}  # each point's Hz and mean gain
        self._floors: dict[Kind[Spectrum], tuple[RealArray, RealArray]] = {}  # one lasts some windows; and its dB
        self._shares: dict[Kind[Spectrum], _Shares] = {}
        if self._calibration and not self._calibration.is_uniform:
            sizes = {SBL: layout.size, FFT: layout.size, LOFAR: lofar.WINDOWS * layout.size}
            self._shares = {kind: _Shares(layout, size, self._calibration) for kind, size in sizes.items()}

    def hear(self, tap: Message[Band]) -> None:
        """Give it each tap before the spectra that it completes."""
        if (good_channels := int(tap.body.good.sum())) != self._good_channels:
            self._good_channels, self._floors = good_channels, {}
        for shares in self._shares.values():
            shares.hear(tap)

    def spectrum(
        self, kind: Kind[Spectrum], start_s: float, end_s: float, power: RealArray, floor: RealArray, step_hz: float
    ) -> Spectrum:
        """`power` and `floor` have a value for each point, from the band's lower edge."""
        gain, floor_gain = self._gains(kind, start_s, end_s, step_hz, len(power))
        if self._shares or kind not in self._floors or self._floors[kind][0] is not floor:
            self._floors[kind] = floor, self._mean_db(floor, floor_gain)
        unit = MICROPASCAL if self._calibration else FULL_SCALE
        return Spectrum(self._mean_db(power, gain), self._floors[kind][1], self._layout.low_hz, step_hz, unit)

    def _mean_db(self, summed: RealArray, gain: RealArray | float) -> RealArray:
        return decibels((summed * (gain / self._good_channels)).astype(np.float32))

    def _gains(
        self, kind: Kind[Spectrum], start_s: float, end_s: float, step_hz: float, points: int
    ) -> tuple[RealArray | float, RealArray | float]:
        if not self._calibration:
            return 1.0, 1.0
        if kind not in self._axes:
            frequency_hz = self._layout.low_hz + step_hz * np.arange(points)
            self._axes[kind] = frequency_hz, self._calibration.gains(frequency_hz).mean(axis=0)
        frequency_hz, mean_gain = self._axes[kind]
        if not self._shares:
            return mean_gain, mean_gain
        shares = self._shares[kind]
        level, floor = (np.interp(frequency_hz, shares.frequency_hz, each) for each in shares.over(start_s, end_s))
        return mean_gain * level, mean_gain * floor


class _Shares:
    """The gain that suits the channels' mix of power, over their mean gain, from windows of `size` samples."""

    def __init__(self, layout: Layout, size: int, calibration: Calibration) -> None:
        self._size, self._rate = size, float(layout.rate)
        step_hz, centres_hz = self._rate / (2 * size), np.array(layout.centres_hz)
        self.frequency_hz = np.arange(layout.low_hz, layout.high_hz + step_hz, step_hz)
        self._sub_bands = np.searchsorted((centres_hz[1:] + centres_hz[:-1]) / 2, self.frequency_hz)
        self._bins = np.rint((self.frequency_hz - centres_hz[self._sub_bands]) / step_hz).astype(int)
        gains = calibration.gains(self.frequency_hz)
        self._relative = (gains / gains.mean(axis=0)).T  # points by channels
        self._audio, self._looked_at = History(size), 0
        self._tap: Message[Band] | None = None
        self._taken = 0  # of the tap's samples
        self._looks: deque[tuple[float, RealArray]] = deque()  # its start, and the power with and without the gains
        self._factors: tuple[RealArray, RealArray] | None = None

    def hear(self, tap: Message[Band]) -> None:
        if self._tap and math.isclose(tap.start_s, self._tap.end_s):
            self._take(self._tap, self._tap.end_s)
        else:
            self._audio, self._looked_at, self._factors = History(self._size), 0, None
        self._tap, self._taken = tap, 0

    def over(self, start_s: float, end_s: float) -> tuple[RealArray, RealArray]:
        """For the levels and for the floor of a spectrum of this span."""
        assert self._tap
        self._take(self._tap, end_s)
        if self._factors is None or self._audio.count >= self._looked_at + self._size // _LOOKS_A_WINDOW:
            self._look(end_s, self._tap.body.good)
            while len(self._looks) > 1 and self._looks[0][0] < start_s - 0.5 / self._rate:
                self._looks.popleft()
            weighted, plain = sum(powers for _, powers in self._looks)  # type: ignore[misc]
            self._factors = weighted / plain, _of_noise(weighted, plain)
        return self._factors

    def _take(self, tap: Message[Band], until_s: float) -> None:
        stop = round((until_s - tap.start_s) * self._rate)
        self._audio.append(tap.body.samples[:, self._taken : stop].swapaxes(0, 1))
        self._taken = max(stop, self._taken)

    def _look(self, end_s: float, good: BoolArray) -> None:
        if self._looked_at < self._size:  # a short window smears lines, so it serves only until there is a longer one
            self._looks.clear()
        audio, self._looked_at = self._audio.last(self._size), self._audio.count
        spectra = fft(audio * hann(len(audio)).astype(np.float32)[:, None, None], 2 * self._size, axis=0)
        power = (abs(spectra[self._bins, self._sub_bands]).astype(float) ** 2 + 1e-60) * good
        powers = np.array([(power * self._relative).sum(axis=1), power.sum(axis=1)])
        self._looks.append((end_s - len(audio) / self._rate, powers))


def _of_noise(weighted: RealArray, plain: RealArray) -> RealArray:
    """The ratio of the two powers in the noise around each point."""
    counts = np.where(plain < _LINE_RATIO * median_filter(plain, _FLOOR_POINTS), 1, 1e-20)
    weighted, plain = convolve1d(np.array([weighted, plain]) * counts, np.ones(_FLOOR_POINTS))
    return weighted / plain
