"""From the input rate to the sub-bands, and to one real signal that holds the whole band."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.jit import kernel
from hydrotone.algorithms.resample.fir import Resampler, exact
from hydrotone.algorithms.resample.layout import FLAT_SHARE, Layout

_BRANCHES = 4  # at each level of the tree of filters
_OFFSET_SECONDS = 2.0  # time constant of the DC blocker: its corner is at 0.08 Hz
_STILL_SAMPLES = 100
_NARROWEST_WAVE_HZ = 40.0


class Chain:
    """Filters in a row. `rate` and `first` are those of the last one's output."""

    def __init__(self, rate: Fraction, columns: int, first: int) -> None:
        self.rate, self.columns, self.first = rate, columns, first
        self.delay_s = 0.0
        self._stages: list[Resampler] = []

    def branch(self) -> "Chain":
        return Chain(self.rate, self.columns, self.first)

    def resample(self, rate: Fraction, pass_hz: float, stop_hz: float, shift_hz: float = 0.0) -> None:
        stage = Resampler(self.rate, rate, pass_hz, stop_hz, self.columns, shift_hz, self.first)
        self._stages.append(stage)
        self.rate, self.first, self.delay_s = rate, stage.first, self.delay_s + stage.delay_s

    def narrow(self, pass_hz: float, shift_hz: float = 0.0) -> float:
        """Decimate cheaply, if the rate is far above what `shift_hz` +- `pass_hz` needs. Return the shift made."""
        factor = math.floor(self.rate / (3.6 * pass_hz))
        if factor < 2:
            return 0.0
        self.resample(self.rate / factor, pass_hz, float(self.rate / factor) - pass_hz, shift_hz)
        return shift_hz

    def push(self, block: Array, last: bool) -> Array:
        for stage in self._stages:
            block = np.concatenate([stage.push(block), stage.finish()]) if last else stage.push(block)
        return block


class LowPass:
    """The real first stage, shared by all that follows: it drops what lies above `top_hz`, and the DC offset."""

    def __init__(self, rate: float, channels: int, top_hz: float, first: int) -> None:
        self.chain = Chain(exact(rate), channels, first)
        self.chain.narrow(top_hz)
        self._state = np.zeros((5, channels))
        self._seen = 0

    def push(self, block: Array, last: bool) -> Array:
        block = self.chain.push(block, last)
        out = _remove_offset(block, self._state, self._seen, _OFFSET_SECONDS * float(self.chain.rate))
        self._seen += len(block)
        return out


class SubBands:
    """A tree of filters that ends in the layout's sub-bands. A real sine of amplitude a comes out with a / 2."""

    def __init__(self, source: Chain, layout: Layout, centres_hz: Sequence[float]) -> None:
        self._chain = source.branch()
        rate = float(layout.rate)
        middle = (centres_hz[0] + centres_hz[-1]) / 2
        shift = self._chain.narrow(centres_hz[-1] - middle + rate / 2, middle)
        left = [centre - shift for centre in centres_hz]
        group = math.ceil(len(left) / _BRANCHES)
        self._branches = []
        if len(left) == 1:
            self._chain.resample(layout.rate, FLAT_SHARE * rate / 2, (1 - FLAT_SHARE / 2) * rate, left[0])
        else:
            self._branches = [SubBands(self._chain, layout, left[i : i + group]) for i in range(0, len(left), group)]
        self.delay_s: float = self._chain.delay_s + max((branch.delay_s for branch in self._branches), default=0)
        self.firsts: list[int] = [n for branch in self._branches for n in branch.firsts] or [self._chain.first]

    def push(self, block: Array, last: bool) -> list[Array]:
        """The new samples of each sub-band. Their filters differ, and so may their counts."""
        block = self._chain.push(block, last)
        if not self._branches:
            return [block.astype(np.complex64, copy=False)]
        return [samples for branch in self._branches for samples in branch.push(block, last)]


class Wave:
    """The band as a real signal at about 2.5 times its width, moved down by `offset_hz` if it starts high."""

    def __init__(self, source: Chain, columns: int, band_hz: tuple[float, float], stride_s: float) -> None:
        low, high = band_hz
        shifted = low > max(high / 4, _NARROWEST_WAVE_HZ)
        width = max(high - low if shifted else high, _NARROWEST_WAVE_HZ)
        self.hop = math.ceil(exact(2.5 * width) * exact(stride_s))
        self.rate = self.hop / exact(stride_s)
        rate, centre = float(self.rate), (low + high) / 2 if shifted else 0.0
        self.offset_hz = centre - rate / 4 if shifted else 0.0
        pass_hz, stop_hz = (width / 2, rate / 4) if shifted else (width, rate - width)
        self._chain = Chain(source.rate, columns, source.first)
        shift = self._chain.narrow(stop_hz, centre)
        self._chain.resample(self.rate, pass_hz, stop_hz, centre - shift)
        self.first = self._next = self._chain.first

    def push(self, block: Array, last: bool) -> Array:
        block = self._chain.push(block, last)
        quarter_turns = (self._next + np.arange(len(block))) % 4
        self._next += len(block)
        if block.dtype.kind != "c":
            return block
        return np.ascontiguousarray((block * np.array([2, 2j, -2, -2j], np.complex64)[quarter_turns, None]).real)


@kernel
def _remove_offset(block: Array, state: Array, seen: int, memory: float) -> Array:
    """Subtract a running mean, which is the mean of all samples so far until it is `memory` samples long.

    A channel that stands still gives exact silence, where the mean would leave a tail of rounding errors. And a mean
    that a huge glitch has thrown far off is put back, where it would take a minute to return.
    """
    out = np.empty_like(block)
    offset, previous, still, recent, variance = state[0], state[1], state[2], state[3], state[4]
    for n in range(len(block)):
        weight = 1 / min(seen + n + 1, memory)
        quick = max(weight, 20 / memory)
        for c in range(len(offset)):
            recent[c] += quick * (block[n, c] - recent[c])
            variance[c] += quick * ((block[n, c] - recent[c]) ** 2 + 1e-60 - variance[c])
            if (offset[c] - recent[c]) ** 2 > 1e5 * variance[c] and not still[c]:
                offset[c] = recent[c]
            still[c] = still[c] + 1 if block[n, c] == previous[c] else 0
            previous[c] = block[n, c]
            moving = still[c] < _STILL_SAMPLES
            offset[c] += moving * weight * (block[n, c] - offset[c])
            out[n, c] = moving * (block[n, c] - offset[c])
    return out
