"""Takes tones out of the cavitation band. Two tones beat, and in the envelope a beat looks just like a propeller."""

import numpy as np
from scipy import fft

from hydrotone.algorithms.arrays import ComplexArray

_HOP_S = 0.25  # frames of twice this part a comb of 12 Hz
_MEMORY_FRAMES = 24
_GROUP = 32  # bins that share a floor
_FLOOR_RANK = 10  # of those: low enough to lie between the teeth of a comb


class ToneStop:
    """Empties the bins that stand over their neighbours. Noise passes unchanged, however it is modulated.

    Output sample k is input sample k, and comes up to half a second later. Any split into blocks gives the same output.
    """

    def __init__(self, rate: float, columns: int) -> None:
        self._hop = _GROUP // 2 * fft.next_fast_len(max(round(2 * _HOP_S * rate / _GROUP), 1))
        self._taper = np.hanning(2 * self._hop + 1)[:-1].astype(np.float32)
        self._waiting = np.zeros((columns, self._hop), np.complex64)
        self._overlap = self._waiting.copy()
        self._power = np.zeros(2 * self._hop, np.float32)
        self._frames = 0

    def push(self, band: ComplexArray) -> ComplexArray:
        """Both are samples by columns."""
        self._waiting = np.concatenate([self._waiting, band.T], axis=1, dtype=np.complex64)
        hop, done = self._hop, [self._waiting[:, :0]]
        while self._waiting.shape[1] >= 2 * hop:
            frame = self._without_tones(self._waiting[:, : 2 * hop] * self._taper)
            if self._frames > 1:  # the first half of the first frame is from before the start
                done.append(self._overlap + frame[:, :hop])
            self._overlap, self._waiting = frame[:, hop:], self._waiting[:, hop:]
        return np.concatenate(done, axis=1).T

    def _without_tones(self, frame: ComplexArray) -> ComplexArray:
        spectra = fft.fft(frame)
        self._frames += 1
        looks = min(self._frames, _MEMORY_FRAMES)
        self._power += ((spectra.real**2 + spectra.imag**2).sum(axis=0) - self._power) / looks
        groups = self._power.reshape(-1, _GROUP)
        floor = np.partition(groups, _FLOOR_RANK, axis=1)[:, [_FLOOR_RANK]]
        tones = (groups > floor * (1 + 4 / looks**0.5 + 20 / looks)).ravel()  # noise passes this once in 10,000 bins
        if not tones.any():
            return frame
        spectra[:, tones | np.roll(tones, 1) | np.roll(tones, -1)] = 0
        return np.asarray(fft.ifft(spectra))
