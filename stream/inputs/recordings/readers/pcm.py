"""Uncompressed samples, wherever in a file they lie."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.inputs.recordings.header import Request, UnreadableError
from hydrotone.stream.inputs.samples import decode, sample_bytes


@dataclass(frozen=True, slots=True)
class Pcm:
    """Where the samples lie. The channels take turns, `run` samples at a time: 1 is the usual interleaving."""

    offset: int
    code: str
    run: int = 1

    def read(self, request: Request) -> Iterator[RealArray]:
        for first, stop in request.spans():
            # Closed between blocks, as an array may have more files than a process may hold open.
            with request.path.open("rb") as file:
                samples = self._read_span(file, request.channels, first, stop)
            yield samples

    def _read_span(self, file: BinaryIO, channels: int, first: int, stop: int) -> RealArray:
        if self.run == 1:
            return self._read_at(file, first * channels, (stop - first) * channels).reshape(-1, channels)
        samples = np.empty((channels, stop - first), np.float32)
        for turn_start in range(first - first % self.run, stop, self.run):
            low, high = max(first, turn_start), min(stop, turn_start + self.run)
            for channel in range(channels):
                position = turn_start * channels + channel * self.run + low - turn_start
                samples[channel, low - first : high - first] = self._read_at(file, position, high - low)
        return np.ascontiguousarray(samples.T)

    def _read_at(self, file: BinaryIO, position: int, count: int) -> RealArray:
        width = sample_bytes(self.code)
        file.seek(self.offset + position * width)
        data = file.read(count * width)
        if len(data) < count * width:
            raise UnreadableError("it has become shorter")
        return decode(data, self.code)
