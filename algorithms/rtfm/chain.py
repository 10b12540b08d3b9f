"""The whole chain: whitening, RSSD, delay embedding, spectrograms, LTSA and the synthetic signature."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from hydrotone.algorithms.arrays import Array, as_channels
from hydrotone.algorithms.rtfm.embedding import embed, magnitudes
from hydrotone.algorithms.rtfm.guide import Guide
from hydrotone.algorithms.rtfm.ltsa import exact_ltsa
from hydrotone.algorithms.rtfm.ritz import fast_ltsa
from hydrotone.algorithms.rtfm.rssd import Rssd
from hydrotone.algorithms.rtfm.synthetic import synthetic_signature
from hydrotone.algorithms.rtfm.tqwt import Tqwt
from hydrotone.algorithms.rtfm.whitening import Whitener

Variant = Literal["guided", "paper", "tfm"]

DEFAULT_Q = 8.0
_DIMENSION = 9  # of the delay embedding
_GUIDED_ITERATIONS = 6
_MEMORY = 5  # frame lengths over which a stream's frames are averaged
_MOST_TAKEN = 0.03  # from a guided pixel's power by the manifold, over the noise power
_FAINTEST = 0.03  # magnitude over the noise's RMS; fainter pixels are zero
_CURVE_LEVELS = np.geomspace(_FAINTEST, 1e5, 160)


@dataclass(frozen=True)
class Frame:
    image: Array  # time by frequency: denoised power over the noise power, so 0 where there is only noise
    time_s: Array  # the middle of each spectrogram window
    frequency_hz: Array
    noise_rms: Array  # at each frequency, that of white noise as strong; image * noise_rms**2 undoes the whitening
    variant: Variant
    empty: bool  # the input was constant or not finite, and the image is zero


def signature(
    audio: ArrayLike, rate: float, q: float = DEFAULT_Q, *, variant: Variant = "guided", exact: bool = False
) -> Frame:
    """The RTFM signature of `audio` as one frame. Several channels give the mean of their signatures.

    `q` is that of the high-resonance wavelets. The variant is "guided", "paper", or "tfm", which leaves out RSSD.
    `exact` takes the exact LTSA. The spectrogram has a Hann window of 256 samples and a hop of 32; both are smaller
    for under 1024 samples. Time counts from the first sample.
    """
    samples = as_channels(audio)
    if np.iscomplexobj(samples) or len(samples) < 128 or not samples.size:
        raise ValueError(f"audio must be real, with at least 128 samples; got {samples.dtype} of shape {samples.shape}")
    length = len(samples) // 2 * 2
    window = min(256, 1 << (length.bit_length() - 3))
    frames = [Chain(rate, length, window, q, variant, exact=exact).frame(channel) for channel in samples[:length].T]
    usable = [frame for frame in frames if not frame.empty]
    if len(usable) < 2:
        return (usable or frames)[0]
    image, noise_rms = np.mean([f.image for f in usable], axis=0), np.mean([f.noise_rms for f in usable], axis=0)
    return Frame(image, frames[0].time_s, frames[0].frequency_hz, noise_rms, variant, empty=False)


class Chain:
    """Makes frames of `length` samples, cut to `band_hz`, with a spectrogram hop of an eighth of the `window`.

    If each frame starts `advance` samples after the last, it learns the floor, the guide and the manifold's
    level-to-output curve from them all.
    """

    def __init__(
        self,
        rate: float,
        length: int,
        window: int,
        q: float,
        variant: Variant,
        *,
        band_hz: tuple[float, float] | None = None,
        advance: int = 0,
        exact: bool = False,
    ) -> None:
        if not 0 < rate < math.inf:
            raise ValueError(f"rate must be over 0 Hz; got {rate}")
        if variant not in get_args(Variant):
            raise ValueError(f"variant must be one of {get_args(Variant)}; got {variant!r}")
        self._variant, self._window = variant, window
        self._ltsa = exact_ltsa if exact else fast_ltsa
        self._rssd = _rssd(length, q)
        self._time_s = np.arange(window // 2, length - window // 2 + 1, window // 8) / rate

        low, high = (0, window // 2) if band_hz is None else (edge / rate * window for edge in band_hz)
        first, last = max(math.ceil(low - 1e-6), 0), min(math.floor(high + 1e-6), window // 2)
        if first > last:
            raise ValueError(f"the band {band_hz} holds no row of the image at a rate of {rate} Hz")
        self._rows = slice(first, last + 1)
        self._frequency_hz = np.arange(first, last + 1) * (rate / window)
        self._row_bins = np.arange(first, last + 1) * length // window
        # A row at the edge also sees a little beyond it.
        self._band = slice(max(first - 2, 0) * length // window, min(last + 2, window // 2) * length // window + 1)

        self._whitener = Whitener(length, window, self._band)
        self._guide = Guide(self._band.stop - self._band.start)
        self._curve = np.zeros(len(_CURVE_LEVELS))
        self._fresh = advance / length
        self._frames = 0

    def frame(self, samples: Array) -> Frame:
        samples = samples.astype(float)
        peak = np.abs(samples).max()
        # Variation under a millionth of the peak is the rounding of a constant.
        if not 0 < peak < math.inf or np.ptp(samples / peak) < 1e-6:
            image = np.zeros((len(self._time_s), len(self._frequency_hz)), np.float32)
            return Frame(image, self._time_s, self._frequency_hz, np.zeros(image.shape[1]), self._variant, empty=True)
        weight = max(1 / (self._frames + 1), self._fresh / _MEMORY)
        looks = min(1 + self._frames * self._fresh, 2 * _MEMORY)
        self._frames += 1

        white = self._whitener.whiten(samples / peak, weight, looks)
        if self._variant == "guided":
            snr = np.zeros(len(white.floor))
            snr[self._band] = self._guide.snr(np.abs(white.without_clicks[self._band]) ** 2, weight, looks)
            signal = self._rssd.split(fft.irfft(white.without_clicks, norm="ortho"), 1, snr, _GUIDED_ITERATIONS).high
        else:
            signal = fft.irfft(white.spectrum, norm="ortho")
            if self._variant == "paper":
                signal = self._rssd.split(signal).high
        noise_rms = np.sqrt(white.floor[self._row_bins]) * peak
        image = self._image(signal, weight)
        return Frame(image, self._time_s, self._frequency_hz, noise_rms, self._variant, empty=False)

    def _image(self, signal: Array, weight: float) -> Array:
        centred = np.zeros(len(signal) + _DIMENSION - 1, np.float32)  # so that the middle delay is none
        centred[_DIMENSION // 2 : -(_DIMENSION // 2)] = signal
        delayed = magnitudes(embed(centred, _DIMENSION), self._window, self._window // 8)[..., self._rows]
        pixels = delayed.reshape(_DIMENSION, -1)
        level = pixels.mean(axis=0)
        shown = synthetic_signature(self._ltsa(pixels.T), level) if level.max() > _FAINTEST else level
        if self._variant == "guided":
            # The knee follows the brightest pixel, so left alone it would erase faint lines beside a loud one.
            shown = np.clip(shown, np.sqrt(np.maximum(level**2 - _MOST_TAKEN, 0)), level)
        if self._fresh:
            shown = self._steadied(level, shown, weight)
        return np.where(shown > _FAINTEST, shown**2, 0).astype(np.float32).reshape(delayed.shape[1:])

    def _steadied(self, level: Array, shown: Array, weight: float) -> Array:
        """Show a level as recent frames did on average, or the image would flicker as the knee moves."""
        order = np.argsort(level)
        gains = np.interp(_CURVE_LEVELS, level[order], shown[order] / np.maximum(level[order], _FAINTEST), right=1)
        self._curve += weight * (gains - self._curve)
        return np.asarray(level * np.interp(level, _CURVE_LEVELS, self._curve))


@lru_cache(maxsize=4)
def _rssd(length: int, q: float) -> Rssd:
    return Rssd(Tqwt(length, q, padded=True), Tqwt(length, 1, levels=3, padded=True))
