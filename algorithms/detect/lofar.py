"""The LOFAR lane: long windows, averaged over half a minute, for lines too faint for short ones."""

from collections import deque
from typing import NamedTuple

import numpy as np
from scipy.fft import fft, ifftshift

from hydrotone.algorithms.arrays import Array, hann
from hydrotone.algorithms.detect.line import HOLD_SCORE, RESUME_SCORE, Line
from hydrotone.algorithms.detect.peaks import HANN_BANDWIDTH_CELLS, grid_hz, hann_peaks
from hydrotone.algorithms.detect.threshold import LONG_WINDOW_TESTS, deviations, threshold_excess
from hydrotone.algorithms.floor import noise_floor
from hydrotone.algorithms.history import History
from hydrotone.algorithms.sbl.toeplitz import LEAST_NOISE

WINDOWS = 16  # a LOFAR window is this many short ones: 8 s by default
FINENESS = 8  # and its grid is this many times finer than the default SBL grid
STEPS_A_WINDOW = 8
_AVERAGED = 24
_FLOOR_REACH_CELLS = 40
_RECENT = 3


class _Look(NamedTuple):
    power: Array
    floor: Array
    evidence: Array  # power over floor, but 1 where a louder lane has already explained it
    end: int  # the sample after its window


class Lofar:
    """One sub-band's LOFAR spectrum. Until a whole window has been heard, it uses the audio that there is."""

    def __init__(self, rate: float, centre_hz: float, size: int, points: int, false_alarms: float) -> None:
        self._rate, self._size, self._points, self._false_alarms = rate, size, points, false_alarms
        self._centre_hz = centre_hz
        self._looks: deque[_Look] = deque(maxlen=_AVERAGED)
        self._explained_until = np.zeros(points, int)  # from the lowest frequency up
        self._audio = History(size)
        self._whole = False
        self._count = 0
        self.power = self.floor = np.zeros(points)  # of a line, in the unit of `Line.power`
        self.span_s = 0.0

    def append(self, samples: Array) -> None:
        if samples.any():
            self._audio.append(samples)
            self._count += len(samples)
        else:  # a window that is mostly silence would count as a whole look
            self.skip(len(samples))

    def skip(self, samples: int) -> None:
        """Audio is missing: no window may span that, and spectra go once they are older than the average is long."""
        self._audio = History(self._size)
        self._count += samples
        self.power = self.floor = np.zeros(self._points)
        self.span_s = 0.0
        while self._looks and self._count - self._looks[0].end > _AVERAGED * self._size / STEPS_A_WINDOW:
            self._looks.popleft()

    def explain(self, frequency_hz: float, reach: int) -> None:
        """Leave out `reach` points each side of a strong line, which would haunt the average after it has gone."""
        place = round((frequency_hz - self._centre_hz) * self._points / self._rate) + self._points // 2
        self._explained_until[max(place - reach, 0) : place + reach + 1] = self._count

    def step(self, sharing: Array, channels: int) -> list[Line]:
        """Add the newest window to the average, and return the lines. `sharing` may be on a coarser grid."""
        audio = self._audio.last(self._size)
        size = len(audio)
        if size < self._size // 4 or (size < self._size and self._whole and self._looks):
            return []
        if not self._whole:
            self._looks.clear()
        self._whole = size == self._size
        sharing = sharing[np.arange(self._points) * len(sharing) // self._points]
        points_a_cell, taper = self._points / size, hann(size).astype(np.float32)
        spectra = fft(audio.T * (taper * (2 / taper.sum())), self._points)
        power = np.einsum("cf,cf->f", *[spectra.view(np.float32)] * 2).astype(float)
        power = power[::2] + power[1::2]
        if not power.any():
            return []
        least = LEAST_NOISE * power.sum() / points_a_cell
        floor = noise_floor(power, points_a_cell, 1 / np.median(sharing), True, least, _FLOOR_REACH_CELLS)
        evidence = np.where(ifftshift(self._explained_until) > self._count - size, 1, power / floor)
        self._looks.append(_Look(power, floor, evidence, self._count))
        self.power = np.mean([look.power for look in self._looks], axis=0)
        self.floor = np.mean([look.floor for look in self._looks], axis=0)
        self.span_s = (self._count - self._looks[0].end + size) / self._rate

        history = np.array([look.evidence for look in self._looks])
        looks = 1 + 1.5 * (len(history) - 1) / STEPS_A_WINDOW
        sigmas = deviations(self._false_alarms, size / self._rate, self.span_s, LONG_WINDOW_TESTS)
        excess = threshold_excess(sigmas, looks, sharing, channels, _FLOOR_REACH_CELLS * 0.6)
        ratio = history.mean(axis=0)
        places, heights, scores = hann_peaks(
            ratio, excess, self.power, self.floor, points_a_cell, _FLOOR_REACH_CELLS // 2
        )
        nearest = np.rint(places).astype(int) % self._points
        # A line that has ended lingers in the average, and a short sound fills only a few of its spectra.
        recent = history[-_RECENT:, nearest].mean(axis=0) - 1
        lasting = np.median(history[:, nearest], axis=0) - 1
        needed = excess[nearest] * RESUME_SCORE
        scores = np.minimum(scores, np.minimum(recent / needed, np.maximum(lasting / needed, HOLD_SCORE)))
        lines = []
        for k, hz in enumerate(grid_hz(places, self._points, self._rate, self._centre_hz).tolist()):
            if scores[k] >= HOLD_SCORE and recent[k] > (heights[k] - 1) / 5:
                floor_here = self.floor[nearest[k]]
                level = max(self.power[nearest[k]] * heights[k] / ratio[nearest[k]] - floor_here, 1e-3 * floor_here)
                snr = level / floor_here * HANN_BANDWIDTH_CELLS * self._rate / size
                amplitudes = spectra[None, :, nearest[k]].copy()
                lines.append(Line(hz, level, snr, scores[k], "lofar", self.span_s, amplitudes=amplitudes))
        return lines
