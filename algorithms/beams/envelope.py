"""The envelope of one source's noise, for DEMON.

It comes from the analysed band. Higher up, an array's beams are narrower than a bearing is known, and full of aliases.
"""

import numpy as np
from scipy.fft import ifft, irfft, next_fast_len, rfft

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.beams.field import Field
from hydrotone.algorithms.beams.survey import Sighting
from hydrotone.algorithms.demon.envelope import NARROWEST_HZ, Envelope
from hydrotone.algorithms.detect.spectra import NOISE_SPECTRA

_MOST_SOURCES = 8
_LOWEST_SHARE = 0.2  # of the band's top: below it the beams are wide, and lines are many
_STEERED_CELLS = 16  # share their weights: 2 Hz
_MOST_OVER_NOISE = 5.0  # lines are cut down to this, or their beats would pass for a propeller
_MOST_SWING = 3.0  # times the mean power: more is a snap


def envelope_band(band_hz: tuple[float, float], wanted: tuple[float, float] | None) -> tuple[float, float] | None:
    """`wanted` if it lies in the band, or else the band's upper part. None if that is too narrow."""
    low, high = band_hz
    if wanted and low <= wanted[0] and wanted[1] <= high:
        return wanted
    low = max(low, min(_LOWEST_SHARE * high, high - NARROWEST_HZ))
    return (low, high) if high - low >= NARROWEST_HZ else None


class Envelopes:
    """Those of the loudest sources that stand clear."""

    def __init__(self, field: Field, band_hz: tuple[float, float]) -> None:
        self._field, self._band_hz = field, band_hz
        self._beams: dict[int, BeamEnvelope] = {}

    def of(self, sources: list[Sighting], seconds: float) -> dict[int, RealArray]:
        heard = sorted((each for each in sources if not each.is_hidden), key=lambda each: -each.snr_db)[:_MOST_SOURCES]
        known, field = self._beams, self._field
        self._beams = {each.number: known.get(each.number) or BeamEnvelope(field, self._band_hz) for each in heard}
        return {each.number: self._beams[each.number].middle(each.slowness, seconds) for each in heard}


class BeamEnvelope:
    """As `demon.Envelope`: noise whose amplitude is 1 + m cos(2 pi f t) gives a sine of amplitude about m."""

    def __init__(self, field: Field, band_hz: tuple[float, float]) -> None:
        self._field, long = field, field.long
        self._shared = round(_STEERED_CELLS * long.whole_cell)
        self._first, stop = (round((hz - long.first_hz) / long.step_hz) for hz in band_hz)
        self._spectra = long.like((stop - self._first) // self._shared * self._shared, NOISE_SPECTRA)

    def middle(self, slowness: RealArray, seconds: float) -> RealArray:
        """The envelope in the middle `seconds` of the newest long window, where its taper is nearly flat."""
        field, spectra, first = self._field, self._spectra, self._first
        weights = field.weights(field.hz(first + np.arange(self._shared // 2, spectra.points, self._shared)), slowness)
        cells = field.spectra[:, first : first + spectra.points].reshape(len(field.good), -1, self._shared)
        beam = (weights.conj()[:, None] @ cells.swapaxes(0, 1)).ravel()
        power = abs(beam) ** 2 + 1e-20
        spectra.keep(power)
        beam /= np.sqrt(np.maximum(spectra.at_points(spectra.noise.median), power / _MOST_OVER_NOISE))
        # The transform's period is 1 / step, of which the window is the first part.
        period_s = 1 / spectra.step_hz
        swell = irfft(rfft(abs(ifft(beam, next_fast_len(2 * len(beam)))) ** 2), round(period_s * Envelope.rate))
        count = round(seconds * Envelope.rate)
        places = round((spectra.window_s - seconds) / 2 * Envelope.rate) + np.arange(count)
        swell = swell[places] / np.sin(np.pi * places / (spectra.window_s * Envelope.rate)) ** 4
        return np.asarray((np.minimum(swell / (swell.mean() + 1e-30), _MOST_SWING) - 1) / 2, np.float32)
