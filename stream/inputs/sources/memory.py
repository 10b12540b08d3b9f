"""Audio that is already in an array."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hydrotone.algorithms.arrays import as_channels
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.samples import decode
from hydrotone.stream.inputs.sources.base import Block
from hydrotone.stream.inputs.sources.files import block_samples
from hydrotone.stream.settings import Settings


class MemorySource:
    """Floats have a full scale of 1, and integers that of their type, as in a file."""

    live = False
    warnings = ()

    def __init__(self, audio: Any, settings: Settings) -> None:
        try:
            self._samples = samples = as_channels(audio)
        except ValueError:
            raise UserError("audio must be a path, or one array of numbers that is samples by channels") from None
        if settings.rate is None:
            raise UserError("an array holds no sample rate: give it, as in rate=48000")
        if samples.dtype.kind == "c" or (samples.dtype.kind != "f" and samples.itemsize > 4):
            raise UserError(f"audio of type {samples.dtype} has no full scale: give real floats, int16 or int32")
        if 0 < len(samples) < samples.shape[1]:
            raise UserError(f"audio of shape {samples.shape} seems to be channels by samples: give its transpose")
        if settings.from_ or settings.to:
            raise UserError("from_ and to choose a part of files: slice the array instead")
        self.rate, self.channels = settings.rate, samples.shape[1]
        self.seconds = len(samples) / self.rate
        self._utc = settings.start_utc

    def describe(self) -> list[str]:
        return [f"An array of {self.channels} channels at {self.rate:g} Hz, {self.seconds:g} s long"]

    def blocks(self) -> Iterator[Block]:
        step = block_samples(self.rate, self.channels)
        for index in range(0, len(self._samples), step):
            part = self._samples[index : index + step]
            samples = np.reshape(decode(part.tobytes(), part.dtype.str), part.shape)
            yield Block(samples, index, None if self._utc is None else self._utc + index / self.rate)
