"""RTFM on an endless signal."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from hydrotone.algorithms.arrays import as_channels
from hydrotone.algorithms.rtfm.chain import DEFAULT_Q, Chain, Frame, Variant

_FRAME_S = 0.9
_ADVANCE_S = 0.25
_SHORTEST = 512  # samples


class Waterfall:
    """About four frames a second, whose columns follow on from each other. Time counts from the first sample.

    Each is the middle of a longer frame, since edges are worse. That has `length` samples: the power of two nearest
    to 0.9 s, but at least 512. The spectrogram's window is an eighth of it.
    """

    def __init__(self, rate: float, band_hz: tuple[float, float] | None = None, variant: Variant = "guided") -> None:
        if not 0 < rate < math.inf:
            raise ValueError(f"rate must be over 0 Hz; got {rate}")
        self.length = max(1 << round(math.log2(max(_FRAME_S * rate, 1))), _SHORTEST)
        window = self.length // 8
        hop = window // 8
        columns = max(round(_ADVANCE_S * rate / hop), 1)
        first = ((self.length - window) // hop + 1 - columns) // 2
        self.advance = columns * hop  # samples from the start of one frame to the next
        self.step_s, self.step_hz = hop / rate, rate / window
        self._rate = rate
        self._inner = slice(first, first + columns)
        self._chain = Chain(rate, self.length, window, DEFAULT_Q, variant, band_hz=band_hz, advance=self.advance)
        self._waiting = np.zeros(0)
        self._start = 0

    def push(self, audio: ArrayLike) -> list[Frame]:
        """The frames that this audio completes. Frame i is made from `length` samples, from i * `advance` on."""
        samples = as_channels(audio)
        if samples.shape[1] != 1 or np.iscomplexobj(samples):
            raise ValueError(f"a waterfall takes one real channel; got {samples.dtype} of shape {samples.shape}")
        self._waiting = np.concatenate([self._waiting, samples[:, 0]])
        frames = []
        while len(self._waiting) >= self.length:
            whole = self._chain.frame(self._waiting[: self.length])
            time_s = whole.time_s[self._inner] + self._start / self._rate
            frames.append(replace(whole, image=whole.image[self._inner], time_s=time_s))
            self._waiting = self._waiting[self.advance :]
            self._start += self.advance
        return frames
