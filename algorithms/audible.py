"""One band of some audio, at any sample times: for listening, also faster than it was recorded."""

import numpy as np
from scipy import fft, ndimage

from hydrotone.algorithms.arrays import RealArray

_OVERSAMPLING = 4  # of the band's width, at which a cubic spline errs by under -60 dB
_EDGE_SHARE, _EDGE_HZ = 1 / 8, (1.0, 20.0)  # how wide the filter's skirts are, and the bounds of that


def margin_s(band_hz: tuple[float, float]) -> float:
    """With this much audio on each side, pieces that are made one by one join without a click."""
    return 3 / _edge_hz(band_hz)


def audible(
    samples: RealArray,
    rate_hz: float,
    first_s: float,
    band_hz: tuple[float, float],
    times_s: RealArray,
    offset_hz: float = 0.0,
) -> RealArray:
    """The part of `samples` that lies in the band, at `times_s`. Its lines keep their levels.

    The first sample is at `first_s`. A frequency f in the samples stands for `offset_hz` + f, which is what comes out.
    """
    edge_hz, size = _edge_hz(band_hz), fft.next_fast_len(len(samples), real=True)
    # Fading the ends keeps a loud sound outside the band from ringing into it.
    from_end = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1]) / (rate_hz * margin_s(band_hz) / 3)
    spectrum = fft.rfft((samples - samples.mean()) * _rise(from_end), size)
    hz = offset_hz + fft.rfftfreq(size, 1 / rate_hz)
    gains = _rise((hz - band_hz[0]) / edge_hz + 1) * _rise((band_hz[1] - hz) / edge_hz + 1)
    gains *= _rise(np.minimum(hz - offset_hz, hz[-1] - hz) / edge_hz)  # a sharp end of the spectrum would ring too
    kept = np.flatnonzero(gains)
    if not len(kept):
        return np.zeros(len(times_s), np.float32)
    points, middle = fft.next_fast_len(_OVERSAMPLING * len(kept)), kept[len(kept) // 2]
    lowered = np.zeros(points, complex)
    lowered[kept - middle] = spectrum[kept] * gains[kept] * (2 * points / size)
    since_s = times_s - first_s
    envelope = ndimage.map_coordinates(
        fft.ifft(lowered), [since_s * points * rate_hz / size], order=3, mode="grid-wrap"
    )
    cycles = (hz[middle] - offset_hz) * since_s + offset_hz * times_s
    return np.asarray((envelope * np.exp(2j * np.pi * cycles)).real, np.float32)


def _edge_hz(band_hz: tuple[float, float]) -> float:
    return float(np.clip(_EDGE_SHARE * (band_hz[1] - band_hz[0]), *_EDGE_HZ))


def _rise(share: RealArray) -> RealArray:
    """Smoothly from 0 to 1."""
    return np.asarray(np.sin(np.pi / 2 * np.clip(share, 0, 1)) ** 2)
