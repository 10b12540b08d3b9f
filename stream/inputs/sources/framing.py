"""Frames that split samples. Nothing in such a feed says where a sample begins, once bytes have been missed."""

import numpy as np

from hydrotone.algorithms.arrays import RealArray, decibels, hann
from hydrotone.stream.inputs.samples import decode, sample_bytes

_SEGMENT, _SEGMENTS = 128, 16
_CLEARLY = 3.0  # times the best misfit, for the next best: like channels stay under 2


class Framing:
    """Turns frames into runs of whole samples. The first connection is taken to begin with one.

    A later one that splits samples begins where each channel sounds as it did before.
    """

    def __init__(self, channels: int, code: str) -> None:
        self.splits_samples = self.splits_values = False  # in this connection
        self.is_guessed = False  # whether the channels were too alike to tell
        self._channels, self._code, self._width = channels, code, sample_bytes(code)
        self._sample_bytes = channels * self._width
        self._enough_bytes = _SEGMENT * _SEGMENTS * self._sample_bytes
        self._latest = bytearray()  # whole samples, in the right order
        self._held = b""
        self._has_split = self._is_placed = False

    def restart(self) -> None:
        self._held = b""
        self.splits_samples = self.splits_values = self.is_guessed = self._is_placed = False

    def take(self, frame: bytes) -> bytes:
        self.splits_samples |= len(frame) % self._sample_bytes > 0
        self.splits_values |= len(frame) % self._width > 0
        self._has_split |= self.splits_samples
        data = self._held + frame
        if not self._is_placed and self._has_split and len(self._latest) >= self._enough_bytes:
            if len(data) < self._enough_bytes + self._sample_bytes:
                self._held = data
                return b""
            data = data[self._first_sample(data) :]
        self._is_placed = True
        whole = len(data) - len(data) % self._sample_bytes
        data, self._held = data[:whole], data[whole:]
        if not self.is_guessed:
            self._latest += data[-self._enough_bytes :]
            del self._latest[: -self._enough_bytes]
        return data

    def _first_sample(self, data: bytes) -> int:
        known_db = self._spectra_db(bytes(self._latest))
        misfits = np.full((self._channels, self._width), np.inf)
        for byte in range(self._width if self.splits_values else 1):
            found_db = self._spectra_db(data[byte : byte + self._enough_bytes])
            misfits[:, byte] = [np.mean((np.roll(found_db, -turn, 1) - known_db) ** 2) for turn in range(len(misfits))]
        best, second = np.sort(misfits, axis=None)[:2]
        is_clear = second > _CLEARLY * best
        self.is_guessed = self.splits_samples and not is_clear
        return int(misfits.argmin()) if is_clear or self.splits_samples else 0

    def _spectra_db(self, data: bytes) -> RealArray:
        """Frequencies by channels."""
        values = np.nan_to_num(decode(data, self._code), nan=1e38).astype(float)
        segments = values.reshape(_SEGMENTS, _SEGMENT, self._channels) * hann(_SEGMENT)[:, None]
        return decibels((abs(np.fft.rfft(segments, axis=1)) ** 2).mean(axis=0))
