"""Snaps, clicks and knocks, taken down before they fill seconds of spectra."""

import numpy as np
from scipy.fft import irfft, rfft

from hydrotone.algorithms.arrays import BoolArray, ComplexArray, IntArray, RealArray
from hydrotone.algorithms.jit import kernel

_HOP_S = 0.006  # so that a snap fills few frames, and each bin is about 80 Hz wide
_AHEAD = 3  # frames; what lasts longer is no impulse
_BLOCK_FRAMES, _BLOCKS = 40, 9  # the usual peak is the median of nine quarter-seconds' peaks
_OVER_PEAKS = 3.0  # which Gaussian noise seldom reaches
_OVER_NEIGHBOURS = 10.0  # the edge of a sound that lasts has one neighbour as loud as itself
_BANG_BINS, _BANG_SHARE = 5, 0.01  # a tone's lobe fills four bins, and puts under this share of its peak in a fifth
_BANG_S = 1.0  # about as long as the usual peaks take to follow a sound that stays


class ImpulseLimiter:
    """Turns down each bin of a short frame that stands over the frames before and after it, and over its usual peaks.

    So loud tones and slow sounds pass untouched, and so does a comb, whose waveform peaks in every block. A broad bang
    is held down while it dies away. All channels get the same gain. The output is the input, up to `delay_s` late,
    wherever nothing is turned down.
    """

    def __init__(self, rate: float, channels: int, first: int) -> None:
        """`first` is the index of the first sample, so that the frames do not depend on where a stream is cut."""
        self._hop = hop = max(round(_HOP_S * rate), 2 * _BANG_BINS - 2)
        self.delay_s = (_AHEAD + 2) * hop / rate
        self._taper = np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop)).astype(np.float32) ** 2
        self._early = (_AHEAD + 2) * hop + first % hop  # zeros in front of the input, still to be dropped
        self._frame = first // hop - _AHEAD - 2
        self._audio = np.zeros((channels, self._early), np.float32)  # from the next frame to be judged on
        self._removed = np.zeros((channels, hop), np.float32)  # from its first half, by the frame before
        self._before: RealArray = np.zeros((_AHEAD, hop + 1))
        self._peaks = np.zeros((_BLOCKS + 2, hop + 1))
        self._bang = np.array([0, 0, round(_BANG_S * rate / hop)])

    def push(self, block: RealArray, good: BoolArray, last: bool) -> RealArray:
        """Samples by channels in and out. Only the `good` channels are judged."""
        out = self._limit(block, good)
        if not last:
            return out
        self._audio[:, : self._hop] -= self._removed  # the last few frames cannot be judged
        return np.concatenate([out, self._audio.T[self._early :]])

    def _limit(self, block: RealArray, good: BoolArray) -> RealArray:
        hop, audio = self._hop, np.concatenate([self._audio, block.T], axis=1)
        judged = audio.shape[1] // hop - 1 - _AHEAD
        if judged <= 0:
            self._audio = audio
            return block[:0]
        hops = audio[:, : (judged + 1 + _AHEAD) * hop].reshape(len(audio), -1, hop)
        spectra = rfft(np.concatenate([hops[:, :-1], hops[:, 1:]], axis=2) * self._taper)
        power = np.concatenate([self._before, _summed(spectra, good)])
        shares, hit = _excess_shares(power, self._peaks, self._bang, self._frame)
        removed = np.zeros((len(audio), judged + 1, hop), np.float32)
        removed[:, 0] = self._removed
        if len(frames := np.flatnonzero(hit)):
            excess = irfft(spectra[:, frames] * shares[frames].astype(np.float32))
            removed[:, frames] += excess[..., :hop]
            removed[:, frames + 1] += excess[..., hop:]
        self._audio, self._removed = audio[:, judged * hop :], removed[:, -1]
        self._before, self._frame = power[judged : judged + _AHEAD], self._frame + judged
        out = (hops[:, :judged] - removed[:, :-1]).reshape(len(audio), -1).T
        early, self._early = self._early, max(self._early - len(out), 0)
        return np.ascontiguousarray(out[early:])


@kernel
def _summed(spectra: ComplexArray, good: BoolArray) -> RealArray:
    power = np.zeros((spectra.shape[1], spectra.shape[2]))
    for index in np.flatnonzero(good):
        channel = spectra[index]
        for frame in range(len(power)):
            for k in range(power.shape[1]):
                power[frame, k] += np.float64(channel[frame, k].real) ** 2 + np.float64(channel[frame, k].imag) ** 2
    return power


@kernel
def _excess_shares(power: RealArray, peaks: RealArray, bang: IntArray, first: int) -> tuple[RealArray, BoolArray]:
    """The share to remove from each bin of each frame (frames by bins), but for `_AHEAD` frames at either end.

    The rows of `peaks` are those of the last blocks, of the block in progress, and their median. `bang` counts frames:
    the broad ones in a row ahead, those for which a bang is still held down, and the most of those.
    """
    shares, hit = np.zeros((len(power) - 2 * _AHEAD, power.shape[1])), np.zeros(len(power) - 2 * _AHEAD, np.bool_)
    current, usual = peaks[_BLOCKS], peaks[_BLOCKS + 1]
    for frame in range(len(shares)):
        block, place = divmod(first + frame, _BLOCK_FRAMES)
        at = frame + _AHEAD
        is_known = peaks[(block - 3) % _BLOCKS, 0] > 0  # the first block may be a scrap, far under the usual peaks
        bang[0] = bang[0] + 1 if is_known and _is_broad(power[at + _AHEAD], usual) else 0
        bang[1] = bang[2] if bang[0] == _AHEAD and not bang[1] else max(bang[1] - 1, 0)  # an edge fills two frames
        for k in range(len(current)):
            if place == 0:
                peaks[block % _BLOCKS, k], current[k] = current[k], 0
                usual[k] = _median_of_known(peaks[:_BLOCKS, k])
            current[k] = max(current[k], power[at, k])
            if 0 < _OVER_PEAKS * usual[k] < power[at, k]:
                before = (power[at - _AHEAD, k] + power[at - _AHEAD + 1, k]) / 2
                after = (power[at + _AHEAD, k] + power[at + _AHEAD - 1, k]) / 2
                if bang[1] or power[at, k] > _OVER_NEIGHBOURS * max(before, after):
                    left = usual[k] / 2 if bang[1] else max(before, after)
                    shares[frame, k], hit[frame] = 1 - np.sqrt(left / power[at, k]), True
    return shares, hit


@kernel
def _is_broad(power: RealArray, usual: RealArray) -> bool:
    """Whether a frame stands far over the usual peaks, in more bins than a tone fills."""
    top, filled = 0.0, 0
    for k in range(len(usual)):
        top = max(top, power[k] / usual[k] if usual[k] else 0.0)
    for k in range(len(usual)):
        filled += power[k] > max(_BANG_SHARE * top, 1) * usual[k]
    return top > _OVER_PEAKS and filled >= _BANG_BINS


@kernel
def _median_of_known(values: RealArray) -> float:
    known = 0
    for value in values:
        known += value > 0
    for value in values:
        higher = 0
        for other in values:
            higher += other > value
        if higher == known // 2:
            return float(value)
    return 0.0
